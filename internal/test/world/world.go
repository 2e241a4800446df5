package world

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
	"github.com/sigil-ci/sigil-ci/twins"
)

// World is one twin with the repository acme/api, and a clone for the gate. Everything is removed when the test ends.
type World struct {
	T testing.TB
	// Twin is served at URL, where its traffic is checked against GitHub's descriptions.
	Twin *twins.Server
	URL  string
	// Repo is the repository's "owner/name".
	Repo  string
	trunk string
	// Clone is where commands run; Desk is the bare repository that people push from.
	Clone, Desk string
	// Env is what commands get besides PATH; Tmp is their TMPDIR.
	Env      map[string]string
	Tmp      string
	Identity *keys.Identity
	// Ahead is how far Pass has moved the twin's clock, and the gate's.
	Ahead   *atomic.Int64
	stopped time.Time
	// Serial counts what has been made, so that no two names or commits are the same.
	Serial int
	// Before, if set, sees each request first. It may call the twin itself.
	Before atomic.Pointer[func(*http.Request)]
}

// NewWorld commits tree to main, and gives the gate a key, a workflow's token and a clone.
func NewWorld(t testing.TB, tree Files) *World {
	t.Helper()
	return NewWorldOn(t, "main", Must(keys.Generate()), tree)
}

// NewWorldOn is NewWorld with a given default branch and key.
func NewWorldOn(t testing.TB, trunk string, identity *keys.Identity, tree Files) *World {
	t.Helper()
	w := Empty(t, time.Time{})
	w.trunk, w.Identity = trunk, identity
	w.API("maintainer", "POST", "/orgs/acme/repos", fmt.Sprintf(`{"name": "api", "default_branch": %q}`, trunk), nil)
	w.Env["AGE_KEY"] = identity.FileText()
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"`)
	w.newDesk()
	w.Commit(trunk, "", tree)
	w.Clone = w.FreshClone()
	return w
}

// Empty is a twin on which acme/api does not exist yet. Its clock stands still at the given time, unless that is zero.
func Empty(t testing.TB, stopped time.Time) *World {
	t.Helper()
	// The name is short, as a Unix socket's path must be.
	root := Must(os.MkdirTemp("", "e2e"))
	t.Cleanup(func() { os.RemoveAll(root) })
	w := &World{T: t, Repo: "acme/api", trunk: "main", Tmp: filepath.Join(root, "tmp"), Ahead: new(atomic.Int64), stopped: stopped}
	home := filepath.Join(root, "home")
	if err := errors.Join(os.Mkdir(w.Tmp, 0o755), os.Mkdir(home, 0o755)); err != nil {
		t.Fatal(err)
	}
	w.Twin = Must(twins.New(twins.Options{Dir: filepath.Join(root, "twin"), Now: w.Now}))
	checked := ghspec.Check(t, w.Twin)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if hook := w.Before.Load(); hook != nil {
			(*hook)(r)
		}
		checked.ServeHTTP(rw, r)
	}))
	t.Cleanup(func() {
		if err := w.Twin.Close(); err != nil {
			t.Error(err)
		}
		server.Close()
	})
	w.URL = server.URL
	w.Env = map[string]string{"GITHUB_API_URL": w.URL, "HOME": home, "TMPDIR": w.Tmp, "GIT_CONFIG_NOSYSTEM": "1"}
	return w
}

// Sibling creates a private repository on the same twin. It has no clone.
func (w *World) Sibling(fullName string, tree Files) *World {
	w.T.Helper()
	s := w.at(fullName)
	owner, name, _ := strings.Cut(fullName, "/")
	s.API("maintainer", "POST", "/orgs/"+owner+"/repos", fmt.Sprintf(`{"name": %q, "private": true}`, name), nil)
	s.newDesk()
	s.Commit(s.trunk, "", tree)
	return s
}

// at is the same twin, seen from another repository.
func (w *World) at(fullName string) *World {
	return &World{
		T: w.T, Twin: w.Twin, URL: w.URL, Repo: fullName, trunk: "main",
		Env: w.Env, Tmp: w.Tmp, Ahead: w.Ahead, stopped: w.stopped,
	}
}

// Now is the twin's clock, and the gate's.
func (w *World) Now() time.Time {
	ahead := time.Duration(w.Ahead.Load())
	if w.stopped.IsZero() {
		return time.Now().Add(ahead)
	}
	return w.stopped.Add(ahead)
}

// Pass moves the clock forward.
func (w *World) Pass(d time.Duration) { w.Ahead.Add(int64(d)) }

// LookupEnv reads Env as os.LookupEnv reads the environment.
func (w *World) LookupEnv(name string) (string, bool) {
	value, set := w.Env[name]
	return value, set
}

// Token mints a workflow's token with the given members of its permissions object.
func (w *World) Token(permissions string) string {
	w.T.Helper()
	var minted struct{ Token string }
	w.API("maintainer", "POST", "/__twin/tokens", fmt.Sprintf(`{"repository": %q, "permissions": {%s}}`, w.Repo, permissions), &minted)
	return minted.Token
}
