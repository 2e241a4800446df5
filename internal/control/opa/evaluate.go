package opa

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/sigil-ci/sigil-ci/decide"
)

// capabilities leaves out every built-in that can reach the network, a file or
// the environment, or that is random. A schema's $ref can name a URL or a file.
func capabilities() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.AllowNet = []string{}
	c.Builtins = slices.DeleteFunc(c.Builtins, func(b *ast.Builtin) bool {
		return b.Nondeterministic && b != ast.NowNanos || b == ast.JSONMatchSchema || b == ast.JSONSchemaVerify
	})
	return c
}

func (p Policy) compile(ctx context.Context) (rego.PreparedEvalQuery, error) {
	query, err := rego.New(
		rego.Query(p.Entrypoint), rego.Module(p.Path, string(p.Source)), rego.Capabilities(capabilities()),
		// By default a failing built-in makes its rule undefined, and a default of "allow" would answer.
		rego.StrictBuiltinErrors(true),
	).PrepareForEval(ctx)
	if err != nil {
		return query, fmt.Errorf("the Rego policy does not compile: %w", err)
	}
	return query, nil
}

// evaluate has no limits of its own, so only the child calls it.
func (r request) evaluate(ctx context.Context) (decide.RegoAnswer, error) {
	p := r.Policy
	query, err := p.compile(ctx)
	if err != nil || len(r.Input) == 0 {
		return decide.RegoAnswer{}, err
	}
	results, err := query.Eval(ctx, rego.EvalInput(r.Input), rego.EvalTime(r.Time))
	switch {
	case err != nil:
		return decide.RegoAnswer{}, fmt.Errorf("the Rego policy failed: %w", err)
	case len(results) == 0:
		return decide.RegoAnswer{}, fmt.Errorf(`%s is undefined in %s for this change; give the rule a default, such as "allow"`, p.Entrypoint, p.Path)
	case len(results) > 1 || len(results[0].Expressions) != 1:
		return decide.RegoAnswer{}, fmt.Errorf("the entrypoint %s must name one rule", p.Entrypoint)
	}
	answer, err := answerFrom(results[0].Expressions[0].Value)
	if err != nil {
		return decide.RegoAnswer{}, fmt.Errorf(`%s gave a malformed answer: %w; want "allow", "review", "block" or {"decision": …, "message": …}`, p.Entrypoint, err)
	}
	return answer, nil
}

// answerFrom reads a Rego value, which can be of any JSON type.
func answerFrom(value any) (answer decide.RegoAnswer, err error) {
	fields, isObject := value.(map[string]any)
	if !isObject {
		fields = map[string]any{"decision": value}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		text, isText := fields[name].(string)
		switch {
		case name != "decision" && name != "message":
			return answer, fmt.Errorf("unknown key %q", name)
		case !isText:
			return answer, fmt.Errorf("its %s is not a string", name)
		case name == "message":
			answer.Message = strings.TrimSpace(text)
		case answer.Verdict.UnmarshalText([]byte(text)) != nil:
			return answer, fmt.Errorf("unknown decision %q", text)
		}
	}
	if answer.Verdict == decide.Undecided {
		return answer, errors.New("it has no decision")
	}
	return answer, nil
}
