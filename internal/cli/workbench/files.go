// Package workbench is for those who write scenarios: it runs, lists and lints
// them by hand, with no baseline, ledger or verdict.
package workbench

import (
	"cmp"
	"context"
	"crypto/rand"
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
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Suite is scenarios that share a folder of helpers.
type Suite struct{ Scenarios, Helpers []scenario.File }

// finder reads files named relative to dir.
type finder struct {
	dir, libDir string
	// suites are in the order found, and roots holds the folder of each.
	suites []Suite
	roots  []string
}

// Find collects the scenarios at the paths. A folder gives its visible ones, and a file
// may be a draft too. Helpers come from libDir, or else from the nearest lib folder above.
func Find(dir string, paths []string, libDir string) ([]Suite, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &finder{dir: dir}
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

// rootOf returns the folder that ids are relative to. The search ends at the top of a repository, or after a few folders.
func rootOf(file, given string) (root, lib string) {
	dir := filepath.Dir(file)
	for range 6 {
		if helpers, _ := doublestar.Glob(os.DirFS(dir), "lib/{,*/}*.lua"); len(helpers) > 0 && dir != "/" && dir != "/usr" {
			return dir, filepath.Join(dir, "lib")
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return given, ""
}

func (f *finder) add(path, given string) error {
	root, lib := rootOf(path, given)
	i := slices.Index(f.roots, root)
	if i < 0 {
		i = len(f.roots)
		f.suites, f.roots = append(f.suites, Suite{}), append(f.roots, root)
		if lib = cmp.Or(f.libDir, lib); lib != "" {
			if err := eachLua(lib, "", func(helper string) error {
				return f.read(&f.suites[i].Helpers, helper, "lib."+strings.ReplaceAll(idIn(lib, helper), "/", "."))
			}); err != nil {
				return err
			}
		}
	}
	if f.libDir != "" && strings.HasPrefix(path, f.libDir+string(filepath.Separator)) {
		return nil
	}
	return f.read(&f.suites[i].Scenarios, path, idIn(root, path))
}

func idIn(root, path string) string {
	return strings.TrimSuffix(filepath.ToSlash(strings.TrimPrefix(path, root+string(filepath.Separator))), ".lua")
}

func (f *finder) read(into *[]scenario.File, path, id string) error {
	if slices.ContainsFunc(*into, func(known scenario.File) bool { return known.ID == id }) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, scenario.MaxFileSize+1))
	if len(text) > scenario.MaxFileSize {
		return hint.With(fmt.Errorf("%s is larger than 1 MiB", path), "split it, or build large request bodies in Lua")
	}
	*into = append(*into, scenario.NewFile(id, filepath.ToSlash(strings.TrimPrefix(path, f.dir+string(filepath.Separator))), text))
	return err
}

// Selection narrows scenarios down, and seeds them. The zero value takes all.
type Selection struct {
	// Filters are parts of an id or a title, or globs of an id. One must match.
	Filters           []string
	Tags, ExcludeTags []string
	// Feature, if set, takes only the scenarios that await it.
	Feature string
	// Seed is drawn on first use, if it is empty.
	Seed string
}

// Apply keeps the job's scenarios that are selected. One that does not load has no tags to go by, and stays if its id fits.
func (s *Selection) Apply(ctx context.Context, job wire.Job) wire.Job {
	s.Seed = cmp.Or(s.Seed, strings.ToLower(rand.Text()[:8]))
	job.Seed = s.Seed
	if len(s.Filters)+len(s.Tags)+len(s.ExcludeTags) == 0 && s.Feature == "" {
		return job
	}
	inspected := runner.Inspect(ctx, job)
	job.Scenarios = nil
	for _, file := range inspected {
		if !file.Helper && s.takes(file) {
			job.Scenarios = append(job.Scenarios, file.File)
		}
	}
	return job
}

func (s *Selection) takes(file runner.Inspection) bool {
	matches := func(filter string) bool {
		globbed, _ := doublestar.Match(filter, file.ID) // a malformed glob is still a piece of text
		return globbed || strings.Contains(strings.ToLower(file.ID+"\n"+file.Meta.Title), strings.ToLower(filter))
	}
	tagged := func(tag string) bool {
		return slices.ContainsFunc(file.Meta.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
	}
	broken := file.Meta.Priority == ""
	return (len(s.Filters) == 0 || slices.ContainsFunc(s.Filters, matches)) &&
		(s.Feature == "" || broken || file.Meta.Awaiting == wire.FeatureName(s.Feature)) &&
		(len(s.Tags) == 0 || broken || slices.ContainsFunc(s.Tags, tagged)) && !slices.ContainsFunc(s.ExcludeTags, tagged)
}
