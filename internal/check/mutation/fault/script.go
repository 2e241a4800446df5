package fault

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// dialect is how a scripting language spells the faults. The prefixes leave what follows them unrun, wherever that ends.
type dialect struct {
	// not opens a negation in parentheses, nothing is the empty value, and noStatement the empty statement.
	not, nothing, noStatement string
	dropPrefix, emptyPrefix   string
}

var (
	python     = dialect{"not (", "None", "pass", "if False: ", " None if True else"}
	javaScript = dialect{"!(", "null", "{}", "if (true) {} else ", " true ? null :"}
	// With the mark, null has every type.
	typeScript = dialect{"!(", "null", "{}", "if (1 > 0) {} else ", " 1 > 0 ? null! :"}
)

// statement is one unit of a script.
type statement struct {
	*File
	dialect
	unit   *source.Unit
	tokens []source.Token
}

func (f *File) findInScript(parsed *source.File) {
	d := javaScript
	if extension := path.Ext(parsed.Path); extension == ".py" {
		d = python
	} else if strings.Contains(extension, "ts") {
		d = typeScript
	}
	for u := range parsed.Root.Inside() {
		s := statement{f, d, u, u.Tokens}
		if isExcused(u) || s.onlyNames() {
			continue
		}
		// Without what it loads or exports, a module would only fail to load.
		if !strings.Contains(u.Text, `require ( "`) && !strings.HasPrefix(u.Text, "module . exports = {") {
			s.addWhole()
		}
		s.addTokens()
	}
}

// is reports whether the token at an index is one of some words or signs.
func (s statement) is(i int, words ...string) bool {
	return 0 <= i && i < len(s.tokens) && !s.tokens[i].IsQuoted() && slices.Contains(words, s.tokens[i].Text)
}

func (s statement) start(i int) int { return s.offset(s.tokens[i]) }

func (s statement) end(i int) int { return min(s.start(i)+len(s.tokens[i].Text), len(s.content)) }

// onlyNames reports whether the statement only names exports or a mode.
func (s statement) onlyNames() bool {
	text := s.unit.Text
	return strings.HasPrefix(text, `"use `) || strings.HasPrefix(text, "__all__ ") || strings.HasPrefix(text, "#") ||
		s.is(0, "export") && s.is(1, "{", "*")
}

// reach returns the index of the first token from an index on that is outside brackets and one of some words, or that closes a bracket.
func (s statement) reach(i int, words ...string) int {
	for depth := 0; i < len(s.tokens); i++ {
		switch {
		case s.is(i, "(", "[", "{"):
			depth++
		case s.is(i, ")", "]", "}"):
			depth--
		}
		if depth < 0 || depth == 0 && s.is(i, words...) {
			break
		}
	}
	return i
}

// addWhole adds the faults of the statement as a whole.
func (s statement) addWhole() {
	last, isPlain := len(s.tokens)-1, s.unit.Kind == source.Statement && len(s.unit.Children) == 0 && !s.unit.Continues
	assigns := s.reach(0, "=")
	switch keyword := slices.IndexFunc([]int{0, 1}, func(i int) bool { return s.is(i, "if", "elif") }); {
	case keyword == 0 && s.dialect == python:
		s.negate(1, last)
	case keyword >= 0 && s.dialect != python && s.is(keyword+1, "("):
		s.negate(keyword+2, s.reach(keyword+2))
	case !isPlain || s.is(0, "assert", "for", "while", "with", "switch", "catch", "except", "try", "do"):
	case s.dialect == typeScript && s.is(1, ":", "?"):
		// It is a member of a type.
	case s.is(0, "return"):
		if s.empty(0, true); s.unit.Parent.Kind != source.Function {
			s.drop()
		}
	case assigns < last && (s.is(0, "const", "let", "var", "export") || s.dialect == python && (assigns == 1 || s.is(1, ",", ":"))):
		// To drop it would only leave a name unbound.
		s.empty(assigns, true)
	case s.is(0, "const", "let", "var", "export") || s.unit.Parent.Kind == source.Container && s.unit.Parent.Parent != nil:
	default:
		if s.drop(); assigns < last {
			s.empty(assigns, true)
		}
	}
}

func (s statement) drop() {
	start, end := s.start(0), s.end(len(s.tokens)-1)
	e := edit{start, end, s.dropPrefix + s.text(start, end), ""}
	if strings.TrimSpace(s.text(s.lineStarts[s.tokens[0].Line-1], start)) != "" {
		e.shown = s.noStatement
	}
	// Python has room for only one "if" on a line.
	if e.shown != "" && s.dialect == python {
		e.applied = e.shown + strings.Repeat("\n", strings.Count(s.text(start, end), "\n"))
	}
	s.add(s.unit, Dropped, false, e)
}

// negate adds the negation of a condition, which is the tokens from one index up to another.
func (s statement) negate(from, to int) {
	if from >= to || to > len(s.tokens) {
		return
	}
	condition := s.text(s.start(from), s.end(to-1))
	negated := s.not + condition + ")"
	if s.is(from, "not", "!") && s.reach(from, "and", "or", "&&", "||", "?", "??", "==", "===", "!=", "!==") >= to {
		negated = s.text(s.start(from+1), s.end(to-1))
	}
	s.add(s.unit, Negated, s.testsForNothing(from, to), replacing(s.start(from), s.end(to-1), negated))
}

// testsForNothing reports whether some tokens may guard against a missing value.
func (s statement) testsForNothing(from, to int) bool {
	for i := from; i < to; i++ {
		if s.is(i, "None", "null", "undefined") {
			return true
		}
	}
	return to-from == 1 || to-from == 2 && s.is(from, "not", "!")
}

// empty adds the fault that empties the value after a token.
func (s statement) empty(after int, coarse bool) {
	end := s.reach(after+1, ",", "for")
	if end <= after+1 || end == after+2 && (s.isLiteral(after+1) || s.is(after+1, "None", "null", "undefined")) {
		return
	}
	from, to := s.end(after), s.end(end-1)
	upToEnd := s
	upToEnd.tokens = s.tokens[:end]
	// What is called or looked into is soon missed.
	coarse = coarse || s.is(after+1, "{", "async", "function", "lambda") || upToEnd.reach(after+1, "=>") < end
	// Idle parentheses around the value are no tokens.
	if opened := strings.Count(s.text(from, s.start(after+1)), "("); opened > 0 {
		to += len(s.content[to:]) - len(bytes.TrimLeft(s.content[to:], ") \t\r\n"))
		to = from + len(strings.TrimRight(s.text(from, to), " \t\r\n"))
	}
	value := s.text(from, to)
	shown := value[:len(value)-len(strings.TrimLeft(value, " "))] + s.nothing
	s.add(s.unit, Emptied, coarse, edit{from, to, s.emptyPrefix + " " + value, shown})
}

func (s statement) isLiteral(i int) bool {
	return s.tokens[i].IsQuoted() || s.isNumber(i) || flipped[s.tokens[i].Text] != ""
}

func (s statement) isNumber(i int) bool {
	text := s.tokens[i].Text
	return !s.tokens[i].IsQuoted() && text != "" && '0' <= text[0] && text[0] <= '9'
}
