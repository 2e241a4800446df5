package ghclient_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestPullReadsWhoIsWaitedFor(t *testing.T) {
	w := newSession(t)
	w.client = w.connect(ghclient.Options{Token: w.Token(readPermissions)})
	pull := w.open("a")
	w.API(admin, "POST", pull.Issue("/assignees"), `{"assignees": ["asker"]}`, nil)
	w.API(admin, "POST", pull.Path("/requested_reviewers"), `{"reviewers": ["ann", "bob", "cat"], "team_reviewers": ["core"]}`, nil)
	pull.Review("ann", "COMMENT")
	w.API(admin, "DELETE", pull.Path("/requested_reviewers"), `{"reviewers": ["cat"]}`, nil)
	pull.OpenThread("ann", "a")
	pull.ResolveThread("ann")
	pull.OpenThread("ann", "a")
	reopened := pull.ResolveThread("author")
	w.GraphQL("ann", fmt.Sprintf(`mutation { unresolveReviewThread(input: {threadId: %q}) { clientMutationId } }`, reopened), nil)

	var got ghclient.Pull
	calls, _ := w.cost(func() { got = w.read(pull) })
	same(t, "calls, requests and threads", []int{calls, got.ReviewRequests, got.UnresolvedThreads}, []int{1, 2, 1})
	same(t, "assignees", got.Assignees, []string{"asker"})
	names, err := w.client.RequestedReviewers(t.Context(), acmeAPI, pull.Number)
	succeed(t, err)
	same(t, "requested", names, []string{"bob", "core"})

	comments := slices.Repeat([]string{`{"path": "a", "line": 1, "body": "Why?"}`}, 150)
	w.API("ann", "POST", pull.Path("/reviews"), `{"event": "COMMENT", "comments": [`+strings.Join(comments, ",")+`]}`, nil)
	got = w.read(pull)
	same(t, "threads and assignees over two pages", []int{got.UnresolvedThreads, len(got.Assignees)}, []int{151, 1})
}

func TestAForcePushIsDatedSinceItMovesApprovals(t *testing.T) {
	w := newSession(t)
	pull := w.open("a")
	pull.Review("reviewer", "APPROVE")
	pull.Push(nil)
	if got := w.read(pull); !got.ForcePushedAt.IsZero() || got.Reviews[0].CommitSHA == pull.Head {
		t.Errorf("after a plain push: %+v", got)
	}
	push(pull, "author", w.Tip("main"), world.Files{"a": "2"})
	later := w.pass(time.Minute)
	push(pull, "agent[bot]", w.Tip("main"), world.Files{"a": "3"})
	got := w.read(pull)
	same(t, "time", got.ForcePushedAt, later)
	same(t, "pusher", got.ForcePushedBy, ghclient.Actor{Login: "agent[bot]", IsBot: true})
	same(t, "the approval's commit", got.Reviews[0].CommitSHA, pull.Head)
	same(t, "queue events", len(got.QueueEvents), 0)
}

func (w *session) pushers(pull *world.Pull) (ofHead []ghclient.Actor) {
	w.T.Helper()
	for _, push := range world.Must(w.client.Pushes(w.T.Context(), acmeAPI, w.read(pull).HeadRepo, pull.Branch)) {
		if push.SHA == pull.Head {
			ofHead = append(ofHead, push.By)
		}
	}
	return ofHead
}

// pagesOfOne makes a short REST list take several pages.
type pagesOfOne struct{}

func (pagesOfOne) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.RawQuery = strings.Replace(req.URL.RawQuery, "per_page=100", "per_page=1", 1)
	return http.DefaultTransport.RoundTrip(req)
}

