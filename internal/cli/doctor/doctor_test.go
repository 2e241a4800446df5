package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// states spells a report's checks of the given names, as in "required:ok pinned:failed".
func states(r Report, names ...string) string {
	var found []string
	for _, check := range r.Checks {
		if slices.Contains(names, check.Name) {
			found = append(found, check.Name+":"+string(check.State))
		}
	}
	return strings.Join(found, " ")
}

func targetOf(t *testing.T, w *world.World) Target {
	workspace := &judge.Workspace{
		Clone: control.Clone{Repo: world.Must(gitrepo.Open(t.Context(), w.Clone))}, Identity: w.Identity, Now: w.Now,
		Host: eval.Host{LookupEnv: w.LookupEnv, ProbeSandbox: func(context.Context) error { return errors.New("no bubblewrap") }},
	}
	working := *workspace
	rules, remove, err := working.Clone.WorkingTree(t.Context(), w.Clone)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(remove)
	return Target{Judge: working.Judge(rules), Workspace: workspace, Root: w.Clone, NoGitHub: errors.New("there is no token")}
}

func TestFindingsInTheWorkingTree(t *testing.T) {
	const process = "[deploy]\nbackend = \"process\"\nprocess.command = \"./run\"\n"
	sound := world.Files{
		world.ConfigPath: world.ExternalConfig, "scenarios/api/a.lua": world.Checks("a", "P1"),
		".github/workflows/gate.yml": gateWorkflow("push", "acme/sigil-ci@v1", ""),
	}
	w := world.NewWorld(t, sound)
	for _, tc := range []struct {
		name   string
		change world.Files
		want   string
	}{
		{"nothing wrong", nil, "config:ok scenarios:ok"},
		{"a config that does not parse ends the checks", world.Files{world.ConfigPath: "[deploy"}, "config:failed"},
		{"a scenario that does not load", world.Files{"scenarios/api/a.lua": "return {"}, "config:ok scenarios:failed"},
		{"no sandbox", world.Files{world.ConfigPath: process + world.ShadowPolicy}, "config:ok scenarios:ok sandbox:failed"},
		{"no isolation", world.Files{world.ConfigPath: process + "isolation = \"none\"\n" + world.ShadowPolicy},
			"config:ok scenarios:ok sandbox:warning"},
		{"no workflow of the gate's", world.Files{".github/workflows/gate.yml": "on: push"}, "config:ok scenarios:ok workflows:warning"},
		{"the Action's placeholder", world.Files{".github/workflows/gate.yml": gateWorkflow("push", setup.ActionPlaceholder, "")},
			"config:ok scenarios:ok workflows:failed"},
	} {
		world.WriteFiles(t, w.Clone, sound.With(tc.change))
		r := Run(t.Context(), targetOf(t, w))
		if got := states(r, "config", "scenarios", "sandbox", "workflows"); got != tc.want || r.Failed != strings.Count(tc.want, "failed") {
			t.Errorf("%s: got %q with %d failed, want %q", tc.name, got, r.Failed, tc.want)
		}
		for _, check := range r.Checks {
			if (check.Fix == "") != (check.State == OK) {
				t.Errorf("%s: a check has a fix unless it is ok, but got %+v", tc.name, check)
			}
		}
	}
}

func TestFindingsOnGitHub(t *testing.T) {
	w := world.NewWorld(t, world.Files{world.ConfigPath: "[deploy]\nbackend = \"external\"\n" + world.AutoPolicy})
	check := func(token, want string) {
		t.Helper()
		target := targetOf(t, w)
		target.GitHub = world.Must(ghclient.New(ghclient.Options{APIURL: w.URL, Token: token}))
		got := Run(t.Context(), target)
		if found := states(got, "permissions", "required", "pinned", "ledger"); found != want {
			t.Errorf("got %q, want %q, in %+v", found, want, got.Checks)
		}
	}
	check(w.Token(`"contents": "read"`), "ledger:ok permissions:failed required:failed ledger:failed")
	w.Ruleset("main", world.RequiredChecks("sigil/api"))
	w.Ruleset(world.LedgerBranch, `{"type": "non_fast_forward"}`, `{"type": "deletion"}`)
	check(w.Env["GITHUB_TOKEN"], "ledger:ok permissions:ok required:ok pinned:failed ledger:ok")
}

