package approvals

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

const labelPolicy = `package sigil
default decide := "allow"
decide := {"decision": "review", "message": concat(" ", input.pull_request.labels)} if count(input.pull_request.labels) > 0
`

// overrideLatest allows the eval that the status links to.
func overrideLatest(p *e2e.Pull) {
	p.T.Helper()
	link := p.Status(p.Head, "sigil/api").TargetURL
	p.Say("second", "/sigil override "+strings.TrimSuffix(link[strings.LastIndex(link, "/")+1:], ".md")+" allow I have read it")
}

func wantState(p *e2e.Pull, state, words string) {
	p.T.Helper()
	if got := p.Status(p.Head, "sigil/api"); got.State != state || !strings.Contains(got.Description, words) {
		p.T.Fatalf("the status is %+v, want %s with %q", got, state, words)
	}
}

func TestAnOverrideCoversOnlyWhatItsEvalFound(t *testing.T) {
	t.Parallel()
	const tables = "never_auto = [\"payment\"]\n[eval]\nsubject = \"merge\"\n"
	for name, c := range map[string]struct {
		rego         bool
		first, later func(*e2e.Pull)
	}{
		"another regression": {later: func(p *e2e.Pull) { p.Land(e2e.Files{"b": ""}) }},
		"a label":            {later: func(p *e2e.Pull) { p.Label("payment") }},
		"another message of the policy": {
			rego: true, first: func(p *e2e.Pull) { p.Label("large") }, later: func(p *e2e.Pull) { p.Label("unlicensed") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := e2e.Project(3, e2e.ShadowPolicy+tables).With(e2e.Files{"routes/r2.json": `{"clashes": ["a", "b"]}`, "policy.rego": labelPolicy})
			if c.rego {
				tree[e2e.ConfigPath] += "[policy.api.opa]\npolicy_path = \"policy.rego\"\n"
			}
			w := e2e.NewWorld(t, tree)
			p := w.Open(e2e.Breaking("r1").With(e2e.Files{"a": ""}))
			if c.first != nil {
				c.first(p)
			}
			p.CI().WantExit(2)
			overrideLatest(p)

			// A new eval that finds the same is still covered.
			w.Land(w.Harmless())
			p.CI().WantExit(2)
			wantState(p, "success", "approved by @second")

			c.later(p)
			p.CI().WantExit(2)
			wantState(p, "failure", "new since the override")
			w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })
			overrideLatest(p)
			w.Run("sweep").WantExit(0)
			wantState(p, "success", "approved by @second")
		})
	}
}

func TestAnOverriddenGapDoesNotCoverWhatItHid(t *testing.T) {
	t.Parallel()
	w := e2e.NewWorld(t, e2e.Project(2, e2e.ShadowPolicy).With(e2e.Files{"scenarios/api/r1.lua": "return {"}))
	p := w.Open(e2e.Breaking("r1"))
	p.CI().Want("REVIEW eval_incomplete")
	overrideLatest(p)
	p.CI().Want("REVIEW eval_incomplete")
	wantState(p, "success", "approved by @second")
	w.Land(e2e.Files{"scenarios/api/r1.lua": e2e.Checks("r1", "P0")})
	p.CI().Want("BLOCK regression low_satisfaction")
	wantState(p, "failure", "new since the override")
}

func TestOneMembersGapExcusesNoFailureOfItsGroup(t *testing.T) {
	t.Parallel()
	w := e2e.TrustedWorld(t, "")
	w.Ruleset("main", e2e.QueueRule("ALLGREEN"), e2e.RequiredChecks("sigil/api"))
	unloadable := func(name string) e2e.Files { return e2e.Files{"scenarios/api/" + name + ".lua": "return {"} }
	w.Land(unloadable("first"))
	p := w.Open(w.Harmless())
	p.CI().Want("REVIEW eval_incomplete")
	overrideLatest(p)
	p.CI().Want("REVIEW eval_incomplete")
	groupState := func() string {
		p.Enqueue()
		_, groups := w.Queue()
		w.JudgeGroup(groups[0])
		return w.Status(groups[0], "sigil/api").State
	}

	w.Land(unloadable("second").With(e2e.Files{"scenarios/api/first.lua": e2e.Deleted}))
	if state := groupState(); state != "failure" || p.Merged() {
		t.Fatalf("a group that is incomplete for another cause is %s", state)
	}
	w.Land(unloadable("first").With(e2e.Files{"scenarios/api/second.lua": e2e.Deleted}))
	if state := groupState(); state != "success" || !p.Merged() {
		t.Errorf("a group with just the accepted gap is %s", state)
	}
}
