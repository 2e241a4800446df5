package approvals

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const labelPolicy = `package sigil
default decide := "allow"
decide := {"decision": "review", "message": concat(" ", input.pull_request.labels)} if count(input.pull_request.labels) > 0
`

// overrideLatest allows the eval that the status links to.
func overrideLatest(p *world.Pull) {
	p.T.Helper()
	link := p.Status(p.Head, "sigil/api").TargetURL
	p.Say("second", "/sigil override "+strings.TrimSuffix(link[strings.LastIndex(link, "/")+1:], ".md")+" allow I have read it")
}

func wantState(p *world.Pull, state, words string) {
	p.T.Helper()
	if got := p.Status(p.Head, "sigil/api"); got.State != state || !strings.Contains(got.Description, words) {
		p.T.Fatalf("the status is %+v, want %s with %q", got, state, words)
	}
}

func TestAnOverrideCoversOnlyWhatItsEvalFound(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const tables = "never_auto = [\"payment\"]\n[eval]\nsubject = \"merge\"\n"
	for name, c := range map[string]struct {
		rego         bool
		first, later func(*world.Pull)
	}{
		"another regression": {later: func(p *world.Pull) { p.Land(world.Files{"b": ""}) }},
		"a label":            {later: func(p *world.Pull) { p.Label("payment") }},
		"another message of the policy": {
			rego: true, first: func(p *world.Pull) { p.Label("large") }, later: func(p *world.Pull) { p.Label("unlicensed") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := world.Project(3, world.ShadowPolicy+tables).
				With(world.Files{"routes/r2.json": `{"clashes": ["a", "b"]}`, "policy.rego": labelPolicy})
			if c.rego {
				tree[world.ConfigPath] += "[policy.api.opa]\npolicy_path = \"policy.rego\"\n"
			}
			w := world.NewWorld(t, tree)
			p := w.Open(world.Breaking("r1").With(world.Files{"a": ""}))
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
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{"scenarios/api/r1.lua": "return {"}))
	p := w.Open(world.Breaking("r1"))
	p.CI().Want("REVIEW eval_incomplete")
	overrideLatest(p)
	p.CI().Want("REVIEW eval_incomplete")
	wantState(p, "success", "approved by @second")
	w.Land(world.Files{"scenarios/api/r1.lua": world.Checks("r1", "P0")})
	p.CI().Want("BLOCK regression low_satisfaction")
	wantState(p, "failure", "new since the override")
}

func TestOneMembersGapExcusesNoFailureOfItsGroup(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	unloadable := func(name string) world.Files { return world.Files{"scenarios/api/" + name + ".lua": "return {"} }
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

	w.Land(unloadable("second").With(world.Files{"scenarios/api/first.lua": world.Deleted}))
	if state := groupState(); state != "failure" || p.Merged() {
		t.Fatalf("a group that is incomplete for another cause is %s", state)
	}
	w.Land(unloadable("first").With(world.Files{"scenarios/api/second.lua": world.Deleted}))
	if state := groupState(); state != "success" || !p.Merged() {
		t.Errorf("a group with just the accepted gap is %s", state)
	}
}
