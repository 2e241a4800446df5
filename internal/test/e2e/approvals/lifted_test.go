package approvals

import (
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	unitCheck     = "[[checks]]\nname = \"unit\"\ncommand = \"test ! -e fails\"\n"
	liftedStatus  = "sigil: BLOCK — approved by @second"
	checksDue     = "sigil: BLOCK — overridden by @second; the skipped checks must run first"
	newSinceWords = "new since the override"
)

var failingTest = world.Files{"fails": ""}

// checkedWorld has a test command, two scenarios and a holdout.
func checkedWorld(t *testing.T, tables string) *world.World {
	need.Slow(t)
	t.Parallel()
	return world.HiddenWorld(t, world.WithHoldout(world.Project(2, world.ShadowPolicy)), unitCheck+tables)
}

func evalsOf(w *world.World) (evals []*ledger.Eval) {
	for _, e := range w.Entries() {
		if e.Eval != nil {
			evals = append(evals, e.Eval)
		}
	}
	return evals
}

func wantNeverGreen(p *world.Pull) {
	p.T.Helper()
	if all := p.Statuses(p.Head); slices.ContainsFunc(all, func(s world.Status) bool { return s.State == "success" }) {
		p.T.Fatalf("it has been green: %+v", all)
	}
}

func TestALiftedBlockTurnsGreenOnceTheSkippedChecksHavePassed(t *testing.T) {
	for name, look := range map[string]func(*world.Pull){
		"ci":    func(p *world.Pull) { p.CI().Want("BLOCK test_failed") },
		"sweep": func(p *world.Pull) { p.Run("sweep").WantExit(0) },
		"the Action's comment event": func(p *world.Pull) {
			const event = `{"action": "created", "issue": {"number": 1, "pull_request": {}}, "comment": {"body": "/sigil override"}}`
			p.Step("issue_comment", event, nil).WantExit(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := checkedWorld(t, "")
			p := w.Open(failingTest)
			if first := p.CI().Want("BLOCK test_failed"); first.Counts.Total != 0 || first.Holdouts.State != "skipped" {
				t.Fatalf("checks ran after the BLOCK: %+v", first.Checks)
			}
			overrideLatest(p)
			look(p)
			if all := p.Statuses(p.Head); all[0].Description != liftedStatus || all[0].State != "success" || all[1].State != "pending" {
				t.Fatalf("the statuses are %+v", all)
			}
			full := p.CI().Want("BLOCK test_failed")
			if full.Counts.Passed != 3 || len(evalsOf(w)) != 2 {
				t.Errorf("after %d evals it has %+v", len(evalsOf(w)), full.Checks)
			}
			w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })
			if name == "ci" {
				w.Run("replay", full.EvalID).WantExit(0, "SAME")
			}
		})
	}
}

func TestEachBlockBehindALiftedOneNeedsItsOwnOverride(t *testing.T) {
	w := checkedWorld(t, "")
	p := w.Open(world.Breaking("r1", "secret").With(failingTest))
	p.CI().Want("BLOCK test_failed")
	overrideLatest(p)
	if got := p.CI().Want("BLOCK test_failed regression low_satisfaction"); got.Holdouts.State != "skipped" {
		t.Errorf("the holdouts ran behind a BLOCK that nobody has lifted: %+v", got.Holdouts)
	}
	wantState(p, "failure", newSinceWords)
	w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })

	overrideLatest(p)
	p.CI().Want("BLOCK test_failed regression holdout_failed low_satisfaction")
	wantState(p, "failure", newSinceWords)
	wantNeverGreen(p)

	overrideLatest(p)
	w.Run("sweep").WantExit(0)
	p.WantStatus("success", liftedStatus)
	if evals := evalsOf(w); len(evals) != 3 || evals[0].SpentAttempt || evals[1].SpentAttempt || !evals[2].SpentAttempt {
		t.Errorf("want three evals, of which the last spent an attempt; got %d", len(evals))
	}
}

func TestALiftedBlockGivesNoFurtherAttemptAtTheHoldouts(t *testing.T) {
	w := checkedWorld(t, "[holdout]\nmax_attempts = 1\n")
	p := w.Open(failingTest.With(world.Breaking("secret")))
	p.CI().Want("BLOCK test_failed")
	overrideLatest(p)
	p.CI().Want("BLOCK test_failed holdout_failed")
	p.Push(w.Harmless())
	p.CI().Want("BLOCK test_failed attempts_exhausted")
	overrideLatest(p)
	if got := p.CI().Want("BLOCK test_failed attempts_exhausted"); got.Holdouts.State != "exhausted" || got.Counts.Passed != 2 {
		t.Errorf("got %+v and %+v", got.Holdouts, got.Counts)
	}
}

func TestAfterAnOverrideFromTheCommandLineTheGateRunsTheSkippedChecks(t *testing.T) {
	w := checkedWorld(t, "")
	p := w.Open(failingTest)
	id, token := p.CI().Want("BLOCK test_failed").EvalID, w.Env["GITHUB_TOKEN"]
	w.Env["GITHUB_TOKEN"] = "twin-second"
	w.Run("override", id, "--to", "allow", "--reason", "the test is wrong").WantExit(0, "at its next run or sweep")
	p.WantStatus("failure", checksDue)
	wantNeverGreen(p)
	w.Env["GITHUB_TOKEN"] = token
	w.Step("schedule", "{}", nil).WantExit(0)
	p.WantStatus("success", liftedStatus)
}

func TestAChangeThatDoesNotStartHasNothingMoreToRun(t *testing.T) {
	w := checkedWorld(t, "")
	p := w.Open(failingTest.With(world.Files{"crash-at-start": ""}))
	p.CI().Want("BLOCK test_failed")
	overrideLatest(p)
	w.Run("sweep").WantExit(0)
	wantState(p, "failure", "the change does not start, test failed; "+newSinceWords)
	overrideLatest(p)
	w.Run("sweep").WantExit(0)
	p.WantStatus("success", liftedStatus)
	if evals := evalsOf(w); len(evals) != 2 {
		t.Errorf("got %d evals", len(evals))
	}
}

func TestAGroupRunsTheChecksBehindAMembersLiftedBlock(t *testing.T) {
	w := checkedWorld(t, "")
	w.Land(world.Files{"routes/secret.json": `{"clashes": ["fails", "other"]}`})
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	p := w.Open(failingTest)
	p.CI().Want("BLOCK test_failed")
	overrideLatest(p)
	p.CI().Want("BLOCK test_failed")
	group := func() world.Status {
		p.Enqueue()
		_, groups := w.Queue()
		w.JudgeGroup(groups[0])
		return w.Status(groups[0], "sigil/api")
	}

	w.Land(world.Files{"other": ""})
	if got := group(); got.State != "failure" || !strings.Contains(got.Description, decide.HoldoutFailed.Words()) || p.Merged() {
		t.Fatalf("a group that fails a holdout is %+v", got)
	}
	w.Land(w.Harmless().With(world.Files{"other": world.Deleted}))
	if got := group(); got.State != "success" || !p.Merged() {
		t.Errorf("a group with just the accepted failure is %+v", got)
	}
}
