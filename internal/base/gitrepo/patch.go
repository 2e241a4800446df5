package gitrepo

import (
	"bytes"
	"context"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Span is the change from one commit to a later one.
type Span struct{ From, To string }

// diffSpans runs diff-tree on each span. It prints the span's To before its diff.
func (r *Repo) diffSpans(ctx context.Context, spans []Span, flags ...string) ([]byte, error) {
	var pairs strings.Builder
	for _, s := range spans {
		pairs.WriteString(s.To + " " + s.From + "\n")
	}
	args := append([]string{"diff-tree", "--stdin", "-r", "--no-renames"}, flags...)
	return r.RunInput(ctx, strings.NewReader(pairs.String()), args...)
}

func (r *Repo) patches(ctx context.Context, spans []Span, flags ...string) ([]byte, error) {
	if err := r.needChanges(ctx, spans); err != nil {
		return nil, err
	}
	return r.diffSpans(ctx, spans, append(flags, "-p", "-U0", "--no-prefix", "--full-index")...)
}

// PatchIDs maps each span's To to a hash of its added and removed lines, which is
// the same wherever in a history the change is made. An empty change has none.
func (r *Repo) PatchIDs(ctx context.Context, spans []Span, reversed bool) (map[string]string, error) {
	var flags []string
	if reversed {
		flags = []string{"-R"}
	}
	patches, err := r.patches(ctx, spans, flags...)
	if err != nil {
		return nil, err
	}
	out, err := r.RunInput(ctx, bytes.NewReader(patches), "patch-id", "--stable")
	ids := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if id, commit, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			ids[commit] = id
		}
	}
	return ids, err
}

// Line is a line of text in one file, wherever it stands there. A file's mode, and
// the content of a binary one, count as a line each. It serves only as a key.
type Line struct{ file, text string }

// Delta says how many more times each line is there after a change. It holds no
// zeros. Unlike patches, the deltas of successive changes add up to that of the whole.
type Delta map[Line]int

// Add changes a line's count by n.
func (d Delta) Add(line Line, n int) {
	if d[line] += n; d[line] == 0 {
		delete(d, line)
	}
}

var (
	modeHeader  = lazyregexp.New(`^(?:(new)|old|deleted)(?: file)? (mode \d+)\n`)
	indexHeader = lazyregexp.New(`^index (?:0+|(\w+))\.\.(?:0+|(\w+))\s`)
	commitLine  = lazyregexp.New(`^[0-9a-f]{40,64}\n`)
)

// Deltas returns each span's delta.
func (r *Repo) Deltas(ctx context.Context, spans []Span) (map[Span]Delta, error) {
	deltas := map[Span]Delta{}
	var distinct []Span
	for _, s := range spans {
		if deltas[s] == nil {
			deltas[s] = Delta{}
			distinct = append(distinct, s)
		}
	}
	patches, err := r.patches(ctx, distinct, "--always")
	if err != nil {
		return nil, err
	}
	var (
		delta       Delta
		file, index string
		inHunk      bool
	)
	for line := range strings.Lines(string(patches)) {
		switch {
		case inHunk && line[0] == '+':
			delta.Add(Line{file, line[1:]}, 1)
		case inHunk && line[0] == '-':
			delta.Add(Line{file, line[1:]}, -1)
		case line[0] == '@':
			inHunk = true
		case strings.HasPrefix(line, "diff --git "):
			file, inHunk = line, false
		case strings.HasPrefix(line, "index "):
			index = line
		case strings.HasPrefix(line, "Binary files "):
			delta.addBlobs(file, indexHeader.FindStringSubmatch(index))
		case commitLine.MatchString(line) && len(distinct) > 0:
			delta, distinct, inHunk = deltas[distinct[0]], distinct[1:], false
		default:
			delta.addMode(file, modeHeader.FindStringSubmatch(line))
		}
	}
	return deltas, nil
}

// addBlobs takes a match of indexHeader.
func (d Delta) addBlobs(file string, m []string) {
	if m != nil && m[1] != "" {
		d.Add(Line{file, m[1]}, -1)
	}
	if m != nil && m[2] != "" {
		d.Add(Line{file, m[2]}, 1)
	}
}

// addMode takes a match of modeHeader.
func (d Delta) addMode(file string, m []string) {
	if m != nil && m[1] != "" {
		d.Add(Line{file, m[2]}, 1)
	} else if m != nil {
		d.Add(Line{file, m[2]}, -1)
	}
}
