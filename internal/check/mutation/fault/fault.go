// Package fault lists the small faults that could be put into Go, JavaScript, TypeScript or Python. Start at [In].
// It knows no types, so some of them do not build. None moves a line.
package fault

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// Kind says what a fault does, in words that follow "when".
type Kind string

// The kinds of fault.
const (
	Negated  Kind = "this condition was negated"
	Bound    Kind = "this bound was moved"
	Operator Kind = "this operator was swapped"
	Constant Kind = "this constant was changed"
	Text     Kind = "this text was changed"
	Dropped  Kind = "this statement was dropped"
	Emptied  Kind = "this value was emptied"
	// Unsuppressed stands for a handler that has no line of its own for coverage to ask for.
	Unsuppressed Kind = "these errors were no longer suppressed"
	Altered      Kind = "this result was altered"
	// Deleted is no fault of the gate's making: the change itself drops the statement.
	Deleted Kind = "the change deleted this statement"
	Undone  Kind = "this edit was undone"
)

// Fault is one change to a file.
type Fault struct {
	Kind Kind
	// Unit is the statement that it is in, and From and To the range of its tokens that it replaces.
	Unit     *source.Unit
	From, To int
	// Coarse is true if it tends to end the program or to leave no result at all, which even a careless test notices.
	Coarse bool

	edit
	file *File
}

// edit replaces a range of a file's bytes.
type edit struct {
	start, end int
	// applied keeps every name in use and every line in its place. shown means the same, and is for people.
	applied, shown string
}

// File holds the faults of one file.
type File struct {
	content []byte
	// lineStarts holds the offset of each line, from the first.
	lineStarts []int
	faults     map[*source.Unit][]Fault
	// ofToken holds the first fault that replaces just one token, by that token.
	ofToken map[tokenID]Fault
}

type tokenID struct {
	unit  *source.Unit
	index int
}

// In finds the faults of a file, given its text and what [source.Parse] made of that.
func In(parsed *source.File, content []byte) *File {
	f := &File{content: content, faults: map[*source.Unit][]Fault{}, ofToken: map[tokenID]Fault{}}
	at := len(content) - len(bytes.TrimPrefix(content, []byte("\ufeff")))
	for line := range bytes.Lines(content[at:]) {
		f.lineStarts, at = append(f.lineStarts, at), at+len(line)
	}
	switch {
	case parsed.ByLine:
	case parsed.Language.IsGo():
		f.findInGo(parsed)
	case parsed.Language.IsScripted():
		f.findInScript(parsed)
	}
	return f
}

// Of returns the faults in a unit itself, and not in the units inside it.
func (f *File) Of(u *source.Unit) []Fault { return f.faults[u] }

func (f *File) offset(t source.Token) int {
	if t.Line > len(f.lineStarts) {
		return len(f.content)
	}
	return min(f.lineStarts[t.Line-1]+t.Column, len(f.content))
}

func (f *File) text(start, end int) string { return string(f.content[start:end]) }

// add lists a fault, unless its unit needs no test.
func (f *File) add(u *source.Unit, kind Kind, coarse bool, e edit) {
	if u.Exempt || u.Kind == source.Foreign || u.IsImport() || e.applied == f.text(e.start, e.end) {
		return
	}
	index := func(at int) int {
		i, _ := slices.BinarySearchFunc(u.Tokens, at, func(t source.Token, at int) int { return f.offset(t) - at })
		return i
	}
	found := Fault{Kind: kind, Unit: u, From: index(e.start), To: index(e.end), Coarse: coarse, edit: e, file: f}
	if found.From >= found.To {
		return
	}
	f.faults[u] = append(f.faults[u], found)
	if id := (tokenID{u, found.From}); found.To == found.From+1 && f.ofToken[id].Unit == nil {
		f.ofToken[id] = found
	}
}

// replacing is an edit that reads as it is applied.
func replacing(start, end int, text string) edit { return edit{start, end, text, text} }

// Line is where the fault begins.
func (f Fault) Line() int { return f.Unit.Tokens[f.From].Line }

// Apply returns the file with the fault in it.
func (f Fault) Apply() []byte {
	text := slices.Concat(f.file.content[:f.start], []byte(f.applied), f.file.content[f.end:])
	if strings.Contains(f.applied, goZeroName+"(") {
		text = append(text, goZero...)
	}
	return text
}

// How many bytes of a line a diff shows before the fault, and in all.
const (
	shownBefore = 100
	shownInAll  = 240
)

// Diff shows the fault's first line as it was, after "- ", and on a second line as it becomes, after "+ ", unless it is dropped.
func (f Fault) Diff() string {
	firstLine := func(text string) string {
		line, _, _ := strings.Cut(text, "\n")
		return line
	}
	start := min(f.start, f.file.lineStarts[f.Line()-1])
	before := strings.TrimLeft(f.file.text(start, f.start), " \t")
	if len(before) > shownBefore {
		before = "…" + strings.ToValidUTF8(before[len(before)-shownBefore:], "")
	}
	replaced, rest := f.file.text(f.start, f.end), firstLine(f.file.text(f.end, min(f.end+shownInAll, len(f.file.content))))
	if strings.Contains(replaced, "\n") {
		rest = ""
	}
	show := func(sign, text string) string {
		return sign + strings.ToValidUTF8(clip.Text(strings.TrimSpace(before+firstLine(text)+rest), shownInAll), "?")
	}
	if strings.Trim(before+f.shown+rest, " ;\r") == "" {
		return show("- ", replaced)
	}
	return show("- ", replaced) + "\n" + show("+ ", f.shown)
}
