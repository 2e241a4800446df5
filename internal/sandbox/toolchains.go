package sandbox

import (
	"cmp"
	"io/fs"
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
		if !slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, folder) {
			v.addLinkedPrograms(folder)
		}
	}
	v.env = append(v.env, "PATH="+cmp.Or(strings.Join(kept, ":"), fallbackPath))

	// The programs in ~/.cargo/bin only hand over to a toolchain kept elsewhere.
	hasRustup := func(folder string) bool { return exists(filepath.Join(folder, "rustup")) }
	if rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(v.home, ".rustup")); slices.ContainsFunc(kept, hasRustup) && v.add(rustup) {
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
		case install == "/" || slices.Contains(v.shared, install) || filepath.Dir(install) == "/home":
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

// addLinkedPrograms follows links such as /usr/local/bin/node to their installs.
func (v *View) addLinkedPrograms(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		link := filepath.Join(folder, entry.Name())
		info, err := os.Stat(link)
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		// The first hop may pass through another link, as with /opt/node/current/bin.
		first, _ := os.Readlink(link)
		if !filepath.IsAbs(first) {
			first = filepath.Join(folder, first)
		}
		for _, program := range append(realPaths([]string{link}), first) {
			if parent := filepath.Dir(program); !v.shows(program) && (!isProgramFolder(parent) || !v.addInstall(parent)) {
				v.add(program)
			}
		}
	}
}

func isProgramFolder(folder string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder))
}
