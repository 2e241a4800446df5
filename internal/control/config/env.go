package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var variableName = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)

// gateSecrets would let whoever reads them open holdouts or forge a verdict.
var gateSecrets = []string{
	"AGE_KEY", "GITHUB_TOKEN", "SIGIL_APP_PRIVATE_KEY", "SIGIL_WEBHOOK_SECRET", "SIGIL_APP_CLIENT_SECRET", "SIGIL_DATABASE_URL",
}

// IsGateSecret reports whether a variable must never reach a scenario or a build.
func IsGateSecret(name string) bool { return slices.Contains(gateSecrets, name) }

// Env maps variables' names to their sources.
type Env map[string]EnvValue

// EnvValue is a literal, or the name of one of the gate's own variables.
type EnvValue struct {
	Literal string
	From    string
}

// ResolvedEnv is an Env with its values looked up.
type ResolvedEnv struct {
	Values map[string]string
	// Secrets are the values that were looked up. Mask them in all output.
	Secrets []string
	// Missing names the gate's variables that were wanted and are not set.
	Missing []string
}

// Resolve looks up each "from" value, usually with os.LookupEnv.
func (e Env) Resolve(lookup func(name string) (string, bool)) ResolvedEnv {
	resolved := ResolvedEnv{Values: make(map[string]string, len(e))}
	for _, name := range sortedKeys(e) {
		source := e[name]
		if source.From == "" {
			resolved.Values[name] = source.Literal
			continue
		}
		value, set := lookup(source.From)
		if !set {
			resolved.Missing = append(resolved.Missing, source.From)
			continue
		}
		resolved.Values[name] = value
		if value != "" {
			resolved.Secrets = append(resolved.Secrets, value)
		}
	}
	return resolved
}

func (v *EnvValue) read(raw any) error {
	if literal, ok := raw.(string); ok {
		v.Literal = literal
		return nil
	}
	table, _ := raw.(map[string]any)
	from, _ := table["from"].(string)
	if len(table) != 1 || !variableName.MatchString(from) {
		return hint.With(errors.New(`want a string or { from = "VARIABLE" }`),
			"put a literal in quotes, or name one of the gate's environment variables with from")
	}
	if IsGateSecret(from) {
		return hint.With(fmt.Errorf("%s is the gate's own secret and cannot be passed on", from),
			"make a separate credential that can do only what is needed, and name that")
	}
	v.From = from
	return nil
}
