// Package changed finds the lines of a change that could alter what ships: not its comments, its layout or the code that it
// only moves. It knows nothing of what ran. Start at [Read].
package changed

import (
	"cmp"
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// File is what changed in one file on one side: the lines that the change adds or edits or, OnBaseline, only deletes.
type File struct {
	Path       string
	OnBaseline bool
	Content    []byte
	// Source is nil unless it was read as code.
	Source *source.File
	Hunks  []Hunk
	// Edits says how each unit that the baseline has in another form differs from that. It is empty OnBaseline.
	Edits map[*source.Unit][]Replacement
	// Drops are only OnBaseline. No run vouches for them.
	Drops []Drop
	// Opaque is true if some of its change is in no hunk, so that no run could show it.
	Opaque bool
	// Digest stands for the whole change to the path, whatever else has changed there on both sides.
	Digest string
}

// Units lists the units that changed.
func (f File) Units() []*source.Unit {
	var lines []Line
	for _, h := range f.Hunks {
		lines = append(lines, h.Lines...)
	}
	return UnitsOn(lines)
}

// UnitsOn lists the units that changed on some lines, each once.
func UnitsOn(lines []Line) (units []*source.Unit) {
	seen := map[*source.Unit]bool{}
	for _, line := range lines {
		for _, u := range line.Units {
			if !seen[u] {
				seen[u], units = true, append(units, u)
			}
		}
	}
	return units
}

// Replacement says that a unit's tokens from From up to To stand where Old did. Either may be none.
type Replacement struct {
	From, To int
	Old      []source.Token
}

// Hunk is changed lines with no other code between them.
type Hunk struct {
	Lines []Line
	// Texts, if it has any, are all in the replies of a service that has served it. They come from package sought.
	Texts []string
}

// Line is one changed line.
type Line struct {
	Number int
	// Units are those that changed on it. With none, it stands for the loading of a file of code.
	Units []*source.Unit
	// Digest stands for its text and for what it is a part of, but not for its number.
	Digest string
}

// Options say how to read a change.
type Options struct {
	// Includes says which paths count. Code that moves to another path is deleted, and code that comes from one is new.
	Includes func(path string) bool
	// AnyLanguage reads text files of unknown kinds line by line. Otherwise they are opaque.
	AnyLanguage bool
}

// Past these sizes a file is opaque. The totals are for each side.
const (
	maxText, maxTexts   = 2 << 20, 12 << 20
	maxAsset, maxAssets = 16 << 20, 64 << 20
)

// version is a path on one side. Its Mode is "" if there is none.
type version struct {
	gitrepo.Entry
	content []byte
	// read is false if it is too large, no ordinary file, or only a pointer of Git LFS.
	read bool
}

func (v version) exists() bool { return v.Mode != "" }

func (v version) isPlain() bool { return !v.exists() || v.Mode == gitrepo.ModeFile }

// edit is a path on both sides.
type edit struct {
	path     string
	old, new version
}

// Read returns the changed files by path, the change's side first. It reads git's objects, so no attribute or filter has a say.
func Read(ctx context.Context, trees change.Trees, options Options) ([]File, error) {
	paths, err := trees.Changed(ctx)
	if paths = slices.DeleteFunc(paths, func(path string) bool { return !options.Includes(path) }); err != nil || len(paths) == 0 {
		return nil, err
	}
	before, err := versions(ctx, trees.Baseline, paths)
	if err != nil {
		return nil, err
	}
	after, err := versions(ctx, trees.PR, paths)
	if err != nil {
		return nil, err
	}
	edits := make([]edit, len(paths))
	for i, path := range paths {
		edits[i] = edit{path, before[path], after[path]}
	}
	return compare(edits, options.AnyLanguage), nil
}

func versions(ctx context.Context, tree *change.Tree, paths []string) (map[string]version, error) {
	entries, err := tree.Files(ctx)
	if err != nil {
		return nil, err
	}
	var wanted []string
	var texts, assets int64
	for _, path := range paths {
		switch size := entries[path].Size; {
		case kindOf(path) == asset && size <= maxAsset && assets+size <= maxAssets:
			wanted, assets = append(wanted, path), assets+size
		case size <= maxText && texts+size <= maxTexts:
			wanted, texts = append(wanted, path), texts+size
		}
	}
	contents, err := tree.Read(ctx, wanted, maxAsset)
	found := map[string]version{}
	for _, path := range paths {
		content, read := contents[path]
		if gitrepo.ParsePointer(content) != "" {
			content, read = nil, false
		}
		found[path] = version{entries[path], content, read}
	}
	return found, err
}

func compare(edits []edit, anyLanguage bool) (files []File) {
	var sources []edit
	for _, e := range edits {
		isText := source.IsText(e.old.content) && source.IsText(e.new.content)
		switch kind := kindOf(e.path); {
		case kind == paperwork && e.old.isPlain() && e.new.isPlain():
		case e.old.exists() && !e.old.read, e.new.exists() && !e.new.read, e.old.exists() && e.new.exists() && e.old.Mode != e.new.Mode:
			files = append(files, e.opaque())
		case InMigrations(e.path) && !onlyMarksPackage(e):
			files = append(files, e.opaque())
		case isText && (onlyComments(e) || onlyOwnVersion(e)):
		case kind == asset, kind == page, kind == verbatim:
			files = append(files, compareServed(e, kind)...)
		case isText && (kind == code || kind == other && anyLanguage):
			sources = append(sources, e)
		default:
			files = append(files, e.opaque())
		}
	}
	files = append(files, compareCode(sources)...)
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

func (e edit) opaque() File {
	return File{Path: e.path, OnBaseline: !e.new.exists(), Opaque: true, Digest: e.digest()}
}
