package gitrepo_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// server is a private repository behind git's own HTTP back end.
type server struct {
	*gitrepo.Repo
	url string
	// packs counts the packs that were sent, and pullRefs the mentions of pull requests' refs.
	packs, pullRefs atomic.Int64
	// The next refusals requests get the status refusal.
	refusals, refusal atomic.Int64
}

func newServer(t *testing.T, format string) *server {
	s := &server{Repo: &gitrepo.Repo{Dir: t.TempDir()}}
	must(s.Run(t.Context(), "init", "--bare", "--template=", "--initial-branch=trunk", "--object-format="+format))
	must(s.Run(t.Context(), "config", "uploadpack.allowFilter", "true"))
	git := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1",
	}}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, token, _ := req.BasicAuth(); token != "dummy" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if s.refusals.Add(-1) >= 0 {
			w.WriteHeader(int(s.refusal.Load()))
			return
		}
		if req.Header.Get("Content-Encoding") == "gzip" {
			req.Body = must(gzip.NewReader(req.Body))
			req.Header.Del("Content-Encoding")
		}
		body := must(io.ReadAll(req.Body)) // CGI takes no chunked body
		req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		reply := httptest.NewRecorder()
		git.ServeHTTP(reply, req)
		s.packs.Add(int64(bytes.Count(reply.Body.Bytes(), []byte("packfile\n"))))
		s.pullRefs.Add(int64(bytes.Count(reply.Body.Bytes(), []byte(" refs/pull/"))))
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		_, _ = w.Write(reply.Body.Bytes())
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL + "/"
	return s
}

func (s *server) set(t *testing.T, ref, commit string) string {
	must(s.Run(t.Context(), "update-ref", ref, commit))
	return commit
}

func (s *server) online(r *gitrepo.Repo) *gitrepo.Repo {
	return r.With(gitrepo.TokenAuth(s.url, "dummy")...)
}

// clone returns a clone that holds no credentials.
func (s *server) clone(t *testing.T, flags ...string) *gitrepo.Repo {
	dir := t.TempDir()
	must(s.online(&gitrepo.Repo{Dir: dir}).Run(t.Context(), append([]string{"clone", "--no-checkout", s.url, "."}, flags...)...))
	return must(gitrepo.Open(t.Context(), dir))
}

func (s *server) ownClone(t *testing.T) *gitrepo.Repo {
	return s.online(must(gitrepo.InitBare(t.Context(), t.TempDir()))).With(gitrepo.Setting{Key: "remote.origin.url", Value: s.url})
}

func TestListingAsksOnlyForTheNamedPullRequests(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newServer(t, "sha1")
	tip := s.set(t, "refs/heads/trunk", commit(t, s.Repo, map[string]file{"f": plain("1")}))
	s.set(t, "refs/heads/a-twin", tip)
	clone := s.online(s.clone(t))
	head := s.set(t, "refs/pull/1/head", commit(t, s.Repo, map[string]file{"f": plain("2")}, tip))
	for _, ref := range []string{"1/merge", "10/head", "2/head"} {
		s.set(t, "refs/pull/"+ref, tip)
	}
	refs := []string{"refs/pull/1/head", "refs/heads/a-twin", "refs/heads/gone"}
	for n := 100; n < 600; n++ {
		refs = append(refs, fmt.Sprintf("refs/pull/%d/head", n))
	}
	before := must(clone.Run(ctx, "for-each-ref"))
	s.pullRefs.Store(0)

	listed := must(clone.ListRemote(ctx, "origin", "", refs...))
	want := map[string]string{"refs/heads/trunk": tip, "refs/heads/a-twin": tip, "refs/pull/1/head": head}
	if listed.DefaultBranch != "trunk" || fmt.Sprint(listed.Commits) != fmt.Sprint(want) {
		t.Errorf("got %+v", listed)
	}
	if n := s.pullRefs.Load(); n != 1 {
		t.Errorf("the server sent %d refs of pull requests", n)
	}
	if none := must(clone.ListRemote(ctx, "origin", "", "refs/pull/7/head")); len(none.Commits) != 1 || s.pullRefs.Load() != 1 {
		t.Errorf("for a pull request that does not exist, got %+v after %d refs", none, s.pullRefs.Load())
	}
	if none := must(clone.ListRefs(ctx, "origin", "refs/pull/7/head")); len(none) != 0 || s.pullRefs.Load() != 1 {
		t.Errorf("for that one alone, got %+v after %d refs", none, s.pullRefs.Load())
	}
	if _, err := os.Stat(filepath.Join(clone.Dir, "FETCH_HEAD")); err == nil || must(clone.Run(ctx, "for-each-ref")) != before {
		t.Error("the listing left refs or FETCH_HEAD in the clone")
	}
}

