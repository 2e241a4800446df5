package hold

import (
	"fmt"
	"os"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
)

func checksOf(t *testing.T, files map[string]string) []workflow.Check {
	var all []workflow.Workflow
	for name, text := range files {
		w, err := workflow.Parse(workflow.Folder+"/"+name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, w)
	}
	return workflow.Checks(all)
}

var workflows = map[string]string{
	"ci.yml": `
on: pull_request
jobs:
  gate: {steps: [{uses: actions/checkout@v6}, {uses: pnpm/action-setup@v4}, {uses: acme/sigil-ci@v1}]}
  each: {strategy: {matrix: {service: [api, web]}}, steps: [{uses: acme/sigil-ci@v1}]}
  plain: {name: "Judge ${{ matrix.service }}", steps: [{run: 'sigil-ci ci "$PULL"'}]}
  nameless: {name: "${{ matrix.name }}", steps: [{uses: acme/sigil-ci@v1}]}
  caller: {uses: ./.github/workflows/called.yml}
  security: {uses: acme/shared/.github/workflows/scan.yml@v1}
  both: {steps: [{run: make test}, {uses: acme/sigil-ci@v1}]}
  check: {steps: [{uses: ./, with: {age-key: x}}]}
  test: {steps: [{run: go test ./...}]}
  lint: {steps: [{run: sigil-ci scenario lint}]}`,
	"called.yml": `{on: workflow_call, jobs: {inner: {steps: [{uses: acme/sigil-ci@v1}]}}}`,
	"other.yml":  `{on: [push, pull_request], jobs: {check: {steps: [{run: make check}]}, build: {steps: [{run: make}]}}}`,
}

func job(name string, workflowRun int, conclusion string) ghclient.CheckRun {
	r := run(int64(len(name)), name, conclusion)
	r.AppSlug, r.URL = actionsSlug, fmt.Sprintf("https://github.example/acme/api/actions/runs/%d/job/1", workflowRun)
	return r
}

func TestWhichJobsAreTheGatesOwn(t *testing.T) {
	known := checksOf(t, workflows)
	running := []ghclient.CheckRun{job("a job", 12, ""), job("another job", 12, "")}
	for _, c := range []struct {
		run     ghclient.CheckRun
		current Job
		others  []ghclient.CheckRun
		own     bool
	}{
		{job("gate", 1, "failure"), Job{}, nil, true},
		{job("each (web)", 1, ""), Job{}, nil, true},
		{job("caller / inner", 1, "cancelled"), Job{}, nil, true},
		{job("Judge api", 1, ""), Job{}, nil, true},
		{job("test", 12, ""), Job{"gate", "12"}, running, false},
		{job("lint", 1, "failure"), Job{}, nil, false},
		{job("gateway", 1, "failure"), Job{}, nil, false},
		{job("gate (linux)", 1, "failure"), Job{"gate", "12"}, nil, false},
		{job("security / gate", 1, "failure"), Job{"gate", "12"}, nil, false},
		{run(1, "gate", "failure"), Job{"gate", "12"}, nil, false},
		// Its tests may be what failed, unless it has got as far as this process.
		{job("both", 1, "failure"), Job{"both", "12"}, nil, false},
		{job("both", 12, ""), Job{"both", "12"}, running, true},
		// Another workflow has a job called check too.
		{job("check", 1, "failure"), Job{"check", "12"}, nil, false},
		{job("check", 123, ""), Job{"check", "12"}, nil, false},
		{job("check", 12, ""), Job{"check", "12"}, running, true},
		// These are in no workflow of the control ref.
		{job("remote", 1, "failure"), Job{"remote", "12"}, nil, true},
		{job("security / remote (api)", 12, ""), Job{"remote", "12"}, running, true},
		{job("Any name", 12, ""), Job{"remote", "12"}, nil, true},
		{job("Any name", 12, ""), Job{"remote", "12"}, running, false},
	} {
		if got := (Jobs{c.current, known, append(c.others, c.run)}).IsOwn(c.run); got != c.own {
			t.Errorf("%+v in %+v: got %v", c.run, c.current, got)
		}
	}
}

func TestTheExampleWorkflowsAreTheGatesOwn(t *testing.T) {
	for file, name := range map[string]string{"quick-start.yml": "gate", "plain-step.yml": "gate", "sigil-signal.yml": "signal"} {
		text, err := os.ReadFile("../../../examples/workflows/" + file)
		if err != nil {
			t.Fatal(err)
		}
		if !(Jobs{Known: checksOf(t, map[string]string{file: string(text)})}).IsOwn(job(name, 1, "failure")) {
			t.Errorf("a merge would wait for %s", file)
		}
	}
}

func TestWhichRunsRepeatOneJob(t *testing.T) {
	jobs := Jobs{Known: checksOf(t, workflows)}
	for name, one := range map[string]bool{"test": true, "both": true, "check": false, "build": false, "unknown": false} {
		if got := jobs.IsOneJob(job(name, 1, "failure")); got != one {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
