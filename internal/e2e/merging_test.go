package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
)

const (
	allowedStatus = "sigil: ALLOW — clean (2/2 passed)"
	mergingTables = "[ci]\nauto_merge = true\nmerge_method = \"squash\"\n"
)

// clashing makes r1 fail once the files a and b are both there.
var clashing = files{"routes/r1.json": `{"clashes": ["a", "b"]}`}

func isMerge(path, body string) bool {
	return strings.HasSuffix(path, "/merge") || strings.Contains(body, "enqueuePullRequest")
}

func isPending(_, body string) bool { return strings.Contains(body, `"state":"pending"`) }

// queueWorld has earned trust, and has a queue that requires the gate's status.
func queueWorld(t *testing.T, strategy string, otherChecks ...string) *world {
	w := trustedWorld(t, mergingTables)
	w.land(clashing)
	w.ruleset("main", queueRule(strategy), requiredChecks(append(otherChecks, "sigil/api")...))
	return w
}

func (p *pull) wantMerge(action report.MergeAction, reason string) {
	p.t.Helper()
	if got := p.ci().want("ALLOW").Merge; got.Action != action || !strings.Contains(got.Reason, reason) {
		p.t.Fatalf("the merge is %+v, want %s %q", got, action, reason)
	}
}

func (w *world) wantQueue(want ...int) {
	w.t.Helper()
	if got, _ := w.queue(); !slices.Equal(got, want) {
		w.t.Fatalf("the queue holds %v, want %v", got, want)
	}
}

func TestWhatLandsIsWhatWasJudged(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, mergingTables)
	w.land(clashing)
	pushLate := func() {
		t.Helper()
		p := w.open(w.harmless())
		w.once(isMerge, func() { p.push(breaking("r2")) })
		if p.wantMerge(report.MergeNone, "the head has moved"); p.merged() {
			t.Fatal("a push between the verdict and the merge was merged")
		}
		w.api("author", "PATCH", p.path(""), `{"state": "closed"}`, nil)
	}
	pushLate()

	p := w.open(w.harmless())
	w.once(isPending, func() { p.head = w.commit(p.branch, w.tip("main"), breaking("r2")) })
	p.wantMerge(report.MergeNone, "the head has moved")
	p.wantStatus("", "")

	// The base moves during the eval, to where the change no longer fits.
	p = w.open(files{"a": ""})
	w.once(isPending, func() { w.land(files{"b": ""}) })
	if p.ci().want("BLOCK regression low_satisfaction"); p.merged() {
		t.Fatal("a merge result that nobody judged was merged")
	}
	p.wantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")

	p = w.open(w.harmless())
	w.once(isPending, func() { w.land(w.harmless()) })
	p.wantMerge(report.MergeMerged, "merged as")

	w.ruleset("main", queueRule("ALLGREEN"))
	pushLate()
}

func TestWhatTheGateNeverMerges(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, mergingTables)
	draft := w.openBranch("draft", w.commit("draft", w.tip("main"), w.harmless()), "main", `, "draft": true`)
	draft.wantMerge(report.MergeNone, "draft")

	stacked := w.openAgainst("draft", w.harmless())
	stacked.ci().want("REVIEW base_not_gated")

	objected := w.open(w.harmless())
	objected.review("reviewer", "REQUEST_CHANGES")
	objected.push(w.harmless())
	objected.wantMerge(report.MergeNone, "reviewer has asked for changes")

	// Two pull requests share a head, and one of them needs a person.
	w.land(files{configPath: deployConfig("") + autoPolicy + "never_auto = [\"payment\"]\n" + mergingTables})
	first := w.open(w.harmless())
	w.git(w.desk, "push", w.pushURL(), first.head+":refs/heads/twin")
	second := w.openBranch("twin", first.head, "main", "")
	w.api("reviewer", "POST", second.issue("/labels"), `{"labels": ["payment"]}`, nil)
	first.wantMerge(report.MergeWaiting, "")
	first.wantStatus("failure", fmt.Sprintf("sigil: REVIEW — #%d has this head too, and has not been judged", second.Number))
	second.ci().want("REVIEW never_auto")
	first.wantMerge(report.MergeNone, "never_auto")
	first.wantStatus("failure", "sigil: REVIEW — 2/2 passed; tagged never_auto")

	before := w.tip("main")
	w.run("sweep").wantExit(0)
	w.land(files{configPath: deployConfig("") + autoPolicy + "[ci]\nauto_merge = true"})
	w.open(w.harmless()).wantMerge(report.MergeNone, "merge_method is not set")
	if w.git(w.desk, "rev-parse", w.tip("main")+"^") != before {
		t.Error("something was merged")
	}
}

