package ghclient_test

import (
	"cmp"
	"sync/atomic"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

var (
	opening         = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	gatePermissions = hub.Permissions{"contents": "write", "pull_requests": "write", "statuses": "write", "checks": "write"}
	actionsBot      = ghclient.Actor{Login: hub.ActionsBot, IsBot: true}
)

// world is a twin with the repository acme/api, a stopped clock, and a client that has a workflow's token.
type world struct {
	*hub.Hub
	t       *testing.T
	repo    *hub.Repo
	client  *ghclient.Client
	elapsed atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t}
	w.Hub = hub.New(t, hub.Options{Now: w.now})
	w.repo = w.CreateRepo("acme/api", hub.Files{"README.md": "api"})
	w.client = w.connect(ghclient.Options{Token: w.repo.Token(gatePermissions)})
	return w
}

func (w *world) now() time.Time { return opening.Add(time.Duration(w.elapsed.Load())) }

func (w *world) pass(d time.Duration) time.Time {
	w.elapsed.Add(int64(d))
	return w.now()
}

func (w *world) connect(opts ghclient.Options) *ghclient.Client {
	w.t.Helper()
	opts.APIURL = cmp.Or(opts.APIURL, w.URL)
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	opts.RetryDelay = time.Millisecond
	return newClient(w.t, opts)
}

// open opens a pull request that adds the named file.
func (w *world) open(file string) *hub.Pull {
	w.t.Helper()
	return w.repo.OpenPull(hub.NewPull{Files: hub.Files{file: file}})
}

// openGreen opens a pull request on which the check "ci" has passed.
func (w *world) openGreen(file string) *hub.Pull {
	w.t.Helper()
	pull := w.open(file)
	w.repo.PostStatus("ci", pull.Head, "ci", "success")
	return pull
}

func (w *world) requireQueue() {
	w.t.Helper()
	w.repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"ci"}, Queue: &hub.Queue{}})
}

func (w *world) read(pull *hub.Pull) ghclient.Pull {
	w.t.Helper()
	got, err := w.client.Pull(w.t.Context(), acmeAPI, pull.Number)
	succeed(w.t, err)
	return got
}

// cost returns how many API calls the client makes in do, and how many of them are writes.
func (w *world) cost(do func()) (calls, writes int) {
	w.t.Helper()
	w.ClearTrace()
	do()
	for _, request := range w.APICalls(hub.ActionsBot) {
		if calls++; request.Write {
			writes++
		}
	}
	return calls, writes
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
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
