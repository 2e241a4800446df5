package fault

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// goZero is added to a file whose fault needs the zero of a type that has no name there.
const (
	goZeroName = "_sigilZero"
	goZero     = "\nfunc " + goZeroName + "[T any](T) (zero T) { return }\n"
)

// goFile walks the syntax of a Go file.
type goFile struct {
	*File
	positions *token.File
	// units gives the unit that has the token at an offset.
	units map[int]*source.Unit
	// parents are the nodes around the one in hand, outermost first.
	parents []ast.Node
}

func (f *File) findInGo(parsed *source.File) {
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, "", f.content, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	g := &goFile{File: f, positions: files.File(tree.Package), units: map[int]*source.Unit{}}
	for u := range parsed.Root.Inside() {
		for _, t := range u.Tokens {
			g.units[f.offset(t)] = u
		}
	}
	ast.PreorderStack(tree, nil, func(node ast.Node, parents []ast.Node) bool {
		g.parents = parents
		return g.visit(node)
	})
}

func (g *goFile) at(pos token.Pos) int { return g.positions.Offset(pos) }

func (g *goFile) textOf(n ast.Node) string { return g.text(g.at(n.Pos()), g.at(n.End())) }

func (g *goFile) parent() ast.Node { return g.parents[len(g.parents)-1] }

// replace adds a fault that replaces a node.
func (g *goFile) replace(n ast.Node, kind Kind, coarse bool, applied, shown string) {
	if u := g.units[g.at(n.Pos())]; u != nil {
		g.add(u, kind, coarse, edit{g.at(n.Pos()), g.at(n.End()), applied, shown})
	}
}

// swap adds a fault that replaces an operator or a name, if a table has another for it.
func (g *goFile) swap(pos token.Pos, old string, table map[string]string, kind Kind, coarse bool) {
	if u := g.units[g.at(pos)]; u != nil && table[old] != "" {
		g.add(u, kind, coarse, replacing(g.at(pos), g.at(pos)+len(old), table[old]))
	}
}

// visit adds a node's faults, and reports whether those inside it are wanted too.
func (g *goFile) visit(node ast.Node) bool {
	u := g.units[g.at(node.Pos())]
	if _, isStatement := node.(ast.Stmt); isStatement && u != nil && g.offset(u.Tokens[0]) == g.at(node.Pos()) && isExcused(u) {
		return false
	}
	switch n := node.(type) {
	case *ast.Field, *ast.TypeSpec, *ast.ImportSpec, *ast.ArrayType:
		return false
	case ast.Stmt:
		g.statement(n)
	case ast.Expr:
		return u == nil || g.expression(u, n)
	}
	return true
}

func (g *goFile) statement(node ast.Stmt) {
	switch n := node.(type) {
	case *ast.IfStmt:
		negated := "!(" + g.textOf(n.Cond) + ")"
		if not, isUnary := n.Cond.(*ast.UnaryExpr); isUnary && not.Op == token.NOT {
			negated = g.textOf(not.X)
		}
		g.replace(n.Cond, Negated, testsForNil(n.Cond), negated, negated)
	case *ast.ReturnStmt:
		// A function that has results cannot do without its last return.
		if g.emptyResults(n); g.units[g.at(n.Pos())] != nil && g.units[g.at(n.Pos())].Parent.Kind != source.Function {
			g.drop(n)
		}
	case *ast.AssignStmt:
		g.assignment(n)
	case *ast.IncDecStmt, *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt, *ast.SendStmt:
		g.drop(n)
	case *ast.BranchStmt:
		if n.Tok != token.FALLTHROUGH {
			g.drop(n)
		}
	}
}

// standsAlone is false for a statement in the head of an if, a for or a switch.
func (g *goFile) standsAlone(n ast.Stmt) bool {
	switch parent := g.parent().(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	case *ast.CommClause:
		return parent.Comm != n
	}
	return false
}

func (g *goFile) drop(n ast.Stmt) {
	if g.standsAlone(n) {
		g.replace(n, Dropped, false, "if false { "+g.textOf(n)+" }", "")
	}
}

func (g *goFile) assignment(n *ast.AssignStmt) {
	g.swap(n.TokPos, n.Tok.String(), swapped, Operator, false)
	name := g.textOf(n.Lhs[0])
	switch {
	case n.Tok != token.DEFINE && (name != "_" || len(n.Lhs) > 1 || isCall(n.Rhs[0])):
		g.drop(n)
	case name != "_" && g.standsAlone(n) && !isLiteral(n.Rhs[0]):
		then := g.textOf(n) + "; " + name + " = "
		g.replace(n, Emptied, true, then+goZeroName+"("+name+")", then+"zero("+name+")")
	}
}

// emptyResults makes each result its type's zero.
func (g *goFile) emptyResults(n *ast.ReturnStmt) {
	results := g.resultTypes()
	empty := func(value ast.Expr, of []ast.Expr) {
		var declared, blanks, zeros []string
		for _, t := range of {
			declared, blanks, zeros = append(declared, "_ "+types.ExprString(t)), append(blanks, "_"), append(zeros, zeroOf(t))
		}
		const never = "func() (%s) { if false { %s = %s }; return }()"
		applied := fmt.Sprintf(never, strings.Join(declared, ", "), strings.Join(blanks, ", "), g.textOf(value))
		g.replace(value, Emptied, declared[0] != "_ error" || len(of) > 1, applied, strings.Join(zeros, ", "))
	}
	switch {
	case len(n.Results) == 1 && len(results) > 1:
		empty(n.Results[0], results)
	case len(n.Results) == len(results):
		for i, value := range n.Results {
			if !isLiteral(value) && g.textOf(value) != zeroOf(results[i]) {
				empty(value, results[i:i+1])
				g.alter(value, results[i])
			}
		}
	}
}

// alter changes a result of a basic type a little. Only a test that checks all of the result notices that.
func (g *goFile) alter(value, of ast.Expr) {
	text := g.textOf(value)
	if _, isBinary := value.(*ast.BinaryExpr); isBinary {
		text = "(" + text + ")"
	}
	if altered, isBasic := map[string]string{`""`: text + ` + "XX"`, "0": text + " + 1", "false": "!" + text}[zeroOf(of)]; isBasic {
		g.replace(value, Altered, false, altered, altered)
	}
}

// resultTypes lists those of the function around the node in hand.
func (g *goFile) resultTypes() (results []ast.Expr) {
	var signature *ast.FuncType
	for _, node := range g.parents {
		switch n := node.(type) {
		case *ast.FuncDecl:
			signature = n.Type
		case *ast.FuncLit:
			signature = n.Type
		}
	}
	if signature != nil && signature.Results != nil {
		for _, field := range signature.Results.List {
			results = append(results, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
		}
	}
	return results
}

func zeroOf(t ast.Expr) string {
	name := types.ExprString(t)
	if predeclared := types.Universe.Lookup(name); predeclared != nil {
		switch basic, isBasic := predeclared.Type().(*types.Basic); {
		case !isBasic:
			return "nil"
		case basic.Info()&types.IsString != 0:
			return `""`
		case basic.Info()&types.IsBoolean != 0:
			return "false"
		}
		return "0"
	}
	if slices.ContainsFunc([]string{"*", "[]", "map[", "func(", "chan ", "<-"}, func(s string) bool { return strings.HasPrefix(name, s) }) {
		return "nil"
	}
	return name + "{}"
}
