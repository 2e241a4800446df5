package decide

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"testing"
)

func TestEachCodeHasOneCompleteRow(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "codes.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "Code" {
				declared++
				if name, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value); Code(name).position() < 0 {
					t.Errorf("%s has no row", name)
				}
			}
		}
	}
	if declared == 0 {
		t.Error("no code was found")
	}
	for i, r := range table {
		if r.code.position() != i || r.class == unlisted || r.verdict != Block && r.verdict != Review || r.next == "" {
			t.Errorf("the row %+v is a second one, or incomplete", r)
		}
	}
}

func TestACodeFromALaterVersionCannotBeApproved(t *testing.T) {
	if later := Code("later"); !later.IsFinding() || !later.MeansMissingEvidence() {
		t.Error("it does not count as missing evidence")
	}
}

func TestFindingsOfOneCodeMakeOneReason(t *testing.T) {
	key := Key{Code: HoldoutFailed}
	d := Decide(Facts{Change: Change{BaseGated: true}, Eval: Eval{
		Scenarios: []Scenario{{Outcome: Passed}},
		Checks: []Check{
			Finished("a", []Finding{{Key: key, Message: "first", File: "a.go", Line: 3}, {Key: key, Message: "second", File: "b.go"}}),
			Finished("b", []Finding{{Key: key, Message: "third", Blocks: true}}),
		},
	}})
	want := Reason{HoldoutFailed, Block, "a.go:3: first, b.go: second, third", HoldoutFailed.row().next}
	if len(d.Reasons) != 1 || d.Reasons[0] != want {
		t.Errorf("got %+v", d.Reasons)
	}
}
