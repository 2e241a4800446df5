package ghclient_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

func TestMergeLandsOnlyTheNamedHead(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	for _, method := range []ghclient.MergeMethod{ghclient.MethodMerge, ghclient.MethodSquash, ghclient.MethodRebase} {
		pull := w.open(string(method))
		stale := pull.Head
		pull.Push(hub.Change{Files: hub.Files{string(method): "more"}})
		wantKind(t, errOf(w.client.Merge(ctx, acmeAPI, pull.Number, stale, method)), ghclient.ErrHeadMoved)
		same(t, "open after a stale merge", pull.State().Open, true)

		for range 2 {
			commit, err := w.client.Merge(ctx, acmeAPI, pull.Number, pull.Head, method)
			succeed(t, err)
			same(t, "merge commit", commit, w.repo.Tip("main"))
		}
		// Another head having merged is no success for this one.
		wantKind(t, errOf(w.client.Merge(ctx, acmeAPI, pull.Number, stale, method)), ghclient.ErrHeadMoved)
	}
}

func TestMergeRefusals(t *testing.T) {
	w := newWorld(t)
	merge := func(pull *hub.Pull) error {
		return errOf(w.client.Merge(t.Context(), acmeAPI, pull.Number, pull.Head, ghclient.MethodSquash))
	}
	conflicted, pull := w.open("a"), w.open("b")
	tip := w.repo.Commit("main", hub.Change{Files: hub.Files{"a": "something else"}})
	wantKind(t, merge(conflicted), ghclient.ErrRefused)

	w.AddFault(hub.Fault{Kind: "error", Method: "PUT", Count: 1, Status: 405, Message: "Base branch was modified. Review and try the merge again."})
	wantKind(t, merge(pull), ghclient.ErrBaseMoved)

	w.repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"ci"}})
	wantKind(t, merge(pull), ghclient.ErrChecksPending)
	w.repo.PostStatus("ci", pull.Head, "ci", "failure")
	wantKind(t, merge(pull), ghclient.ErrChecksFailing)
	w.repo.PostStatus("ci", pull.Head, "ci", "success")
	w.requireQueue()
	wantKind(t, merge(pull), ghclient.ErrRefused)
	same(t, "main", w.repo.Tip("main"), tip)
}

func TestEnqueueRefusals(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pull := w.open("a")
	stale, summary := pull.Head, w.read(pull).PullSummary
	pull.Push(hub.Change{})
	enqueue := func(sha string) error { return w.client.Enqueue(ctx, acmeAPI, summary, sha) }
	wantKind(t, enqueue(pull.Head), ghclient.ErrNoQueue)
	wantKind(t, errOf(w.client.Queue(ctx, acmeAPI, "main")), ghclient.ErrNoQueue)

	w.repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"ci", "lint"}, Queue: &hub.Queue{}})
	wantKind(t, enqueue(pull.Head), ghclient.ErrChecksPending)
	for _, step := range []struct {
		context, state string
		want           error
	}{
		{"ci", "failure", ghclient.ErrChecksFailing},
		{"ci", "success", ghclient.ErrChecksPending},
		{"lint", "pending", ghclient.ErrChecksPending},
		{"lint", "error", ghclient.ErrChecksFailing},
	} {
		w.repo.PostStatus("ci", pull.Head, step.context, step.state)
		wantKind(t, enqueue(pull.Head), step.want)
	}
	w.repo.PostStatus("ci", pull.Head, "lint", "success")
	wantKind(t, enqueue(stale), ghclient.ErrHeadMoved)

	w.AddFault(hub.Fault{Kind: "graphql_error", Field: "enqueuePullRequest", Count: 1, Type: "UNPROCESSABLE", Message: "Pull request is already in the queue"})
	wantKind(t, enqueue(pull.Head), ghclient.ErrRefused)
	same(t, "queue", len(w.repo.Queue("main")), 0)

	// Another head being queued is no success for this one.
	pull.Enqueue("maintainer")
	wantKind(t, enqueue(stale), ghclient.ErrHeadMoved)
}

func TestTheQueue(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.requireQueue()
	first, second, tip := w.openGreen("a"), w.openGreen("b"), w.repo.Tip("main")
	for _, pull := range []*hub.Pull{second, first, second} {
		succeed(t, w.client.Enqueue(ctx, acmeAPI, w.read(pull).PullSummary, pull.Head))
	}
	entries, err := w.client.Queue(ctx, acmeAPI, "main")
	succeed(t, err)
	ahead := w.repo.Tip("gh-readonly-queue/main/pr-2-" + tip)
	same(t, "entries", entries, []ghclient.QueueEntry{
		{Number: 2, PullHeadSHA: second.Head, GroupHeadSHA: ahead, GroupBaseSHA: tip},
		{Number: 1, PullHeadSHA: first.Head, GroupHeadSHA: w.repo.Tip("gh-readonly-queue/main/pr-1-" + ahead), GroupBaseSHA: ahead},
	})

	queued := w.read(second).PullSummary
	same(t, "queue enabled and in it", []bool{queued.QueueEnabled, queued.InQueue}, []bool{true, true})
	w.AddFault(hub.Fault{Kind: "graphql_error", Field: "dequeuePullRequest", Count: 1, Type: "UNPROCESSABLE", Message: "Failed to remove PR #2 'it is not in the queue'"})
	wantKind(t, w.client.Dequeue(ctx, acmeAPI, queued), ghclient.ErrRefused)
	for range 2 {
		succeed(t, w.client.Dequeue(ctx, acmeAPI, queued))
		same(t, "entries left", len(w.repo.Queue("main")), 1)
	}

	first.Dequeue("maintainer")
	same(t, "events", w.read(first).QueueEvents, []ghclient.QueueEvent{
		{Action: ghclient.QueueAdded, Actor: actionsBot, At: opening},
		{Action: ghclient.QueueRemoved, Actor: ghclient.Actor{Login: "maintainer"}, Reason: "manual", At: opening},
	})
	entries, err = w.client.Queue(ctx, acmeAPI, "main")
	if err != nil || len(entries) != 0 {
		t.Errorf("an empty queue reads %v, %v", entries, err)
	}
}
