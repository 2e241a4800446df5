package graph

import (
	"bytes"
	"encoding/json"
	"math"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// Outline describes a GraphQL request without running it.
type Outline struct {
	// Operation is the first top-level field, such as "repository".
	Operation string
	Mutation  bool
	// Fields are all that the document names, at any depth.
	Fields []string
	// Points is what GitHub charges: a hundredth of the lists that it would read if every page were full, and at least 1.
	Points int
}

// OutlineOf reads a request's body. A malformed one has no fields.
func OutlineOf(body []byte) Outline {
	o := Outline{Points: 1}
	var request requestBody
	if json.NewDecoder(bytes.NewReader(body)).Decode(&request) != nil {
		return o
	}
	document, err := parser.ParseQuery(&ast.Source{Input: request.Query})
	if err != nil {
		return o
	}
	operation := document.Operations.ForName(request.OperationName)
	if operation == nil {
		return o
	}
	o.Mutation = operation.Operation == ast.Mutation
	lists := o.visit(operation.SelectionSet, request.Variables)
	for _, fragment := range document.Fragments {
		lists += o.visit(fragment.SelectionSet, request.Variables)
	}
	o.Points = max(1, int(math.Round(lists/100)))
	return o
}

// visit notes the fields, and returns how many lists they read at most.
func (o *Outline) visit(selections ast.SelectionSet, variables map[string]any) (lists float64) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			o.Fields = append(o.Fields, s.Name)
			o.Operation = o.Fields[0]
			below := o.visit(s.SelectionSet, variables)
			if size, isList := pageSize(s, variables); isList {
				below = 1 + size*below
			}
			lists += below
		case *ast.InlineFragment:
			lists += o.visit(s.SelectionSet, variables)
		}
	}
	return lists
}

// pageSize returns how many items a field asks for, if it is a list.
func pageSize(field *ast.Field, variables map[string]any) (size float64, isList bool) {
	for _, argument := range field.Arguments {
		if argument.Name != "first" && argument.Name != "last" && argument.Name != "ids" {
			continue
		}
		switch value, _ := argument.Value.Value(variables); v := value.(type) {
		case int64:
			return float64(v), true
		case float64:
			return v, true
		case []any:
			return float64(len(v)), true
		}
	}
	return 0, false
}
