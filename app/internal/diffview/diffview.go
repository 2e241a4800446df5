// Package diffview lays an eval's public result over the diff that it judged. Start at [Read]. A line is
// marked as run only if the result says so, and neither the name nor the text of a sealed scenario is given.
package diffview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control"
)

// Bounds on one page. Bytes and lines are those of both sides together.
const (
	maxFiles                = 300
	maxFileBytes, maxBytes  = 2 << 20, 16 << 20
	maxFileLines            = 100_000
	maxFileRows, maxAllRows = 1500, 6000
)

// The reasons why there is no diff that a reader can be told.
var (
	ErrNoTrees = errors.New("the eval ended before it had two trees to compare")
	ErrGone    = errors.New("its commits could not be fetched; a force-push or the end of a merge group may have removed them")
	ErrMerge   = errors.New("the merge result that was judged could not be made again")
)

// Diff is a change, with the files that a person has to read first.
type Diff struct {
	Files []File
	// Sealed counts the files that are left out as they are sealed scenarios, and Unlisted those that did not fit.
	Sealed, Unlisted int
}

// File is one changed file.
type File struct {
	// ID is its anchor on the page.
	ID string
	gitrepo.FileChange
	// Unmeasured is true if nothing could show whether its change runs.
	Unmeasured bool
	// Guarded is true if its path needs a person, whatever the checks show.
	Guarded bool
	// Findings are about the file, and have no row to stand under.
	Findings []decide.Finding
	// NotShown says why it has no rows, if it is not that its text is the same.
	NotShown string
	Rows     []Row
	// Omitted counts the changed or marked lines that did not fit.
	Omitted int
}

// Path is the file's name after the change, or before it if it was deleted.
func (f File) Path() string { return cmp.Or(f.New.Path, f.Old.Path) }

// Change says what happened to the file besides its text, if anything did.
func (f File) Change() string {
	var parts []string
	switch {
	case f.Old.ID == "":
		parts = append(parts, "added")
	case f.New.ID == "":
		parts = append(parts, "deleted")
	case f.Old.Path != f.New.Path:
		parts = append(parts, "renamed from "+Visible(f.Old.Path))
	}
	kinds := map[gitrepo.Mode]string{
		gitrepo.ModeFile: "a plain file", gitrepo.ModeExecutable: "executable", gitrepo.ModeSymlink: "a symbolic link",
		gitrepo.ModeSubmodule: "a submodule",
	}
	if f.New.ID != "" && f.New.Mode != cmp.Or(f.Old.Mode, gitrepo.ModeFile) {
		parts = append(parts, "now "+kinds[f.New.Mode])
	}
	return strings.Join(parts, ", ")
}

// Anchor returns the id of the first row of some lines, or else of their file. It is "" if the diff has neither.
func (d Diff) Anchor(at decide.Lines) string {
	for _, f := range d.Files {
		if at.File != f.Path() && at.File != f.Old.Path || at.File == "" {
			continue
		}
		for _, row := range f.Rows {
			if at.Line > 0 && row.numberOn(at.Side) == at.Line {
				return f.RowID(row)
			}
		}
		return f.ID
	}
	return ""
}

// RowID is a row's anchor on the page.
func (f File) RowID(row Row) string {
	if row.New > 0 {
		return fmt.Sprint(f.ID, "R", row.New)
	}
	return fmt.Sprint(f.ID, "L", row.Old)
}

// Read compares the two trees that an eval did. It fetches their commits, since the clone may not be the one that judged.
func Read(ctx context.Context, clone *control.Clone, r result.Result) (d Diff, _ error) {
	if err := provideTrees(ctx, clone, r.Provenance); err != nil {
		return d, err
	}
	changes, err := clone.Repo.FileChanges(ctx, r.Provenance.BaselineTree, r.Provenance.SubjectTree)
	if err != nil {
		return d, err
	}
	public, sealed := withoutSealed(changes)
	marks := marksOf(r)
	slices.SortStableFunc(public, func(a, b gitrepo.FileChange) int { return marks.urgency(b) - marks.urgency(a) })
	d.Sealed, d.Unlisted = sealed, max(len(public)-maxFiles, 0)
	for i, change := range public[:len(public)-d.Unlisted] {
		d.Files = append(d.Files, File{ID: fmt.Sprint("f", i+1), FileChange: change})
	}
	texts, err := readTexts(ctx, clone.Repo, d.Files)
	if err != nil {
		return Diff{}, err
	}
	room := maxAllRows
	for i := range d.Files {
		f := &d.Files[i]
		if f.NotShown == "" {
			f.show(texts[i].rows(), marks, min(room, maxFileRows))
		}
		marks.addToFile(f)
		room = max(room-len(f.Rows), 0)
	}
	return d, nil
}

// provideTrees makes both trees present. No commit has a merge result, so that is made again.
func provideTrees(ctx context.Context, clone *control.Clone, p result.Provenance) error {
	if p.BaselineTree == "" || p.SubjectTree == "" {
		return ErrNoTrees
	}
	if err := clone.Fetch(ctx, p.Baseline, p.Head); err != nil {
		return fmt.Errorf("%w: %w", ErrGone, err)
	}
	if p.SubjectTree == p.HeadTree {
		return nil
	}
	// The error of a conflict is dropped, as it lists paths, and one could be a holdout's.
	if tree, err := clone.Repo.MergeTree(ctx, p.Baseline, p.Head); err != nil || tree != p.SubjectTree {
		return ErrMerge
	}
	return nil
}

// withoutSealed also leaves out the plain text of a scenario that the change seals or opens. Nothing else can be hidden behind
// a holdout's name: of a rename to or from one, the other end is still listed.
func withoutSealed(changes []gitrepo.FileChange) (public []gitrepo.FileChange, left int) {
	isSealed := func(path string) bool { return strings.HasSuffix(strings.ToLower(path), keys.HoldoutSuffix) }
	var split []gitrepo.FileChange
	added, deleted := map[string]bool{}, map[string]bool{}
	for _, e := range changes {
		if e.Old.Path != e.New.Path {
			deleted[e.Old.Path], added[e.New.Path] = true, true
		}
		if e.Old.Path != "" && e.New.Path != "" && isSealed(e.Old.Path) != isSealed(e.New.Path) {
			split = append(split, gitrepo.FileChange{Old: e.Old}, gitrepo.FileChange{New: e.New})
		} else {
			split = append(split, e)
		}
	}
	isPlainText := func(e gitrepo.FileChange) bool {
		isBeingSealed := e.New.Path == "" && isSealed(e.Old.Path+".age") && added[e.Old.Path+".age"]
		return isBeingSealed || e.Old.Path == "" && isSealed(e.New.Path+".age") && deleted[e.New.Path+".age"]
	}
	public = slices.DeleteFunc(slices.Clone(split), func(e gitrepo.FileChange) bool {
		return isSealed(e.Old.Path) || isSealed(e.New.Path) || isPlainText(e)
	})
	return public, len(split) - len(public)
}
