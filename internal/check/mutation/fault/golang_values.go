package fault

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// expression adds an expression's faults, and reports whether those inside it are wanted too.
func (g *goFile) expression(u *source.Unit, node ast.Expr) bool {
	switch n := node.(type) {
	case *ast.CallExpr:
		name := types.ExprString(n.Fun)
		g.swap(n.Pos(), name, extremes, Operator, false)
		// A capacity changes only speed.
		return name != "make" && !makesError.MatchString(name) || name == "http.Error"
	case *ast.BinaryExpr:
		g.binary(n)
	case *ast.UnaryExpr:
		if n.Op == token.NOT && !g.isCondition(n) {
			g.replace(n, Negated, false, g.textOf(n.X), g.textOf(n.X))
		}
	case *ast.Ident:
		g.swap(n.Pos(), n.Name, flipped, Constant, false)
	case *ast.SelectorExpr:
		if name := types.ExprString(n); strings.HasPrefix(name, "http.Status") && name != "http.StatusText" {
			g.replace(n, Constant, false, "http.StatusTeapot", "http.StatusTeapot")
		}
	case *ast.KeyValueExpr:
		if !isLiteral(n.Value) {
			g.replace(n.Value, Emptied, false, goZeroName+"("+g.textOf(n.Value)+")", "zero("+g.textOf(n.Value)+")")
		}
	case *ast.BasicLit:
		_, isIndex := g.parent().(*ast.IndexExpr)
		switch start := g.at(n.Pos()); n.Kind {
		case token.INT, token.FLOAT:
			g.addNumber(u, start, g.at(n.End()), isIndex)
		case token.STRING:
			line, _, _ := strings.Cut(n.Value, "\n")
			g.addText(u, start, start+len(line), false)
		default:
		}
	}
	return true
}

func (g *goFile) binary(n *ast.BinaryExpr) {
	operator := n.Op.String()
	g.swap(n.OpPos, operator, movedBounds, Bound, false)
	g.swap(n.OpPos, operator, opposites, Negated, testsForNil(n) || g.isCondition(n))
	isString := func(e ast.Expr) bool { return strings.ContainsAny(g.textOf(e), "\"`") }
	if n.Op != token.ADD || !isString(n.X) && !isString(n.Y) {
		g.swap(n.OpPos, operator, swapped, Operator, testsForNil(n))
	}
}

// isCondition reports whether an expression is the whole of an if's, which is negated already, or of a loop's, which might never end.
func (g *goFile) isCondition(e ast.Expr) bool {
	switch parent := g.parent().(type) {
	case *ast.IfStmt:
		return parent.Cond == e
	case *ast.ForStmt:
		return parent.Cond == e
	}
	return false
}

func testsForNil(e ast.Expr) bool {
	text := types.ExprString(e)
	return strings.Contains(text, "= nil") || text == "ok" || text == "!ok"
}

func isCall(e ast.Expr) bool {
	_, is := e.(*ast.CallExpr)
	return is
}

// isLiteral reports whether an expression has a fault of its own, or is nil.
func isLiteral(e ast.Expr) bool {
	switch n := e.(type) {
	case *ast.BasicLit:
		return true
	case *ast.Ident:
		return slices.Contains([]string{"nil", "true", "false"}, n.Name)
	}
	return false
}