func TestPushers(t *testing.T) {
	w := newSession(t)
	first := w.Draft("author", w.Tip("main"), "", world.Files{"a": "1"})
	w.SetBranch("author", "topic/a&b", first)
	pull := w.OpenBranch("topic/a&b", first, "main", "")
	same(t, "who created the branch", w.pushers(pull), []ghclient.Actor{{Login: "author"}})
	push(pull, "agent[bot]", first, nil)
	second := pull.Head
	w.SetBranch(admin, "other", second)
	same(t, "who pushed", w.pushers(pull), []ghclient.Actor{{Login: "agent[bot]", IsBot: true}})

	// Pushing the same commit again, some pages later, does not hide who pushed it first.
	w.SetBranch(admin, pull.Branch, first)
	w.SetBranch(admin, pull.Branch, second)
	w.client = w.connect(ghclient.Options{Token: w.Token(gatePermissions), Transport: pagesOfOne{}})
	same(t, "all who pushed", w.pushers(pull), []ghclient.Actor{{Login: admin}, {Login: "agent[bot]", IsBot: true}})

	w.Fault(`"kind": "error", "path": "*/activity"`)
	wantKind(t, errOf(w.client.Pushes(t.Context(), acmeAPI, acmeAPI, pull.Branch)), ghclient.ErrUnavailable)
}

func TestPushersOfAReadersFork(t *testing.T) {
	w := newSession(t)
	w.SetRole("reader", "pull")
	pull := w.OpenFromForkAs("reader", world.Files{"a": "1"})
	pull.Branch = "topic" // as the fork names it
	same(t, "head repository", w.read(pull).HeadRepo, ghclient.Repo{Owner: "reader", Name: "api"})
	same(t, "private", w.pushers(pull), nil)
	w.API("reader", "PATCH", "/repos/reader/api", `{"private": false}`, nil)
	same(t, "public", w.pushers(pull), []ghclient.Actor{{Login: "reader"}})
	w.API("reader", "DELETE", "/repos/reader/api", "", nil)
	same(t, "deleted head repository", w.read(pull).HeadRepo, ghclient.Repo{})
	same(t, "deleted", w.pushers(pull), nil)
}

func TestCommitAuthors(t *testing.T) {
	w := newSession(t)
	pull := w.open("a")
	first := pull.Head
	pull.Head = w.Draft("agent[bot]", first, "Fix it\n\nCo-authored-by: Ann <12+ann@users.noreply.github.com>\n"+
		"co-authored-by: Bob <bob@example.com>\nCo-authored-by: Nobody <nobody@elsewhere.example>", nil)
	pull.PushHeadAs("agent[bot]")
	got, err := w.client.CommitAuthors(t.Context(), acmeAPI, pull.Number)
	succeed(t, err)
	same(t, "authors", got, []ghclient.CommitAuthors{
		{SHA: first, Authors: []string{"author"}, Committer: "author"},
		{SHA: pull.Head, Authors: []string{"agent[bot]", "ann", "bob"}, Committer: "agent[bot]"},
	})
}

func TestCommitAuthorsAreNeverCut(t *testing.T) {
	const reply = `{"data":{"repository":{"pullRequest":{"headRefOid":"a","commits":{"totalCount":%d,
		"nodes":[{"commit":{"oid":"a","authors":{"pageInfo":{"hasNextPage":%v}}}}]}}}}}`
	for body, want := range map[string]error{
		fmt.Sprintf(reply, 1, false): nil, fmt.Sprintf(reply, 251, false): ghclient.ErrRefused,
		fmt.Sprintf(reply, 1, true): ghclient.ErrRefused,
	} {
		wantKind(t, errOf(scripted(t, always(200, body)).CommitAuthors(t.Context(), acmeAPI, 1)), want)
	}
}

func TestAppID(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	public := w.createApp("ci", false)
	private := w.createApp("gate", true)
	for login, want := range map[string]int64{
		"ci[bot]": public.ID, world.ActionsBot: 15368, "gate[bot]": 0, "unknown[bot]": 0, "ci": 0, "[bot]": 0, "../app[bot]": 0,
	} {
		got, err := w.client.AppID(ctx, acmeAPI, login)
		same(t, login, got, want)
		if want == 0 {
			wantKind(t, err, ghclient.ErrNotFound)
		}
	}
	own, err := w.connect(ghclient.Options{AppID: private.ID, PrivateKey: []byte(private.PEM)}).AppID(ctx, acmeAPI, "gate[bot]")
	succeed(t, err)
	same(t, "its own id", own, private.ID)
}
