package scenarios

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func under(t *testing.T, settings string) Check {
	t.Helper()
	c, err := config.Parse([]byte("[deploy]\nbackend = 'external'\n[eval]\n" + settings))
	if err != nil {
		t.Fatal(err)
	}
	return For(check.Rules{Config: c, Now: time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)})
}

func TestOnlyWhatRunsDependOnIsAnInput(t *testing.T) {
	for settings, same := range map[string]bool{
		`max_eval_age = "1h"`: true, `subject = "merge"`: true, `quarantine.s = 2026-03-01`: true,
		`quarantine.s = 2026-03-02`: false, `runs_per_scenario = 1`: false, `runs_per_scenario = 3`: false,
	} {
		if reflect.DeepEqual(under(t, settings), under(t, "")) != same {
			t.Errorf("%s: want the same inputs to be %v", settings, same)
		}
	}
}

func TestOnlyAnUnsetNumberOfRunsGetsSpareTime(t *testing.T) {
	for settings, want := range map[string]string{"": "3 5s", "budget_seconds = 10": "3 1s", "runs_per_scenario = 3": "3 0s"} {
		job := under(t, settings).job(&scenario.Set{}, config.ResolvedEnv{}, nil)
		if got := fmt.Sprint(job.Runs, job.Spare); got != want {
			t.Errorf("%q: got %s, want %s", settings, got, want)
		}
	}
}

func TestTheBuildsSecretsAreMaskedAndGivenToNoScenario(t *testing.T) {
	rules := check.Rules{Config: &config.Config{}}
	rules.Service.Deploy.BuildEnv = config.Env{"TOKEN": {From: "GATE_TOKEN"}, "MODE": {Literal: "release"}}
	lookup := func(name string) (string, bool) { return "dummy-token", name == "GATE_TOKEN" }
	for name, job := range map[string]wire.Job{
		"by hand":     JobFor(rules.Config, rules.Service, &scenario.Set{}, lookup),
		"in an eval":  For(rules).JobIn(&check.Eval{Given: check.Given{Set: &scenario.Set{}}, LookupEnv: lookup}),
		"an author's": For(rules).AuthorsJob(nil, nil, lookup),
	} {
		if !slices.Equal(job.Secrets(), []string{"dummy-token"}) || len(job.Env) > 0 {
			t.Errorf("%s: it masks %q, and gives %v", name, job.Secrets(), job.Env)
		}
	}
}
