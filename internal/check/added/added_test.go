package added

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const services = `[deploy]
backend = "external"
harness = ["**/setup.lua"]
[policy.api]
new_scenarios = "allow"
[policy.web]
new_scenarios = "allow"
[policy.billing]
`

func checksOf(service string) []check.Check {
	c := world.Must(config.Parse([]byte(services)))
	return For(check.Rules{Config: c, Service: world.Must(c.Service(service))})
}

func TestOnlyANewVisibleScenarioOfAServiceThatAllowsItIsFound(t *testing.T) {
	w := world.NewWorld(t, world.Files{"scenarios/api/old.lua": "old", "scenarios/web/old.lua": "old"})
	files := world.Files{}
	for _, path := range []string{
		"api/new.lua", "api/old.lua", "api/lib/helper.lua", "api/sealed.lua.age", "api/draft.staged.lua", "api/notes.md", "api/setup.lua",
		"api/taken.lua", "api/merged-since.lua", "web/new.lua", "web/old.lua", "web/lib/helper.lua", "billing/new.lua", "nobody/new.lua",
	} {
		files["scenarios/"+path] = "new"
	}
	base := w.Tip("main")
	given := check.Given{
		Trees: change.TreesOf(world.Must(gitrepo.Open(t.Context(), w.Desk)), w.Draft("author", base, "", files), base),
		Set:   &scenario.Set{Visible: []scenario.File{{ID: "merged-since"}}, Holdouts: []scenario.File{{ID: "taken"}}},
	}
	own, others, err := checksOf("api")[0].(Check).find(t.Context(), given)
	if err != nil || len(own) != 1 || len(others) != 1 || own[0].Path+" "+others[0].Path != "scenarios/api/new.lua scenarios/web/new.lua" {
		t.Errorf("got %v and %v, %v", own, others, err)
	}
	if checks := checksOf("billing"); len(checks) > 0 {
		t.Errorf("a service that reviews new scenarios has %v", checks)
	}
}

func TestWhyAScenarioIsNotAdmitted(t *testing.T) {
	passes, fails := wire.Run{Passed: true}, wire.Run{Failure: &wire.Failure{}}
	for want, file := range map[string]wire.FileResult{
		"":                      {Runs: [][]wire.Run{{passes, passes}}},
		"it failed 1 of 2 runs": {Runs: [][]wire.Run{{passes, fails}}},
		"it awaits a feature":   {Runs: [][]wire.Run{{passes}}, Meta: wire.Meta{Awaiting: "refunds"}},
		"it does not load":      {LoadError: &wire.Failure{}},
	} {
		if got := problemOf(file); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoneIsSentToAnExternalServiceThatMayHaveHeardTheHoldouts(t *testing.T) {
	c, hidden := checksOf("api")[0].(Check), check.Given{Set: &scenario.Set{Holdouts: []scenario.File{{}}}}
	if got := fmt.Sprint(c.whyNoneCanRun(hidden) != "", c.whyNoneCanRun(check.Given{Set: &scenario.Set{}}) != ""); got != "true false" {
		t.Errorf("with holdouts and without, it refuses: %s", got)
	}
}
