package replies

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// firstReleaseComment is laid out as the first release's comments are.
const firstReleaseComment = "<!-- sigil-ci:api -->\n### sigil: BLOCK — 1/2 passed, 1 failed, 1 regression\n\n" +
	"Service `api`, head `3f9c2ab`, eval `20260101-0123456789ab`.\n\n<details><summary>JSON</summary>\n\n```json\n" +
	`{"schema_version":1,"eval_id":"20260101-0123456789ab","merge":{"action":"none","reason":""}}` + "\n```\n\n</details>\n"

func TestTheCommentOpensWithWhatAPersonHasToRead(t *testing.T) {
	const config = "explore.seconds = 0\neval.runs_per_scenario = 2\ncoverage.mutants = 0\nrisk.tags.legal = ['docs/terms*']\n" +
		"[deploy]\nbackend = 'process'\nprocess.command = 'node server.js'\n[scenario.env]\nKEY = { from = 'TEST_KEY' }\n" +
		world.ShadowPolicy + "never_auto = ['legal']\n"
	w := shopWorld(t, "", world.Files{world.ConfigPath: config})
	p := w.Open(edited(t,
		"slice(0, limit), startedAs }", "slice(0, limit), startedAs: 7, key: req.headers['x-api-key'] }",
		"  order.state = 'paid';\n", "  if (order.total > 1e6) {\n    return [402, { error: 'too much' }];\n  }\n  order.state = 'paid';\n",
	).With(world.Files{"docs/terms.md": "All sales are final.", ".github/CODEOWNERS": "* @ann", ".sigil/secret-name.age": "sealed"}))
	old := world.Must(json.Marshal(map[string]string{"body": firstReleaseComment}))
	w.PostWithToken(w.Env["GITHUB_TOKEN"], p.Issue("/comments"), string(old))

	out := p.CI("--comment")
	doc := out.Want("REVIEW behaviour_changed change_not_run governance_files_changed never_auto")
	comments := p.GateComments()
	if len(comments) != 1 {
		t.Fatalf("the old comment was not edited in place: %+v", comments)
	}
	front, rest, _ := strings.Cut(comments[0].Body, "<details>")
	blob := "/blob/" + p.Head
	for _, want := range []string{
		"**To read:** 1 of 3 changed lines, 3 whole files and 2 changed replies (no fault was tried in the lines that ran).\n",
		blob + "/server.js#L60)", blob + "/.github/CODEOWNERS)", blob + "/docs/terms.md)", "controls the gate: 1 sealed file\n",
		"\n+ startedAs: 7\n", "```diff\n- (not there)\n+ key: \"***\"\n```",
	} {
		if !strings.Contains(front, want) {
			t.Errorf("want %q in\n%s", want, front)
		}
	}
	if strings.Contains(front, "Next:") || !strings.Contains(rest, "sigil-ci check --service api\n") {
		t.Errorf("the author's part is not folded in\n%s", comments[0].Body)
	}
	if public := comments[0].Body + out.String(); strings.Contains(public, "dummy-") || strings.Contains(public, "secret-name") {
		t.Errorf("a secret or a sealed file's name is in\n%s", public)
	}

	var steps []string
	for _, c := range doc.Checks {
		for _, f := range c.Findings {
			steps = append(steps, f.Next)
		}
	}
	if len(steps) != 2 || !strings.HasPrefix(steps[0], "make the reply what it was") ||
		steps[1] != "take the step for behaviour_changed first; if this remains, "+decide.CoverByScenario {
		t.Errorf("got the steps %q", steps)
	}

	// A label is about all of the change, whatever its paths are.
	p.Label("legal")
	if got := p.CI().Docs()[0].Reading; got.Extent != report.ReadWhole {
		t.Errorf("with the label, it is %s", got.Summary)
	}
}
