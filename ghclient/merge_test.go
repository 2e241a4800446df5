package ghclient_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMergeLandsOnlyTheNamedHead(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	for _, method := range []ghclient.MergeMethod{ghclient.MethodMerge, ghclient.MethodSquash, ghclient.MethodRebase} {
		pull := w.open(string(method))
		stale := pull.Head
		pull.Push(world.Files{string(method): "more"})
		wantKind(t, errOf(w.client.Merge(ctx, acmeAPI, pull.Number, stale, method)), ghclient.ErrHeadMoved)
		same(t, "open after a stale merge", w.read(pull).State, ghclient.PullOpen)

		for range 2 {
			commit, err := w.client.Merge(ctx, acmeAPI, pull.Number, pull.Head, method)
			succeed(t, err)
			same(t, "merge commit", commit, w.Tip("main"))
		}
		// Another head having merged is no success for this one.
		wantKind(t, errOf(w.client.Merge(ctx, acmeAPI, pull.Number, stale, method)), ghclient.ErrHeadMoved)
	}
}

func TestMergeRefusals(t *testing.T) {
	w := newSession(t)
	merge := func(pull *world.Pull) error {
		return errOf(w.client.Merge(t.Context(), acmeAPI, pull.Number, pull.Head, ghclient.MethodSquash))
	}
	conflicted, pull := w.open("a"), w.open("b")
	tip := w.Land(world.Files{"a": "something else"})
	wantKind(t, merge(conflicted), ghclient.ErrRefused)

	w.Fault(`"kind": "error", "method": "PUT", "count": 1, "status": 405,
		"message": "Base branch was modified. Review and try the merge again."`)
	wantKind(t, merge(pull), ghclient.ErrBaseMoved)

	w.Ruleset("main", world.RequiredChecks("ci"))
	wantKind(t, merge(pull), ghclient.ErrChecksPending)
	w.Check(pull.Head, "ci", "failure")
	wantKind(t, merge(pull), ghclient.ErrChecksFailing)
	w.Check(pull.Head, "ci", "success")
	w.requireQueue()
	wantKind(t, merge(pull), ghclient.ErrRefused)
	same(t, "main", w.Tip("main"), tip)
}

func TestEnqueueRefusals(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	pull := w.open("a")
	stale, summary := pull.Head, w.read(pull).PullSummary
	pull.Push(nil)
	enqueue := func(sha string) error { return w.client.Enqueue(ctx, acmeAPI, summary, sha) }
	wantKind(t, enqueue(pull.Head), ghclient.ErrNoQueue)
	wantKind(t, errOf(w.client.Queue(ctx, acmeAPI, "main")), ghclient.ErrNoQueue)

	w.Ruleset("main", world.RequiredChecks("ci", "lint"), world.QueueRule("ALLGREEN"))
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
		w.Check(pull.Head, step.context, step.state)
		wantKind(t, enqueue(pull.Head), step.want)
	}
	w.Check(pull.Head, "lint", "success")
	wantKind(t, enqueue(stale), ghclient.ErrHeadMoved)

	w.Fault(`"kind": "graphql_error", "field": "enqueuePullRequest", "count": 1, "type": "UNPROCESSABLE",
		"message": "Pull request is already in the queue"`)
	wantKind(t, enqueue(pull.Head), ghclient.ErrRefused)
	same(t, "queue", len(w.queued()), 0)

	// Another head being queued is no success for this one.
	pull.Enqueue()
	wantKind(t, enqueue(stale), ghclient.ErrHeadMoved)
}

func TestTheQueue(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	w.requireQueue()
	first, second, tip := w.openGreen("a"), w.openGreen("b"), w.Tip("main")
	for _, pull := range []*world.Pull{second, first, second} {
		succeed(t, w.client.Enqueue(ctx, acmeAPI, w.read(pull).PullSummary, pull.Head))
	}
	entries, err := w.client.Queue(ctx, acmeAPI, "main")
	succeed(t, err)
	ahead := w.Tip("gh-readonly-queue/main/pr-2-" + tip)
	same(t, "entries", entries, []ghclient.QueueEntry{
		{Number: 2, PullHeadSHA: second.Head, GroupHeadSHA: ahead, GroupBaseSHA: tip},
		{Number: 1, PullHeadSHA: first.Head, GroupHeadSHA: w.Tip("gh-readonly-queue/main/pr-1-" + ahead), GroupBaseSHA: ahead},
	})

	queued := w.read(second).PullSummary
	same(t, "queue enabled and in it", []bool{queued.QueueEnabled, queued.InQueue}, []bool{true, true})
	w.Fault(`"kind": "graphql_error", "field": "dequeuePullRequest", "count": 1, "type": "UNPROCESSABLE",
		"message": "Failed to remove PR #2 'it is not in the queue'"`)
	wantKind(t, w.client.Dequeue(ctx, acmeAPI, queued), ghclient.ErrRefused)
	for range 2 {
		succeed(t, w.client.Dequeue(ctx, acmeAPI, queued))
		same(t, "entries left", len(w.queued()), 1)
	}

	first.Dequeue("maintainer")
	same(t, "events", w.read(first).QueueEvents, []ghclient.QueueEvent{
		{Action: ghclient.QueueAdded, Actor: actionsBot, At: opening},
		{Action: ghclient.QueueRemoved, Actor: ghclient.Actor{Login: "maintainer"}, At: opening},
	})
	entries, err = w.client.Queue(ctx, acmeAPI, "main")
	if err != nil || len(entries) != 0 {
		t.Errorf("an empty queue reads %v, %v", entries, err)
	}
}
