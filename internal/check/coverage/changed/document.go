package changed

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
)

const (
	// leastText is how long a text must be, without its spaces, for a reply that has it to mean something.
	leastText = 12
	// around is how many bytes of the literal text around a hunk are sought with it, to tell it from its like elsewhere.
	around = 40
)

var branching = lazyregexp.New(`^(\{%|<%[^=-]|\{\{[-~\s]*([#^/]|(if|else|end|range|with)\b))`)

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
		d.cuts = cutsOf(d.text)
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

// marks open and close the actions of the usual template languages, and comments. A longer one comes before its start.
var marks = []struct {
	open, close string
	comment     bool
}{
	{"{#", "#}", true}, {"{{/*", "*/}}", true}, {"{{- /*", "*/ -}}", true}, {"<%#", "%>", true}, {"<!--", "-->", true},
	{"{{{", "}}}", false}, {"{{", "}}", false}, {"{%", "%}", false}, {"<%", "%>", false},
}

func cutsOf(text string) (cuts []cut) {
	// closes holds where each mark's next close is, or -1 if there is none, so that the text is searched only once for each.
	closes := make([]int, len(marks))
	for at := 0; at < len(text); at++ {
		for i, m := range marks {
			if closes[i] < 0 || !strings.HasPrefix(text[at:], m.open) {
				continue
			}
			from := at + len(m.open)
			if closes[i] < from {
				if closes[i] = strings.Index(text[from:], m.close); closes[i] < 0 {
					continue
				}
				closes[i] += from
			}
			// Actions, conditions and server-side includes all work inside HTML's comments.
			if m.open != "<!--" || !strings.ContainsAny(text[from:closes[i]], "[#{<") {
				cuts = append(cuts, cut{at, closes[i] + len(m.close), m.comment})
				at = closes[i] + len(m.close) - 1
				break
			}
		}
	}
	return cuts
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
	for from > 0 && !utf8.RuneStart(d.text[from]) {
		from--
	}
	for to < len(d.text) && !utf8.RuneStart(d.text[to]) {
		to++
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
		if text := d.text[c.start:c.end]; !c.comment && branching.MatchString(text) {
			actions = append(actions, sought.Part(text))
		}
	}
	return actions
}