func TestAGivenDefaultBranchComesWithTheFetchUnlessTheRemoteLacksIt(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newServer(t, "sha1")
	old := s.set(t, "refs/heads/trunk", commit(t, s.Repo, map[string]file{"f": plain("1")}))
	clone := s.online(s.clone(t))
	tip := s.set(t, "refs/heads/trunk", commit(t, s.Repo, map[string]file{"f": plain("2")}, old))
	head := s.set(t, "refs/pull/1/head", commit(t, s.Repo, map[string]file{"f": plain("3")}, old))
	s.set(t, "refs/heads/trunk-too", head)
	want := gitrepo.RemoteRefs{DefaultBranch: "trunk", Commits: map[string]string{"refs/heads/trunk": tip, "refs/pull/1/head": head}}
	for _, given := range []string{"trunk", "renamed", "no:branch"} {
		if listed := must(clone.ListRemote(ctx, "origin", given, "refs/pull/1/head")); fmt.Sprint(listed) != fmt.Sprint(want) {
			t.Errorf("given %s, got %+v", given, listed)
		}
		if _, err := clone.Resolve(ctx, tip); err != nil {
			t.Errorf("given %s: %v", given, err)
		}
	}
}

func TestAPullRequestThatCannotBeFetchedIsStillListed(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newServer(t, "sha1")
	tip := s.set(t, "refs/heads/trunk", commit(t, s.Repo, map[string]file{"f": plain("1")}))
	malformed := must(s.RunInput(ctx, strings.NewReader("tree "+must(s.TreeOf(ctx, tip))+"\nauthor nobody\ncommitter nobody\n\n"),
		"hash-object", "-w", "-t", "commit", "--literally", "--stdin"))
	head := s.set(t, "refs/pull/1/head", strings.TrimSpace(string(malformed)))
	strict := s.ownClone(t).With(gitrepo.Setting{Key: "fetch.fsckObjects", Value: "true"})
	if listed := must(strict.ListRemote(ctx, "origin", "", "refs/pull/1/head")); listed.Commits["refs/pull/1/head"] != head {
		t.Errorf("got %+v", listed)
	}
}

func TestTheDefaultsOfGit3(t *testing.T) {
	global := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(global, []byte("[safe]\nbareRepository = explicit\n[init]\ndefaultObjectFormat = sha256\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	t.Setenv("GIT_DEFAULT_HASH", "sha256")
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			if format == "sha1" {
				need.Slow(t)
			}
			ctx, s := t.Context(), newServer(t, format)
			tip := s.set(t, "refs/heads/trunk", commit(t, s.Repo, map[string]file{"f": plain("1")}))
			head := s.set(t, "refs/pull/1/head", commit(t, s.Repo, map[string]file{"f": plain("2")}, tip))
			user := s.clone(t)
			for _, clone := range []*gitrepo.Repo{s.ownClone(t), s.online(user)} {
				listed := must(clone.ListRemote(ctx, "origin", "", "refs/pull/1/head"))
				err := clone.Fetch(ctx, "origin", listed.Commits["refs/pull/1/head"])
				if err != nil || must(clone.MergeBase(ctx, tip, head)) != tip {
					t.Errorf("fetching gave %v", err)
				}
				must(must(gitrepo.InitBare(ctx, clone.Dir)).Resolve(ctx, head))
			}
			if err := s.ownClone(t).Fetch(ctx, "origin", head); err != nil {
				t.Errorf("fetching with no listing gave %v", err)
			}

			top := filepath.Dir(user.Dir)
			if err := os.WriteFile(filepath.Join(top, "new"), []byte("x"), 0o600); err != nil {
				t.Fatal(err)
			}
			view, scratch, remove, err := user.Scratch(ctx, top)
			if err != nil {
				t.Fatal(err)
			}
			defer remove()
			if entries := must(view.ListTree(ctx, scratch)); len(entries) != 1 || entries[0].Path != "new" {
				t.Errorf("the working tree has %+v", entries)
			}

			embedded := must(gitrepo.InitBare(ctx, filepath.Join(top, "embedded.git"))).Dir
			if _, err := (&gitrepo.Repo{Dir: embedded}).Run(ctx, "rev-parse", "--git-dir"); err == nil {
				t.Error("a bare repository among a working tree's files was opened unasked")
			}
		})
	}
}

