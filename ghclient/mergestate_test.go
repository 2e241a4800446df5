package ghclient_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

const actionsAppID = 15368

func (w *world) wantState(when string, pull *hub.Pull, state ghclient.MergeState, decision ghclient.ReviewDecision) {
	w.t.Helper()
	got, err := w.client.MergeState(w.t.Context(), acmeAPI, pull.Number)
	succeed(w.t, err)
	same(w.t, when, fmt.Sprint(got, " ", w.read(pull).ReviewDecision), fmt.Sprint(state, " ", decision))
}

func TestReviewRulesShowEvenToATokenThatBypassesThem(t *testing.T) {
	w := newWorld(t)
	pull := w.open("a")
	w.wantState("no rules", pull, ghclient.MergeStateClean, "")
	reviews := &hub.Reviews{Approvals: 1, LastPushApproval: true, ResolvedThreads: true}
	w.repo.AddRuleset(hub.Ruleset{Reviews: reviews, BypassAppID: actionsAppID})
	w.wantState("no review", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionRequired)
	pull.Review("ann", hub.RequestChanges)
	w.wantState("changes requested", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionChangesRequested)
	pull.Review("ann", hub.Approve)
	w.wantState("approved", pull, ghclient.MergeStateClean, ghclient.ReviewDecisionApproved)
	pull.ForcePush(hub.Change{By: "bob", Files: hub.Files{"a": "2"}})
	pull.Review("bob", hub.Approve)
	w.wantState("approved by its pusher", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionRequired)
	pull.Review("ann", hub.Approve)
	thread := pull.OpenThread("ann", "a")
	w.wantState("an open thread", pull, ghclient.MergeStateBlocked, ghclient.ReviewDecisionApproved)
	pull.ResolveThread("ann", thread)
	w.wantState("all met", pull, ghclient.MergeStateClean, ghclient.ReviewDecisionApproved)
}

func TestChecksInTheMergeState(t *testing.T) {
	w := newWorld(t)
	w.repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"ci"}, ChecksAppID: actionsAppID, Strict: true})
	pull := w.openGreen("a")
	w.wantState("a person's status", pull, ghclient.MergeStateBlocked, "")
	first, second := w.repo.Token(gatePermissions), w.repo.Token(gatePermissions)
	w.repo.PostCheckRun(first, pull.Head, "ci", "failure")
	w.repo.PostCheckRun(second, pull.Head, "ci", "success")
	w.wantState("one of two workflows is red", pull, ghclient.MergeStateBlocked, "")
	w.repo.PostCheckRun(first, pull.Head, "ci", "success")
	w.wantState("both are green", pull, ghclient.MergeStateClean, "")

	runs, err := w.client.CheckRuns(t.Context(), acmeAPI, pull.Head)
	if succeed(t, err); len(runs) != 2 || runs[0].SuiteID == runs[1].SuiteID {
		t.Fatalf("want the latest run of each suite, got %+v", runs)
	}
	same(t, "slug and addresses", []string{runs[0].AppSlug, runs[0].URL, runs[0].DetailsURL},
		[]string{"github-actions", fmt.Sprint(w.URL, "/acme/api/runs/", runs[0].ID), "https://ci.example/ci"})

	w.repo.PostStatus("author", pull.Head, "optional", "failure")
	w.wantState("an optional check is red", pull, ghclient.MergeStateUnstable, "")
	w.repo.Commit("main", hub.Change{})
	w.wantState("the base moved", pull, ghclient.MergeStateBehind, "")
	w.repo.Commit("main", hub.Change{Files: hub.Files{"a": "other"}})
	w.wantState("a conflict", pull, ghclient.MergeStateDirty, "")
}

func TestReviewRulesAddUpAndTheFreePlanHasNone(t *testing.T) {
	w := newWorld(t)
	w.repo.AddRuleset(hub.Ruleset{Reviews: &hub.Reviews{Approvals: 2, CodeOwners: true}, RequiredChecks: []string{"ci"}, Strict: true})
	w.repo.AddRuleset(hub.Ruleset{Reviews: &hub.Reviews{Approvals: 1, LastPushApproval: true, DismissStale: true}})
	got, err := w.client.Rules(t.Context(), acmeAPI, "main")
	succeed(t, err)
	got.RequiredChecks = nil
	same(t, "rules", got, ghclient.Rules{
		Strict: true, RequiredApprovals: 2, RequiresCodeOwners: true, RequiresLastPushApproval: true, DismissesStaleApprovals: true,
	})

	w.UseFreePlan("acme")
	got, err = w.client.Rules(t.Context(), acmeAPI, "main")
	succeed(t, err)
	same(t, "rules on the Free plan", got, ghclient.Rules{NotInPlan: true})
	w.AddFault(hub.Fault{Kind: "error", Status: 403})
	wantKind(t, errOf(w.client.Rules(t.Context(), acmeAPI, "main")), ghclient.ErrForbidden)
}

func TestAStackedPullIsNoMatterOfPermission(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	lower := w.openGreen("a")
	upper := w.repo.OpenPull(hub.NewPull{Base: lower.Branch, Files: hub.Files{"b": "b"}})
	w.repo.Stack(lower, upper)
	wantKind(t, errOf(w.client.Merge(ctx, acmeAPI, lower.Number, lower.Head, ghclient.MethodSquash)), ghclient.ErrStacked)
	w.requireQueue()
	for _, pull := range []*hub.Pull{lower, upper} {
		wantKind(t, w.client.Enqueue(ctx, acmeAPI, w.read(pull).PullSummary, pull.Head), ghclient.ErrStacked)
	}
	w.Call(hub.Admin, "POST", w.repo.Path("/stacks/1/unstack"), nil, nil)
	succeed(t, w.client.Enqueue(ctx, acmeAPI, w.read(lower).PullSummary, lower.Head))
}

func TestAnUnfinishedMergeabilityCheckIsAskedAgain(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.requireQueue()
	pull := w.openGreen("a")
	summary := w.read(pull).PullSummary
	pull.SetMergeabilityPending(true)
	w.wantState("pending", pull, ghclient.MergeStateUnknown, "")
	var err error
	_, writes := w.cost(func() { err = w.client.Enqueue(ctx, acmeAPI, summary, pull.Head) })
	wantKind(t, err, ghclient.ErrNotReady)
	same(t, "tries", writes, 4)

	pull.SetMergeabilityPending(false)
	_, said, _ := strings.Cut(err.Error(), "answered: ")
	w.AddFault(hub.Fault{Kind: "graphql_error", Field: "enqueuePullRequest", Type: "UNPROCESSABLE", Message: said, Count: 2})
	succeed(t, w.client.Enqueue(ctx, acmeAPI, summary, pull.Head))
	same(t, "queued", w.read(pull).InQueue, true)
}
