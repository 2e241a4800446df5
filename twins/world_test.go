package twins_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
	"github.com/sigil-ci/sigil-ci/twins"
)

const (
	repo     = "/repos/acme/api"
	owner    = "twin-owner"
	author   = "twin-author"
	reviewer = "twin-reviewer"
)

// world is a twin with the repository acme/api, one commit on main, and a clone.
type world struct {
	*testing.T
	twin    *twins.Server
	url     string
	clone   string
	start   time.Time
	elapsed *atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, clone: t.TempDir(), start: time.Now(), elapsed: new(atomic.Int64)}
	twin, err := twins.New(twins.Options{Dir: t.TempDir(), Seed: 1, Now: w.now})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(ghspec.Check(t, twin))
	t.Cleanup(func() {
		if err := twin.Close(); err != nil {
			t.Error(err)
		}
		server.Close()
	})
	w.twin, w.url = twin, server.URL
	w.call(owner, "POST /orgs/acme/repos", `{"name":"api"}`).is(201, "clone_url", w.url+"/acme/api.git")
	w.git("init", "-q", "-b", "main")
	w.commit("README", "one\n")
	w.git("push", w.remote(author), "main")
	return w
}

// unchecked is w without ghspec, for requests that are malformed on purpose.
func (w *world) unchecked() *world {
	server := httptest.NewServer(w.twin)
	w.Cleanup(server.Close)
	return &world{T: w.T, url: server.URL}
}

func (w *world) now() time.Time { return w.start.Add(time.Duration(w.elapsed.Load())) }

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) remote(token string) string {
	return strings.Replace(w.url, "://", "://x-access-token:"+token+"@", 1) + "/acme/api.git"
}

func (w *world) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = w.clone
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com", "GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com",
	}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w *world) git(args ...string) string {
	w.Helper()
	out, err := w.tryGit(args...)
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (w *world) gitRefused(why string, args ...string) {
	w.Helper()
	if out, err := w.tryGit(args...); err == nil || !strings.Contains(out, why) {
		w.Errorf("git %v: got %v, want a refusal with %q\n%s", args, err, why, out)
	}
}

func (w *world) write(name, content string) {
	w.Helper()
	if err := os.WriteFile(filepath.Join(w.clone, name), []byte(content), 0o600); err != nil {
		w.Fatal(err)
	}
}

func (w *world) commit(name, content string) string {
	w.Helper()
	w.write(name, content)
	w.git("add", "-A")
	w.git("commit", "-qm", "Write "+name)
	return w.git("rev-parse", "HEAD")
}

// tip is where the twin has a ref, or "".
func (w *world) tip(ref string) string {
	w.Helper()
	sha, _, _ := strings.Cut(w.git("ls-remote", w.remote(author), ref), "\t")
	return sha
}

func (w *world) equal(what, got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("%s = %q, want %q", what, got, want)
	}
}

type pull struct{ path, issue, id, number, head string }

// open opens a pull request that writes one file on top of the clone's main.
func (w *world) open(branch, file string) pull {
	w.Helper()
	w.git("checkout", "-qb", branch, "main")
	head := w.commit(file, branch+"\n")
	w.git("push", w.remote(author), branch)
	r := w.call(author, "POST "+repo+"/pulls", `{"title":%q,"head":%q,"base":"main"}`, branch, branch).is(201)
	number := r.get("number")
	return pull{path: repo + "/pulls/" + number, issue: repo + "/issues/" + number, id: r.get("node_id"), number: number, head: head}
}

func (w *world) status(token, sha, context, state string) {
	w.Helper()
	w.call(token, "POST "+repo+"/statuses/"+sha, `{"context":%q,"state":%q}`, context, state).is(201)
}

func (w *world) ruleset(branch, rules, bypass string) reply {
	w.Helper()
	return w.call(owner, "POST "+repo+"/rulesets", `{"name":%q,"enforcement":"active","bypass_actors":[%s],
		"conditions":{"ref_name":{"include":[%q],"exclude":[]}},"rules":[%s]}`, branch, bypass, branch, rules).is(201)
}

func (w *world) workflowToken(permissions string) string {
	w.Helper()
	return w.call("", "POST /__twin/tokens", `{"repository":"acme/api","permissions":{%s}}`, permissions).is(201).get("token")
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   []byte
}

// Each request has its own connection, so that net/http repeats none of them.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (w *world) try(token, route, body string) (reply, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, w.url+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return reply{w.T, response.StatusCode, response.Header, data}, err
}

func (w *world) call(token, route, body string, args ...any) reply {
	w.Helper()
	r, err := w.try(token, route, fmt.Sprintf(body, args...))
	if err != nil {
		w.Fatalf("%s: %v", route, err)
	}
	return r
}

func (w *world) get(path string) reply {
	w.Helper()
	return w.call(author, "GET "+path, "")
}

func (w *world) graphql(token, query string, args ...any) reply {
	w.Helper()
	return w.call(token, "POST /graphql", `{"query":%q}`, fmt.Sprintf(query, args...)).is(200)
}

// ask queries one pull request, and gives its fields as the whole reply.
func (w *world) ask(token string, p pull, fields string) reply {
	w.Helper()
	r := w.graphql(token, `{repository(owner:"acme",name:"api"){pullRequest(number:%s){%s}}}`, p.number, fields).is(200, "errors", "absent")
	r.body = []byte(r.get("data.repository.pullRequest"))
	return r
}

// get follows a dotted path, in which "#" is a list's length.
func (r reply) get(path string) string {
	value := json.RawMessage(r.body)
	for key := range strings.SplitSeq(path, ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		index, err := strconv.Atoi(key)
		switch isList := bytes.HasPrefix(value, []byte("[")) && json.Unmarshal(value, &list) == nil; {
		case isList && key == "#":
			return strconv.Itoa(len(list))
		case isList && err == nil && index < len(list):
			value = list[index]
		case json.Unmarshal(value, &object) == nil && object[key] != nil:
			value = object[key]
		default:
			return "absent"
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // anything but a string stays JSON
	return text
}

// is checks the status, then pairs of a path and its value.
func (r reply) is(status int, pairs ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.status, status, r.body)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s = %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
	return r
}
