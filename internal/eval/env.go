package eval

import (
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/config"
	"github.com/sigil-ci/sigil-ci/internal/hint"
	"github.com/sigil-ci/sigil-ci/internal/keys"
)

// ownSecrets would let whoever held them speak as the gate.
var ownSecrets = []string{keys.Variable, "GITHUB_TOKEN", "SIGIL_APP_PRIVATE_KEY", "SIGIL_WEBHOOK_SECRET"}

// resolve looks up a table's variables, which the change's code will get to see.
func (e *evaluation) resolve(table string, env config.Env) (config.ResolvedEnv, error) {
	for name, value := range env {
		if slices.Contains(ownSecrets, value.From) {
			return config.ResolvedEnv{}, hint.With(
				fmt.Errorf("%s in %s would hand the gate's own %s to the pull request", name, table, value.From),
				"use a separate, narrow secret under another name")
		}
	}
	resolved := env.Resolve(e.LookupEnv)
	for _, name := range resolved.Missing {
		e.warn("%s reads the variable %s, which is not set", table, name)
	}
	return resolved, nil
}
