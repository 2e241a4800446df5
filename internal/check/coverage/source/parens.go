package source

// withoutIdleParentheses drops those that formatters add and that surely mean nothing, from balanced JavaScript or Python.
func withoutIdleParentheses(f family, tokens []Token) []Token {
	var open []int
	idle := map[int]bool{}
	for end, t := range tokens {
		switch t.nesting() {
		case 1:
			open = append(open, end)
		case -1:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			if !t.is(")") || end == start+1 || len(open) > maxDepth {
				continue
			}
			isParameter := f == script && end == start+2 && tokens[start+1].isWord() && tokenAt(tokens, end+1).is("=>")
			if isParameter || (f == script || len(open) == 0) && wrapsWholeValue(f, tokens, start, end) {
				idle[start], idle[end] = true, true
				// The lines that they held together stay one statement.
				firstOutside(tokens[start+1:end], func(i int) bool { tokens[start+1+i].indent = -1; return false })
				tokens[start+1].indent = tokens[start].indent
			}
		}
	}
	kept := make([]Token, 0, len(tokens))
	for i, t := range tokens {
		if !idle[i] {
			kept = append(kept, t)
		}
	}
	return kept
}

// tokenAt gives a semicolon outside the list.
func tokenAt(tokens []Token, i int) Token {
	if i < 0 || i >= len(tokens) {
		return Token{Text: ";", indent: -1}
	}
	return tokens[i]
}

// wrapsWholeValue reports whether parentheses hold all that is returned or assigned, and nothing that needs them.
func wrapsWholeValue(f family, tokens []Token, start, end int) bool {
	before, next, inside := tokenAt(tokens, start-1), tokenAt(tokens, end+1), tokens[start+1:end]
	// Markup starts with a parenthesis that is only implied.
	if !before.is("return", "=") || tokenAt(tokens, start-2).is(".", "?.") || tokens[start].indent >= 0 || inside[0].is("<") {
		return false
	}
	startsStatement := next.indent >= 0 && (f == python || next.isWord() && !next.is("in", "instanceof", "as", "satisfies"))
	needs := func(i int) bool { return inside[i].is("for", "yield", ":=", "=") || inside[i].is(",") && f == script }
	return (startsStatement || next.is(";", "}")) && firstOutside(inside, needs) == len(inside)
}
