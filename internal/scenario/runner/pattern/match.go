package pattern

import "strings"

const noMatch = -1

// Span is the bytes from Start up to End.
type Span struct {
	Start, End int
	// Position is true for the capture "()".
	Position bool
}

// Match is where a pattern matched, and its captures.
type Match struct {
	Span
	Captures []Span
}

// Anchored reports whether the pattern matches only where a search starts.
func (p *Pattern) Anchored() bool { return p.anchored }

// Find returns the first match that starts at from or later.
func (p *Pattern) Find(text string, from int) (_ Match, found bool) {
	s := search{text, make([]Span, len(p.positions))}
	for i, position := range p.positions {
		s.captures[i].Position = position
	}
	for start := from; start <= len(text); start++ {
		if end := s.match(p.steps, start); end != noMatch {
			return Match{Span{Start: start, End: end}, s.captures}, true
		}
		if p.anchored {
			break
		}
	}
	return Match{}, false
}

// search needs to undo nothing when it backs up: every match takes every step, and so sets each capture again.
type search struct {
	text     string
	captures []Span
}

// match returns where the steps end, if they begin at a position.
func (s *search) match(steps []step, at int) int {
	for i, next := range steps {
		switch next.kind {
		case most, optional:
			return s.longest(next, steps[i+1:], at)
		case least:
			return s.shortest(next, steps[i+1:], at)
		default:
			if at = s.advance(next, at); at == noMatch {
				return noMatch
			}
		}
	}
	return at
}

func (s *search) accepts(repeated step, at int) bool {
	return at < len(s.text) && repeated.set.has(s.text[at])
}

func (s *search) longest(repeated step, rest []step, from int) int {
	at := from
	for s.accepts(repeated, at) && (repeated.kind == most || at == from) {
		at++
	}
	for ; at >= from; at-- {
		if end := s.match(rest, at); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (s *search) shortest(repeated step, rest []step, at int) int {
	for ; ; at++ {
		if end := s.match(rest, at); end != noMatch || !s.accepts(repeated, at) {
			return end
		}
	}
}

// advance takes a step that can match in one way at most.
func (s *search) advance(next step, at int) int {
	matches := true
	switch next.kind {
	case openCapture:
		s.captures[next.capture].Start = at
	case closeCapture:
		s.captures[next.capture].End = at
	case endOfText:
		matches = at == len(s.text)
	case frontier:
		matches = !next.set.has(s.byteAt(at-1)) && next.set.has(s.byteAt(at))
	case backReference:
		earlier := s.captures[next.capture]
		matches = !earlier.Position && strings.HasPrefix(s.text[at:], s.text[earlier.Start:earlier.End])
		at += earlier.End - earlier.Start
	case balanced:
		return s.balance(next, at)
	default:
		matches = s.accepts(next, at)
		at++
	}
	if !matches {
		return noMatch
	}
	return at
}

// byteAt is 0 beyond either end of the text.
func (s *search) byteAt(at int) byte {
	if at < 0 || at == len(s.text) {
		return 0
	}
	return s.text[at]
}

func (s *search) balance(brackets step, at int) int {
	if at == len(s.text) || s.text[at] != brackets.left {
		return noMatch
	}
	for depth, i := 1, at+1; i < len(s.text); i++ {
		switch s.text[i] {
		case brackets.right:
			if depth--; depth == 0 {
				return i + 1
			}
		case brackets.left:
			depth++
		}
	}
	return noMatch
}
