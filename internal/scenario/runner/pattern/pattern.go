// Package pattern matches the patterns of Lua 5.1. The matcher in gopher-lua lacks %f, and
// gives wrong answers for other patterns without an error.
package pattern

import (
	"errors"
	"fmt"
	"strings"
)

const maxCaptures = 32

// Pattern is a compiled pattern.
type Pattern struct {
	anchored bool
	steps    []step
	// positions has an entry for each capture, which is true for "()".
	positions []bool
}

type kind byte

const (
	one kind = iota
	optional
	most  // *
	least // -
	frontier
	balanced
	backReference
	openCapture
	closeCapture
	endOfText
)

type step struct {
	kind kind
	// capture numbers the one that is opened, closed or referred to.
	capture byte
	// left and right are the brackets of %b.
	left, right byte
	set         *set
}

// Compile reads a pattern, in which a first ^ is an anchor.
func Compile(text string) (*Pattern, error) {
	rest, anchored := strings.CutPrefix(text, "^")
	p := parser{rest: rest, Pattern: Pattern{anchored: anchored}}
	for p.rest != "" {
		if err := p.item(); err != nil {
			return nil, err
		}
	}
	if len(p.unclosed) > 0 {
		return nil, errors.New("unfinished capture")
	}
	return &p.Pattern, nil
}

type parser struct {
	Pattern
	rest     string
	unclosed []byte
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) add(s step) { p.steps = append(p.steps, s) }

func (p *parser) item() error {
	switch {
	case p.take("("):
		if len(p.positions) == maxCaptures {
			return errors.New("too many captures")
		}
		number := byte(len(p.positions))
		p.add(step{kind: openCapture, capture: number})
		p.positions, p.unclosed = append(p.positions, strings.HasPrefix(p.rest, ")")), append(p.unclosed, number)
	case p.take(")"):
		last := len(p.unclosed) - 1
		if last < 0 {
			return errors.New("invalid pattern capture")
		}
		p.add(step{kind: closeCapture, capture: p.unclosed[last]})
		p.unclosed = p.unclosed[:last]
	case p.rest == "$":
		p.add(step{kind: endOfText})
		p.rest = ""
	case p.take("%b"):
		if len(p.rest) < 2 {
			return errors.New("malformed pattern (missing arguments to '%b')")
		}
		p.add(step{kind: balanced, left: p.rest[0], right: p.rest[1]})
		p.rest = p.rest[2:]
	case p.take("%f"):
		if !p.take("[") {
			return errors.New("missing '[' after '%f' in pattern")
		}
		s, err := p.bracketed()
		p.add(step{kind: frontier, set: s})
		return err
	case len(p.rest) > 1 && p.rest[0] == '%' && '0' <= p.rest[1] && p.rest[1] <= '9':
		number := p.rest[1] - '1'
		if int(number) >= len(p.positions) || strings.IndexByte(string(p.unclosed), number) >= 0 {
			return fmt.Errorf("invalid capture index %s", p.rest[:2])
		}
		p.add(step{kind: backReference, capture: number})
		p.rest = p.rest[2:]
	default:
		s, err := p.single()
		p.repeated(s)
		return err
	}
	return nil
}

func (p *parser) repeated(s *set) {
	switch {
	case p.take("?"):
		p.add(step{kind: optional, set: s})
	case p.take("*"):
		p.add(step{kind: most, set: s})
	case p.take("-"):
		p.add(step{kind: least, set: s})
	case p.take("+"):
		p.add(step{kind: one, set: s})
		p.add(step{kind: most, set: s})
	default:
		p.add(step{kind: one, set: s})
	}
}

// single reads what matches one byte.
func (p *parser) single() (*set, error) {
	named := literal
	switch {
	case p.take("."):
		return new(set{}.inverse()), nil
	case p.take("["):
		return p.bracketed()
	case p.take("%"):
		if named = class; p.rest == "" {
			return nil, errors.New("malformed pattern (ends with '%')")
		}
	}
	s := named(p.rest[0])
	p.rest = p.rest[1:]
	return &s, nil
}

// bracketed reads a set from just after its [. A ] that comes first is a member.
func (p *parser) bracketed() (*set, error) {
	inverted, end := p.take("^"), 0
	for ; end < len(p.rest) && (end == 0 || p.rest[end] != ']'); end++ {
		if p.rest[end] == '%' {
			end++
		}
	}
	if end >= len(p.rest) {
		return nil, errors.New("malformed pattern (missing ']')")
	}
	var s set
	for i := 0; i < end; i++ {
		switch first := p.rest[i]; {
		case first == '%':
			i++
			s.add(class(p.rest[i]))
		case i+2 < end && p.rest[i+1] == '-':
			i += 2
			s.add(between(first, p.rest[i]))
		default:
			s.add(literal(first))
		}
	}
	if p.rest = p.rest[end+1:]; inverted {
		s = s.inverse()
	}
	return &s, nil
}
