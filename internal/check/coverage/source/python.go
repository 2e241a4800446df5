package source

import (
	"slices"
	"strings"
)

// parsePython builds the tree from the indentation of logical lines.
func parsePython(root *Unit, tokens []Token) bool {
	tokens, balanced := withoutLastCommas(tokens, true)
	if balanced {
		tokens = withoutIdleParentheses(python, tokens)
	}
	type block struct {
		unit   *Unit
		indent int
	}
	blocks := []block{{root, -1}}
	var decorators []Token
	for len(tokens) > 0 && len(blocks) < maxDepth {
		end := firstOutside(tokens, func(i int) bool { return i > 0 && tokens[i].indent >= 0 })
		line := tokens[:end:end]
		for tokens = tokens[end:]; len(blocks) > 1 && line[0].indent <= blocks[len(blocks)-1].indent; {
			blocks = blocks[:len(blocks)-1]
		}
		parent, colon := blocks[len(blocks)-1].unit, firstOutside(line, func(i int) bool { return line[i].is(":") })
		compound := line[0].is("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async")
		switch {
		case line[0].is("@"):
			decorators = append(decorators, line...)
		case colon == len(line)-1, compound && colon < len(line):
			header := addHeader(parent, decorators, line[:colon+1])
			addSimple(header, line[colon+1:])
			blocks, decorators = append(blocks, block{header, line[0].indent}), nil
		case decorators != nil:
			return false
		default:
			addSimple(parent, line)
		}
	}
	return balanced && len(tokens) == 0 && decorators == nil
}

// firstOutside returns the index of the first token outside brackets that matches, or else the length.
func firstOutside(tokens []Token, matches func(i int) bool) int {
	depth := 0
	for i, t := range tokens {
		if depth == 0 && matches(i) {
			return i
		}
		depth += t.nesting()
	}
	return len(tokens)
}

func addHeader(parent *Unit, decorators, line []Token) *Unit {
	u := parent.add(Statement)
	u.Tokens, u.Registers = slices.Concat(decorators, line), decorators != nil
	if line[0].is("async") {
		line = line[1:]
	}
	switch {
	case line[0].is("def"):
		u.Kind = Function
	case line[0].is("class"):
		u.Kind = Container
	case line[0].is("else", "try", "finally"):
		u.Kind = Label
	}
	if line[0].is("def", "class") && u.Outer() {
		u.Name = line[1].Text
	}
	return u
}

// addSimple adds the statements of a line, apart from those that do nothing.
func addSimple(parent *Unit, line []Token) {
	for len(line) > 0 {
		end := firstOutside(line, func(i int) bool { return line[i].is(";") })
		tokens := line[:end]
		if line = line[min(end+1, len(line)):]; len(tokens) == 0 || isDocstring(tokens) || len(tokens) == 1 && tokens[0].is("pass", "...") {
			continue
		}
		u := parent.add(Statement)
		switch u.Tokens = tokens; {
		case u.startsWith("global", "nonlocal"):
			u.Kind = Label
		case u.startsWith("import", "from") && parent.startsWith("if") && parent.Tokens[len(parent.Tokens)-2].is("TYPE_CHECKING"):
			u.Kind = Declaration
		}
	}
}

func isDocstring(tokens []Token) bool {
	for i, t := range tokens {
		starts := i == 0 || !strings.HasSuffix(tokens[i-1].Text, "\n")
		if !t.quoted || starts && strings.IndexAny(strings.TrimLeft(t.Text, "rRuU"), `"'`) != 0 {
			return false
		}
	}
	return true
}
