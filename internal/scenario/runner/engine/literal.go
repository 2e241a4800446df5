package engine

import (
	"bytes"
	"slices"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// declaresLiterally reports whether a file, which compiles, says the same about itself whenever it is loaded. Its only return is
// then of a table that is written out, with a constant for every key but run. Otherwise it could wait until it has been merged,
// and then replace other scenarios or ask for exec.
func declaresLiterally(file scenario.File) bool {
	statements, _ := parse.Parse(bytes.NewReader(file.Source), file.Path)
	if len(statements) == 0 || returnsIn(statements[:len(statements)-1]) {
		return false
	}
	last, returns := statements[len(statements)-1].(*ast.ReturnStmt)
	if !returns || len(last.Exprs) != 1 {
		return false
	}
	table, isTable := last.Exprs[0].(*ast.TableExpr)
	return isTable && !slices.ContainsFunc(table.Fields, func(field *ast.Field) bool {
		key, isText := field.Key.(*ast.StringExpr)
		return !isText || key.Value != "run" && !isConstant(field.Value)
	})
}

// returnsIn leaves out the returns of functions.
func returnsIn(statements []ast.Stmt) bool {
	return slices.ContainsFunc(statements, func(statement ast.Stmt) bool {
		switch s := statement.(type) {
		case *ast.ReturnStmt:
			return true
		case *ast.DoBlockStmt:
			return returnsIn(s.Stmts)
		case *ast.WhileStmt:
			return returnsIn(s.Stmts)
		case *ast.RepeatStmt:
			return returnsIn(s.Stmts)
		case *ast.NumberForStmt:
			return returnsIn(s.Stmts)
		case *ast.GenericForStmt:
			return returnsIn(s.Stmts)
		case *ast.IfStmt:
			return returnsIn(s.Then) || returnsIn(s.Else)
		}
		return false
	})
}

func isConstant(expr ast.Expr) bool {
	switch e := expr.(type) {
	case *ast.StringExpr, *ast.NumberExpr:
		return true
	case *ast.StringConcatOpExpr:
		return isConstant(e.Lhs) && isConstant(e.Rhs)
	case *ast.TableExpr:
		return !slices.ContainsFunc(e.Fields, func(field *ast.Field) bool {
			return field.Key != nil && !isConstant(field.Key) || !isConstant(field.Value)
		})
	}
	return false
}
