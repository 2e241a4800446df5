package config_test

import (
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func TestTheHarnessOfEveryServiceIsGovernance(t *testing.T) {
	c := parse(t, `
[deploy]
backend = "external"
harness = ["**/*.ini"]
[services.web]
paths = ["web/**"]
deploy = { backend = "container", harness = ["web/Makefile"] }
`)
	c.Deploy.Scripts = []config.Glob{"ci/start.sh"}
	want := []string{"a/Pytest.INI", "web/makefile", "ci/start.sh"}
	if got := c.Classify(append([]string{"web/app.js", "ci/notes"}, want...)).Governance; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