func TestAMergeWaitsForOtherChecks(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, mergingTables)
	w.ruleset("main", requiredChecks("build", "sigil/api"))
	// This token may bypass the rules, so only the gate's own care holds the merge back.
	w.env["GITHUB_TOKEN"] = "twin-maintainer"
	p, failed := w.open(w.harmless()), w.open(w.harmless())
	w.check(failed.head, "build", "failure")
	failed.wantMerge(report.MergeFailed, "build")
	p.wantMerge(report.MergeWaiting, "waiting for other checks")
	w.wantNoWrites(func() { w.run("sweep").wantExit(0) })
	w.check(p.head, "build", "success")
	if w.run("sweep").wantExit(0, "it was merged as"); !p.merged() || failed.merged() {
		t.Error("the sweep did not merge just the one that passed")
	}

	w.ruleset("main", queueRule("ALLGREEN"))
	p = w.open(w.harmless())
	p.wantMerge(report.MergeWaiting, "waiting for other checks")
	w.check(p.head, "build", "success")
	w.run("sweep").wantExit(0)
	w.wantQueue(p.Number)
}

func TestTwoChangesThatBreakTogether(t *testing.T) {
	t.Parallel()
	w := queueWorld(t, "ALLGREEN")
	first, second := w.open(files{"a": ""}), w.open(files{"b": ""})
	first.wantMerge(report.MergeEnqueued, "")
	second.wantMerge(report.MergeEnqueued, "")
	_, groups := w.queue()
	w.run("sweep").wantExit(0, "2 merge groups")
	if got := w.status(groups[1], "sigil/api"); got.State != "failure" || got.Description != "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression" {
		t.Errorf("the second group is %+v", got)
	}
	if !first.merged() || second.merged() {
		t.Fatal("not just the first landed")
	}
	w.run("sweep").wantExit(0, "1 merge group")
	second.wantMerge(report.MergeNone, "failed in the queue twice")
	w.wantQueue()
}

func TestALastCommitDoesNotCarryAMemberThatIsNoLongerGreen(t *testing.T) {
	t.Parallel()
	w := queueWorld(t, "HEADGREEN")
	for _, withdraw := range []func(*pull, string){
		func(p *pull, id string) {
			p.say("reviewer", "/sigil override "+id+" review let me look first")
			// The command is recorded, and the dequeue is lost.
			w.fault(`"kind": "graphql_error", "field": "dequeuePullRequest"`)
			p.ci().wantExit(3)
			w.clearFaults()
		},
		func(*pull, string) { w.run("freeze", "set", "--reason", "an outage").wantExit(0) },
	} {
		first, second := w.open(w.harmless()), w.open(w.harmless())
		id := first.ci().want("ALLOW").EvalID
		second.wantMerge(report.MergeEnqueued, "")
		withdraw(first, id)
		w.wantQueue(first.Number, second.Number)
		_, groups := w.queue()
		w.judgeGroup(groups[1])
		if got := w.status(groups[1], "sigil/api"); got.State != "failure" || !strings.Contains(got.Description, fmt.Sprintf("#%d is neither allowed nor approved", first.Number)) {
			t.Errorf("the group is %+v", got)
		}
		w.run("sweep", "--auto-merge=false").wantExit(0)
		if w.wantQueue(); first.merged() {
			t.Fatal("it was merged")
		}
	}

	stray := w.commit("gh-readonly-queue-lookalike", w.tip("main"), w.harmless())
	w.judgeGroup(stray)
	if got := w.status(stray, "sigil/api"); got.State != "failure" || !strings.Contains(got.Description, "cannot be identified") {
		t.Errorf("a group with no members is %+v", got)
	}
}

func TestOnlyAPersonPutsBackWhatAPersonDequeued(t *testing.T) {
	t.Parallel()
	w := queueWorld(t, "ALLGREEN")
	p := w.open(w.harmless())
	p.wantMerge(report.MergeEnqueued, "")
	w.graphql("reviewer", `mutation { dequeuePullRequest(input: {id: "`+p.NodeID+`"}) { clientMutationId } }`, nil)
	p.wantMerge(report.MergeNone, "a person took it out")
	p.push(w.harmless())
	w.run("sweep").wantExit(0)
	w.wantQueue()
	p.enqueue()
	if w.run("sweep").wantExit(0); !p.merged() {
		t.Error("it did not land")
	}
}

