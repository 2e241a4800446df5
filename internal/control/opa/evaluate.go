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

// evaluate has no limits of its own, so only the child calls it.
func (r request) evaluate(ctx context.Context) (answer decide.RegoAnswer, _ error) {
	p := r.Policy
	query, err := rego.New(
		rego.Query(p.Entrypoint), rego.Module(p.Path, string(p.Source)), rego.Capabilities(capabilities()),
		// By default a failing built-in makes its rule undefined, and a default of "allow" would answer.
		rego.StrictBuiltinErrors(true),
	).PrepareForEval(ctx)
	if err != nil {
		return answer, fmt.Errorf("the Rego policy does not compile: %w", err)
	}
	if len(r.Input) == 0 {
		return answer, nil
	}
	results, err := query.Eval(ctx, rego.EvalInput(r.Input), rego.EvalTime(r.Time))
	switch {
	case err != nil:
		return answer, fmt.Errorf("the Rego policy failed: %w", err)
	case len(results) == 0:
		return answer, fmt.Errorf(`%s is undefined in %s for this change; give the rule a default, such as "allow"`, p.Entrypoint, p.Path)
	case len(results) > 1 || len(results[0].Expressions) != 1:
		return answer, fmt.Errorf("the entrypoint %s must name one rule", p.Entrypoint)
	}
	if answer, err = answerFrom(results[0].Expressions[0].Value); err != nil {
		const want = `"allow", "review", "block" or {"decision": …, "message": …}`
		return decide.RegoAnswer{}, fmt.Errorf("%s gave a malformed answer: %w; want %s", p.Entrypoint, err, want)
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
