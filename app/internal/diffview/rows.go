package diffview

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sigil-ci/sigil-ci/decide"
)

const (
	contextLines = 3
	// maxLineLength is in characters.
	maxLineLength = 500
)

// Row is one line of a file.
type Row struct {
	// Old and New are its numbers. An added line has no Old, and a deleted one no New.
	Old, New int
	Text     string
	Mark     Mark
	Findings []decide.Finding
	// AfterGap is true if lines above it are left out.
	AfterGap bool
}

func (r Row) changed() bool { return r.Old == 0 || r.New == 0 }

// toRead is true for a line that did not change too, as coverage compares statements and not lines.
func (r Row) toRead() bool { return r.Mark == Unrun || r.Mark == Unchecked || len(r.Findings) > 0 }

func (r Row) matters() bool { return r.changed() || r.toRead() }

func (r Row) numberOn(side decide.SideName) int {
	if side == decide.OnBaseline {
		return r.Old
	}
	return r.New
}

// show marks all of a file's rows, and keeps at most room of them. If the whole change does not fit, the lines to read come first.
func (f *File) show(all []Row, marks marks, room int) {
	onBaseline, onPR := marks.both(f.FileChange)
	for i := range all {
		row := &all[i]
		row.Findings = append(onBaseline.findingsAt(row.Old), onPR.findingsAt(row.New)...)
		row.Mark = onPR.markOf(row.New, row.changed())
		if old := onBaseline.markOf(row.Old, row.changed()); row.New == 0 || !row.toRead() && old != Run && old != "" {
			row.Mark = old
		}
	}
	f.Rows = around(all, Row.matters)
	if len(f.Rows) > room && slices.ContainsFunc(all, Row.toRead) {
		f.Rows = around(all, Row.toRead)
	}
	f.Rows = f.Rows[:min(len(f.Rows), room)]
	f.Omitted = count(all, Row.matters) - count(f.Rows, Row.matters)
	for i := range f.Rows {
		f.Rows[i].Text = shown(f.Rows[i].Text)
	}
	if len(f.Rows) == 0 && f.Omitted > 0 {
		f.NotShown, f.Omitted = noRoom, 0
	}
}

func count(rows []Row, match func(Row) bool) (n int) {
	for _, row := range rows {
		if match(row) {
			n++
		}
	}
	return n
}

// around returns the rows that are wanted, with their context.
func around(all []Row, wanted func(Row) bool) (rows []Row) {
	last := -1
	for i, row := range all {
		if slices.ContainsFunc(all[max(i-contextLines, 0):min(i+contextLines+1, len(all))], wanted) {
			row.AfterGap, last = len(rows) > 0 && last != i-1, i
			rows = append(rows, row)
		}
	}
	return rows
}

func shown(line string) string {
	runes := []rune(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	if more := len(runes) - maxLineLength; more > 0 {
		return Visible(string(runes[:maxLineLength])) + " … and " + decide.Count(more, "more character")
	}
	return Visible(string(runes))
}

// Visible spells out the characters that take no room or reorder their line, with which code could read as other code.
func Visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
