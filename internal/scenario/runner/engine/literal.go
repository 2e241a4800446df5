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
	returns := 0
	eachReturn(statements, func(*ast.ReturnStmt) { returns++ })
	if returns != 1 {
		return false
	}
	last, isReturn := statements[len(statements)-1].(*ast.ReturnStmt)
	if !isReturn || len(last.Exprs) != 1 {
		return false
	}
	table, isTable := last.Exprs[0].(*ast.TableExpr)
	return isTable && !slices.ContainsFunc(table.Fields, func(field *ast.Field) bool {
		key, isText := field.Key.(*ast.StringExpr)
		return !isText || key.Value != "run" && !isConstant(field.Value)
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
