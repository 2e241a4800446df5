package twins_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/twins"
)

func TestFaultsOnAWrite(t *testing.T) {
	w := newSession(t)
	sha := w.tip("main")
	for _, c := range []struct {
		fault         string
		status        int
		err           error
		applied       bool
		header, value string
	}{
		{fault: `"kind":"error","status":502`, status: 502},
		{fault: `"kind":"delay","delay_ms":1`, status: 201, applied: true},
		{fault: `"kind":"drop"`, err: io.EOF},
		{fault: `"kind":"cut"`, status: 201, err: io.ErrUnexpectedEOF, applied: true},
		{fault: `"kind":"lost_reply"`, err: io.EOF, applied: true},
		{fault: `"kind":"lost_reply","status":504`, status: 504, applied: true},
		{fault: `"kind":"rate_limit"`, status: 403, header: "X-RateLimit-Remaining", value: "0"},
		{fault: `"kind":"secondary_rate_limit","retry_after":7`, status: 403, header: "Retry-After", value: "7"},
	} {
		before := w.get(repo + "/commits/main/statuses").get("#")
		w.Fault(c.fault + `,"method":"POST","path":"/repos/*/statuses/*","count":1`)
		r, err := w.try(author, "POST "+repo+"/statuses/"+sha, `{"state":"success"}`)
		applied := w.get(repo+"/commits/main/statuses").get("#") != before
		if r.Status != c.status || !errors.Is(err, c.err) || applied != c.applied || r.Header.Get(c.header) != c.value {
			t.Errorf("got status %d, error %v, applied %t, header %v; want %+v", r.Status, err, applied, r.Header, c)
		}
	}
}

func TestTimeoutHangsUntilTheClientLeaves(t *testing.T) {
	w := newSession(t)
	w.Fault(`"kind":"timeout","count":1`)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, w.URL+repo, nil)
	response, err := client.Do(request)
	if err == nil {
		response.Body.Close()
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the client's own deadline", err)
	}
}

func TestFaultsChooseTheirRequests(t *testing.T) {
	w := newSession(t)
	w.Fault(`"kind":"graphql_error","field":"login","type":"RATE_LIMITED","skip":1,"count":1`)
	w.graphql(author, "{viewer{login}}").is(200, "errors", "absent")
	w.graphql(author, "{viewer{id}}").is(200, "errors", "absent")
	w.graphql(author, "{viewer{login}}").is(200, "data", "null", "errors.0.type", "RATE_LIMITED")
	w.graphql(author, "{viewer{login}}").is(200, "errors", "absent")
	w.get("/__twin/faults").is(200, "0.matched", "3", "0.fired", "1")

	w.Fault(`"kind":"error","git":true,"write":true`)
	w.commit("a", "a")
	w.git("ls-remote", w.Remote(author))
	w.gitRefused("500", "push", w.Remote(author), "main")
	w.call("", "DELETE /__twin/faults", "").is(204)
	w.git("push", w.Remote(author), "main")
	for _, bad := range []string{
		`{"kind":"eror"}`, `{"kind":"error","pth":"/"}`, `{"kind":"error","probability":2}`, `{"kind":"error","status":200}`,
	} {
		w.call("", "POST /__twin/faults", "%s", bad).is(422)
	}
}

func TestOneSeedGivesTheSameFaults(t *testing.T) {
	var runs [2]string
	for i := range runs {
		twin := world.Must(twins.New(twins.Options{Dir: t.TempDir(), Seed: 1}))
		defer twin.Close()
		w := serve(t, twin)
		w.Fault(`"kind":"error","probability":0.5`)
		for range 30 {
			runs[i] += fmt.Sprint(w.get("/user").Status, " ")
		}
	}
	if runs[0] != runs[1] || !strings.Contains(runs[0], "200") || !strings.Contains(runs[0], "500") {
		t.Errorf("want one mix of statuses twice, got\n%s\n%s", runs[0], runs[1])
	}
}

func TestTrace(t *testing.T) {
	w := newSession(t)
	w.call("", "DELETE /__twin/trace", "").is(204)
	w.get("/api/v3" + repo + "/pulls/1").is(404)
	w.graphql(reviewer, "{viewer{login}}")
	w.enqueue(author, pull{id: "none", head: strings.Repeat("1", 40)})
	w.tip("main")
	w.get("/__twin/trace").is(200,
		"0", `{"method":"GET","path":"/repos/acme/api/pulls/1","actor":"author","write":false,"git":false,"cost":1,"status":404}`,
		"1.actor", "reviewer", "1.write", "false", "2.operation", "enqueuePullRequest",
		"2.write", "true", "4.git", "true", "4.write", "false")
}

func TestQuotas(t *testing.T) {
	w := newSession(t)
	token := w.Token(`"contents": "read", "pull_requests": "read"`)
	send := func(method, path, body string) world.Reply {
		return world.Must(world.Send(client, token, method, w.URL+path, body))
	}
	// 1 list of 100 pull requests, and 2 for each of those: 201 lists are 2 points.
	const twoPoints = `{"query": "query($n: Int) { repository(owner: \"acme\", name: \"api\") { pullRequests(first: $n) { nodes { ` +
		`labels(first: 5) { totalCount } reviews(last: 5) { totalCount } } } } }", "variables": {"n": 100}}`
	w.SetQuota(2)
	for _, c := range []struct {
		method, path, body string
		want               string
	}{
		{"GET", repo, "", "200 core 1 false"},
		{"POST", "/graphql", twoPoints, "200 graphql 0 false"},
		{"POST", "/graphql", twoPoints, "200 graphql 0 true"},
		{"GET", repo, "", "200 core 0 false"},
		{"GET", repo, "", "403 core 0 true"},
		{"GET", "/rate_limit", "", "200 core 0 false"},
	} {
		r := send(c.method, c.path, c.body)
		refused := strings.Contains(string(r.Body), "API rate limit exceeded")
		got := fmt.Sprint(r.Status, " ", r.Header.Get("X-RateLimit-Resource"), " ", r.Header.Get("X-RateLimit-Remaining"), " ", refused)
		w.equal(c.method+" "+c.path, got, c.want)
	}
	w.get(repo).is(200) // a person has no limit
	w.Pass(time.Hour)
	w.equal("what is left in the next hour", send("GET", repo, "").Header.Get("X-RateLimit-Remaining"), "1")
}
