package fault

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// addTokens adds the faults of the statement's operators and values.
func (s statement) addTokens() {
	// brackets holds the index of each that is open. Text is left alone up to the token quietUntil.
	var brackets []int
	quietUntil := 0
	if s.is(0, "raise", "throw", "assert") {
		quietUntil = len(s.tokens)
	}
	for i := 0; i < len(s.tokens); i++ {
		inside := -1
		if len(brackets) > 0 {
			inside = brackets[len(brackets)-1]
		}
		isIndex := s.is(inside, "[") && s.endsValue(inside-1)
		switch t := s.tokens[i]; {
		case s.is(i, "(") && i > 0 && s.is(0, "@") && len(brackets) == 0 && tunes.MatchString(s.tokens[i-1].Text):
			i = s.reach(i + 1)
		case s.is(i, "(") && s.is(i-1, "suppress") && s.is(0, "with"):
			if end := s.reach(i + 1); end < len(s.tokens) {
				s.add(s.unit, Unsuppressed, false, replacing(s.end(i), s.start(end), strings.Repeat("\n", s.tokens[end].Line-t.Line)))
				i = end
			}
		case s.is(i, "catch") && s.is(i-1, ".") && s.isEmptyHandler(i+1):
			s.add(s.unit, Unsuppressed, false, replacing(s.start(i), s.end(i), "finally"))
		case s.opensType(i, inside):
			i = s.reach(i + 1)
		case s.is(i, "(", "[", "{"):
			if brackets = append(brackets, i); i > 0 && makesError.MatchString(s.tokens[i-1].Text) {
				quietUntil = max(quietUntil, s.reach(i+1))
			}
		case s.is(i, ")", "]", "}"):
			brackets = brackets[:max(0, len(brackets)-1)]
		case t.IsQuoted():
			if i >= quietUntil && s.beginsString(i) && !s.is(i-2, "require", "import") {
				s.addText(s.unit, s.start(i), s.start(i)+len(strings.TrimSuffix(t.Text, "\n")), isIndex)
			}
		case s.isNumber(i):
			// The digits after a point are a token of their own, and change a number least.
			s.addNumber(s.unit, s.start(i), s.end(i), isIndex || s.is(i-1, "."))
		case s.is(i, "=>"):
			s.empty(i, true)
		case s.is(i, ":") && s.is(inside, "{") && s.is(i-2, "{", ","), s.is(i, "=") && s.is(inside, "(") && s.unit.Kind == source.Statement:
			s.empty(i, s.is(i, "="))
		default:
			s.addOperator(i)
		}
	}
}

// opensType reports whether a token begins a type in braces: an argument of another type, or one in a signature.
func (s statement) opensType(i, inside int) bool {
	annotates := s.is(i-1, ":") && s.unit.Kind == source.Function && !s.is(inside, "{")
	return s.dialect == typeScript && s.is(i, "{") && (annotates || s.is(i-1, "<"))
}

// isEmptyHandler reports whether the arguments that open at a token end the unit with a function that has nothing in it.
func (s statement) isEmptyHandler(open int) bool {
	return s.is(open, "(") && s.reach(open+1) == len(s.tokens) && s.unit.Kind == source.Function && len(s.unit.Children) == 0
}

// beginsString is false for a string's later lines, and for what follows the code in a template.
func (s statement) beginsString(i int) bool {
	if i > 0 && s.tokens[i-1].IsQuoted() && strings.HasSuffix(s.tokens[i-1].Text, "\n") {
		return false
	}
	return s.start(i) > 0 && s.content[s.start(i)-1] != '}' && strings.IndexAny(strings.TrimLeft(s.tokens[i].Text, "rRbBfFuU"), "\"'`") == 0
}

// endsValue reports whether an operator after a token would be a binary one.
func (s statement) endsValue(i int) bool {
	if i < 0 || s.is(i, "return", "yield", "await", "in", "of", "case", "else", "import", "function", "lambda", "and", "or", "not", "if") {
		return false
	}
	return s.is(i, ")", "]", "}") || s.isLiteral(i) || len(source.Words(s.tokens[i:i+1])) > 0
}

func (s statement) addOperator(i int) {
	text := s.tokens[i].Text
	swap := func(table map[string]string, kind Kind, coarse bool) {
		if table[text] != "" && s.text(s.start(i), s.end(i)) == text {
			s.add(s.unit, kind, coarse, replacing(s.start(i), s.end(i), table[text]))
		}
	}
	// A condition is negated as a whole, and a loop might never end.
	inHead := s.is(0, "if", "elif", "else", "while", "for")
	besideNothing := s.is(i+1, "None", "null", "undefined")
	switch {
	case s.is(i, "<", ">") && s.dialect != python && s.mayBeBracket(i):
	case s.is(i, "+", "%") && s.isBesideString(i):
	case s.is(i, "+", "-", "*", "/", "//", "%") && !s.endsValue(i-1):
	case s.is(i, "++", "--", "+=", "-="):
		swap(swapped, Operator, inHead)
	case s.is(i-2, "HTTPStatus") && s.is(i-1, "."):
		s.add(s.unit, Constant, false, replacing(s.start(i), s.end(i), "IM_A_TEAPOT"))
	case s.is(i, "min", "max"):
		if s.is(i+1, "(") && !s.is(i-1, "def", "function") {
			swap(extremes, Operator, false)
		}
	case s.is(i, "not", "!") && !inHead && (s.dialect == python || !s.endsValue(i-1)):
		s.add(s.unit, Negated, besideNothing, replacing(s.start(i), s.start(min(i+1, len(s.tokens)-1)), ""))
	case s.is(i, "if") && s.dialect == python && i > 0:
		s.negate(i+1, s.reach(i+1, "else", "for", "if"))
	default:
		swap(flipped, Constant, false)
		swap(movedBounds, Bound, false)
		swap(opposites, Negated, inHead || besideNothing)
		swap(swapped, Operator, s.is(i, "and", "or", "&&", "||") && s.testsForNothing(0, len(s.tokens)))
	}
}

// mayBeBracket reports whether a sign of order may belong to a type, to markup or to a shift.
func (s statement) mayBeBracket(i int) bool {
	switch isSpaced := s.content[max(0, s.start(i)-1)] == ' '; {
	case !s.endsValue(i-1) || s.is(i+1, ">", "/"):
		return true
	case isSpaced || i+1 < len(s.tokens) && s.isNumber(i+1):
		return false
	}
	return s.dialect == typeScript || s.tokens[i-1].IsQuoted() || strings.Contains(s.unit.Text, "( <")
}

func (s statement) isBesideString(i int) bool {
	return i > 0 && s.tokens[i-1].IsQuoted() || i+1 < len(s.tokens) && s.tokens[i+1].IsQuoted()
}
