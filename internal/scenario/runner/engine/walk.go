package engine

import (
	"strconv"

	"github.com/yuin/gopher-lua/ast"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// visitor is shown each expression in a file, inner ones first.
type visitor func(ast.Expr)

func (visit visitor) statements(statements []ast.Stmt) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.AssignStmt:
			visit.exprs(s.Lhs...)
			visit.exprs(s.Rhs...)
		case *ast.LocalAssignStmt:
			visit.exprs(s.Exprs...)
		case *ast.FuncCallStmt:
			visit.exprs(s.Expr)
		case *ast.DoBlockStmt:
			visit.statements(s.Stmts)
		case *ast.WhileStmt:
			visit.exprs(s.Condition)
			visit.statements(s.Stmts)
		case *ast.RepeatStmt:
			visit.statements(s.Stmts)
			visit.exprs(s.Condition)
		case *ast.IfStmt:
			visit.exprs(s.Condition)
			visit.statements(s.Then)
			visit.statements(s.Else)
		case *ast.NumberForStmt:
			visit.exprs(s.Init, s.Limit, s.Step)
			visit.statements(s.Stmts)
		case *ast.GenericForStmt:
			visit.exprs(s.Exprs...)
			visit.statements(s.Stmts)
		case *ast.FuncDefStmt:
			visit.exprs(s.Func)
		case *ast.ReturnStmt:
			visit.exprs(s.Exprs...)
		}
	}
}

func (visit visitor) exprs(exprs ...ast.Expr) {
	for _, expr := range exprs {
		switch e := expr.(type) {
		case *ast.AttrGetExpr:
			visit.exprs(e.Object, e.Key)
		case *ast.TableExpr:
			for _, field := range e.Fields {
				visit.exprs(field.Key, field.Value)
			}
		case *ast.FuncCallExpr:
			visit.exprs(e.Func, e.Receiver)
			visit.exprs(e.Args...)
		case *ast.LogicalOpExpr:
			visit.exprs(e.Lhs, e.Rhs)
		case *ast.RelationalOpExpr:
			visit.exprs(e.Lhs, e.Rhs)
		case *ast.StringConcatOpExpr:
			visit.exprs(e.Lhs, e.Rhs)
		case *ast.ArithmeticOpExpr:
			visit.exprs(e.Lhs, e.Rhs)
		case *ast.UnaryMinusOpExpr:
			visit.exprs(e.Expr)
		case *ast.UnaryNotOpExpr:
			visit.exprs(e.Expr)
		case *ast.UnaryLenOpExpr:
			visit.exprs(e.Expr)
		case *ast.FunctionExpr:
			visit.statements(e.Stmts)
		}
		visit(expr)
	}
}

// eachReturn visits the return statements of one function.
func eachReturn(statements []ast.Stmt, visit func(*ast.ReturnStmt)) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.ReturnStmt:
			visit(s)
		case *ast.DoBlockStmt:
			eachReturn(s.Stmts, visit)
		case *ast.WhileStmt:
			eachReturn(s.Stmts, visit)
		case *ast.RepeatStmt:
			eachReturn(s.Stmts, visit)
		case *ast.IfStmt:
			eachReturn(s.Then, visit)
			eachReturn(s.Else, visit)
		case *ast.NumberForStmt:
			eachReturn(s.Stmts, visit)
		case *ast.GenericForStmt:
			eachReturn(s.Stmts, visit)
		}
	}
}

var identifier = lazyregexp.New(`^[A-Za-z_]\w*$`)

// label writes an expression back as short text. Nodes carry no columns, so the
// source cannot be quoted.
func label(expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.IdentExpr:
		return e.Value
	case *ast.NumberExpr:
		return e.Value
	case *ast.StringExpr:
		return strconv.Quote(e.Value)
	case *ast.TrueExpr:
		return "true"
	case *ast.FalseExpr:
		return "false"
	case *ast.NilExpr:
		return "nil"
	case *ast.AttrGetExpr:
		if key, isText := e.Key.(*ast.StringExpr); isText && identifier.MatchString(key.Value) {
			return label(e.Object) + "." + key.Value
		}
		return label(e.Object) + "[" + label(e.Key) + "]"
	case *ast.FuncCallExpr:
		arguments := "()"
		if len(e.Args) > 0 {
			arguments = "(…)"
		}
		if e.Func == nil {
			return label(e.Receiver) + ":" + e.Method + arguments
		}
		return label(e.Func) + arguments
	case *ast.UnaryLenOpExpr:
		return "#" + label(e.Expr)
	case *ast.UnaryMinusOpExpr:
		return "-" + label(e.Expr)
	default:
		return "(…)"
	}
}
