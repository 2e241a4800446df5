package changed

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
)

// addHunk adds lines that follow each other, or marks the file as opaque if no reply could show them.
func (d *document) addHunk(f *File, lines []documentLine) {
	h := Hunk{Texts: d.textsIn(lines[0].start, lines[len(lines)-1].end)}
	for _, l := range lines {
		h.Lines = append(h.Lines, Line{Number: l.number, Digest: decide.Digest(l.text)})
	}
	if h.Texts == nil {
		f.Opaque = true
	} else {
		f.Hunks = append(f.Hunks, h)
	}
}

// compareServed finds the changes to a template or a static file.
func compareServed(e edit, k kind) []File {
	digest := e.digest()
	is, was := File{Path: e.path, Digest: digest}, File{Path: e.path, OnBaseline: true, Digest: digest}
	readable := func(v version) bool { return utf8.Valid(v.content) && source.IsText(v.content) }
	switch {
	case len(e.new.content) == 0 && (e.new.exists() && !e.old.exists() || len(e.old.content) == 0):
		return []File{e.opaque()}
	case k != asset && readable(e.old) && readable(e.new):
		compareDocuments(readDocument(e.old.content, k == page), readDocument(e.new.content, k == page), &was, &is)
	case len(e.new.content) > 0:
		is.Hunks = []Hunk{{Lines: []Line{{Number: 1, Digest: digest}}, Texts: []string{sought.Whole(e.new.content)}}}
	default:
		was.Hunks = []Hunk{{Lines: []Line{{Number: 1, Digest: digest}}, Texts: []string{sought.Whole(e.old.content)}}}
	}
	return slices.DeleteFunc([]File{is, was}, func(f File) bool { return len(f.Hunks) == 0 && !f.Opaque })
}

func compareDocuments(before, after *document, was, is *File) {
	text := func(l documentLine) string { return l.text }
	literal := func(l documentLine) string { return l.literal }
	joined := func(lines []documentLine, part func(documentLine) string) string {
		return singleSpaced(strings.Join(mapped(lines, part), " "))
	}
	from, equal := pair{}, equalPairs(mapped(before.lines, text), mapped(after.lines, text))
	for _, to := range append(equal, pair{len(before.lines), len(after.lines)}) {
		old, now := before.lines[from.old:to.old], after.lines[from.new:to.new]
		from = pair{to.old + 1, to.new + 1}
		switch {
		// In a script, a line break ends a comment.
		case joined(old, text) == joined(now, text) && !strings.Contains(strings.ReplaceAll(joined(old, text), "://", ""), "//"):
		case len(now) == 0:
			before.addHunk(was, old)
		case len(old) == 0:
			after.addHunk(is, now)
		case sought.Part(joined(old, literal)) == sought.Part(joined(now, literal)),
			!isSubset(before.branchesIn(old), after.branchesIn(now)):
			is.Opaque = true
		default:
			after.addHunk(is, now)
			for _, run := range onlyDeleted(old, now) {
				before.addHunk(was, run)
			}
		}
	}
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func isSubset(some, all []string) bool {
	left := map[string]int{}
	for _, item := range all {
		left[item]++
	}
	return !slices.ContainsFunc(some, func(item string) bool { left[item]--; return left[item] < 0 })
}

// onlyDeleted returns the runs of a hunk's old lines that are like none of the new. One line for another is an edit.
func onlyDeleted(old, now []documentLine) (runs [][]documentLine) {
	if len(old) == 1 {
		return nil
	}
	text := func(l documentLine) string { return l.text }
	words := func(l documentLine) bag { return bagOf(strings.FieldsFunc(l.text, isSeparator)) }
	oldWords, newWords, from := mapped(old, words), mapped(now, words), pair{}
	pairs := align(mapped(old, text), mapped(now, text), func(p pair) float64 {
		if score := oldWords[p.old].likeness(newWords[p.new]); score >= alike {
			return score
		}
		return 0
	})
	for _, to := range append(pairs, pair{len(old), len(now)}) {
		if from.old < to.old {
			runs = append(runs, old[from.old:to.old])
		}
		from.old = to.old + 1
	}
	return runs
}

// addServedTexts lets a reply vouch for the hunks of a script that may be a browser's.
func addServedTexts(f *File) {
	if !utf8.Valid(f.Content) {
		return
	}
	d := readDocument(f.Content, false)
	at := func(l Line) documentLine {
		i, _ := slices.BinarySearchFunc(d.lines, l.Number, func(l documentLine, number int) int { return l.number - number })
		return d.lines[min(i, len(d.lines)-1)]
	}
	for i, h := range f.Hunks {
		if len(d.lines) > 0 {
			f.Hunks[i].Texts = d.textsIn(at(h.Lines[0]).start, at(h.Lines[len(h.Lines)-1]).end)
		}
	}
}
