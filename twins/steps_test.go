package twins_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const (
	repo     = "/repos/acme/api"
	owner    = "twin-owner"
	author   = "twin-author"
	reviewer = "twin-reviewer"
)

// session is a world in which each step is spelled out, since the twin's answer to it is what these tests check.
type session struct{ *world.World }

// newSession has a stopped clock, the repository acme/api with one commit on main, and a working copy in Clone.
func newSession(t *testing.T) session {
	t.Parallel()
	w := session{world.Empty(t, time.Now())}
	w.Clone = t.TempDir()
	w.call(owner, "POST /orgs/acme/repos", `{"name":"api"}`).is(201, "clone_url", w.URL+"/acme/api.git")
	w.git("init", "-q", "--template=", "-b", "main")
	w.commit("README", "one\n")
	w.git("push", w.Remote(author), "main")
	return w
}

// serve reaches a twin without the check against GitHub's descriptions, as requests must that are malformed on purpose.
func serve(t testing.TB, twin http.Handler) session {
	server := httptest.NewServer(twin)
	t.Cleanup(server.Close)
	return session{&world.World{T: t, URL: server.URL}}
}

func (w session) unchecked() session { return serve(w.T, w.Twin) }

func (w session) git(args ...string) string {
	w.T.Helper()
	return w.Git(w.Clone, args...)
}

func (w session) gitRefused(why string, args ...string) {
	w.T.Helper()
	if _, err := w.TryGit(w.Clone, "", args...); err == nil || !strings.Contains(err.Error(), why) {
		w.T.Errorf("git %v: got %v, want a refusal with %q", args, err, why)
	}
}

func (w session) commit(name, content string) string {
	w.T.Helper()
	world.WriteFiles(w.T, w.Clone, world.Files{name: content})
	w.git("add", "-A")
	w.git("commit", "-qm", "Write "+name)
	return w.git("rev-parse", "HEAD")
}

// tip is where the twin has a ref, or "".
func (w session) tip(ref string) string {
	w.T.Helper()
	sha, _, _ := strings.Cut(w.git("ls-remote", w.Remote(author), ref), "\t")
	return sha
}

func (w session) equal(what, got, want string) {
	w.T.Helper()
	if got != want {
		w.T.Errorf("%s = %q, want %q", what, got, want)
	}
}

type pull struct{ path, issue, id, number, head string }

// open opens a pull request that writes one file on top of the clone's main.
func (w session) open(branch, file string) pull {
	w.T.Helper()
	w.git("checkout", "-qb", branch, "main")
	head := w.commit(file, branch+"\n")
	w.git("push", w.Remote(author), branch)
	r := w.call(author, "POST "+repo+"/pulls", `{"title":%q,"head":%q,"base":"main"}`, branch, branch).is(201)
	number := r.get("number")
	return pull{path: repo + "/pulls/" + number, issue: repo + "/issues/" + number, id: r.get("node_id"), number: number, head: head}
}

func (w session) status(token, sha, context, state string) {
	w.T.Helper()
	w.call(token, "POST "+repo+"/statuses/"+sha, `{"context":%q,"state":%q}`, context, state).is(201)
}

func (w session) ruleset(branch, rules, bypass string) reply {
	w.T.Helper()
	return w.call(owner, "POST "+repo+"/rulesets", `{"name":%q,"enforcement":"active","bypass_actors":[%s],
		"conditions":{"ref_name":{"include":[%q],"exclude":[]}},"rules":[%s]}`, branch, bypass, branch, rules).is(201)
}

// Each request has its own connection, so that net/http repeats none of them.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (w session) try(token, route, body string) (reply, error) {
	method, path, _ := strings.Cut(route, " ")
	got, err := world.Send(client, token, method, w.URL+path, body)
	return reply{got, w.T}, err
}

func (w session) call(token, route, body string, args ...any) reply {
	w.T.Helper()
	r, err := w.try(token, route, fmt.Sprintf(body, args...))
	if err != nil {
		w.T.Fatalf("%s: %v", route, err)
	}
	return r
}

func (w session) get(path string) reply {
	w.T.Helper()
	return w.call(author, "GET "+path, "")
}

func (w session) graphql(token, query string, args ...any) reply {
	w.T.Helper()
	return w.call(token, "POST /graphql", `{"query":%q}`, fmt.Sprintf(query, args...)).is(200)
}

// ask queries one pull request, and gives its fields as the whole reply.
func (w session) ask(token string, p pull, fields string) reply {
	w.T.Helper()
	r := w.graphql(token, `{repository(owner:"acme",name:"api"){pullRequest(number:%s){%s}}}`, p.number, fields).is(200, "errors", "absent")
	r.Body = []byte(r.get("data.repository.pullRequest"))
	return r
}
