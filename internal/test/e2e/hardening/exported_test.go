package hardening

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

// observeAPI lists what the importable packages export, with the types and without the parameters' names.
func observeAPI(*testing.T) (lines []string) {
	for _, name := range []string{"app", "decide", "ghclient", "ledger", "ledger/trust", "twins"} {
		add := func(words ...string) { lines = append(lines, strings.TrimSpace(name+": "+strings.Join(words, " "))) }
		for _, path := range e2e.GlobIn(e2e.ProjectRoot, name+"/*.go") {
			file := e2e.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))
			if strings.HasSuffix(path, "_test.go") || !ast.FileExports(file) {
				continue
			}
			ast.Inspect(file, func(node ast.Node) bool {
				switch n := node.(type) {
				case *ast.FuncDecl:
					if receiver := typesOf(n.Recv); n.Recv == nil || ast.IsExported(strings.Trim(receiver, "(*)")) {
						add("func", receiver+n.Name.Name+typesOf(n.Type.Params), typesOf(n.Type.Results))
					}
				case *ast.ValueSpec:
					for _, value := range n.Names {
						add("value", value.Name)
					}
				case *ast.TypeSpec:
					record, isRecord := n.Type.(*ast.StructType)
					if !isRecord {
						add("type", n.Name.Name, types.ExprString(n.Type))
						break
					}
					add("type", n.Name.Name, "struct")
					for _, field := range record.Fields.List {
						for _, member := range append(field.Names, nil)[:max(len(field.Names), 1)] {
							add("field", fmt.Sprint(n.Name.Name, ".", member), types.ExprString(field.Type))
						}
					}
				default:
					return true
				}
				return false
			})
		}
	}
	return lines
}

func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var all []string
	for _, field := range fields.List {
		for range max(len(field.Names), 1) {
			all = append(all, types.ExprString(field.Type))
		}
	}
	return "(" + strings.Join(all, ", ") + ")"
}
