package doctor

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func wantSaid(t *testing.T, r Report, name, state string, texts ...string) {
	t.Helper()
	var said strings.Builder
	if err := r.WriteText(&said, report.Style{}); err != nil || states(r, name) != name+":"+state {
		t.Errorf("want %s to be %s in\n%s", name, state, &said)
	}
	for _, text := range texts {
		if !strings.Contains(said.String(), text) {
			t.Errorf("want %q in\n%s", text, &said)
		}
	}
}

func TestWhatGitIgnoresAndWhatMatchesNothing(t *testing.T) {
	w := world.NewWorld(t, world.Files{
		world.ConfigPath: world.ExternalConfig + "[risk.path_rules]\nr3 = ['auth', 'biling/**']\nr0 = ['docs']",
		"auth/login.py":  "", "docs/a.txt": "",
	})
	world.WriteFiles(t, w.Clone, world.Files{".gitignore": ".*\n", ".github/workflows/gate.yml": "on: push", ".sigil/.DS_Store": ""})
	r := Run(t.Context(), targetOf(t, w))
	wantSaid(t, r, "ignored", "failed", "fix: git add --force .github/workflows/gate.yml\n")
	wantSaid(t, r, "globs", "warning", `"biling/**" in risk.path_rules.r3 matches no file`)

	world.WriteFiles(t, w.Clone, world.Files{world.ConfigPath: world.ExternalConfig + "never_auto = ['auth/**']"})
	wantSaid(t, Run(t.Context(), targetOf(t, w)), "globs", "failed", "is read as a tag")
}

func TestATemplateIsLoaded(t *testing.T) {
	const deploy = "default_service = 'api'\n[deploy]\nbackend = 'compose'\ncompose.compose_template = 'compose.yml'\n"
	w := world.NewWorld(t, world.Files{world.ConfigPath: deploy, "compose.yml": "services: {app: {build: ., env_file: .env}}"})
	wantSaid(t, Run(t.Context(), targetOf(t, w)), "template", "failed", "cp .env.example .env")
	world.WriteFiles(t, w.Clone, world.Files{world.ConfigPath: deploy + "build = 'touch .env'"})
	wantSaid(t, Run(t.Context(), targetOf(t, w)), "template", "skipped")
	world.WriteFiles(t, w.Clone, world.Files{".env": "A=b"})
	wantSaid(t, Run(t.Context(), targetOf(t, w)), "template", "ok")
}

func TestAMergeMethodThatIsTurnedOff(t *testing.T) {
	w := world.NewWorld(t, world.Files{world.ConfigPath: world.ExternalConfig + world.MergingTables})
	check := func(state string, texts ...string) {
		t.Helper()
		target := targetOf(t, w)
		target.GitHub = world.Must(ghclient.New(ghclient.Options{APIURL: w.URL, Token: w.Env["GITHUB_TOKEN"]}))
		wantSaid(t, Run(t.Context(), target), "merge", state, texts...)
	}
	check("ok")
	w.API("maintainer", "PATCH", "~", `{"allow_squash_merge": false}`, nil)
	check("failed", `merge_method is "squash"`, `["merge" "rebase"]`)
	w.API("maintainer", "PATCH", "~", `{"allow_squash_merge": true}`, nil)
	w.Ruleset("main", strings.Replace(world.ReviewRule(0), `"parameters": {`, `"parameters": {"allowed_merge_methods": ["rebase"], `, 1))
	check("failed", `["rebase"]`)
}

func TestAMergeThatWouldWaitForASweep(t *testing.T) {
	var all []workflow.Workflow
	for name, text := range map[string]string{
		"gate.yml":  gateWorkflow("{workflow_run: {workflows: [heard]}}", "acme/sigil-ci@v1", ""),
		"heard.yml": "name: heard\non: pull_request", "tests.yml": "name: tests\non: pull_request",
	} {
		all = append(all, world.Must(workflow.Parse(name, []byte(text))))
	}
	c := new(checker)
	c.unheardChecks(all)
	wantSaid(t, c.report, "merge", "warning", "when tests.yml ends")
}