func TestAPartialCloneFetchesWhatItLacksAtOnceAndWithTheToken(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newServer(t, "sha1")
	version := func(first, last string) map[string]file {
		files := map[string]file{}
		for i := range 12 {
			files[fmt.Sprintf("d%d/f", i)] = plain(fmt.Sprintf("%s\n%d\n\n\n\n%s\n", first, i, last))
		}
		return files
	}
	root := commit(t, s.Repo, version("a", "z"))
	tip := s.set(t, "refs/heads/trunk", commit(t, s.Repo, version("A", "z"), root))
	side := s.set(t, "refs/heads/side", commit(t, s.Repo, version("a", "Z"), root))
	var ids []string
	for _, e := range must(s.ListTree(ctx, tip)) {
		ids = append(ids, e.ID)
	}
	spans := []gitrepo.Span{{From: root, To: tip}, {From: root, To: side}}
	exported := func(r *gitrepo.Repo, treeish string) (any, error) {
		dir := t.TempDir()
		if _, err := r.Export(ctx, treeish, dir, nil); err != nil {
			return nil, err
		}
		return os.ReadFile(filepath.Join(dir, "d7/f"))
	}
	for name, use := range map[string]func(r *gitrepo.Repo) (any, error){
		"export":  func(r *gitrepo.Repo) (any, error) { return exported(r, tip) },
		"list":    func(r *gitrepo.Repo) (any, error) { return r.ListTree(ctx, tip) },
		"read":    func(r *gitrepo.Repo) (any, error) { return r.ReadBlobs(ctx, ids) },
		"tree":    func(r *gitrepo.Repo) (any, error) { return r.TreeOf(ctx, tip) },
		"paths":   func(r *gitrepo.Repo) (any, error) { return r.ChangedPaths(ctx, root, tip) },
		"patches": func(r *gitrepo.Repo) (any, error) { return r.PatchIDs(ctx, spans, false) },
		"merge":   func(r *gitrepo.Repo) (any, error) { return r.MergeTree(ctx, tip, side) },
		"fetch":   func(r *gitrepo.Repo) (any, error) { return nil, s.online(r).Fetch(ctx, "origin", tip, side) },
		"log": func(r *gitrepo.Repo) (any, error) {
			return r.Log(ctx, []string{tip, strings.Repeat("1", 40)}, "--no-walk")
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "export" {
				need.Slow(t)
			}
			want := fmt.Sprint(must(use(s.clone(t))))
			for filter, most := range map[string]int64{"blob:none": 1, "tree:0": 2} {
				clone := s.clone(t, "--filter="+filter)
				settings := must(os.ReadFile(filepath.Join(clone.Dir, "config")))
				clone.FetchMissingThrough(func(context.Context) (*gitrepo.Repo, error) { return s.online(clone), nil })
				s.packs.Store(0)
				for range 2 {
					if got, err := use(clone); err != nil || fmt.Sprint(got) != want {
						t.Errorf("%s with %s: got %v, %v", name, filter, got, err)
					}
				}
				if n := s.packs.Load(); n > most {
					t.Errorf("%s with %s took %d fetches", name, filter, n)
				}
				if !bytes.Equal(settings, must(os.ReadFile(filepath.Join(clone.Dir, "config")))) {
					t.Errorf("%s with %s changed the clone's settings", name, filter)
				}
			}
		})
	}
}

func TestARefusalIsRetriedOnlyWhileTheTokenIsYoung(t *testing.T) {
	t.Parallel()
	for _, status := range []int64{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			if status != http.StatusNotFound {
				need.Slow(t)
			}
			ctx, s := t.Context(), newServer(t, "sha1")
			tip := s.set(t, "refs/heads/trunk", commit(t, s.Repo, map[string]file{"f": plain("1")}))
			s.refusal.Store(status)
			for name, use := range map[string]func(r *gitrepo.Repo) error{
				"list":  func(r *gitrepo.Repo) error { _, err := r.ListRemote(ctx, "origin", ""); return err },
				"fetch": func(r *gitrepo.Repo) error { return r.Fetch(ctx, "origin", tip) },
			} {
				for _, young := range []bool{false, true} {
					clone := s.ownClone(t)
					clone.TokenIsYoung = func() bool { return young }
					s.refusals.Store(2)
					if err := use(clone.With()); (err == nil) != young {
						t.Errorf("%s after %d, with young = %v: %v", name, status, young, err)
					}
				}
			}
		})
	}
}
