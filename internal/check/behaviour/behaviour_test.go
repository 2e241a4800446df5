package behaviour

import (
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/behaviour/dictionary"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func checkFor(t *testing.T, settings string) Check {
	c, err := config.Parse([]byte("default_service = 'api'\n" + settings))
	if err != nil {
		t.Fatal(err)
	}
	return For(check.Rules{Config: c, Service: c.AllServices()[0]})
}

const process = "[deploy]\nbackend = 'process'\nprocess.command = 'serve'\n"

func TestWhereThereIsNoExplorationAndNoBudget(t *testing.T) {
	for settings, want := range map[string]bool{
		process:                                   true,
		process + "[coverage]\nmode = 'off'":      true,
		process + "network = 'host'":              false,
		process + "isolation = 'none'":            false,
		process + "[explore]\nseconds = 0":        false,
		process + "[eval]\nresponse_diff = 'off'": false,
		"[deploy]\nbackend = 'external'":          false,
	} {
		if c := checkFor(t, settings); c.Exploration != nil != want || c.Needs().Time > 0 != want {
			t.Errorf("%s: got %+v", settings, c)
		}
	}
}

func TestSidesWithoutTheirSandboxAreLeftAlone(t *testing.T) {
	// With its sandbox, this eval would fail for its lack of trees.
	for _, unconfined := range []bool{true, false} {
		if _, err := checkFor(t, process).Exploration.run(t.Context(), &check.Eval{Unconfined: unconfined}, nil); err == nil != unconfined {
			t.Errorf("unconfined %v: got %v", unconfined, err)
		}
	}
}

func TestTheJobReachesNothingButTheSides(t *testing.T) {
	job := checkFor(t, process).Exploration.job(&check.Eval{Job: wire.Job{
		Holdouts: 2, Services: map[string]string{"db": "http://127.0.0.1:1"}, AllowedOrigins: []string{"http://127.0.0.1:1"},
		Resets: []wire.Reset{{Path: "/wipe", Service: "db"}, {Path: "/reset"}},
	}})
	if job.Holdouts+len(job.Services)+len(job.AllowedOrigins) > 0 || len(job.Resets) != 1 || job.DeniedCapabilities[0] != "exec" {
		t.Errorf("got %+v", job)
	}
}

func TestTheNearestScenariosComeFirst(t *testing.T) {
	e := &check.Eval{Given: check.Given{Set: &scenario.Set{}}}
	for _, id := range []string{"broken", "far", "near", "there"} {
		e.Given.Set.Visible = append(e.Given.Set.Visible, scenario.File{ID: id})
		e.Counted = append(e.Counted, wire.FileResult{ID: id, Runs: [][]wire.Run{{{Passed: id != "broken"}}, {{Passed: true}}}})
	}
	order := func(files ...changed.File) (text string) {
		listed, far := nearestFirst(e, files, dictionary.Lines{"a.js": {1: 3, 2: 0}})
		for _, file := range listed {
			text += fmt.Sprint(file.ID, " ", far[file.ID], ", ")
		}
		return text
	}
	code := changed.File{Path: "a.js", Source: &source.File{}}
	if got := order(code); got != "far false, near false, there false, " {
		t.Errorf("with no trace: got %s", got)
	}
	e.Measures.PR = &check.Measure{
		Scenarios: map[string]probe.Reached{"far": {"a.js": {9: true}}, "near": {"a.js": {1: true}}, "there": {"a.js": {2: true}}},
	}
	if got := order(code); got != "there false, near false, far true, " {
		t.Errorf("got %s", got)
	}
	if got := order(code, changed.File{Path: "schema.sql"}); got != "there false, near false, far false, " {
		t.Errorf("with a file that nothing traces: got %s", got)
	}
}

func TestWhichDifferencesNeedAPerson(t *testing.T) {
	ran := wire.FileResult{}
	for _, kind := range []diff.Kind{diff.Access, diff.Crash, diff.Breaking, diff.Slower, diff.Additive} {
		ran.Changes = append(ran.Changes, diff.Change{Endpoint: "GET /orders", Kind: kind})
	}
	for mode, want := range map[config.DiffMode]string{
		config.DiffBreaking: "[access crash breaking slower]",
		config.DiffReview:   "[access crash breaking slower additive]",
		config.DiffReport:   "[]",
	} {
		run, _ := Check{Mode: mode}.Prepare(t.Context(), &check.Eval{Counted: []wire.FileResult{ran}})
		findings, err := run(t.Context())
		var kinds []string
		for _, f := range findings {
			kinds = append(kinds, f.Kind)
		}
		if fmt.Sprint(kinds) != want || err != nil {
			t.Errorf("%s: got %v and %v, want %s", mode, kinds, err, want)
		}
	}
}
