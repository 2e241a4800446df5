package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// addLinkedPrograms follows links such as /usr/bin/go to their installs.
func (v *View) addLinkedPrograms(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		link := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(link); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			v.addLinkedProgram(link)
		}
	}
}

func (v *View) addLinkedProgram(link string) {
	program, route, ok := v.followLinks(link)
	if !ok || withinAny(program, v.hidden) || !v.isPublic(route) {
		return
	}
	// A link on the way may be in the install too, as bin/npm is in Node's.
	for _, step := range route {
		v.addInstallOf(step.target)
	}
	v.addInstallOf(program)
	if v.shows(program) || v.add(program) {
		v.routes = append(v.routes, route...)
	}
}

func (v *View) isPublic(route []mount) bool {
	return !slices.ContainsFunc(route, func(link mount) bool {
		return withinAny(link.target, v.hidden) || withinAny(link.target, reservedPaths)
	})
}

// addInstallOf shows what a program needs around it, but not the other things of a folder such as ~/bin.
func (v *View) addInstallOf(program string) {
	if v.shows(program) {
		return
	}
	if above, _, found := strings.Cut(program, "/lib/node_modules/"); found {
		v.add(above + "/lib/node_modules")
	} else if folder := filepath.Dir(program); isProgramFolder(folder) && !v.isMixed(filepath.Dir(folder)) {
		v.addInstall(folder)
	}
}

// followLinks returns the real path of an absolute one, and each link on the way with what it holds.
func (v *View) followLinks(name string) (resolved string, route []mount, ok bool) {
	resolved = "/"
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		content, known := v.read[next]
		if !known {
			content, _ = os.Readlink(next) // it fails for what is no link
			v.read[next] = content
		}
		if content == "" {
			resolved = next
			continue
		}
		if route = append(route, mount{content, next}); len(route) > maxLinks {
			return "", nil, false
		}
		if filepath.IsAbs(content) {
			resolved = "/"
		}
		rest = append(strings.Split(content, "/"), rest...)
	}
	return resolved, route, true
}

// linkRoutes makes the links that lead to programs and are in no folder that is shown. They stay
// links, as a program finds its install from its real path. Nothing may be added afterwards.
func (v *View) linkRoutes() {
	for _, link := range v.routes {
		below := func(m mount) bool { return within(m.target, link.target) }
		onlyHere := func(m mount) bool { return below(m) && !v.shows(m.source) }
		if !v.shows(link.target) && !slices.ContainsFunc(v.mounts, onlyHere) {
			v.mounts = slices.DeleteFunc(v.mounts, below)
			v.links = append(v.links, link)
		}
	}
}
