// Package workbench is for those who write scenarios: it runs, lists and lints
// them by hand, with no baseline, ledger or verdict.
package workbench

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// Suite is scenarios that share a folder of helpers.
type Suite struct{ Scenarios, Helpers []scenario.File }

// finder reads files named relative to dir.
type finder struct {
	dir, libDir string
	// suites are in the order found, and roots holds the folder of each.
	suites []Suite
	roots  []string
	// libParents remembers the answers of libParent.
	libParents map[string]string
	taken      map[takenFile]bool
}

// takenFile is a file that a suite has, as the paths that are given may overlap.
type takenFile struct {
	root, id string
	helper   bool
}

// Find collects the scenarios at the paths. A folder gives its visible ones, and a file
// may be a draft too. Helpers come from libDir, or else from the nearest lib folder above.
func Find(dir string, paths []string, libDir string) ([]Suite, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &finder{dir: dir, libParents: map[string]string{}, taken: map[takenFile]bool{}}
	if libDir != "" {
		f.libDir = f.resolve(libDir)
	}
	for _, typed := range paths {
		if err := f.addPath(f.resolve(typed)); err != nil {
			return nil, hint.With(err, cmp.Or(hint.Of(err), "name .lua files, or folders that hold them"))
		}
	}
	return f.suites, nil
}

func (f *finder) resolve(typed string) string {
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(f.dir, typed)
}

func (f *finder) addPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return eachLua(path, "lib", func(file string) error { return f.add(file, path) })
	case strings.HasSuffix(path, ".age"):
		return hint.With(fmt.Errorf("%s is sealed", filepath.Base(path)),
			"a key holder can run holdouts with sigil-ci scenario run --holdouts")
	}
	return f.add(path, filepath.Dir(path))
}

// eachLua visits a folder's .lua files, apart from drafts, hidden folders and one of the name skip.
func eachLua(folder, skip string, visit func(path string) error) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case entry.IsDir() && name != "." && (entry.Name() == skip || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(name, ".lua") || strings.HasSuffix(name, ".staged.lua"):
			return nil
		}
		return visit(filepath.Join(folder, name))
	})
}

// libParent returns the nearest folder, from dir upwards, that has a lib of helpers, or "" if there is none.
// The search ends at the top of a repository, or after a few folders.
func libParent(dir string) string {
	for range 6 {
		if hasHelpers(dir) {
			return dir
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}

func hasHelpers(dir string) bool {
	if dir == "/" || dir == "/usr" {
		return false // their lib is the system's, and takes long to search
	}
	helpers, _ := doublestar.Glob(os.DirFS(dir), "lib/{,*/}*.lua")
	return len(helpers) > 0
}

// rootOf returns the folder that a file's id is relative to, and the folder of its helpers, if it has one.
func (f *finder) rootOf(file, given string) (root, lib string) {
	dir := filepath.Dir(file)
	root, known := f.libParents[dir]
	if !known {
		root = libParent(dir)
		f.libParents[dir] = root
	}
	if root == "" {
		return given, f.libDir
	}
	return root, cmp.Or(f.libDir, filepath.Join(root, "lib"))
}

func (f *finder) add(path, given string) error {
	root, lib := f.rootOf(path, given)
	i := slices.Index(f.roots, root)
	if i < 0 {
		i = len(f.roots)
		f.suites, f.roots = append(f.suites, Suite{}), append(f.roots, root)
		if lib != "" {
			if err := eachLua(lib, "", func(helper string) error {
				id := "lib." + strings.ReplaceAll(idIn(lib, helper), "/", ".")
				return f.read(&f.suites[i].Helpers, helper, takenFile{root: root, id: id, helper: true})
			}); err != nil {
				return err
			}
		}
	}
	if f.libDir != "" && strings.HasPrefix(path, f.libDir+string(filepath.Separator)) {
		return nil
	}
	return f.read(&f.suites[i].Scenarios, path, takenFile{root: root, id: idIn(root, path)})
}

func idIn(root, path string) string { return strings.TrimSuffix(pathIn(root, path), ".lua") }

func pathIn(dir, path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
}

func (f *finder) read(into *[]scenario.File, path string, as takenFile) error {
	if f.taken[as] {
		return nil
	}
	f.taken[as] = true
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, scenario.MaxFileSize+1))
	if len(text) > scenario.MaxFileSize {
		return scenario.TooLarge(path)
	}
	*into = append(*into, scenario.NewFile(as.id, pathIn(f.dir, path), text))
	return err
}
