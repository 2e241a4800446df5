package changed

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
)

const (
	// leastText is how long a text must be, without its spaces, for a reply that has it to mean something.
	leastText = 12
	// around is how many bytes of the literal text around a hunk are sought with it, to tell it from its like elsewhere.
	around = 40
)

var (
	action = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)(\{#.*?#\}|\{\{-? ?/\*.*?\*/ ?-?\}\}|<%#.*?%>|<!--[^\[#{<>]*?-->)|\{\{.*?\}\}\}?|\{%.*?%\}|<%.*?%>`)
	})
	branching = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\{%|<%[^=-]|\{\{[-~\s]*([#^/]|(if|else|end|range|with)\b))`)
	})
	word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+`) })
)

// document is a template or a static file on one side.
type document struct {
	text  string
	lines []documentLine
	// cuts are the spans of its actions and comments, in order.
	cuts []cut
}

type cut struct {
	start, end int
	comment    bool
}

// documentLine is one that has more than spaces and comments.
type documentLine struct {
	number, start, end int
	// text has no comments, and literal no actions either. In both, spaces are single.
	text, literal string
}

func readDocument(content []byte, isTemplate bool) *document {
	d := &document{text: string(bytes.TrimPrefix(content, []byte("\ufeff")))}
	if isTemplate {
		for _, m := range action().FindAllStringSubmatchIndex(d.text, -1) {
			d.cuts = append(d.cuts, cut{m[0], m[1], m[2] >= 0})
		}
	}
	number, start := 0, 0
	for line := range strings.Lines(d.text) {
		number++
		l, at := documentLine{number: number, start: start, end: start + len(line)}, start
		var text, literal strings.Builder
		for _, c := range append(d.cutsIn(l.start, l.end), cut{l.end, l.end, true}) {
			plain := d.text[at:max(at, c.start)]
			text.WriteString(plain)
			literal.WriteString(plain)
			if at = min(c.end, l.end); !c.comment {
				text.WriteString(d.text[max(c.start, l.start):at])
			}
		}
		if l.text, l.literal = singleSpaced(text.String()), singleSpaced(literal.String()); l.text != "" {
			d.lines = append(d.lines, l)
		}
		start = l.end
	}
	return d
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func (d *document) cutsIn(start, end int) []cut {
	first, _ := slices.BinarySearchFunc(d.cuts, start+1, func(c cut, at int) int { return c.end - at })
	last, _ := slices.BinarySearchFunc(d.cuts, end, func(c cut, at int) int { return c.start - at })
	return slices.Clip(d.cuts[first:max(first, last)])
}

// textsIn returns the literal texts that reach into a span, or none if they are all too short.
func (d *document) textsIn(start, end int) (texts []string) {
	from, to := max(0, start-around), min(len(d.text), end+around)
	for ; from > 0 && !utf8.RuneStart(d.text[from]); from-- {
	}
	for ; to < len(d.text) && !utf8.RuneStart(d.text[to]); to++ {
	}
	for _, c := range append(d.cutsIn(from, to), cut{start: to, end: to}) {
		if a, b := max(from, start), min(c.start, end); a < b && strings.TrimSpace(d.text[a:b]) != "" {
			texts = append(texts, sought.Part(d.text[from:c.start]))
		}
		from = c.end
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return len(text) >= leastText }) {
		return nil
	}
	return texts
}

// branchesIn lists the actions that choose what is shown.
func (d *document) branchesIn(lines []documentLine) (actions []string) {
	for _, c := range d.cutsIn(lines[0].start, lines[len(lines)-1].end) {
		if text := d.text[c.start:c.end]; !c.comment && branching().MatchString(text) {
			actions = append(actions, sought.Part(text))
		}
	}
	return actions
}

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
	switch readable := utf8.Valid(e.old.content) && utf8.Valid(e.new.content) && source.IsText(e.old.content) && source.IsText(e.new.content); {
	case len(e.new.content) == 0 && (e.new.exists() && !e.old.exists() || len(e.old.content) == 0):
		return []File{e.opaque()}
	case k != asset && readable:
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
	var from pair
	for _, to := range append(equalPairs(mapped(before.lines, text), mapped(after.lines, text)), pair{len(before.lines), len(after.lines)}) {
		old, now := before.lines[from.old:to.old], after.lines[from.new:to.new]
		from = pair{to.old + 1, to.new + 1}
		switch {
		case joined(old, text) == joined(now, text):
		case len(now) == 0:
			before.addHunk(was, old)
		case len(old) == 0:
			after.addHunk(is, now)
		case sought.Part(joined(old, literal)) == sought.Part(joined(now, literal)) && len(after.cutsIn(now[0].start, now[len(now)-1].end)) > 0,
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
	words := func(l documentLine) bag { return bagOf(word().FindAllString(l.text, 64)) }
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