func TestOnlyTheTeamsOwnAppMayPostTheStatus(t *testing.T) {
	for _, tc := range []struct {
		mode          decide.Mode
		required, own int64
		want          string
	}{
		{decide.ModeAuto, 0, 0, "pinned:failed"},
		{decide.ModeAuto, actionsApp, 0, "pinned:failed"},
		{decide.ModeAdvisory, 0, 0, "pinned:warning"},
		{decide.ModeAdvisory, 7, 8, "pinned:failed"},
		{decide.ModeAuto, 7, 7, "pinned:ok"},
		{decide.ModeAuto, 7, 0, "pinned:ok"},
	} {
		var service config.Service
		service.Policy.Mode = tc.mode
		c := &checker{target: Target{AppID: tc.own}}
		c.pinned(service, ghclient.RequiredCheck{AppID: tc.required})
		if got := states(c.report, "pinned"); got != tc.want {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

func gateWorkflow(on, action, with string) string {
	return fmt.Sprintf("on: %s\njobs: {gate: {steps: [{uses: %s, with: {%s}}]}}\n", on, action, with)
}

func TestMergesMustLandAndStartWorkflows(t *testing.T) {
	gateOn := func(on, with string) string { return gateWorkflow(on, "acme/sigil-ci@v1", with) }
	const follows, signals = "{workflow_run: {workflows: [signal]}}", "name: signal\non: merge_group"
	for name, tc := range map[string]struct {
		workflows []string
		queue     bool
		ci, want  string
	}{
		"no queue and no merging":          {[]string{gateOn("push", "")}, false, "", ""},
		"auto_merge with no way to merge":  {nil, false, "auto_merge = true", "queue:failed"},
		"merging with the own token":       {[]string{gateOn("push", "auto-merge: true")}, false, "", "merge:warning"},
		"a queue and only the App":         {[]string{signals}, true, "", "queue:skipped"},
		"a gate that misses groups":        {[]string{signals, gateOn("push", "")}, true, "", "queue:failed"},
		"a gate that is signalled":         {[]string{signals, gateOn(follows, "")}, true, "", "queue:ok"},
		"enqueueing with the own token":    {[]string{gateOn("merge_group", "")}, true, "auto_merge = true", "queue:failed"},
		"enqueueing as an App":             {[]string{gateOn("merge_group", "app-id: 7")}, true, "auto_merge = true", "queue:ok"},
		"a step that turns auto-merge off": {[]string{gateOn("merge_group", "auto-merge: false")}, true, "auto_merge = true", "queue:ok"},
	} {
		var all []workflow.Workflow
		for _, text := range tc.workflows {
			all = append(all, world.Must(workflow.Parse("a.yml", []byte(text))))
		}
		c := &checker{config: world.Must(config.Parse([]byte(world.ExternalConfig + "[ci]\n" + tc.ci)))}
		c.merging(all, "main", tc.queue)
		if got := states(c.report, "queue", "merge"); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAFindingThatServicesShareIsPrintedOnceWithItsFix(t *testing.T) {
	c := &checker{}
	c.ok("config", "it is valid")
	for range 2 {
		c.must("sandbox", hint.With(errors.New("no bubblewrap"), "install it"), "")
	}
	var text strings.Builder
	const want = "config       it is valid\nFAIL  sandbox      no bubblewrap\n                   fix: install it\n1 of 2 checks failed\n"
	if err := c.report.WriteText(&text, report.Style{}); err != nil || !strings.HasSuffix(text.String(), want) {
		t.Errorf("got %q, %v", &text, err)
	}
}