func TestAnApprovedChangeOfBehaviourPassesInItsGroup(t *testing.T) {
	t.Parallel()
	w := queueWorld(t, "ALLGREEN", "build")
	retire := breaking("r2").with(files{"a": "", "scenarios/api/r2.lua": strings.Replace(checks("r2", "P1"), "200", "500", 1)})
	intended, behind, clashes := w.open(retire), w.open(w.harmless()), w.open(files{"b": ""})
	intended.review("reviewer", "APPROVE")
	for _, p := range []*pull{intended, behind, clashes} {
		w.check(p.head, "build", "success")
	}
	intended.ci().want("REVIEW regression low_satisfaction governance_files_changed")
	intended.enqueue()
	behind.wantMerge(report.MergeEnqueued, "")
	clashes.wantMerge(report.MergeEnqueued, "")

	// The build holds all three in the queue, so each group has the old scenario and the new behaviour.
	_, groups := w.queue()
	w.run("sweep").wantExit(0, "3 merge groups")
	for i, want := range []string{"success", "success", "failure"} {
		if got := w.status(groups[i], "sigil/api"); got.State != want {
			t.Errorf("group %d is %+v, want %s", i, got, want)
		}
	}
	w.check(groups[0], "build", "success")
	w.check(groups[1], "build", "success")
	if !intended.merged() || !behind.merged() || clashes.merged() {
		t.Error("not just the first two landed")
	}
}

func TestAMonorepo(t *testing.T) {
	t.Parallel()
	tables := autoPolicy + strings.Replace(autoPolicy, "api", "web", 1) + mergingTables +
		"[services.api]\npaths = [\"api/**\", \"routes/r1.json\"]\n[services.web]\npaths = [\"web/**\", \"routes/r2.json\"]\n"
	w := newWorld(t, project(2, tables).with(files{"scenarios/api/r2.lua": deleted, "scenarios/web/r2.lua": checks("r2", "P0")}))
	w.earnTrust()
	verdicts := func(out outcome) string {
		var all []string
		for _, doc := range out.docs() {
			all = append(all, fmt.Sprint(doc.Service, " ", doc.Decision, " ", doc.Affected, " ", doc.Merge.Action))
		}
		return strings.Join(all, ", ")
	}

	p := w.open(files{"api/x": ""})
	if got := verdicts(p.ci().wantExit(0)); got != "api ALLOW true merged, web ALLOW false merged" {
		t.Errorf("got %s", got)
	}
	if got := w.statuses(p.head); len(got) != 3 || got[0] != (status{Context: "sigil/web", State: "success", Description: "sigil: not affected"}) {
		t.Errorf("the statuses are %+v", got)
	}

	p = w.open(breaking("r2").with(files{"api/y": ""}))
	if got := verdicts(p.ci("--comment").wantExit(2)); got != "api ALLOW true none, web BLOCK true none" || len(p.gateComments()) != 2 {
		t.Errorf("got %s", got)
	}
	if p.ci("--service", "api").want("ALLOW"); p.merged() {
		t.Error("one service's job merged what the other blocks")
	}

	// In separate jobs, the last to allow merges. A path that nobody claims affects both.
	p = w.open(w.harmless())
	if got := verdicts(p.ci("--service", "api")); got != "api ALLOW true waiting" {
		t.Errorf("got %s", got)
	}
	w.clone = w.freshClone("--depth=1")
	if got := verdicts(p.ci("--service", "web")); got != "web ALLOW true merged" {
		t.Errorf("got %s", got)
	}

	p = w.open(files{"web/z": ""})
	if got := verdicts(p.ci("--service", "api").wantExit(0)); got != "api ALLOW false waiting" || p.merged() {
		t.Errorf("got %s", got)
	}
}

func TestAMergeThatIsGivenUpIsNoLongerPromised(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, mergingTables+"comment = true")
	w.ruleset("main", requiredChecks("build"))
	p := w.open(w.harmless())
	p.wantMerge(report.MergeWaiting, "waiting for other checks")
	w.check(p.head, "build", "failure")
	w.run("sweep").wantExit(0)
	if body := p.gateComments()[0].Body; !strings.Contains(body, "GitHub refused: build") || strings.Contains(body, "will finish") {
		t.Error(body)
	}
	w.wantNoWrites(func() { w.run("sweep").wantExit(0) })
}
