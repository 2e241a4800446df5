package ledger_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// overHTTP returns r as served by git's own HTTP back end, behind intercept.
func (r *remote) overHTTP(intercept func(w http.ResponseWriter, req *http.Request, git http.Handler)) *remote {
	git := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + r.repo.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=gate",
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // CGI takes no chunked body
		req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		intercept(w, req, git)
	}))
	r.t.Cleanup(server.Close)
	return &remote{r.t, r.repo, server.URL}
}

func isPush(req *http.Request) bool { return strings.HasSuffix(req.URL.Path, "/git-receive-pack") }

func TestAPushWhoseReplyIsLostLandsOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		overtaken bool
		deadline  time.Duration
		want      []int
	}{
		"at the tip":            {want: []int{1, 2}},
		"beneath other appends": {overtaken: true, want: []int{1, 2, 3}},
		"past the deadline":     {deadline: time.Nanosecond, want: []int{1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			slowUnless(t, name == "at the tip")
			t.Parallel()
			r := newRemote(t)
			add(t, r.open(), decided(1))
			l := r.overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
				if !isPush(req) {
					git.ServeHTTP(w, req)
					return
				}
				git.ServeHTTP(httptest.NewRecorder(), req)
				if c.overtaken {
					add(t, r.open(), decided(3))
				}
				w.WriteHeader(http.StatusBadGateway)
			}).open(func(o *ledger.Options) { o.Deadline = c.deadline })
			add(t, l, decided(2))
			r.wantPulls(c.want...)
		})
	}
}

func TestAnyOneRequestMayFail(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r := newRemote(t)
	add(t, r.open(), decided(1))
	want := []int{1}
	var countdown atomic.Int64
	flaky := r.overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
		if countdown.Add(-1) == 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		git.ServeHTTP(w, req)
	})
	for n := 1; countdown.Load() <= 0; n++ {
		countdown.Store(int64(n))
		add(t, flaky.open(), decided(n+1))
		want = append(want, n+1)
	}
	r.wantPulls(want...)
}

func TestFailingPushesEnd(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for status, tries := range map[int]int64{http.StatusForbidden: 1, http.StatusInternalServerError: 5} {
		var pushes atomic.Int64
		_, err := newRemote(t).overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
			if req.URL.Query().Get("service") == "git-receive-pack" {
				pushes.Add(1)
				w.WriteHeader(status)
				return
			}
			git.ServeHTTP(w, req)
		}).open().Append(t.Context(), batchOf(decided(1)))
		if err == nil || pushes.Load() != tries {
			t.Errorf("status %d: got %v after %d pushes, want an error after %d", status, err, pushes.Load(), tries)
		}
		if status == http.StatusForbidden {
			wantError(t, err, ledger.ErrRefused, "403")
		}
	}
}

func TestCredentialsAreSentAndNotStored(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const secret = "Bearer dummy-token"
	r, dir := newRemote(t), t.TempDir()
	guarded := r.overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
		if req.Header.Get("Authorization") != secret {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		git.ServeHTTP(w, req)
	})
	if _, err := guarded.open().Sync(t.Context()); err == nil {
		t.Error("a hidden repository passed for an empty ledger")
	}
	add(t, r.open(), decided(1))
	add(t, guarded.open(inDir(dir), func(o *ledger.Options) {
		o.GitConfig = []ledger.Setting{{Key: "http.extraHeader", Value: "Authorization: " + secret}}
	}), decided(2))
	r.wantPulls(1, 2)
	config := must(exec.Command("git", "config", "--list", "--file", must(filepath.Glob(dir + "/*.git/config"))[0]).Output())
	if bytes.Contains(config, []byte("http")) || bytes.Contains(config, []byte("partialclone")) {
		t.Errorf("the cache's configuration holds:\n%s", config)
	}
}
