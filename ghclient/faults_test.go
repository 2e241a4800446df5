package ghclient_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

func TestEveryWriteHappensOnceDespiteAFault(t *testing.T) {
	for _, fault := range []hub.Fault{
		{Kind: "error", Status: 502},
		{Kind: "drop"},
		{Kind: "cut"},
		{Kind: "lost_reply"},
		{Kind: "lost_reply", Status: 504},
		{Kind: "rate_limit"},
		{Kind: "secondary_rate_limit", Status: 429},
	} {
		t.Run(fmt.Sprint(fault.Kind, fault.Status), func(t *testing.T) {
			w, ctx := newWorld(t), t.Context()
			direct, queued := w.open("a"), w.openGreen("b")
			fault.Count = 1
			despiteFault := func(do func() error) {
				t.Helper()
				w.AddFault(fault)
				succeed(t, do())
				same(t, "faults fired", w.ClearFaults(), 1)
			}

			// Someone else's comment with the same text must not be taken for ours.
			direct.Comment("author", "verdict")
			var comment ghclient.Comment
			despiteFault(func() (err error) {
				comment, err = w.client.CreateComment(ctx, acmeAPI, direct.Number, "verdict")
				return err
			})
			same(t, "our comments", direct.Comments()[1:], []hub.Comment{{ID: comment.ID, User: hub.User{Login: hub.ActionsBot}, Body: "verdict"}})

			despiteFault(func() error { return errOf(w.client.PostStatus(ctx, acmeAPI, direct.Head, pending)) })
			same(t, "status", direct.Status(pending.Context).State, "pending")

			var commit string
			despiteFault(func() (err error) {
				commit, err = w.client.Merge(ctx, acmeAPI, direct.Number, direct.Head, ghclient.MethodSquash)
				return err
			})
			same(t, "merge commit", commit, w.repo.Tip("main"))

			w.requireQueue()
			summary := w.read(queued).PullSummary
			despiteFault(func() error { return w.client.Enqueue(ctx, acmeAPI, summary, queued.Head) })
			despiteFault(func() error { return w.client.Dequeue(ctx, acmeAPI, summary) })
			var after ghclient.Pull
			despiteFault(func() (err error) {
				after, err = w.client.Pull(ctx, acmeAPI, queued.Number)
				return err
			})
			if after.InQueue || len(after.QueueEvents) != 2 {
				t.Errorf("in queue %v, after %+v", after.InQueue, after.QueueEvents)
			}
		})
	}
}

func TestACommentInDoubtIsNotRepeated(t *testing.T) {
	w := newWorld(t)
	pull := w.open("a")
	w.AddFault(hub.Fault{Kind: "lost_reply", Path: "*/comments", Count: 1})
	w.AddFault(hub.Fault{Kind: "error", Path: "/graphql"})
	wantKind(t, errOf(w.client.CreateComment(t.Context(), acmeAPI, pull.Number, "verdict")), ghclient.ErrUnavailable)
	same(t, "comments", len(pull.Comments()), 1)
}

func TestALostEnqueueThatLandedAtOnceIsDone(t *testing.T) {
	w := newWorld(t)
	w.repo.AddRuleset(hub.Ruleset{Queue: &hub.Queue{}})
	pull := w.open("a")
	summary := w.read(pull).PullSummary
	w.AddFault(hub.Fault{Kind: "lost_reply", Count: 1})
	_, writes := w.cost(func() { succeed(t, w.client.Enqueue(t.Context(), acmeAPI, summary, pull.Head)) })
	if writes != 1 || !pull.State().Merged {
		t.Errorf("%d writes left %+v", writes, pull.State())
	}
}

func TestLastingFaultsEndInAnError(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pull := w.open("a")
	for _, c := range []struct {
		fault hub.Fault
		want  error
		tries int
	}{
		{hub.Fault{Kind: "error", Status: 503}, ghclient.ErrUnavailable, 4},
		{hub.Fault{Kind: "cut"}, ghclient.ErrUnavailable, 4},
		{hub.Fault{Kind: "rate_limit", RetryAfter: 3600}, ghclient.ErrRateLimited, 1},
		{hub.Fault{Kind: "secondary_rate_limit", RetryAfter: 3600}, ghclient.ErrRateLimited, 1},
		{hub.Fault{Kind: "graphql_error", Type: "UNHEARD_OF", Message: "No"}, ghclient.ErrRefused, 1},
	} {
		w.AddFault(c.fault)
		wantKind(t, errOf(w.client.Pull(ctx, acmeAPI, pull.Number)), c.want)
		same(t, c.fault.Kind+" tries", w.ClearFaults(), c.tries)
	}

	impatient := w.connect(ghclient.Options{Token: hub.UserToken("author"), Timeout: 50 * time.Millisecond})
	w.AddFault(hub.Fault{Kind: "timeout"})
	wantKind(t, errOf(impatient.Pull(ctx, acmeAPI, pull.Number)), ghclient.ErrUnavailable)
}

func TestAServerThatHangsUpIsUnavailable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	client := newClient(t, ghclient.Options{APIURL: server.URL, Token: "dummy", RetryDelay: time.Millisecond})
	wantKind(t, errOf(client.Merge(t.Context(), acmeAPI, 1, someSHA, ghclient.MethodSquash)), ghclient.ErrUnavailable)
}
