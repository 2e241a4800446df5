package source

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var (
	formatted   = lazyregexp.New(`^[rR]?[fF][rR]?["']`)
	placeholder = lazyregexp.New(`\{[^{}]*`)
	freeName    = lazyregexp.New(`(?:^|[^\w.])([A-Za-z_]\w*)`)
)

// Uses lists the names in a unit that are no attribute, key or keyword argument, also those in f-strings and tags.
func (f *File) Uses(u *Unit) (names []Token) {
	depth, inFormat := 0, false
	for i, t := range u.Tokens {
		before, next := tokenAt(u.Tokens, i-1), tokenAt(u.Tokens, i+1)
		inFormat = t.quoted && (formatted.MatchString(t.Text) || inFormat && strings.HasSuffix(before.Text, "\n"))
		isKey := depth > 0 && before.is("(", ",", "{") && (next.is("=") || next.is(":") && f.Language.family != python)
		switch depth += t.nesting(); {
		case inFormat:
			for _, match := range freeName.FindAllStringSubmatch(strings.Join(placeholder.FindAllString(t.Text, -1), ""), -1) {
				names = append(names, Token{Text: match[1], Line: t.Line})
			}
		case t.quoted && before.is("<"):
			name, _, _ := strings.Cut(t.Text, ".")
			names = append(names, Token{Text: name, Line: t.Line})
		case t.isWord() && !before.is(".", "?.") && !isKey:
			names = append(names, t)
		}
	}
	return names
}

// IsImport reports whether a unit is an import statement.
func (u *Unit) IsImport() bool {
	return u.startsWith("import", "from") && !tokenAt(u.Tokens, 1).is("(", ".", "=") || u.startsWith("from") && u.has("import")
}

func (u *Unit) has(words ...string) bool { return indexOf(u.Tokens, words...) < len(u.Tokens) }

// indexOf returns that of the first of the words outside brackets, or else the length.
func indexOf(tokens []Token, words ...string) int {
	return firstOutside(tokens, func(i int) bool { return tokens[i].is(words...) })
}

// Names lists those that a file, or a function of it, gives a value: its parameters, imports, definitions and variables.
func (f *File) Names(scope *Unit) map[string]*Unit {
	names := map[string]*Unit{}
	bind := func(u *Unit, tokens []Token) {
		for i, t := range tokens {
			if t.isWord() && !t.is("as") && !tokenAt(tokens, i-1).is(".", "=") && !tokenAt(tokens, i+1).is("as", "[") {
				names[t.Text] = u
			}
		}
	}
	bind(scope, f.parametersOf(scope))
	var visit func(parent *Unit)
	visit = func(parent *Unit) {
		for _, u := range parent.Children {
			if bind(u, f.targetsOf(u)); u.Name != "" {
				names[u.Name[strings.LastIndex(u.Name, ".")+1:]] = u
			}
			if u.Kind != Function && u.Kind != Container {
				visit(u)
			}
		}
	}
	visit(scope)
	return names
}

// targetsOf returns the tokens that hold the names which a statement binds.
func (f *File) targetsOf(u *Unit) (targets []Token) {
	t := u.Tokens
	if u.IsImport() {
		if t = t[indexOf(t, "import"):]; len(t) == 0 {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(t[1:]), func(t Token) bool { return t.is("from", "type") })
	}
	for i, word := range t[:min(len(t), maxHeader)] {
		switch rest := t[i+1:]; {
		case word.is("def", "class", "function", "as") && len(rest) > 0 && (f.Language.family == python || !word.is("as")):
			targets = append(targets, rest[0])
		case word.is("for") && f.Language.family == python, word.is("const", "let", "var") && f.Language.family != python:
			targets = append(targets, rest[:indexOf(rest, "=", "in", "of")]...)
		case word.is("catch"):
			targets = append(targets, rest...)
		case word.is(":=") && f.Language.IsGo():
			targets = append(targets, t[:i]...)
		}
	}
	if end := indexOf(t, "="); f.Language.family == python && end < len(t) {
		if left := t[:indexOf(t[:end], ":")]; indexOf(left, ".") == len(left) && indexOf(left, "[") == len(left) {
			targets = append(targets, left...)
		}
	}
	return targets
}

// parametersOf returns the names of a function's parameters, without their types and defaults.
func (f *File) parametersOf(u *Unit) (names []Token) {
	t, start := u.Tokens, 0
	switch n := len(t); {
	case u.Kind != Function:
		return nil
	case f.Language.family == python:
		start = indexOf(t, "def")
	case n > 1 && t[n-1].is("=>") && t[n-2].isWord() && !tokenAt(t, n-3).is(":"):
		return t[n-2 : n-1]
	case f.Language.family == script:
		// A callback's signature ends the statement that it is a part of.
		for start = n - 1; start > 0 && !t[start].is(")"); {
			start--
		}
		for depth := -1; start > 0 && depth < 0; depth += t[start].nesting() {
			start--
		}
	}
	for i := start + 1; i < len(t); i++ {
		if t[i-1].is("(", ",", "{", "*", "**", "...") && t[i].isWord() {
			names = append(names, t[i])
		}
	}
	return names
}
