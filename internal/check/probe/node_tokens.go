package probe

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A scriptScanner finds the tokens of JavaScript or TypeScript well enough to tell code from comments and punctuation.
// Where it cannot tell a regular expression from a division, or JSX text from a string, the mistake ends with the line.
type scriptScanner struct {
	text     []uint16
	at, line int
	// previous is the last token, and braces says of each open brace whether it is a template's.
	previous string
	braces   []bool
}

// scriptTokens returns the start and the lines of each token that does something when it runs.
func scriptTokens(source []byte) (starts []int, lines [][]int) {
	s := &scriptScanner{text: utf16.Encode([]rune(strings.TrimPrefix(string(source), "\ufeff"))), line: 1}
	lines = [][]int{}
	for s.at < len(s.text) {
		start, first := s.at, s.line
		if !s.scan() {
			continue
		}
		s.previous = string(utf16.Decode(s.text[start:s.at]))
		switch s.previous {
		case "{", "}", "(", ")", "]", ",", ";", ":", "=>", "else", "finally":
			continue
		}
		var spanned []int
		for line := first; line <= s.line; line++ {
			spanned = append(spanned, line)
		}
		starts, lines = append(starts, start), append(lines, spanned)
	}
	return starts, lines
}

// scan passes over a token, and returns true, or over a space or a comment.
func (s *scriptScanner) scan() bool {
	switch c := s.peek(0); {
	case unicode.IsSpace(c):
		s.advance(1)
		return false
	case s.sees("//") || s.at == 0 && s.sees("#!"):
		for s.at < len(s.text) && !strings.ContainsRune("\n\r\u2028\u2029", s.peek(0)) {
			s.advance(1)
		}
		return false
	case s.sees("/*"):
		for s.advance(2); s.at < len(s.text) && !s.sees("*/"); {
			s.advance(1)
		}
		s.advance(2)
		return false
	case c == '"' || c == '\'' || c == '/' && s.expectsValue():
		s.quoted(c)
	case c == '`':
		s.template()
	case c == '{':
		s.braces = append(s.braces, false)
		s.advance(1)
	case c == '}' && len(s.braces) > 0:
		inTemplate := s.braces[len(s.braces)-1]
		if s.braces = s.braces[:len(s.braces)-1]; inTemplate {
			s.template()
		} else {
			s.advance(1)
		}
	case isWordPart(c):
		for s.at < len(s.text) && isWordPart(s.peek(0)) {
			s.advance(1)
		}
	case s.sees("=>"):
		s.advance(2)
	default:
		s.advance(1)
	}
	return true
}

func isWordPart(c rune) bool {
	return c == '_' || c == '$' || unicode.IsLetter(c) || unicode.IsDigit(c) || utf16.IsSurrogate(c)
}

func (s *scriptScanner) peek(ahead int) rune {
	if s.at+ahead >= len(s.text) {
		return 0
	}
	return rune(s.text[s.at+ahead])
}

func (s *scriptScanner) sees(pair string) bool {
	return s.peek(0) == rune(pair[0]) && s.peek(1) == rune(pair[1])
}

func (s *scriptScanner) advance(count int) {
	for end := min(s.at+count, len(s.text)); s.at < end; s.at++ {
		if s.text[s.at] == '\n' {
			s.line++
		}
	}
}

// expectsValue reports whether a slash would begin a regular expression here.
func (s *scriptScanner) expectsValue() bool {
	keywords := []string{"=>", "await", "case", "do", "else", "in", "of", "return", "throw", "typeof", "void", "yield"}
	return len(s.previous) <= 1 && strings.Trim(s.previous, "({[,;:=!&|?+-*%^~>") == "" ||
		slices.Contains(keywords, s.previous) || strings.HasSuffix(s.previous, "${")
}

// quoted passes over a string or a regular expression, or else over its first character if the line ends first.
func (s *scriptScanner) quoted(quote rune) {
	inClass := false
	for ahead := 1; s.at+ahead < len(s.text) && s.peek(ahead) != '\n'; ahead++ {
		switch c := s.peek(ahead); {
		case c == '\\':
			if ahead++; s.peek(ahead) == '\r' {
				ahead++
			}
		case c == quote && !inClass:
			s.advance(ahead + 1)
			return
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	s.advance(1)
}

// template passes over a template's text, up to its end or its next expression.
func (s *scriptScanner) template() {
	for s.advance(1); s.at < len(s.text); s.advance(1) {
		switch {
		case s.peek(0) == '\\':
			s.advance(1)
		case s.peek(0) == '`':
			s.advance(1)
			return
		case s.sees("${"):
			s.braces = append(s.braces, true)
			s.advance(2)
			return
		}
	}
}
