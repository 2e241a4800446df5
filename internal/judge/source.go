package judge

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Past these bounds, a report's places have no links. Each diff costs a run of git.
const maxLocatedFiles, maxLocatedDiffs = 500, 50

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
	head, headErr := j.blobsOf(ctx, p.HeadTree, files)
	subject, subjectErr := j.blobsOf(ctx, p.SubjectTree, files)
	baseline, err := j.blobsOf(ctx, p.BaselineTree, files)
	if errors.Join(headErr, subjectErr, err) != nil {
		return
	}
	v.Source = report.Source{Home: j.Home, OnHead: map[decide.Lines]decide.Lines{}, InBaseline: map[string]bool{}}
	diffs := map[[2]string][]hunk{}
	for _, at := range places {
		v.Source.InBaseline[at.File] = baseline[at.File] != ""
		from, to := subject[at.File], head[at.File]
		if at.Side == decide.OnBaseline {
			from = baseline[at.File]
		}
		if from == "" || to == "" {
			continue
		}
		onHead := at
		if from != to && at.Line > 0 {
			pair := [2]string{from, to}
			if _, asked := diffs[pair]; !asked && len(diffs) < maxLocatedDiffs {
				diffs[pair] = j.hunksBetween(ctx, from, to)
			}
			if len(diffs[pair]) == 0 {
				continue
			}
			onHead.Line, onHead.EndLine = lineAfter(diffs[pair], at.Line), lineAfter(diffs[pair], at.EndLine)
		}
		v.Source.OnHead[at] = onHead
	}
}

// blobsOf returns the ids of those of the files that a tree has.
func (j *Judge) blobsOf(ctx context.Context, tree string, files []string) (map[string]string, error) {
	entries, err := j.Clone.Repo.ListTree(ctx, tree, files...)
	ids := map[string]string{}
	for _, e := range entries {
		ids[e.Path] = e.ID
	}
	return ids, err
}

// hunk replaces some lines by others. A side with none gives the line before.
type hunk struct{ from, removed, to, added int }

var hunkHeader = lazyregexp.New(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// hunksBetween returns none if git cannot compare two blobs by their lines.
func (j *Judge) hunksBetween(ctx context.Context, from, to string) (hunks []hunk) {
	patch, err := j.Clone.Repo.Run(ctx, "diff", "-U0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv", from, to)
	if err != nil {
		return nil
	}
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return 1 // git leaves that count out
	}
	for _, m := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		hunks = append(hunks, hunk{number(m[1]), number(m[2]), number(m[3]), number(m[4])})
	}
	return hunks
}

// lineAfter returns where a line is after some hunks. One that they remove is at what replaces it, or else at the line before.
func lineAfter(hunks []hunk, line int) int {
	shift := 0
	for _, h := range hunks {
		switch {
		case line < h.from, line == h.from && h.removed == 0:
			return line + shift
		case line < h.from+h.removed:
			return max(h.to+min(line-h.from, max(h.added-1, 0)), 1)
		}
		shift += h.added - h.removed
	}
	return line + shift
}
