package merging

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// clashing makes r1 fail once the files a and b are both there.
var clashing = world.Files{"routes/r1.json": `{"clashes": ["a", "b"]}`}

func isMerge(path, body string) bool {
	return strings.HasSuffix(path, "/merge") || strings.Contains(body, "enqueuePullRequest")
}

func isPending(_, body string) bool { return strings.Contains(body, `"state":"pending"`) }

// queueWorld has earned trust, and has a queue that requires the gate's status.
func queueWorld(t *testing.T, strategy string, otherChecks ...string) *world.World {
	w := world.TrustedWorld(t, world.MergingTables)
	w.Land(clashing)
	w.Ruleset("main", world.QueueRule(strategy), world.RequiredChecks(append(otherChecks, "sigil/api")...))
	return w
}

func TestWhatLandsIsWhatWasJudged(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Land(clashing)
	pushLate := func() {
		t.Helper()
		p := w.Open(w.Harmless())
		w.Once(isMerge, func() { p.Push(world.Breaking("r2")) })
		p.WantMerge(report.MergeNone, "the head has moved")
		if p.Merged() {
			t.Fatal("a push between the verdict and the merge was merged")
		}
		p.Close()
	}
	pushLate()

	p := w.Open(w.Harmless())
	w.Once(isPending, func() { p.Head = w.Commit(p.Branch, w.Tip("main"), world.Breaking("r2")) })
	p.WantMerge(report.MergeNone, "the head has moved")
	p.WantStatus("", "")

	// The base moves during the eval, to where the change no longer fits.
	p = w.Open(world.Files{"a": ""})
	w.Once(isPending, func() { w.Land(world.Files{"b": ""}) })
	p.CI().Want("BLOCK regression low_satisfaction")
	if p.Merged() {
		t.Fatal("a merge result that nobody judged was merged")
	}
	p.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")

	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	pushLate()
}

func TestWhatTheGateNeverMerges(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	draft := w.OpenBranch("draft", w.Commit("draft", w.Tip("main"), w.Harmless()), "main", `, "draft": true`)
	draft.WantMerge(report.MergeNone, "draft")

	stacked := w.OpenAgainst("draft", w.Harmless())
	stacked.CI().Want("REVIEW base_not_gated")

	objected := w.Open(w.Harmless())
	objected.Review("reviewer", "REQUEST_CHANGES")
	objected.Push(w.Harmless())
	objected.WantMerge(report.MergeNone, "reviewer has asked for changes")

	// Two pull requests share a head, and one of them needs a person.
	w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "never_auto = [\"payment\"]\n" + world.MergingTables})
	first := w.Open(w.Harmless())
	w.Git(w.Desk, "push", w.PushURL(), first.Head+":refs/heads/twin")
	second := w.OpenBranch("twin", first.Head, "main", "")
	w.API("reviewer", "POST", second.Issue("/labels"), `{"labels": ["payment"]}`, nil)
	first.WantMerge(report.MergeWaiting, "")
	first.WantStatus("failure", fmt.Sprintf("sigil: REVIEW — #%d has this head too, and has not been judged", second.Number))
	second.CI().Want("REVIEW never_auto")
	first.WantMerge(report.MergeNone, "never_auto")
	first.WantStatus("failure", "sigil: REVIEW — 2/2 passed; tagged never_auto")

	before := w.Tip("main")
	w.Run("sweep").WantExit(0)
	w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "[ci]\nauto_merge = true"})
	w.Open(w.Harmless()).WantMerge(report.MergeNone, "merge_method is not set")
	if w.Git(w.Desk, "rev-parse", w.Tip("main")+"^") != before {
		t.Error("something was merged")
	}
}

func TestAMergeWaitsForOtherChecks(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Ruleset("main", world.RequiredChecks("build", "sigil/api"))
	// This token may bypass the rules, so only the gate's own care holds the merge back.
	w.Env["GITHUB_TOKEN"] = "twin-maintainer"
	p, failed := w.Open(w.Harmless()), w.Open(w.Harmless())
	w.Check(failed.Head, "build", "failure")
	failed.WantMerge(report.MergeFailed, "build")
	p.WantMerge(report.MergeWaiting, "waiting for other checks")
	w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })
	w.Check(p.Head, "build", "success")
	w.Run("sweep").WantExit(0, "it was merged as")
	if !p.Merged() || failed.Merged() {
		t.Error("the sweep did not merge just the one that passed")
	}

	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	p = w.Open(w.Harmless())
	p.WantMerge(report.MergeWaiting, "waiting for other checks")
	w.Check(p.Head, "build", "success")
	w.Run("sweep").WantExit(0)
	w.WantQueue(p.Number)
}

