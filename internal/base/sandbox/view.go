package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Scope adjusts what Survey lets a program read.
type Scope struct {
	// Toolchains are further folders to show, absolute or starting with "~/".
	Toolchains []string
	// Hidden are files and folders of which no part is shown, whatever else says so.
	Hidden []string
}

// View is the part of this machine that a program may read, each folder at its
// usual path: the system, and the installs that PATH points into.
type View struct {
	home string
	// hidden and shared hold paths with their links resolved. No part of a hidden
	// one is shown; a shared one may hold toolchains, but is never shown whole.
	hidden, shared []string
	mounts, links  []mount
	// routes holds the links on the way to programs.
	routes        []mount
	env, buildEnv []string
	// read holds what each path that was looked at links to, or "". The routes to programs have most of their steps in common.
	read map[string]string
	// registries holds the values of registryVariables.
	registries []string
}

// A mount shows the real path source at target.
type mount struct{ source, target string }

// Survey looks at this machine and the gate's environment.
func Survey(scope Scope) (*View, error) {
	v := &View{read: map[string]string{}}
	v.home, _ = os.UserHomeDir() // without one, there is nothing of it to show or hide
	v.hidden = realPaths(slices.Concat(scope.Hidden, v.expand(secretPaths), secretPathsFromEnv()))
	v.shared = realPaths(append(v.expand(sharedPaths), os.TempDir()))
	v.addSystem()
	for _, folder := range scope.Toolchains {
		paths := v.expand([]string{folder})
		if len(paths) == 0 || !exists(paths[0]) {
			return nil, hint.With(fmt.Errorf("the toolchain %q does not exist", folder),
				"install it on this machine, or remove it from toolchains")
		}
		if !v.add(paths[0]) {
			return nil, hint.With(fmt.Errorf("the toolchain %q may hold secrets, so the sandbox cannot show it", folder),
				"name the tool's own folder, outside the repository")
		}
	}
	v.addPath(filepath.SplitList(os.Getenv("PATH")))
	v.addSettings()
	v.linkRoutes()
	return v, nil
}

// Env returns PATH and the other variables by which toolchains find themselves.
func (v *View) Env() []string { return slices.Clone(v.env) }

// DownloadEnv returns the gate's proxy and module settings that hold no credentials.
func (v *View) DownloadEnv() []string { return slices.Clone(v.buildEnv) }

func (v *View) addSystem() {
	for _, pattern := range systemPaths {
		matches, _ := filepath.Glob(pattern)
		for _, name := range matches {
			// /bin and its like are links into /usr on most systems.
			if source, err := filepath.EvalSymlinks(name); err == nil && source != name && v.shows(source) {
				v.links = append(v.links, mount{source, name})
			} else if err == nil {
				v.mounts = append(v.mounts, mount{source, name})
			}
		}
	}
}

// add shows a file or folder, both as spelled and where it really is, unless it
// is missing or may hold secrets.
func (v *View) add(name string) bool {
	source, err := filepath.EvalSymlinks(name)
	if err != nil || !filepath.IsAbs(name) || v.tooWide(source) || withinAny(source, v.hidden) || withinAny(source, reservedPaths) {
		return false
	}
	if info, err := os.Stat(source); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return false
	}
	for _, target := range []string{source, filepath.Clean(name)} {
		if !v.shows(target) && !withinAny(target, reservedPaths) {
			v.mounts = slices.DeleteFunc(v.mounts, func(m mount) bool { return within(m.target, target) })
			v.mounts = append(v.mounts, mount{source, target})
		}
	}
	return true
}

// tooWide reports whether a real path is, or holds, a home or another folder of mixed contents.
func (v *View) tooWide(source string) bool {
	holds := func(shared string) bool { return within(shared, source) }
	return filepath.Dir(source) == "/home" || slices.ContainsFunc(v.shared, holds) && !slices.Contains(systemPaths, source)
}

func (v *View) shows(name string) bool {
	covers := func(m mount) bool { return within(name, m.target) }
	return slices.ContainsFunc(v.mounts, covers) || slices.ContainsFunc(v.links, covers)
}

func (v *View) mountOptions() (options []string) {
	for _, link := range v.links {
		options = append(options, "--symlink", link.source, link.target)
	}
	// Only the system can hold a shared folder, as with a home under /usr.
	masks := slices.Sorted(slices.Values(slices.Concat(v.hidden, v.shared)))
	for _, m := range v.mounts {
		options = append(options, "--ro-bind", m.source, m.target)
		var masked []string
		for _, secret := range masks {
			if !within(secret, m.source) || withinAny(secret, masked) {
				continue
			}
			masked = append(masked, secret)
			target := m.target + strings.TrimPrefix(secret, m.source)
			if info, err := os.Stat(secret); err == nil && info.IsDir() {
				options = append(options, "--tmpfs", target, "--remount-ro", target)
			} else if err == nil {
				options = append(options, "--ro-bind", os.DevNull, target)
			}
		}
	}
	return options
}

// expand replaces a leading "~" with the home, and drops the path if there is none.
func (v *View) expand(paths []string) (expanded []string) {
	for _, name := range paths {
		if !within(name, "~") {
			expanded = append(expanded, name)
		} else if v.home != "" {
			expanded = append(expanded, filepath.Join(v.home, name[1:]))
		}
	}
	return expanded
}

// realPaths resolves the paths that exist.
func realPaths(paths []string) (resolved []string) {
	for _, name := range paths {
		absolute, err := filepath.Abs(name)
		if name == "" || err != nil {
			continue
		}
		if source, err := filepath.EvalSymlinks(absolute); err == nil {
			resolved = append(resolved, source)
		}
	}
	return resolved
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// within reports whether name is root or lies below it.
func within(name, root string) bool {
	rest, found := strings.CutPrefix(name, root)
	return found && (rest == "" || rest[0] == '/' || root == "/")
}

func withinAny(name string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return within(name, root) })
}
