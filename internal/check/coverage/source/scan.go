package source

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// scanner splits text into tokens, for every language but Go.
type scanner struct {
	Language
	text      string
	at, line  int
	lineStart int
	// fresh is true until a line has had a token.
	fresh  bool
	depth  int
	tokens []Token
	failed bool
}

var (
	operator  = lazyregexp.New(`^(\.\.\.|[=!]==?|\*\*=?|//=?|<<=?|&&=?|\|\|=?|\?\?=?|\?\.|\+\+|--|=>|->|::|:=|>>>?=|[-+*/%&|^<>]=|(?s:.))`)
	character = lazyregexp.New(`^'(\\.[^'\n]{0,9}|[^'\\\n])'`)
	regexText = lazyregexp.New(`^/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\n\[])+/\w*`)
	// directive matches the comments that Python, a compiler or a bundler reads.
	directive = lazyregexp.New(`^#.*coding[:=]|^/// *<(reference|amd)|@jsx|webpack[A-Z]|@vite-ignore|__PURE__`)
	cLine     = lazyregexp.New(`^(\\\n|/\*(?s:.*?)(\*/|$)|.)*`)
)

// scan returns false if it met something that it could have misread.
func scan(l Language, text string) (tokens []Token, sure bool) {
	s := &scanner{Language: l, text: text, line: 1, fresh: true, failed: l.unsureOf(text)}
	s.code(false)
	return s.tokens, !s.failed
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) going() bool { return s.at < len(s.text) && !s.failed }

// code scans to the end or, if it is embedded in a template or in markup, past the brace that closes it.
func (s *scanner) code(embedded bool) {
	s.depth++
	defer func() { s.depth-- }()
	s.failed = s.failed || s.depth > maxDepth
	for open := 0; s.going(); {
		switch c := s.text[s.at]; {
		case c == '}' && embedded && open == 0:
			s.at++
			return
		case c == '{':
			open++
		case c == '}':
			open--
		}
		s.next()
	}
	s.failed = s.failed || embedded
}

func (s *scanner) next() {
	switch rest, c := s.rest(), s.text[s.at]; {
	case c == '\n', c == ' ', c == '\t', c == '\f':
		s.skip(1)
	case strings.HasPrefix(rest, "\\\n") && s.family == python:
		s.at, s.lineStart, s.line = s.at+2, s.at+2, s.line+1
	case strings.HasPrefix(rest, s.comment), s.Name == "PHP" && c == '#' && !strings.HasPrefix(rest, "#["):
		comment, _, _ := strings.Cut(rest, "\n")
		s.skipComment(comment)
	case strings.HasPrefix(rest, "/*") && s.family != python:
		inside, _, closed := strings.Cut(rest[2:], "*/")
		if s.failed = !closed || s.family != script && strings.Contains(inside, "/*"); !s.failed {
			s.skipComment(rest[:len(inside)+4])
		}
	case c == '#' && s.preprocessed && s.fresh:
		s.quote(len(cLine.FindString(rest)))
		s.mark(";")
	case c == '\'' && s.characters:
		s.quote(max(1, len(character.FindString(rest))))
	case c == '"', c == '\'':
		s.stringAfter("")
	case c == '`' && s.family == script:
		s.template()
	case isWordByte(c):
		s.word()
	case c == '/' && s.family == script && s.expectsValue():
		length := len(regexText.FindString(rest))
		s.failed = length == 0
		s.quote(length)
	case c == '<' && s.jsx && s.expectsValue():
		s.markup()
	default:
		s.sign(operator.FindString(rest[:min(len(rest), 4)]))
	}
}

func (s *scanner) word() {
	rest, n := s.rest(), 0
	for n < len(rest) && isWordByte(rest[n]) {
		n++
	}
	if n < len(rest) && (rest[n] == '"' || rest[n] == '\'' && !s.characters) && strings.Trim(rest[:n], "rRbBfFuUtT$") == "" {
		s.stringAfter(rest[:n])
		return
	}
	s.emit(rest[:n], false)
	s.at += n
}

func (s *scanner) sign(text string) {
	if text == "//" || text == "//=" {
		s.failed = s.family != python
	}
	s.emit(text, false)
	s.at += len(text)
}

func (s *scanner) skipComment(comment string) {
	// As in "http://x", where a misread quote has left the inside of a string outside.
	s.failed = s.failed || s.at > 1 && s.text[s.at-1] == ':' && isWordByte(s.text[s.at-2]) && comment[0] == '/'
	if directive.MatchString(comment) && (s.family != python || s.line <= 2) {
		s.quote(len(comment))
		s.tokens[len(s.tokens)-1].quoted = s.family != python // or it would be a docstring
	} else {
		s.skip(len(comment))
	}
}

func (s *scanner) skip(n int) {
	for end := s.at + n; s.at < end; s.at++ {
		if s.text[s.at] == '\n' {
			s.line, s.lineStart, s.fresh = s.line+1, s.at+1, true
		}
	}
}

func (s *scanner) emit(text string, quoted bool) {
	t := Token{Text: text, Line: s.line, Column: s.at - s.lineStart, quoted: quoted, indent: -1}
	if s.fresh {
		before := s.text[s.lineStart:s.at]
		t.indent, s.fresh = len(before)+7*strings.Count(before, "\t"), false
	}
	s.tokens = append(s.tokens, t)
}

// mark adds a sign that the text only implies.
func (s *scanner) mark(sign string) { s.emit(sign, false) }

// quote takes the next n bytes as they are, with a token for each line.
func (s *scanner) quote(n int) {
	for line := range strings.Lines(s.text[s.at : s.at+n]) {
		s.emit(line, true)
		s.skip(len(line))
		s.fresh = false
	}
}

// expectsValue tells a pattern from a division, and markup from a comparison.
func (s *scanner) expectsValue() bool {
	if len(s.tokens) == 0 {
		return true
	}
	last := s.tokens[len(s.tokens)-1]
	if last.isWord() {
		return last.is("return", "typeof", "case", "in", "of", "yield", "await", "else", "void", "throw", "default", "do")
	}
	return !last.quoted && !last.is(")", "]", "++", "--", "<")
}