func TestTwoChangesThatBreakTogether(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := queueWorld(t, "ALLGREEN")
	first, second := w.Open(world.Files{"a": ""}), w.Open(world.Files{"b": ""})
	first.WantMerge(report.MergeEnqueued, "")
	second.WantMerge(report.MergeEnqueued, "")
	_, groups := w.Queue()
	w.Run("sweep").WantExit(0, "2 merge groups")
	if got := w.Status(groups[1], "sigil/api"); got.State != "failure" ||
		got.Description != "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression" {
		t.Errorf("the second group is %+v", got)
	}
	if !first.Merged() || second.Merged() {
		t.Fatal("not just the first landed")
	}
	w.Run("sweep").WantExit(0, "1 merge group")
	second.WantMerge(report.MergeNone, "failed in the queue twice")
	w.WantQueue()
}

func TestALastCommitDoesNotCarryAMemberThatIsNoLongerGreen(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := queueWorld(t, "HEADGREEN")
	for _, withdraw := range []func(*world.Pull, string){
		func(p *world.Pull, id string) {
			p.Say("reviewer", "/sigil override "+id+" review let me look first")
			// The command is recorded, and the dequeue is lost.
			w.Fault(`"kind": "graphql_error", "field": "dequeuePullRequest"`)
			p.CI().WantExit(3)
			w.ClearFaults()
		},
		func(*world.Pull, string) { w.Run("freeze", "set", "--reason", "an outage").WantExit(0) },
	} {
		first, second := w.Open(w.Harmless()), w.Open(w.Harmless())
		id := first.CI().Want("ALLOW").EvalID
		second.WantMerge(report.MergeEnqueued, "")
		withdraw(first, id)
		w.WantQueue(first.Number, second.Number)
		_, groups := w.Queue()
		w.JudgeGroup(groups[1])
		if got := w.Status(groups[1], "sigil/api"); got.State != "failure" ||
			!strings.Contains(got.Description, fmt.Sprintf("#%d is neither allowed nor approved", first.Number)) {
			t.Errorf("the group is %+v", got)
		}
		w.Run("sweep", "--auto-merge=false").WantExit(0)
		w.WantQueue()
		if first.Merged() {
			t.Fatal("it was merged")
		}
	}

	stray := w.Commit("gh-readonly-queue-lookalike", w.Tip("main"), w.Harmless())
	w.JudgeGroup(stray)
	if got := w.Status(stray, "sigil/api"); got.State != "failure" || !strings.Contains(got.Description, "cannot be identified") {
		t.Errorf("a group with no members is %+v", got)
	}
}

func TestAGroupThatHasLandedIsNotJudgedAgain(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := queueWorld(t, "ALLGREEN")
	p := w.Open(w.Harmless())
	p.WantMerge(report.MergeEnqueued, "")
	_, groups := w.Queue()
	w.JudgeGroup(groups[0]).WantExit(0)
	if !p.Merged() {
		t.Fatal("it did not land")
	}
	w.Land(w.Harmless())
	w.JudgeGroup(groups[0]).WantExit(0)
	if got := w.Status(groups[0], "sigil/api"); got.State != "success" {
		t.Errorf("after a re-run, the commit that landed is %+v", got)
	}
}

func TestOnlyAPersonPutsBackWhatAPersonDequeued(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := queueWorld(t, "ALLGREEN")
	p := w.Open(w.Harmless())
	p.WantMerge(report.MergeEnqueued, "")
	p.Dequeue("reviewer")
	p.WantMerge(report.MergeNone, "a person took it out")
	p.Push(w.Harmless())
	w.Run("sweep").WantExit(0)
	w.WantQueue()
	p.Enqueue()
	w.Run("sweep").WantExit(0)
	if !p.Merged() {
		t.Error("it did not land")
	}
}

