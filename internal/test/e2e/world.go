package e2e

import (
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

// World is one twin with the repository acme/api, and a clone for the gate.
type World struct {
	T testing.TB
	// URL is the twin's, and Repo the repository's "owner/name".
	URL, Repo string
	trunk     string
	// Clone is where commands run; Desk is the bare repository that people push from.
	Clone, Desk string
	// Env is what commands get besides PATH; Tmp is their TMPDIR.
	Env      map[string]string
	Tmp      string
	Identity *keys.Identity
	// Ahead is how far the twin's clock, and the gate's, is ahead of the machine's.
	Ahead  *atomic.Int64
	Serial int
	// Before, if set, sees each request first. It may call the twin itself.
	Before atomic.Pointer[func(*http.Request)]
}

// NewWorld commits tree to main. Everything is removed when the test ends.
func NewWorld(t testing.TB, tree Files) *World {
	return NewWorldOn(t, "main", Must(keys.Generate()), tree)
}

// NewWorldOn is NewWorld with a given default branch and key.
func NewWorldOn(t testing.TB, trunk string, identity *keys.Identity, tree Files) *World {
	t.Helper()
	// The name is short, as a Unix socket's path must be.
	root := Must(os.MkdirTemp("", "e2e"))
	t.Cleanup(func() { os.RemoveAll(root) })
	w := &World{T: t, Ahead: new(atomic.Int64), Repo: "acme/api", trunk: trunk, Identity: identity, Desk: filepath.Join(root, "desk"), Tmp: filepath.Join(root, "tmp")}
	home := filepath.Join(root, "home")
	for _, dir := range []string{w.Desk, w.Tmp, home} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	twin := Must(twins.New(twins.Options{Dir: filepath.Join(root, "twin"), Now: w.now}))
	checked := ghspec.Check(t, twin)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if hook := w.Before.Load(); hook != nil {
			(*hook)(r)
		}
		checked.ServeHTTP(rw, r)
	}))
	t.Cleanup(func() {
		if err := twin.Close(); err != nil {
			t.Error(err)
		}
		server.Close()
	})
	w.URL = server.URL
	w.Env = map[string]string{"GITHUB_API_URL": w.URL, "AGE_KEY": identity.FileText(), "HOME": home, "TMPDIR": w.Tmp, "GIT_CONFIG_NOSYSTEM": "1"}
	w.API("maintainer", "POST", "/orgs/acme/repos", fmt.Sprintf(`{"name": "api", "default_branch": %q}`, trunk), nil)
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"`)
	w.Git(w.Desk, "init", "--bare", "--template=")
	w.Commit(trunk, "", tree)
	w.Clone = w.FreshClone()
	return w
}

// Sibling creates another private repository of the same twin. It has no clone.
func (w *World) Sibling(name string, tree Files) *World {
	s := &World{T: w.T, URL: w.URL, Repo: name, trunk: "main", Desk: w.Desk, Env: w.Env, Tmp: w.Tmp, Ahead: w.Ahead}
	owner, name, _ := strings.Cut(name, "/")
	s.Desk = Must(os.MkdirTemp(filepath.Dir(w.Desk), "desk"))
	s.Git(s.Desk, "init", "--bare", "--template=")
	s.API("maintainer", "POST", "/orgs/"+owner+"/repos", fmt.Sprintf(`{"name": %q, "private": true}`, name), nil)
	s.Commit(s.trunk, "", tree)
	return s
}

func (w *World) now() time.Time            { return time.Now().Add(w.clockAhead()) }
func (w *World) clockAhead() time.Duration { return time.Duration(w.Ahead.Load()) }

// Pass moves the twin's clock, and the gate's, forward.
func (w *World) Pass(time time.Duration) { w.Ahead.Add(int64(time)) }

// Token mints a workflow's token with the given members of its permissions object.
func (w *World) Token(permissions string) string {
	var minted struct{ Token string }
	w.API("maintainer", "POST", "/__twin/tokens", fmt.Sprintf(`{"repository": %q, "permissions": {%s}}`, w.Repo, permissions), &minted)
	return minted.Token
}
