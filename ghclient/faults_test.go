package ghclient_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestEveryWriteHappensOnceDespiteAFault(t *testing.T) {
	for name, fault := range map[string]string{
		"error":                `"kind": "error", "status": 502`,
		"drop":                 `"kind": "drop"`,
		"cut":                  `"kind": "cut"`,
		"lost reply":           `"kind": "lost_reply"`,
		"gateway timeout":      `"kind": "lost_reply", "status": 504`,
		"rate limit":           `"kind": "rate_limit"`,
		"secondary rate limit": `"kind": "secondary_rate_limit", "status": 429`,
	} {
		t.Run(name, func(t *testing.T) {
			if name != "lost reply" {
				need.Slow(t)
			}
			w, ctx := newSession(t), t.Context()
			direct, queued := w.open("a"), w.openGreen("b")
			despiteFault := func(do func() error) {
				t.Helper()
				w.Fault(fault + `, "count": 1`)
				succeed(t, do())
				same(t, "faults fired", w.ClearFaults(), 1)
			}

			// Someone else's comment with the same text must not be taken for ours.
			direct.Say("author", "verdict")
			var comment ghclient.Comment
			despiteFault(func() (err error) {
				comment, err = w.client.CreateComment(ctx, acmeAPI, direct.Number, "verdict")
				return err
			})
			ours := world.Comment{ID: comment.ID, Body: "verdict"}
			ours.User.Login = world.ActionsBot
			same(t, "our comments", direct.Comments()[1:], []world.Comment{ours})

			despiteFault(func() error { return errOf(w.client.PostStatus(ctx, acmeAPI, direct.Head, pending)) })
			same(t, "status", w.Status(direct.Head, pending.Context).State, "pending")

			var commit string
			despiteFault(func() (err error) {
				commit, err = w.client.Merge(ctx, acmeAPI, direct.Number, direct.Head, ghclient.MethodSquash)
				return err
			})
			same(t, "merge commit", commit, w.Tip("main"))

			w.requireQueue()
			summary := w.read(queued).PullSummary
			despiteFault(func() error { return w.client.Enqueue(ctx, acmeAPI, summary, queued.Head) })
			despiteFault(func() error { return w.client.Dequeue(ctx, acmeAPI, summary) })
			var after ghclient.Pull
			despiteFault(func() (err error) {
				after, err = w.client.Pull(ctx, acmeAPI, queued.Number, ghclient.WithoutStatuses)
				return err
			})
			if after.InQueue || len(after.QueueEvents) != 2 {
				t.Errorf("in queue %v, after %+v", after.InQueue, after.QueueEvents)
			}
		})
	}
}

func TestACommentInDoubtIsNotRepeated(t *testing.T) {
	w := newSession(t)
	pull := w.open("a")
	w.Fault(`"kind": "lost_reply", "path": "*/comments", "count": 1`)
	w.Fault(`"kind": "error", "path": "/graphql"`)
	wantKind(t, errOf(w.client.CreateComment(t.Context(), acmeAPI, pull.Number, "verdict")), ghclient.ErrUnavailable)
	same(t, "comments", len(pull.Comments()), 1)
}

func TestALostEnqueueThatLandedAtOnceIsDone(t *testing.T) {
	w := newSession(t)
	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	pull := w.open("a")
	summary := w.read(pull).PullSummary
	w.Fault(`"kind": "lost_reply", "count": 1`)
	_, writes := w.cost(func() { succeed(t, w.client.Enqueue(t.Context(), acmeAPI, summary, pull.Head)) })
	if writes != 1 || !pull.Merged() {
		t.Errorf("after %d writes, merged is %t", writes, pull.Merged())
	}
}

func TestLastingFaultsEndInAnError(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	pull := w.open("a")
	for _, c := range []struct {
		fault string
		want  error
		tries int
	}{
		{`"kind": "error", "status": 503`, ghclient.ErrUnavailable, 4},
		{`"kind": "cut"`, ghclient.ErrUnavailable, 4},
		{`"kind": "rate_limit", "retry_after": 3600`, ghclient.ErrRateLimited, 1},
		{`"kind": "secondary_rate_limit", "retry_after": 3600`, ghclient.ErrRateLimited, 1},
		{`"kind": "graphql_error", "type": "UNHEARD_OF", "message": "No"`, ghclient.ErrRefused, 1},
	} {
		w.Fault(c.fault)
		client := w.connect(ghclient.Options{Token: w.Token(gatePermissions)}) // one remembers a limit
		wantKind(t, errOf(client.Pull(ctx, acmeAPI, pull.Number, ghclient.WithoutStatuses)), c.want)
		same(t, "tries at "+c.fault, w.ClearFaults(), c.tries)
	}

	impatient := w.connect(ghclient.Options{Token: "twin-author", Timeout: 50 * time.Millisecond})
	w.Fault(`"kind": "timeout"`)
	wantKind(t, errOf(impatient.Pull(ctx, acmeAPI, pull.Number, ghclient.WithoutStatuses)), ghclient.ErrUnavailable)
}

func TestAServerThatHangsUpIsUnavailable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	client := newClient(t, ghclient.Options{APIURL: server.URL, Token: "dummy", RetryDelay: time.Millisecond})
	wantKind(t, errOf(client.Merge(t.Context(), acmeAPI, 1, someSHA, ghclient.MethodSquash)), ghclient.ErrUnavailable)
}
