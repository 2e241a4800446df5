package source

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// stringAfter scans a string that starts with a prefix such as Python's "f".
func (s *scanner) stringAfter(prefix string) {
	rest := s.rest()[len(prefix):]
	quote := rest[:1]
	if triple := strings.Repeat(quote, 3); s.tripleQuotes && strings.HasPrefix(rest, triple) {
		quote = triple
	}
	end := len(quote)
	for ; end < len(rest) && !strings.HasPrefix(rest[end:], quote); end++ {
		if rest[end] == '\\' {
			end++
		} else if rest[end] == '\n' && len(quote) == 1 && !s.longStrings {
			end = len(rest)
		}
	}
	if s.failed = end >= len(rest) || s.endsInsideCode(prefix, rest[len(quote):end]); s.failed {
		return
	}
	inside := rest[len(quote):end]
	s.quote(len(prefix) + end + len(quote))
	// Formatters swap the quotes.
	if (s.family == script || s.family == python) && len(quote) == 1 && !strings.ContainsAny(inside, `"'\`) {
		s.tokens[len(s.tokens)-1].Text = prefix + `"` + inside + `"`
	}
}

// endsInsideCode reports whether the quote that seemed to end a string may open another, in code that the string embeds.
func (s *scanner) endsInsideCode(prefix, inside string) bool {
	switch {
	case strings.ContainsAny(prefix, "fFtT$"):
		return openFields(inside) > 0
	case s.family != braced:
		return false
	}
	return max(strings.LastIndex(inside, "${"), strings.LastIndex(inside, "{$")) > strings.LastIndex(inside, "}") ||
		s.Name == "Swift" && strings.LastIndex(inside, `\(`) > strings.LastIndex(inside, ")")
}

// openFields counts the braces that an interpolated string leaves open. Outside a field, two stand for one that is text.
func openFields(text string) (open int) {
	for i := 0; i < len(text); i++ {
		switch {
		case open == 0 && strings.HasPrefix(text[i:], "{{"):
			i++
		case text[i] == '{':
			open++
		case text[i] == '}' && open > 0:
			open--
		}
	}
	return open
}

// template scans a JavaScript template literal. The code in it is in brackets.
func (s *scanner) template() {
	for n := 1; s.going(); n++ {
		switch rest := s.rest(); {
		case n >= len(rest):
			s.failed = true
		case rest[n] == '\\':
			n++
		case rest[n] == '`':
			s.quote(n + 1)
			return
		case strings.HasPrefix(rest[n:], "${"):
			s.quote(n + 2)
			s.embedded()
			n = -1
		}
	}
	s.failed = true
}

func (s *scanner) embedded() {
	s.mark("(")
	s.code(true)
	s.mark(")")
	s.tokens[len(s.tokens)-1].indent = -1
}

var tagPart = lazyregexp.New(`^("[^"]*"|'[^']*'|[\w$.:-]+|=)`)

// markup scans a JSX element, in which quotes and slashes are text.
func (s *scanner) markup() {
	s.mark("(")
	for open := 0; s.going(); {
		switch rest := s.rest(); rest[0] {
		case '<':
			if open += s.tag(); open <= 0 {
				s.mark(")")
				return
			}
		case '{':
			s.at++
			s.embedded()
		default:
			end := strings.IndexAny(rest, "<{")
			if s.failed = end < 0; !s.failed {
				s.markupText(rest[:end])
			}
		}
	}
	s.failed = true
}

// markupText leaves out the spaces around line breaks, as JSX does.
func (s *scanner) markupText(text string) {
	first := true
	for line := range strings.Lines(text) {
		kept := line
		if !first {
			kept = strings.TrimLeft(kept, " \t")
		}
		if strings.HasSuffix(kept, "\n") {
			kept = strings.TrimRight(kept, " \t\n")
		}
		if first = false; kept != "" {
			s.emit(kept, true)
		}
		s.skip(len(line))
	}
}

// tag returns how many more elements are open after it.
func (s *scanner) tag() (opened int) {
	if opened = 1; strings.HasPrefix(s.rest(), "</") {
		opened = -1
	}
	s.sign("<")
	for s.going() {
		switch c := s.text[s.at]; c {
		case '>':
			s.sign(">")
			return opened
		case '/':
			opened = min(opened, 0)
			s.sign("/")
		case '{':
			s.at++
			s.embedded()
		case ' ', '\t', '\n':
			s.skip(1)
		default:
			length := len(tagPart.FindString(s.rest()))
			s.failed = length == 0
			s.quote(length)
		}
	}
	s.failed = true
	return 0
}

// withoutLastCommas drops each comma before a closing bracket, unless it makes a tuple or a hole.
func withoutLastCommas(tokens []Token, tuples bool) (kept []Token, balanced bool) {
	type bracket struct {
		commas int
		// single is true if its one item would mean something else without a comma.
		single bool
	}
	var open []bracket
	for i, t := range tokens {
		switch {
		case t.is("(", "[", "{"):
			follows := i > 0 && t.indent < 0 && (tokens[i-1].is(")", "]") || tokens[i-1].isWord())
			called := follows && !tokens[i-1].is("in", "return", "yield", "and", "or", "not", "is", "if", "elif", "else", "for", "while",
				"assert", "await", "case", "match", "del", "from", "raise", "except", "with")
			open = append(open, bracket{single: tuples && (t.is("(") && !called || t.is("[") && follows)})
		case len(open) == 0 && t.is(")", "]", "}"):
			return nil, false
		case t.is(")", "]", "}"):
			b, n := open[len(open)-1], len(kept)
			if open = open[:len(open)-1]; kept[n-1].is(",") && !kept[n-2].is(",", "[") && (!b.single || b.commas > 1) {
				kept = kept[:n-1]
			}
		case t.is(",") && len(open) > 0:
			open[len(open)-1].commas++
		}
		kept = append(kept, t)
	}
	return kept, len(open) == 0
}

// nesting is how a token changes the number of open brackets.
func (t Token) nesting() int {
	switch {
	case t.is("(", "[", "{"):
		return 1
	case t.is(")", "]", "}"):
		return -1
	}
	return 0
}
