package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const fallbackPath = "/usr/local/bin:/usr/bin:/bin"

// installParts are what programs need from beside their bin folder. The rest of
// such a folder is where settings and credentials are kept.
var installParts = []string{
	"bin", "sbin", "lib", "lib64", "libexec", "include", "share",
	"pyvenv.cfg",    // a Python virtual environment
	"Cellar", "opt", // Homebrew
	"shims", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d", // version managers
}

// addPath shows the installs that the folders of PATH belong to.
func (v *View) addPath(folders []string) {
	var kept []string
	for _, folder := range folders {
		folder = filepath.Clean(folder)
		if slices.Contains(kept, folder) || !v.addInstall(folder) {
			continue
		}
		kept = append(kept, folder)
		// The folder may be behind links itself, as where /usr/local/go leads elsewhere.
		if _, route, ok := v.followLinks(folder); ok && v.isPublic(route) && withinAny(folder, systemPaths) {
			v.routes = append(v.routes, route...)
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(realPaths(kept)))) {
		v.addLinkedPrograms(folder)
	}
	v.env = append(v.env, "PATH="+cmp.Or(strings.Join(kept, ":"), fallbackPath))

	// The programs in ~/.cargo/bin only hand over to a toolchain kept elsewhere.
	hasRustup := func(folder string) bool { return exists(filepath.Join(folder, "rustup")) }
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(v.home, ".rustup"))
	if slices.ContainsFunc(kept, hasRustup) && v.add(rustup) {
		v.env = append(v.env, "RUSTUP_HOME="+rustup)
	}
}

func (v *View) addInstall(folder string) bool {
	if !v.add(folder) {
		return false
	}
	for _, name := range append(realPaths([]string{folder}), folder) {
		if !isProgramFolder(name) {
			continue
		}
		install := filepath.Dir(name)
		isGo, isJDK := exists(filepath.Join(install, "pkg", "tool")), exists(filepath.Join(install, "lib", "jvm.cfg"))
		switch {
		case v.isMixed(install):
			// ~/lib is no part of ~/bin.
		case (isGo || isJDK) && v.add(install):
		default:
			for _, part := range installParts {
				v.add(filepath.Join(install, part))
			}
		}
	}
	return true
}

// isMixed reports whether a folder with a bin folder in it is no install, but holds a bit of everything.
func (v *View) isMixed(folder string) bool {
	return folder == "/" || slices.Contains(v.shared, folder) || filepath.Dir(folder) == "/home"
}

func isProgramFolder(folder string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder))
}
