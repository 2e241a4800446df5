package probe

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode/utf16"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// maxStatements bounds the breakpoints of one program, each of which costs about a millisecond.
const maxStatements = 2000

// A statement is one that V8 would count as run even if the one before it threw.
type statement struct {
	// Head is its text up to any body, and Whole goes on to the last text that follows a body.
	Head  span `json:"head"`
	Whole span `json:"whole"`
}

// Confirm has the probe see each of these units begin, before it counts as run. They are by their files' paths. Any other statement
// of a script counts once its block has begun. Call it once, before Install. A script that would pass the limit is left unmeasured.
func (p *Probe) Confirm(units map[string][]*source.Unit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.group(node{})
	if g == nil {
		return
	}
	room := maxStatements
	for _, f := range g.files {
		f.confirmed = true
		if f.statements = doubtfulStatements(f.source, units[f.path]); len(f.statements) > room {
			f.statements, f.unfit = nil, true
		}
		room -= len(f.statements)
	}
}

func doubtfulStatements(text []byte, units []*source.Unit) (statements []statement) {
	offsets, seen := offsetsIn(text), map[*source.Unit]bool{}
	for _, first := range units {
		for first.Continues && !seen[first] {
			seen[first], first = true, first.Previous
		}
		if seen[first] || !isDoubtful(first) {
			continue
		}
		seen[first] = true
		last := first
		for last.Next != nil && last.Next.Continues {
			last = last.Next
		}
		start := offsets.at(first.Tokens[0].Line, first.Tokens[0].Column)
		statements = append(statements, statement{Head: span{start, offsets.after(first)}, Whole: span{start, offsets.after(last)}})
	}
	return statements
}

// isDoubtful is false where V8 has a counter of its own: at the start of a branch or a loop, and after one.
// That of a function goes up before its parameters are bound, and for a generator that is never resumed.
func isDoubtful(u *source.Unit) bool {
	switch {
	case u.Kind == source.Label, u.Kind == source.Function && u.Name != "" && len(u.Children) > 0:
		return false // these are judged by their bodies
	case u.Parent.Kind == source.Container && u.Parent.Parent != nil:
		return false // a class's members are no statements
	case inStaticBlock(u):
		return false // V8 can crash when it stops in one
	case u.Previous == nil:
		return u.Parent.Kind == source.Function || u.Parent.Kind == source.Label // the body of a "try" has no counter
	}
	return u.Previous.Kind != source.Statement || len(u.Previous.Children) == 0
}

func inStaticBlock(u *source.Unit) bool {
	return u != nil && (u.Text == "static" || inStaticBlock(u.Parent))
}

// crashes are the signals with which a fault in V8's debugger ends a program.
var crashes = []syscall.Signal{syscall.SIGSEGV, syscall.SIGTRAP, syscall.SIGILL}

// MayHaveCaused implements [side.Probe].
func (p *Probe) MayHaveCaused(status int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	g, signal := p.group(node{}), syscall.Signal(status-128)
	if g == nil || !slices.Contains(crashes, signal) || !slices.ContainsFunc(g.files, func(f *file) bool { return len(f.statements) > 0 }) {
		return nil
	}
	return hint.With(fmt.Errorf("the service crashed (%s), perhaps at a breakpoint that measures its coverage", signal),
		"see whether it crashes without the gate; if not, ask a maintainer to review the pull request")
}

// offsets turns the places of tokens into those of spans.
type offsets struct {
	// ofByte holds the offset of each byte of a text, and of its end. lineStarts indexes it.
	ofByte     []int32
	lineStarts []int
}

func offsetsIn(file []byte) offsets {
	text := strings.TrimPrefix(string(file), "\ufeff")
	o, units := offsets{lineStarts: []int{0}}, int32(0)
	for at, r := range text {
		for len(o.ofByte) <= at {
			o.ofByte = append(o.ofByte, units)
		}
		if units += int32(utf16.RuneLen(r)); r == '\n' {
			o.lineStarts = append(o.lineStarts, at+1)
		}
	}
	o.ofByte = append(o.ofByte, units)
	return o
}

func (o offsets) at(line, column int) int {
	return int(o.ofByte[min(o.lineStarts[line-1]+column, len(o.ofByte)-1)])
}

func (o offsets) after(u *source.Unit) int {
	last := u.Tokens[len(u.Tokens)-1]
	return o.at(last.Line, last.Column+len(last.Text))
}
