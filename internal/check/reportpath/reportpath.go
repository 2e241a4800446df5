// Package reportpath finds the file that a tool's report names, however it spells the path.
//
// A wrong match would make unrun code look run, so a name that could mean two files, or a dependency's, is not found.
package reportpath

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
)

// Tree is the paths of a side's files. It is safe for concurrent use.
type Tree struct {
	// files has each path under its cleaned spelling, or "" where two share one.
	files map[string]string
	roots []string
	// folders gives the folders in which a relative path names a file, and modules the Go modules in which it does.
	folders, modules func() map[string][]string
}

// NewTree takes the paths that git has. roots are the absolute paths that the tree is known to have, besides the sandbox's.
func NewTree(paths []string, roots ...string) *Tree {
	t := &Tree{files: make(map[string]string, len(paths)), roots: []string{sandbox.TreePath + "/"}}
	for _, root := range roots {
		if root = clean(root); path.IsAbs(root) && root != "/" {
			t.roots = append(t.roots, root+"/")
		}
	}
	add := func(key, p string) {
		if other, taken := t.files[key]; taken && other != p {
			p = ""
		}
		t.files[key] = p
	}
	for _, p := range paths {
		add(fold(p), p)
		add(fromLatin1(fold(p)), p)
	}
	t.folders, t.modules = sync.OnceValue(t.indexFolders), sync.OnceValue(t.indexModules)
	return t
}

// Find returns the one file that a name can mean. near are folders that it may be relative to, the likeliest first.
func (t *Tree) Find(name string, near ...string) (path string, found bool) {
	path, found = t.FindAll([]string{name}, near...)[name]
	return path, found
}

// FindAll finds the files of one report, by name. It does better than Find, because a report's names share their root:
// the one that explains them best is taken for all.
func (t *Tree) FindAll(names []string, near ...string) map[string]string {
	s := newSearch(t, near)
	cleaned := make(map[string]string, len(names))
	for _, name := range names {
		cleaned[name] = s.add(name)
	}
	keys, found := s.settle(), make(map[string]string, len(names))
	for name, spelling := range cleaned {
		if file := t.files[keys[spelling]]; file != "" {
			found[name] = file
		}
	}
	return found
}

// FindUnder is FindAll for names that are each relative to one of sources, and do not say which.
func (t *Tree) FindUnder(sources, names []string, near ...string) map[string]string {
	// Any of the names could be that dependency's.
	doubtful := slices.ContainsFunc(sources, func(source string) bool { return ofDependency(t.withoutRoot(clean(source) + "/")) })
	spellings := func(name string) (all []string) {
		if len(sources) == 0 || path.IsAbs(clean(name)) {
			return []string{name}
		}
		for _, source := range sources {
			if !doubtful {
				all = append(all, clean(source)+"/"+name)
			}
		}
		return all
	}
	var joined []string
	for _, name := range names {
		joined = append(joined, spellings(name)...)
	}
	files, found := t.FindAll(joined, near...), map[string]string{}
	inTree := func(source string) bool { return t.withoutRoot(clean(source)+"/") != clean(source)+"/" }
	if len(files) == 0 && len(sources) > 0 && !doubtful && !slices.ContainsFunc(sources, inTree) {
		return t.FindAll(names, near...)
	}
	for _, name := range names {
		var meant []string
		for _, spelling := range spellings(name) {
			if file := files[spelling]; file != "" {
				meant = append(meant, file)
			}
		}
		if meant = slices.Compact(meant); len(meant) == 1 {
			found[name] = meant[0]
		}
	}
	return found
}

// Around lists the folders that hold a report, the innermost first. The tool that wrote it most likely ran in one of them.
func Around(report string) []string {
	var folders []string
	for dir := path.Dir(report); dir != "." && dir != "/"; dir = path.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

func (t *Tree) withoutRoot(name string) string {
	for _, root := range t.roots {
		if rest, under := strings.CutPrefix(name, root); under {
			return rest
		}
	}
	return name
}

func (t *Tree) has(key string) bool {
	_, has := t.files[key]
	return has
}

func (t *Tree) indexFolders() map[string][]string {
	index := make(map[string][]string, len(t.files))
	for key := range t.files {
		for folder, rest := range splits(key) {
			index[rest] = append(index[rest], folder)
		}
	}
	return index
}

func (t *Tree) indexModules() map[string][]string {
	index := map[string][]string{}
	for key := range t.files {
		if path.Ext(key) != ".go" {
			continue
		}
		module, inside := "", key
		for folder, rest := range splits(key) {
			if t.has(folder + "go.mod") {
				module, inside = folder, rest
			}
		}
		index[inside] = append(index[inside], module)
	}
	return index
}
