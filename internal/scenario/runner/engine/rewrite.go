package engine

import (
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// The globals that rewritten code calls. No identifier can spell or shadow them.
const (
	openGlobal   = "(open)"
	probeGlobal  = "(probe)"
	settleGlobal = "(expect)"
	checkGlobal  = "(check)"
	tailGlobal   = "(tail)"
)

// site is one call of expect in the source.
type site struct {
	place       place
	lastLine    int
	description string
	probes      []probe
}

// probe is a subexpression whose value is noted as it is computed.
type probe struct {
	label string
	// term numbers the operands of and, or and not. The last one evaluated
	// decides the whole, so only its probes are shown.
	term int
	role role
	// operator is set on the right side of a comparison.
	operator string
}

type role int

const (
	chainStep role = iota
	leftSide
	rightSide
)

// rewriteExpects turns each
//
//	expect(a.b == c, message)
//
// into
//
//	(expect)(expect, (open)(file, site), (probe)(1, (probe)(0, a).b) == (probe)(2, c), message)
//
// (probe) returns its argument, so everything is evaluated once and in order.
func rewriteExpects(c *chunk, statements []ast.Stmt) {
	visitor(func(expr ast.Expr) {
		call, isCall := expr.(*ast.FuncCallExpr)
		if !isCall || len(call.Args) == 0 {
			return
		}
		if label(call.Func) == "sigil.check" {
			deferCheck(call)
		}
		if label(call.Func) != "expect" {
			return
		}
		line := call.Func.Line()
		s := &site{place: place{c, line}, lastLine: line, description: c.descriptionAbove(line)}
		w := rewriter{site: s}
		if condition := call.Args[0]; len(call.Args) == 1 && givesManyValues(condition) {
			w.inside(condition) // a probe would drop the second value, which is the message
		} else {
			call.Args[0] = w.condition(condition)
		}
		open := callOf(line, openGlobal, atLine(line, &ast.StringExpr{Value: c.path}), numberOf(line, len(c.sites)))
		call.Args = append([]ast.Expr{call.Func, open}, call.Args...)
		call.Func = atLine(line, &ast.IdentExpr{Value: settleGlobal})
		c.sites = append(c.sites, s)
	}).statements(statements)
}

// deferCheck turns sigil.check(x, label) into (check)(sigil.check, function() return x end, label),
// so that an error in x can be caught. Inside a function, "..." would mean something else.
func deferCheck(call *ast.FuncCallExpr) {
	line, variadic := call.Func.Line(), false
	visitor(func(expr ast.Expr) { _, dots := expr.(*ast.Comma3Expr); variadic = variadic || dots }).exprs(call.Args[0])
	if variadic {
		return
	}
	result := atLine(line, &ast.ReturnStmt{Exprs: []ast.Expr{call.Args[0]}})
	if inner, isCall := call.Args[0].(*ast.FuncCallExpr); isCall {
		inner.AdjustRet = true // a tail call would lose its line
	}
	condition := atLine(line, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{result}})
	call.Args = append([]ast.Expr{call.Func, condition}, call.Args[1:]...)
	call.Func = atLine(line, &ast.IdentExpr{Value: checkGlobal})
}

func givesManyValues(expr ast.Expr) bool {
	switch expr.(type) {
	case *ast.FuncCallExpr, *ast.Comma3Expr:
		return true
	}
	return false
}

type rewriter struct {
	site *site
	term int
}

func (w *rewriter) condition(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = w.condition(e.Lhs), w.condition(e.Rhs)
	case *ast.UnaryNotOpExpr:
		e.Expr = w.condition(e.Expr)
	case *ast.RelationalOpExpr:
		w.term++
		e.Lhs, e.Rhs = w.watch(e.Lhs, probe{role: leftSide}), w.watch(e.Rhs, probe{role: rightSide, operator: e.Operator})
	default:
		w.term++
		return w.watch(expr, probe{role: chainStep})
	}
	return expr
}

// watch wraps expr in a probe, after the steps that lead to it.
func (w *rewriter) watch(expr ast.Expr, p probe) ast.Expr {
	p.label, p.term = label(expr), w.term
	w.site.lastLine = max(w.site.lastLine, expr.Line())
	w.inside(expr)
	w.site.probes = append(w.site.probes, p)
	return callOf(expr.Line(), probeGlobal, numberOf(expr.Line(), len(w.site.probes)-1), expr)
}

// inside watches the values that expr is made from.
func (w *rewriter) inside(expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.AttrGetExpr:
		e.Object = w.step(e.Object)
	case *ast.UnaryLenOpExpr:
		e.Expr = w.step(e.Expr)
	case *ast.ArithmeticOpExpr:
		e.Lhs, e.Rhs = w.step(e.Lhs), w.step(e.Rhs)
	case *ast.FuncCallExpr:
		if e.Func == nil {
			e.Receiver = w.step(e.Receiver)
		}
		for i, argument := range e.Args {
			if !givesManyValues(argument) {
				e.Args[i] = w.step(argument)
			}
		}
	}
}

func (w *rewriter) step(expr ast.Expr) ast.Expr {
	switch expr.(type) {
	case *ast.IdentExpr, *ast.AttrGetExpr, *ast.FuncCallExpr, *ast.UnaryLenOpExpr:
		return w.watch(expr, probe{role: chainStep})
	}
	w.inside(expr)
	return expr
}

func callOf(line int, global string, args ...ast.Expr) ast.Expr {
	return atLine(line, &ast.FuncCallExpr{Func: atLine(line, &ast.IdentExpr{Value: global}), Args: args, AdjustRet: true})
}

func numberOf(line, n int) ast.Expr { return atLine(line, &ast.NumberExpr{Value: strconv.Itoa(n)}) }

func atLine[Node ast.PositionHolder](line int, node Node) Node {
	node.SetLine(line)
	node.SetLastLine(line)
	return node
}
