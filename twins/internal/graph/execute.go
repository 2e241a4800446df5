package graph

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// object is a GraphQL object. A field is a JSON value, an object, a list of
// objects or of resolvers, or a resolver that gives one of those. One that is absent is null.
type object map[string]any

type resolver = func(arguments) (any, error)

// arguments are a field's, already checked against the schema.
type arguments struct {
	First, Last               *int
	After, Before             string
	ID, Owner, Name, Branch   string
	Number, PullRequestNumber int
	BaseRefName, HeadRefName  string
	PullRequestID             string
	FollowRenames             bool
	IDs, States, ItemTypes    []string
	OrderBy                   struct{ Field, Direction string }
	Input                     mutationInput
	field                     string
}

// failure is an item of a reply's "errors".
type failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Path    []any  `json:"path"`
}

func (f *failure) Error() string { return f.Message }

func fail(kind, format string, args ...any) error {
	return &failure{Type: kind, Message: fmt.Sprintf(format, args...)}
}

var failureTypes = map[int]string{
	http.StatusNotFound: "NOT_FOUND", http.StatusForbidden: "FORBIDDEN", http.StatusUnprocessableEntity: "UNPROCESSABLE",
}

func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	refusal := wire.AsRefusal(err)
	return &failure{Type: cmp.Or(failureTypes[refusal.Status], "INTERNAL"), Message: refusal.Message}
}

type executor struct {
	variables map[string]any
	failures  []*failure
}

// object returns nil if a field that may not be null has failed.
func (e *executor) object(o object, selections ast.SelectionSet, path []any) any {
	typeName, _ := o["__typename"].(string)
	out := wire.Object{}
	for _, field := range e.collect(typeName, selections, nil) {
		fieldPath := append(slices.Clip(path), field.Alias)
		value, err := e.resolve(o[field.Name], field)
		if err != nil {
			e.fail(err, fieldPath)
			value = nil
		}
		out[field.Alias] = e.complete(value, field.SelectionSet, fieldPath)
		if out[field.Alias] == nil && field.Definition.Type.NonNull {
			return nil
		}
	}
	return out
}

func (e *executor) fail(err error, path []any) {
	f := asFailure(err)
	f.Path = path
	e.failures = append(e.failures, f)
}

func (e *executor) resolve(value any, field *ast.Field) (any, error) {
	resolve, lazy := value.(resolver)
	if !lazy {
		return value, nil
	}
	args := arguments{field: field.Name}
	values := field.ArgumentMap(e.variables)
	for _, declared := range field.Definition.Arguments {
		if single, ok := values[declared.Name].(string); ok && declared.Type.Elem != nil {
			values[declared.Name] = []string{single} // one value stands for a list of it
		}
	}
	encoded, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(encoded, &args)
	}
	if err != nil {
		return nil, fail("INVALID_ARGUMENT", "Field '%s' has an invalid argument: %v", field.Name, err)
	}
	return resolve(args)
}

func (e *executor) complete(value any, selections ast.SelectionSet, path []any) any {
	switch v := value.(type) {
	case object:
		if v == nil {
			return nil
		}
		return e.object(v, selections, path)
	case []object:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = e.complete(item, selections, append(slices.Clip(path), i))
		}
		return list
	case []resolver:
		list := make([]any, len(v))
		for i, resolve := range v {
			itemPath := append(slices.Clip(path), i)
			if item, err := resolve(arguments{}); err != nil {
				e.fail(err, itemPath)
			} else {
				list[i] = e.complete(item, selections, itemPath)
			}
		}
		return list
	}
	return value
}

// collect flattens the fragments that apply to a type, and merges fields that share an alias.
func (e *executor) collect(typeName string, selections ast.SelectionSet, fields []*ast.Field) []*ast.Field {
	applies := func(condition string) bool {
		return condition == "" || slices.Contains(schema().PossibleTypes[condition], schema().Types[typeName])
	}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			if !e.included(s.Directives) {
				continue
			}
			if i := slices.IndexFunc(fields, func(f *ast.Field) bool { return f.Alias == s.Alias }); i >= 0 {
				merged := *s
				merged.SelectionSet = slices.Concat(fields[i].SelectionSet, s.SelectionSet)
				fields[i] = &merged
			} else {
				fields = append(fields, s)
			}
		case *ast.InlineFragment:
			if e.included(s.Directives) && applies(s.TypeCondition) {
				fields = e.collect(typeName, s.SelectionSet, fields)
			}
		case *ast.FragmentSpread:
			if e.included(s.Directives) && applies(s.Definition.TypeCondition) {
				fields = e.collect(typeName, s.Definition.SelectionSet, fields)
			}
		}
	}
	return fields
}

func (e *executor) included(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		condition := d.ArgumentMap(e.variables)["if"]
		return d.Name == "skip" && condition == true || d.Name == "include" && condition == false
	})
}

func cursor(index int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "cursor:%d", index))
}

func cursorIndex(text string, absent int) (index int, err error) {
	if text == "" {
		return absent, nil
	}
	decoded, _ := base64.StdEncoding.DecodeString(text) // what is not base64 does not scan either
	if _, err := fmt.Sscanf(string(decoded), "cursor:%d", &index); err != nil || index < 0 {
		return 0, fail("INVALID_CURSOR_ARGUMENTS", "`%s` does not appear to be a valid cursor.", text)
	}
	return index, nil
}

// connection is the page of items that args ask for, within GitHub's limits.
func connection[T any](kind string, args arguments, items []T, render func(T) object) (any, error) {
	after, afterErr := cursorIndex(args.After, -1)
	before, beforeErr := cursorIndex(args.Before, len(items))
	if err := errors.Join(afterErr, beforeErr); err != nil {
		return nil, err
	}
	end := min(before, len(items))
	start := min(after, end-1) + 1
	for name, count := range map[string]*int{"first": args.First, "last": args.Last} {
		if count != nil && (*count < 0 || *count > 100) {
			return nil, fail("EXCESSIVE_PAGINATION",
				"Requesting %d records on the `%s` connection exceeds the `%s` limit of 100 records.", *count, args.field, name)
		}
	}
	page := object{"__typename": kind + "Connection", "totalCount": len(items)}
	switch {
	case args.First != nil && args.Last != nil:
		return nil, fail("INVALID_PAGINATION",
			"Passing both `first` and `last` to paginate the `%s` connection is not supported.", args.field)
	case args.First != nil:
		end = min(end, start+*args.First)
	case args.Last != nil:
		start = max(start, end-*args.Last)
	default:
		unbounded := func(arguments) (any, error) {
			return nil, fail("MISSING_PAGINATION_BOUNDARIES",
				"You must provide a `first` or `last` value to properly paginate the `%s` connection.", args.field)
		}
		page["nodes"], page["edges"], page["pageInfo"] = unbounded, unbounded, unbounded
		return page, nil
	}
	nodes, edges := wire.Each(items[start:end], render), []object{}
	info := object{"__typename": "PageInfo", "hasPreviousPage": start > 0, "hasNextPage": end < len(items)}
	for i, node := range nodes {
		edges = append(edges, object{"__typename": kind + "Edge", "node": node, "cursor": cursor(start + i)})
		info["startCursor"], info["endCursor"] = cursor(start), cursor(end-1)
	}
	page["nodes"], page["edges"], page["pageInfo"] = nodes, edges, info
	return page, nil
}

// listing is a connection with no arguments of its own.
func listing[T any](kind string, items []T, render func(T) object) resolver {
	return func(args arguments) (any, error) { return connection(kind, args, items, render) }
}