func TestAnApprovedChangeOfBehaviourPassesInItsGroup(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := queueWorld(t, "ALLGREEN", "build")
	retire := world.Breaking("r2").With(world.Files{
		"a":                    "",
		"scenarios/api/r2.lua": strings.Replace(world.Checks("r2", "P1"), "200", "500", 1),
	})
	intended, behind, clashes := w.Open(retire), w.Open(w.Harmless()), w.Open(world.Files{"b": ""})
	intended.Review("reviewer", "APPROVE")
	for _, p := range []*world.Pull{intended, behind, clashes} {
		w.Check(p.Head, "build", "success")
	}
	intended.CI().Want("REVIEW regression low_satisfaction governance_files_changed")
	intended.Enqueue()
	behind.WantMerge(report.MergeEnqueued, "")
	clashes.WantMerge(report.MergeEnqueued, "")

	// The build holds all three in the queue, so each group has the old scenario and the new behaviour.
	_, groups := w.Queue()
	w.Run("sweep").WantExit(0, "3 merge groups")
	for i, want := range []string{"success", "success", "failure"} {
		if got := w.Status(groups[i], "sigil/api"); got.State != want {
			t.Errorf("group %d is %+v, want %s", i, got, want)
		}
	}
	w.Check(groups[0], "build", "success")
	w.Check(groups[1], "build", "success")
	if !intended.Merged() || !behind.Merged() || clashes.Merged() {
		t.Error("not just the first two landed")
	}
}

func TestAMonorepo(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	tables := world.AutoPolicy + strings.Replace(world.AutoPolicy, "api", "web", 1) + world.MergingTables +
		"[services.api]\npaths = [\"api/**\", \"routes/r1.json\"]\n[services.web]\npaths = [\"web/**\", \"routes/r2.json\"]\n"
	w := world.NewWorld(t, world.Project(2, tables).With(world.Files{
		"scenarios/api/r2.lua": world.Deleted, "scenarios/web/r2.lua": world.Checks("r2", "P0"),
	}))
	w.EarnTrust()
	verdicts := func(out world.Outcome) string {
		var all []string
		for _, doc := range out.Docs() {
			all = append(all, fmt.Sprint(doc.Service, " ", doc.Decision, " ", doc.Affected, " ", doc.Merge.Action))
		}
		return strings.Join(all, ", ")
	}

	p := w.Open(world.Files{"api/x": ""})
	if got := verdicts(p.CI().WantExit(0)); got != "api ALLOW true merged, web ALLOW false merged" {
		t.Errorf("got %s", got)
	}
	if got := w.Statuses(p.Head); len(got) != 3 ||
		got[0] != (world.Status{Context: "sigil/web", State: "success", Description: "sigil: not affected"}) {
		t.Errorf("the statuses are %+v", got)
	}

	p = w.Open(world.Breaking("r2").With(world.Files{"api/y": ""}))
	if got := verdicts(p.CI("--comment").WantExit(2)); got != "api ALLOW true none, web BLOCK true none" || len(p.GateComments()) != 2 {
		t.Errorf("got %s", got)
	}
	p.CI("--service", "api").Want("ALLOW")
	if p.Merged() {
		t.Error("one service's job merged what the other blocks")
	}

	// In separate jobs, the last to allow merges. A path that nobody claims affects both.
	p = w.Open(w.Harmless())
	if got := verdicts(p.CI("--service", "api")); got != "api ALLOW true waiting" {
		t.Errorf("got %s", got)
	}
	w.Clone = w.FreshClone("--depth=1")
	if got := verdicts(p.CI("--service", "web")); got != "web ALLOW true merged" {
		t.Errorf("got %s", got)
	}

	p = w.Open(world.Files{"web/z": ""})
	if got := verdicts(p.CI("--service", "api").WantExit(0)); got != "api ALLOW false waiting" || p.Merged() {
		t.Errorf("got %s", got)
	}
}

func TestAMergeThatIsGivenUpIsNoLongerPromised(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables+"comment = true")
	w.Ruleset("main", world.RequiredChecks("build"))
	p := w.Open(w.Harmless())
	p.WantMerge(report.MergeWaiting, "waiting for other checks")
	w.Check(p.Head, "build", "failure")
	w.Run("sweep").WantExit(0)
	if body := p.GateComments()[0].Body; !strings.Contains(body, "GitHub refused: build") || strings.Contains(body, "will finish") {
		t.Error(body)
	}
	w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })
}
