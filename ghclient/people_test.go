package ghclient_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

func TestPullReadsWhoIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.client = w.connect(ghclient.Options{Token: w.repo.Token(hub.Permissions{"contents": "read", "pull_requests": "read"})})
	pull := w.open("a")
	pull.Assign("asker")
	pull.RequestReviews([]string{"ann", "bob", "cat"}, []string{"core"})
	pull.Review("ann", hub.Remark)
	pull.RemoveRequests([]string{"cat"}, nil)
	pull.ResolveThread("ann", pull.OpenThread("ann", "a"))
	reopened := pull.OpenThread("ann", "a")
	pull.ResolveThread(hub.Author, reopened)
	pull.UnresolveThread("ann", reopened)

	var got ghclient.Pull
	calls, _ := w.cost(func() { got = w.read(pull) })
	same(t, "calls, requests and threads", []int{calls, got.ReviewRequests, got.UnresolvedThreads}, []int{1, 2, 1})
	same(t, "assignees", got.Assignees, []string{"asker"})
	names, err := w.client.RequestedReviewers(t.Context(), acmeAPI, pull.Number)
	succeed(t, err)
	same(t, "requested", names, []string{"bob", "core"})

	var comments []map[string]any
	for range 150 {
		comments = append(comments, map[string]any{"path": "a", "line": 1, "body": "Why?"})
	}
	w.Call("ann", "POST", w.repo.Path("/pulls/1/reviews"), map[string]any{"event": hub.Remark, "comments": comments}, nil)
	got = w.read(pull)
	same(t, "threads and assignees over two pages", []int{got.UnresolvedThreads, len(got.Assignees)}, []int{151, 1})
}

func TestAForcePushIsDatedSinceItMovesApprovals(t *testing.T) {
	w := newWorld(t)
	pull := w.open("a")
	pull.Review("reviewer", hub.Approve)
	pull.Push(hub.Change{})
	if got := w.read(pull); !got.ForcePushedAt.IsZero() || got.Reviews[0].CommitSHA == pull.Head {
		t.Errorf("after a plain push: %+v", got)
	}
	pull.ForcePush(hub.Change{Files: hub.Files{"a": "2"}})
	later := w.pass(time.Minute)
	pull.ForcePush(hub.Change{Files: hub.Files{"a": "3"}, By: "agent[bot]"})
	got := w.read(pull)
	same(t, "time", got.ForcePushedAt, later)
	same(t, "pusher", got.ForcePushedBy, ghclient.Actor{Login: "agent[bot]", IsBot: true})
	same(t, "the approval's commit", got.Reviews[0].CommitSHA, pull.Head)
	same(t, "queue events", len(got.QueueEvents), 0)
}

func (w *world) pushers(pull *hub.Pull) []ghclient.Actor {
	w.t.Helper()
	got, err := w.client.Pushers(w.t.Context(), acmeAPI, w.read(pull).HeadRepo, pull.Branch, pull.Head)
	succeed(w.t, err)
	return got
}

// pagesOfOne makes a short REST list take several pages.
type pagesOfOne struct{}

func (pagesOfOne) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.RawQuery = strings.Replace(req.URL.RawQuery, "per_page=100", "per_page=1", 1)
	return http.DefaultTransport.RoundTrip(req)
}

func TestPushers(t *testing.T) {
	w := newWorld(t)
	pull := w.repo.OpenPull(hub.NewPull{Branch: "topic/a&b", Files: hub.Files{"a": "1"}})
	same(t, "who created the branch", w.pushers(pull), []ghclient.Actor{{Login: hub.Author}})
	first := pull.Head
	second := pull.Push(hub.Change{By: "agent[bot]"})
	w.repo.SetBranch("other", second)
	same(t, "who pushed", w.pushers(pull), []ghclient.Actor{{Login: "agent[bot]", IsBot: true}})

	// Pushing the same commit again, some pages later, does not hide who pushed it first.
	w.repo.SetBranch(pull.Branch, first)
	w.repo.SetBranch(pull.Branch, second)
	w.client = w.connect(ghclient.Options{Token: w.repo.Token(gatePermissions), Transport: pagesOfOne{}})
	same(t, "all who pushed", w.pushers(pull), []ghclient.Actor{{Login: hub.Admin}, {Login: "agent[bot]", IsBot: true}})

	w.AddFault(hub.Fault{Kind: "error", Path: "*/activity"})
	wantKind(t, errOf(w.client.Pushers(t.Context(), acmeAPI, acmeAPI, pull.Branch, pull.Head)), ghclient.ErrUnavailable)
}

