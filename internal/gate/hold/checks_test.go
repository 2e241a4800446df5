package hold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/config"
	"github.com/sigil-ci/sigil-ci/internal/workflow"
)

func status(name string, state ghclient.StatusState, by string) ghclient.Status {
	return ghclient.Status{Context: name, State: state, Creator: ghclient.Actor{Login: by, IsBot: strings.HasSuffix(by, "[bot]")}}
}

// run is one of App 7. With no conclusion it is still running.
func run(id int64, name, conclusion string) ghclient.CheckRun {
	return ghclient.CheckRun{ID: id, Name: name, AppID: 7, Completed: conclusion != "", Conclusion: conclusion}
}

func TestWhichChecksAMergeWaitsFor(t *testing.T) {
	type statuses = ghclient.Statuses
	type runs = []ghclient.CheckRun
	required, pinned := []ghclient.RequiredCheck{{Context: "ci"}}, []ghclient.RequiredCheck{{Context: "ci", AppID: 7}}
	for name, c := range map[string]struct {
		checks Checks
		want   string
	}{
		"nothing reported": {Checks{}, ""},
		"all passed": {Checks{
			Statuses: statuses{status("ci", "success", "a"), status("CI", "failure", "a")},
			Runs:     runs{run(1, "a", "success"), run(2, "b", "neutral"), run(3, "c", "skipped")},
		}, ""},
		"optional statuses": {Checks{Statuses: statuses{status("a", "pending", "x"), status("b", "error", "x"), status("c", "failure", "x")}},
			"a running, b failed, c failed"},
		"optional runs": {Checks{Runs: runs{run(1, "a", ""), run(2, "b", "timed_out"), run(3, "c", "cancelled"), run(4, "d", "action_required")}},
			"a running, b failed, c failed, d failed"},
		"the gate's own":            {Checks{Statuses: statuses{status("own", "failure", "x")}, Runs: runs{run(1, "own", "")}}, ""},
		"ignored":                   {Checks{Statuses: statuses{status("cov/patch", "failure", "x")}, Ignored: []config.CheckGlob{"cov*"}}, ""},
		"ignored, but required":     {Checks{Runs: runs{run(1, "ci", "failure")}, Ignored: []config.CheckGlob{"*"}, Required: required}, "ci failed"},
		"cancelled for a later run": {Checks{Runs: runs{run(1, "ci", "cancelled"), run(2, "ci", "success")}}, ""},
		"two jobs of one name":      {Checks{Runs: runs{run(1, "ci", "failure"), run(2, "ci", "success")}}, "ci failed"},
		"required and missing":      {Checks{Required: required}, "ci not reported"},
		"a red run, a green status": {Checks{Statuses: statuses{status("ci", "success", "x")}, Runs: runs{run(1, "ci", "failure")}, Required: required}, "ci failed"},
		"a green run, a red status": {Checks{Statuses: statuses{status("ci", "failure", "x")}, Runs: runs{run(1, "ci", "success")}, Required: required}, "ci failed"},
		"pinned, from a person":     {Checks{Statuses: statuses{status("ci", "success", "x")}, Required: pinned}, "ci " + string(WrongSource)},
		"pinned, from another App":  {Checks{Statuses: statuses{status("ci", "success", "other[bot]")}, Required: pinned}, "ci " + string(WrongSource)},
		"pinned, the App's status":  {Checks{Statuses: statuses{status("ci", "success", "ci[bot]")}, Required: pinned}, ""},
		"pinned, the App's run":     {Checks{Runs: runs{run(1, "ci", "success")}, Required: pinned}, ""},
		"pinned, another App's run": {Checks{Runs: runs{{Name: "ci", AppID: 8, Completed: true, Conclusion: "success"}}, Required: pinned}, "ci " + string(WrongSource)},
	} {
		c.checks.Apps = map[string]int64{"ci[bot]": 7, "other[bot]": 8}
		c.checks.OwnStatus = func(s ghclient.Status) bool { return s.Context == "own" }
		c.checks.OwnRun = func(r ghclient.CheckRun) bool { return r.Name == "own" }
		var got []string
		for _, check := range c.checks.NotPassed() {
			got = append(got, fmt.Sprint(check.Name, " ", check.State))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichJobsAreTheGatesOwn(t *testing.T) {
	parse := func(text string) workflow.Workflow {
		w, err := workflow.Parse("", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	workflows := []workflow.Workflow{parse(`
jobs:
  gate: {steps: [{uses: acme/sigil-ci@v1}]}
  plain: {name: "Judge ${{ matrix.service }}", steps: [{run: 'sigil-ci ci "$PULL"'}]}
  nameless: {name: "${{ matrix.name }}", steps: [{uses: acme/sigil-ci@v1}]}
  signal: {steps: [{run: "true"}]}
  check: {steps: [{uses: ./, with: {age-key: x}}]}
  test: {steps: [{run: go test ./...}]}
  lint: {steps: [{run: sigil-ci scenario lint}]}`), parse(`jobs: {check: {steps: [{run: make check}]}}`)}
	job := func(name string, workflowRun int, conclusion string) ghclient.CheckRun {
		r := run(int64(len(name)), name, conclusion)
		r.AppSlug, r.URL = actionsSlug, fmt.Sprintf("https://github.example/acme/api/actions/runs/%d/job/1", workflowRun)
		return r
	}
	running := []ghclient.CheckRun{job("gate", 12, ""), job("test", 12, ""), job("a third", 12, "")}
	for _, c := range []struct {
		run     ghclient.CheckRun
		current Job
		others  []ghclient.CheckRun
		own     bool
	}{
		{job("gate", 1, "failure"), Job{}, nil, true},
		{job("gate (web)", 1, ""), Job{}, nil, true},
		{job("caller / gate", 1, "cancelled"), Job{}, nil, true},
		{job("Judge api", 1, ""), Job{}, nil, true},
		{job("signal", 1, ""), Job{}, nil, true},
		{job("test", 12, ""), Job{"gate", "12"}, running, false},
		{job("lint", 1, "failure"), Job{}, nil, false},
		{job("gateway", 1, "failure"), Job{}, nil, false},
		{run(1, "gate", "failure"), Job{"gate", "12"}, nil, false},
		// Another workflow has a job called check too.
		{job("check", 1, "failure"), Job{"check", "12"}, nil, false},
		{job("check", 123, ""), Job{"check", "12"}, nil, false},
		{job("check", 12, ""), Job{"check", "12"}, running, true},
		// These are in no workflow of the control ref.
		{job("remote", 12, ""), Job{"remote", "12"}, running, true},
		{job("Any name", 12, ""), Job{"remote", "12"}, nil, true},
		{job("Any name", 12, ""), Job{"remote", "12"}, running, false},
	} {
		if got := (OwnJobs{c.current, workflows, append(c.others, c.run)}).Has(c.run); got != c.own {
			t.Errorf("%+v in %+v: got %v", c.run, c.current, got)
		}
	}
}
