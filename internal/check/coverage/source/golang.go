package source

import (
	"go/ast"
	"go/build"
	"go/parser"
	goscanner "go/scanner"
	"go/token"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// goFile hands each token to the innermost unit that spans it.
type goFile struct {
	tokens []goToken
	// last is the unit that got the last token.
	last  *Unit
	depth int
}

type goToken struct {
	Token
	at token.Pos
}

var (
	goDirective = lazyregexp.New(`^//(go:|export |line | ?\+build )|^/\*line `)
	goBuildLine = lazyregexp.New(`(?m)^//go:build .*`)
)

func parseGo(f *File, text string) bool {
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	var cgo token.Pos
	for _, spec := range tree.Imports {
		if spec.Path.Value == `"C"` {
			cgo = spec.Pos()
		}
	}
	g := &goFile{tokens: scanGo(files.File(tree.Package), text, tree.Name.End(), cgo)}
	g.take(f.Root.add(Declaration), tree.Name.End())
	for _, decl := range tree.Decls {
		u := f.Root.add(Declaration)
		g.fill(u, decl)
		if describeGo(u, decl); decl.Pos() < cgo && cgo < decl.End() {
			u.Kind = Foreign
		}
	}
	if rest := (&Unit{}); g.take(rest, tree.FileEnd+1) > 0 {
		f.Root.add(Declaration).Tokens = rest.Tokens
	}
	f.Constraint, f.Excluded = constraintOf(f.Path, text[:tree.Name.End()-tree.FileStart])
	return g.depth < maxDepth
}

// scanGo keeps the comments that are directives, and those between from and cgo, which may be C.
func scanGo(file *token.File, text string, from, cgo token.Pos) (tokens []goToken) {
	var s goscanner.Scanner
	s.Init(file, []byte(text), nil, goscanner.ScanComments)
	for {
		at, kind, literal := s.Scan()
		matters := from < at && at < cgo || kind == token.COMMENT && goDirective.MatchString(literal)
		switch n := len(tokens); {
		case kind == token.EOF:
			return tokens
		case kind == token.COMMENT && (!matters || strings.HasPrefix(literal, "//go:generate")):
			continue
		case kind == token.RPAREN, kind == token.RBRACE, kind == token.RBRACK:
			if tokens[n-1].is(",", ";") {
				tokens = tokens[:n-1]
			}
		}
		if literal == "" || kind == token.SEMICOLON {
			literal = kind.String()
		}
		start := file.PositionFor(at, false)
		t := Token{Line: start.Line, Column: start.Column - 1, quoted: kind == token.STRING || kind == token.COMMENT}
		for t.Text = range strings.Lines(literal) {
			tokens = append(tokens, goToken{t, at})
			t.Line, t.Column = t.Line+1, 0
		}
	}
}

// take gives u the tokens before end, apart from the semicolons between units, and returns how many it then has.
func (g *goFile) take(u *Unit, end token.Pos) int {
	for ; len(g.tokens) > 0 && g.tokens[0].at < end; g.tokens = g.tokens[1:] {
		if t := g.tokens[0].Token; !t.is(";") || g.last == u {
			u.Tokens, g.last = append(u.Tokens, t), u
		}
	}
	return len(u.Tokens)
}

// fill gives u the tokens of a node, and a child for each statement and function in it.
func (g *goFile) fill(u *Unit, node ast.Node) {
	if g.depth++; g.depth >= maxDepth {
		return // and it stays there, so that the file is read by line
	}
	end, listed := node.End(), map[ast.Node]bool{}
	branch, _ := node.(*ast.IfStmt)
	if branch != nil {
		end = branch.Body.End()
	}
	ast.Inspect(node, func(n ast.Node) bool {
		if n == nil || n.Pos() >= end {
			return false
		}
		if _, isFunction := n.(*ast.FuncLit); n != node && (isFunction || listed[n]) {
			g.child(u, n)
			return false
		}
		for _, statement := range bodyOf(n) {
			listed[statement] = true
		}
		return true
	})
	if g.take(u, end); g.depth < maxDepth {
		g.depth--
	}
	if branch != nil && branch.Else != nil {
		g.fill(u.Parent.add(goKind(branch.Else)), branch.Else)
	}
}

func (g *goFile) child(parent *Unit, node ast.Node) {
	if _, empty := node.(*ast.EmptyStmt); !empty {
		g.take(parent, node.Pos())
		g.fill(parent.add(goKind(node)), node)
	}
}

func bodyOf(node ast.Node) []ast.Stmt {
	switch n := node.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	case *ast.LabeledStmt:
		return []ast.Stmt{n.Stmt}
	}
	return nil
}

func goKind(node ast.Node) Kind {
	switch node.(type) {
	case *ast.FuncLit:
		return Function
	case *ast.BlockStmt, *ast.LabeledStmt:
		return Label
	}
	return Statement
}

// describeGo names a declaration.
func describeGo(u *Unit, decl ast.Decl) {
	switch d := decl.(type) {
	case *ast.FuncDecl:
		u.Kind, u.Name, u.Registers = Function, d.Name.Name, d.Recv == nil && (d.Name.Name == "init" || d.Name.Name == "main")
		if d.Recv != nil && len(d.Recv.List) > 0 {
			ast.Inspect(d.Recv.List[0].Type, func(n ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok {
					u.Name = id.Name + "." + u.Name
				}
				return true
			})
		}
	case *ast.GenDecl:
		u.Registers = d.Tok != token.TYPE && slices.ContainsFunc(u.Tokens, func(t Token) bool { return t.is("_") })
		if len(d.Specs) == 0 {
			return
		}
		switch spec := d.Specs[0].(type) {
		case *ast.TypeSpec:
			u.Name = spec.Name.Name
		case *ast.ValueSpec:
			u.Name = spec.Names[0].Name
		}
	}
}

// constraintOf reads a file's name, and its text up to the package clause.
func constraintOf(name, head string) (constraint string, excluded bool) {
	builds := func(c build.Context, name, head string) bool {
		c.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(head)), nil }
		matches, err := c.MatchFile("", name)
		return matches && err == nil
	}
	base := path.Base(name)
	for stem := strings.TrimSuffix(base, ".go"); strings.Contains(stem, "_"); {
		i := strings.LastIndex(stem, "_")
		if builds(build.Context{Compiler: "gc"}, "x"+stem[i:]+".go", "package p") {
			break
		}
		constraint, stem = stem[i:]+constraint, stem[:i]
	}
	ignored := strings.HasSuffix(base, "_test.go") || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "testdata" || strings.IndexAny(part, "_.") == 0
	})
	if ignored {
		constraint += " ignored"
	}
	return constraint + goBuildLine.FindString(head), ignored || !builds(build.Default, base, head)
}