func TestPushersOfAReadersFork(t *testing.T) {
	w := newWorld(t)
	w.repo.SetRole("reader", "pull")
	fork := w.repo.Fork("reader")
	pull := w.repo.OpenPull(hub.NewPull{By: "reader", From: fork, Files: hub.Files{"a": "1"}})
	same(t, "head repository", w.read(pull).HeadRepo, ghclient.Repo{Owner: "reader", Name: "api"})
	same(t, "private", w.pushers(pull), nil)
	w.Call("reader", "PATCH", fork.Path(""), map[string]any{"private": false}, nil)
	same(t, "public", w.pushers(pull), []ghclient.Actor{{Login: "reader"}})
	fork.Delete()
	same(t, "deleted head repository", w.read(pull).HeadRepo, ghclient.Repo{})
	same(t, "deleted", w.pushers(pull), nil)
}

func TestCommitAuthors(t *testing.T) {
	w := newWorld(t)
	pull := w.open("a")
	first := pull.Head
	pull.Push(hub.Change{By: "agent[bot]", Message: "Fix it\n\nCo-authored-by: Ann <12+ann@users.noreply.github.com>\n" +
		"co-authored-by: Bob <bob@example.com>\nCo-authored-by: Nobody <nobody@elsewhere.example>"})
	got, err := w.client.CommitAuthors(t.Context(), acmeAPI, pull.Number)
	succeed(t, err)
	same(t, "authors", got, []ghclient.CommitAuthors{
		{SHA: first, Authors: []string{hub.Author}, Committer: hub.Author},
		{SHA: pull.Head, Authors: []string{"agent[bot]", "ann", "bob"}, Committer: "agent[bot]"},
	})
}

func TestCommitAuthorsAreNeverCut(t *testing.T) {
	const reply = `{"data":{"repository":{"pullRequest":{"headRefOid":"a","commits":{"totalCount":%d,
		"nodes":[{"commit":{"oid":"a","authors":{"pageInfo":{"hasNextPage":%v}}}}]}}}}}`
	for body, want := range map[string]error{
		fmt.Sprintf(reply, 1, false): nil, fmt.Sprintf(reply, 251, false): ghclient.ErrRefused, fmt.Sprintf(reply, 1, true): ghclient.ErrRefused,
	} {
		wantKind(t, errOf(scripted(t, always(200, body)).CommitAuthors(t.Context(), acmeAPI, 1)), want)
	}
}

func TestAppID(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	public := w.CreateApp(hub.NewApp{Name: "ci", Owners: []string{"acme"}})
	private := w.CreateApp(hub.NewApp{Name: "gate", Owners: []string{"acme"}, Private: true})
	for login, want := range map[string]int64{
		"ci[bot]": public.ID, hub.ActionsBot: 15368, "gate[bot]": 0, "unknown[bot]": 0, "ci": 0, "[bot]": 0, "../app[bot]": 0,
	} {
		got, err := w.client.AppID(ctx, acmeAPI, login)
		if same(t, login, got, want); want == 0 {
			wantKind(t, err, ghclient.ErrNotFound)
		}
	}
	own, err := w.connect(ghclient.Options{AppID: private.ID, PrivateKey: []byte(private.PrivateKey)}).AppID(ctx, acmeAPI, "gate[bot]")
	succeed(t, err)
	same(t, "its own id", own, private.ID)
}
