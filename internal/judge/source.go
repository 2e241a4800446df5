package judge

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// maxLocatedFiles is how many of a report's files get links.
const maxLocatedFiles = 500

// Locate finds the lines that a report names in its head commit, for links and annotations.
// If git fails, they stay plain text, which no verdict depends on.
func (j *Judge) Locate(ctx context.Context, v *report.Report) {
	places := v.Places()
	var files []string
	for _, at := range places {
		if len(files) < maxLocatedFiles && !slices.Contains(files, at.File) {
			files = append(files, at.File)
		}
	}
	if len(files) == 0 {
		return
	}
	p := v.Result.Provenance
	trees, err := j.entriesIn(ctx, files, p.HeadTree, p.SubjectTree, p.BaselineTree)
	if err != nil {
		return
	}
	v.Source = report.Source{Home: j.Home, OnHead: map[decide.Lines]decide.Lines{}, InBaseline: map[string]bool{}}
	var pairs [][2]string
	pairOf := map[decide.Lines]int{}
	for _, at := range places {
		from, to := trees[p.SubjectTree][at.File], trees[p.HeadTree][at.File]
		baseline, inBaseline := trees[p.BaselineTree][at.File]
		if v.Source.InBaseline[at.File] = inBaseline; at.Side == decide.OnBaseline {
			from = baseline
		}
		switch pair := [2]string{from.ID, to.ID}; {
		case from.ID == "" || to.ID == "":
		case from.ID == to.ID || at.Line == 0:
			v.Source.OnHead[at] = at
		case from.Mode != gitrepo.ModeSubmodule && to.Mode != gitrepo.ModeSubmodule:
			if !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
			pairOf[at] = slices.Index(pairs, pair)
		}
	}
	hunks, err := j.Clone.Repo.Hunks(ctx, pairs)
	if err != nil {
		return
	}
	for at, pair := range pairOf {
		onHead := at
		onHead.Line, onHead.EndLine = lineAfter(hunks[pair], at.Line), lineAfter(hunks[pair], at.EndLine)
		v.Source.OnHead[at] = onHead
	}
}

// entriesIn returns, for each tree, those of the files that it has.
func (j *Judge) entriesIn(ctx context.Context, files []string, trees ...string) (map[string]map[string]gitrepo.Entry, error) {
	found := map[string]map[string]gitrepo.Entry{}
	for _, tree := range slices.Compact(trees) {
		entries, err := j.Clone.Repo.ListTree(ctx, tree, files...)
		if err != nil {
			return nil, err
		}
		found[tree] = map[string]gitrepo.Entry{}
		for _, e := range entries {
			found[tree][e.Path] = e
		}
	}
	return found, nil
}

// lineAfter returns where a line is after some hunks. One that they remove is at what replaces it, or else at the line before.
func lineAfter(hunks []gitrepo.Hunk, line int) int {
	shift := 0
	for _, h := range hunks {
		switch {
		case line <= h.Kept:
			return line + shift
		case line <= h.Kept+h.Removed:
			return max(h.Kept+shift+min(line-h.Kept, h.Added), 1)
		}
		shift += h.Added - h.Removed
	}
	return line + shift
}
