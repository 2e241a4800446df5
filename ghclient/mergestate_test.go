package ghclient_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func (w *session) wantState(when string, pull *world.Pull, state ghclient.MergeState, decision ghclient.ReviewDecision) {
	w.T.Helper()
	got, err := w.client.MergeState(w.T.Context(), acmeAPI, pull.Number)
	succeed(w.T, err)
	same(w.T, when, fmt.Sprint(got, " ", w.read(pull).ReviewDecision), fmt.Sprint(state, " ", decision))
}

func TestReviewRulesShowEvenToATokenThatBypassesThem(t *testing.T) {
	w := newSession(t)
	pull := w.open("a")
	w.wantState("no rules", pull, ghclient.MergeStateClean, "")
	w.BypassableRuleset("main", world.ReviewRule(1, world.LastPush, world.ResolvedThreads))
	w.wantState("no review", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionRequired)
	pull.Review("ann", "REQUEST_CHANGES")
	w.wantState("changes requested", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionChangesRequested)
	pull.Review("ann", "APPROVE")
	w.wantState("approved", pull, ghclient.MergeStateClean, ghclient.ReviewDecisionApproved)
	push(pull, "bob", w.Tip("main"), world.Files{"a": "2"})
	pull.Review("bob", "APPROVE")
	w.wantState("approved by its pusher", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionRequired)
	pull.Review("ann", "APPROVE")
	pull.OpenThread("ann", "a")
	w.wantState("an open thread", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionApproved)
	pull.ResolveThread("ann")
	w.wantState("all met", pull, ghclient.MergeStateClean, ghclient.ReviewDecisionApproved)
}

func TestChecksInTheMergeState(t *testing.T) {
	w := newSession(t)
	w.Ruleset("main", world.CheckRule(fmt.Sprintf(`{"context": "ci", "integration_id": %d}`, world.ActionsApp), true))
	pull := w.openGreen("a")
	w.wantState("a person's status", pull, ghclient.MergeStateBlocked, "")
	first, second := w.Token(gatePermissions), w.Token(gatePermissions)
	w.postCheckRun(first, pull.Head, "ci", `"conclusion": "failure"`)
	w.postCheckRun(second, pull.Head, "ci", `"conclusion": "success"`)
	w.wantState("one of two workflows is red", pull, ghclient.MergeStateBlocked, "")
	w.postCheckRun(first, pull.Head, "ci", `"conclusion": "success"`)
	w.wantState("both are green", pull, ghclient.MergeStateClean, "")

	runs, err := w.client.CheckRuns(t.Context(), acmeAPI, pull.Head)
	succeed(t, err)
	if len(runs) != 2 {
		t.Fatalf("want the latest run of each suite, got %+v", runs)
	}
	same(t, "slug and addresses", []string{runs[0].AppSlug, runs[0].URL, runs[0].DetailsURL},
		[]string{"github-actions", fmt.Sprint(w.URL, "/acme/api/runs/", runs[0].ID), "https://ci.example/ci"})

	w.Check(pull.Head, "optional", "failure")
	w.wantState("an optional check is red", pull, ghclient.MergeStateUnstable, "")
	w.Land(nil)
	w.wantState("the base moved", pull, ghclient.MergeStateBehind, "")
	w.Land(world.Files{"a": "other"})
	w.wantState("a conflict", pull, ghclient.MergeStateDirty, "")
}

func TestReviewRulesAddUpAndTheFreePlanHasNone(t *testing.T) {
	w := newSession(t)
	w.Ruleset("main", world.ReviewRule(2, world.CodeOwners), world.CheckRule(`{"context": "ci"}`, true))
	w.Ruleset("main", world.ReviewRule(1, world.LastPush, world.DismissStale))
	got, err := w.client.Rules(t.Context(), acmeAPI, "main")
	succeed(t, err)
	got.RequiredChecks = nil
	same(t, "rules", got, ghclient.Rules{
		Strict: true, RequiredApprovals: 2, DismissesStaleApprovals: true,
	})

	w.API(admin, "POST", "/__twin/plans", `{"owner": "acme", "plan": "free"}`, nil)
	got, err = w.client.Rules(t.Context(), acmeAPI, "main")
	succeed(t, err)
	same(t, "rules on the Free plan", got, ghclient.Rules{NotInPlan: true})
	w.Fault(`"kind": "error", "status": 403`)
	wantKind(t, errOf(w.client.Rules(t.Context(), acmeAPI, "main")), ghclient.ErrForbidden)
}

func TestAStackedPullIsNoMatterOfPermission(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	lower := w.openGreen("a")
	upper := w.OpenAgainst(lower.Branch, world.Files{"b": "b"})
	w.API(admin, "POST", "~/stacks", fmt.Sprintf(`{"pull_requests": [%d, %d]}`, lower.Number, upper.Number), nil)
	wantKind(t, errOf(w.client.Merge(ctx, acmeAPI, lower.Number, lower.Head, ghclient.MethodSquash)), ghclient.ErrStacked)
	w.requireQueue()
	for _, pull := range []*world.Pull{lower, upper} {
		wantKind(t, w.client.Enqueue(ctx, acmeAPI, w.read(pull).PullSummary, pull.Head), ghclient.ErrStacked)
	}
	w.API(admin, "POST", "~/stacks/1/unstack", "", nil)
	succeed(t, w.client.Enqueue(ctx, acmeAPI, w.read(lower).PullSummary, lower.Head))
}

func TestAnUnfinishedMergeabilityCheckIsAskedAgain(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	w.requireQueue()
	pull := w.openGreen("a")
	summary := w.read(pull).PullSummary
	setPending := func(pending bool) {
		w.API(admin, "POST", "/__twin/mergeability", fmt.Sprintf(`{"repository": "acme/api", "number": 1, "pending": %t}`, pending), nil)
	}
	setPending(true)
	w.wantState("pending", pull, ghclient.MergeStateUnknown, "")
	var err error
	_, writes := w.cost(func() { err = w.client.Enqueue(ctx, acmeAPI, summary, pull.Head) })
	wantKind(t, err, ghclient.ErrNotReady)
	same(t, "tries", writes, 4)

	setPending(false)
	_, said, _ := strings.Cut(err.Error(), "answered: ")
	w.Fault(fmt.Sprintf(`"kind": "graphql_error", "field": "enqueuePullRequest", "type": "UNPROCESSABLE", "message": %q, "count": 2`, said))
	succeed(t, w.client.Enqueue(ctx, acmeAPI, summary, pull.Head))
	same(t, "queued", w.read(pull).InQueue, true)
}
