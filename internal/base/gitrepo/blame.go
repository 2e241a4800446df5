package gitrepo

import (
	"context"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Edit is one run of changed lines.
type Edit struct {
	// Line is the first removed line in the old file or, if none is removed, the line that the added ones follow.
	Line           int
	Removed, Added []string
}

var hunkHeader = lazyregexp.New(`^@@ -(\d+)`)

// Edits returns what each span does to one file, apart from its white space, by the span's To.
func (r *Repo) Edits(ctx context.Context, spans []Span, path string) (map[string][]Edit, error) {
	if err := r.needChanges(ctx, spans); err != nil {
		return nil, err
	}
	out, err := r.diffSpans(ctx, spans, "-p", "-U0", "-w", "--", path)
	edits, commit := map[string][]Edit{}, ""
	var open *Edit
	for line := range strings.Lines(string(out)) {
		switch m := hunkHeader.FindStringSubmatch(line); {
		case m != nil:
			at, _ := strconv.Atoi(m[1])
			edits[commit] = append(edits[commit], Edit{Line: at})
			open = &edits[commit][len(edits[commit])-1]
		case commitLine.MatchString(line):
			commit, open = strings.TrimSpace(line), nil
		case strings.HasPrefix(line, "diff "):
			open = nil
		case open != nil && line[0] == '-':
			open.Removed = append(open.Removed, strings.TrimSpace(line[1:]))
		case open != nil && line[0] == '+':
			open.Added = append(open.Added, strings.TrimSpace(line[1:]))
		}
	}
	return edits, err
}

var blamedLine = lazyregexp.New(`(?m)^([0-9a-f]{40,64}) \d+ (\d+)`)

// Blame says, by number, which first-parent commit of a span wrote each line of a file at its end. Older lines are given to its From.
// White space and moves within the file write nothing. A path that is no file there has no lines.
func (r *Repo) Blame(ctx context.Context, span Span, path string) (map[int]string, error) {
	entries, err := r.listTree(ctx, span.To, []string{path})
	if err != nil || len(entries) != 1 || entries[0].Path != path || entries[0].Mode == ModeSubmodule {
		return nil, err
	}
	out, err := r.Run(ctx, "blame", "--porcelain", "--first-parent", "-w", "-M", "--no-textconv", "--no-ignore-revs-file",
		span.From+".."+span.To, "--", path)
	writers := map[int]string{}
	for _, m := range blamedLine.FindAllStringSubmatch(out, -1) {
		line, _ := strconv.Atoi(m[2])
		writers[line] = m[1]
	}
	return writers, err
}
