package source

import (
	"slices"
	"strings"
)

// braces builds the tree of a language whose blocks are in braces. The braces of blocks, and the semicolons, are left out.
type braces struct {
	Language
	tokens []Token
	depth  int
	failed bool
}

// maxHeader bounds the tokens that are read to tell what a block is.
const maxHeader = 500

func parseBraces(f *File, tokens []Token) bool {
	tokens, balanced := withoutLastCommas(tokens, f.Language.family != script)
	if balanced && f.Language.family == script {
		tokens = withoutIdleParentheses(script, tokens)
	}
	p := &braces{Language: f.Language, tokens: tokens}
	if p.block(f.Root); f.Language.types {
		markTypes(f)
	}
	return balanced && !p.failed && len(p.tokens) == 0
}

func (p *braces) peek() Token {
	if len(p.tokens) == 0 || p.failed {
		return Token{Text: "}"}
	}
	return p.tokens[0]
}

func (p *braces) take() Token {
	t := p.peek()
	p.failed = p.failed || len(p.tokens) == 0
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

func (p *braces) block(parent *Unit) {
	for !p.peek().is("}") {
		p.statement(parent)
	}
}

func (p *braces) statement(parent *Unit) {
	p.depth++
	defer func() { p.depth-- }()
	p.failed = p.failed || p.depth > maxDepth
	var own []Token
	continues := false
	add := func(kind Kind) *Unit {
		u := parent.add(kind)
		u.Tokens, u.Continues, own, continues = own, continues, nil, true
		return u
	}
	for open := 0; !p.failed; {
		next := p.peek()
		if open == 0 && (next.is("}", ";") || len(own) > 0 && p.endsAtNewline(own, next)) {
			break
		}
		if next.is("{") && p.opensBlock(own, open) {
			if p.take(); len(own) == 0 {
				own = []Token{next}
			}
			u := add(Statement)
			p.classify(u, open)
			p.block(u)
			if p.take(); open == 0 && (u.Kind != Function || u.Name != "" || !p.peek().is(".", "(", ",", "?.", ":")) {
				return
			}
			continue
		}
		t := p.take()
		if open += t.nesting(); !continues || len(own) > 0 || !t.is(",") {
			own = append(own, t)
		}
		p.failed = p.failed || open < 0
		switch {
		case open > 0 || continues:
		case t.is(":") && own[0].is("case", "default"):
			add(Label)
			return
		case p.lacksBraces(own):
			u := add(Statement)
			if p.classify(u, 0); p.peek().is("if", "for", "while") {
				u.Tokens = append(u.Tokens, Token{Text: ":", Line: t.Line, Column: t.Column}) // with braces, a later "else" is another's
			}
			p.statement(u)
			return
		}
	}
	if p.peek().is(";") {
		p.take()
	}
	if slices.ContainsFunc(own, func(t Token) bool { return !continues || !t.is(")", "]", "}", ",") }) {
		add(Statement)
	}
}

// lacksBraces reports whether own is a whole condition or loop header, whose body is the one statement that follows.
func (p *braces) lacksBraces(own []Token) bool {
	if p.peek().is("{") || p.Name == "Rust" || p.Name == "Swift" {
		return false
	}
	if own[0].is("else") && len(own) == 1 {
		return !p.peek().is("if", "->")
	}
	return own[0].is("if", "else", "elseif", "for", "foreach", "while") && own[len(own)-1].is(")")
}

func (p *braces) endsAtNewline(own []Token, next Token) bool {
	last := own[len(own)-1]
	switch {
	case !p.newlineEnds || next.indent < 0:
		return false
	case last.is("return", "break", "continue", "yield"):
		return true
	case p.types && isType(own) && !next.is("{"):
		return !last.is("=", "|", "&", ",", "?", ":", "=>", "<", "extends") && !next.is("|", "&", "?", ":", "=", ">", "extends")
	case !last.quoted && !last.isWord() && !last.is(")", "]", "}", "++", "--"):
		return false
	case own[0].is("@") && len(own) < maxHeader && !slices.ContainsFunc(own, isEquals):
		return false // a decorator belongs to what follows
	case next.quoted:
		return !strings.HasPrefix(next.Text, "`")
	case next.isWord():
		return !next.is("in", "instanceof", "extends", "implements")
	}
	return next.is("++", "--", "!", "~", "@", "#") || p.family != script && next.is("(", "[", "-", "+", "*")
}

func isEquals(t Token) bool { return t.is("=") }

// opensBlock tells the brace of a block from that of a value or a pattern.
func (p *braces) opensBlock(own []Token, open int) bool {
	if len(own) == 0 {
		return open == 0
	}
	last := own[len(own)-1]
	if last.isWord() {
		return !last.is("return", "const", "let", "var", "import", "export", "default", "in", "of", "await", "yield", "throw", "as", "type",
			"extends", "satisfies", "with", "case") || p.family != script && !last.is("return")
	}
	return last.is(")", "=>", "->", ">", "|", "||", "?") && (p.family != script || !last.is("|", "||", "?")) ||
		p.types && (last.is("]") || endsInReturnType(own)) || last.quoted && own[0].is("extern")
}

// endsInReturnType reports whether a TypeScript header ends in a type whose last part is a string or in braces.
func endsInReturnType(own []Token) bool {
	if last := own[len(own)-1]; !last.is("}") && !last.quoted {
		return false
	}
	for i, depth := len(own)-1, 0; i > max(0, len(own)-maxHeader); i-- {
		t := own[i]
		if depth -= t.nesting(); depth < 0 || depth == 0 && !t.isWord() && !t.quoted && !t.is("{", "[", "|", "&", ".") {
			return t.is(":") && own[i-1].is(")")
		}
	}
	return false
}

// classify says what kind of unit a block's header is. open counts the brackets that the block is in.
func (p *braces) classify(u *Unit, open int) {
	switch {
	case len(u.Tokens) == 1 && u.startsWith("else", "try", "finally", "do", "{"):
		u.Kind = Label
		return
	case open == 0 && u.startsWith("if", "else", "elseif", "for", "foreach", "while", "switch", "try", "catch", "match", "when", "guard"):
		return
	}
	u.Kind, u.Registers = Function, u.startsWith("@") && p.family == script
	if open > 0 || u.Continues {
		return
	}
	t := u.Tokens[:min(len(u.Tokens), maxHeader)]
	name := firstOutside(t, func(i int) bool {
		named := i > 0 && t[i-1].is("class", "interface", "struct", "enum", "namespace", "impl", "trait", "mod", "object", "record")
		return t[i].isWord() && named && !slices.ContainsFunc(t[i:], func(t Token) bool { return t.is("(") && p.preprocessed })
	})
	if name < len(t) || u.startsWith("impl", "extern") && !slices.ContainsFunc(t, func(t Token) bool { return t.is("(") }) {
		u.Kind = Container
	} else {
		name = firstOutside(t, func(i int) bool {
			return t[i].isWord() && !t[i].is("function", "async", "pub") && (i == 0 || !t[i-1].is("@", ".")) &&
				i+1 < len(t) && (t[i+1].is("(", "=") || p.types && t[i+1].is("<", ":"))
		})
	}
	if name < len(t) && u.Outer() {
		u.Name = t[name].Text
	}
}

// isType reports whether a TypeScript statement is gone once it is compiled.
func isType(t []Token) bool {
	if len(t) > 0 && t[0].is("export", "import") {
		t = t[1:]
	}
	if len(t) < 2 || !t[0].is("type", "interface", "declare") || t[1].indent >= 0 {
		return false
	}
	isInlined := len(t) > 2 && t[1].is("const") && t[2].is("enum")
	return t[1].is("{") || t[1].isWord() && !t[1].is("from", "in", "instanceof", "as") && !isInlined
}

// markTypes exempts TypeScript's types. A file of nothing else is never loaded, and its imports are gone with them.
func markTypes(f *File) {
	declarations := strings.Contains(f.Path, ".d.") && strings.HasSuffix(strings.TrimRight(f.Path, "cmts"), ".d.")
	for u := range f.Root.Inside() {
		u.Exempt = declarations || isType(u.Tokens)
	}
	runs := func(u *Unit) bool {
		importsNames := u.startsWith("import") && len(u.Tokens) > 3 && u.Tokens[len(u.Tokens)-2].is("from")
		return !u.Exempt && !importsNames
	}
	if !slices.ContainsFunc(f.Root.Children, runs) && slices.ContainsFunc(f.Root.Children, func(u *Unit) bool { return u.Exempt }) {
		f.Root.Exempt = true
	}
}
