package ghclient_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const (
	gatePermissions = `"contents": "write", "pull_requests": "write", "statuses": "write", "checks": "write"`
	readPermissions = `"contents": "read", "pull_requests": "read"`
	// admin created the repository.
	admin = "maintainer"
)

var (
	opening    = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	actionsBot = ghclient.Actor{Login: world.ActionsBot, IsBot: true}
)

// session is a world with a private acme/api and a stopped clock, and a client that has a workflow's token.
type session struct {
	*world.World
	client *ghclient.Client
}

func newSession(t *testing.T) *session {
	t.Helper()
	t.Parallel()
	w := &session{World: world.Empty(t, opening).Sibling("acme/api", world.Files{"README.md": "api"})}
	w.client = w.connect(ghclient.Options{Token: w.Token(gatePermissions)})
	return w
}

func (w *session) pass(d time.Duration) time.Time {
	w.Pass(d)
	return w.Now()
}

func (w *session) connect(opts ghclient.Options) *ghclient.Client {
	w.T.Helper()
	opts.APIURL = cmp.Or(opts.APIURL, w.URL)
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	opts.RetryDelay = time.Millisecond
	return newClient(w.T, opts)
}

// open opens a pull request that adds the named file.
func (w *session) open(file string) *world.Pull {
	w.T.Helper()
	return w.Open(world.Files{file: file})
}

// openGreen opens a pull request on which the check "ci" has passed.
func (w *session) openGreen(file string) *world.Pull {
	w.T.Helper()
	pull := w.open(file)
	w.Check(pull.Head, "ci", "success")
	return pull
}

// push has login write a commit on top of parent, and force the pull request's branch to it.
func push(pull *world.Pull, login, parent string, change world.Files) {
	pull.T.Helper()
	pull.Head = pull.Draft(login, parent, "", change)
	pull.PushHeadAs(login)
}

// postCheckRun adds a check run, whose state is given as members of its JSON object.
func (w *session) postCheckRun(token, sha, name, state string) {
	w.T.Helper()
	const run = `{"name": %q, "head_sha": %q, "details_url": "https://ci.example/%[1]s", %[3]s}`
	w.PostWithToken(token, "~/check-runs", fmt.Sprintf(run, name, sha, state))
}

type app struct {
	ID  int64
	PEM string
}

// createApp installs an App on acme. A private one is hidden from other Apps' tokens.
func (w *session) createApp(name string, private bool) (created app) {
	w.T.Helper()
	body := fmt.Sprintf(`{"name": %q, "owners": ["acme"], "permissions": {%s}, "private": %t}`, name, gatePermissions, private)
	w.API(admin, "POST", "/__twin/apps", body, &created)
	return created
}

func (w *session) repositoryID() int64 {
	w.T.Helper()
	var described struct{ ID int64 }
	w.API(admin, "GET", "~", "", &described)
	return described.ID
}

func (w *session) queued() []int {
	w.T.Helper()
	numbers, _ := w.Queue()
	return numbers
}

func (w *session) requireQueue() {
	w.T.Helper()
	w.Ruleset("main", world.RequiredChecks("ci"), world.QueueRule("ALLGREEN"))
}

func (w *session) read(pull *world.Pull) ghclient.Pull {
	w.T.Helper()
	got, err := w.client.Pull(w.T.Context(), acmeAPI, pull.Number, ghclient.WithoutStatuses)
	succeed(w.T, err)
	return got
}

// cost returns how many API calls the client makes in do, and how many of them are writes.
func (w *session) cost(do func()) (calls, writes int) {
	w.T.Helper()
	for _, request := range w.Traced(do) {
		if request.Git || request.Actor != world.ActionsBot {
			continue
		}
		calls++
		if request.Write {
			writes++
		}
	}
	return calls, writes
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func numbers(pulls []ghclient.PullSummary) []int {
	var list []int
	for _, pull := range pulls {
		list = append(list, pull.Number)
	}
	return list
}
