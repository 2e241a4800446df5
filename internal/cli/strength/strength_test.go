package strength

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// TestMain lets the scenarios run in a child of the test.
func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	m.Run()
}

func serve(t *testing.T, body string) wire.Target {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/missing" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return wire.Target{Origin: server.URL}
}

func proxyTo(t *testing.T, body string) *proxy {
	p, err := startProxy(serve(t, body))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.server.Close() })
	return p
}

// get returns the status and the body of a reply through the proxy.
func get(t *testing.T, p *proxy, path string, header http.Header) string {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, p.address+path, nil)
	request.RequestURI = ""
	maps.Copy(request.Header, header)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d %s", reply.StatusCode, body)
}

func TestHowAReplyIsSpoiled(t *testing.T) {
	for _, tc := range []struct {
		path, body, field string
		kind              Kind
		want              string
	}{
		{"/a", `{"n": 1}`, "", WrongStatus, `500 {"n": 1}`},
		{"/missing", `{}`, "", WrongStatus, `200 {}`},
		{"/a", `{"n": 1, "m": 2}`, "n", DroppedField, `200 {"m":2}`},
		{"/a", `{"n": null}`, "n", DroppedField, `200 {"n": null}`},
		{"/a", `{"n": 9007199254740993}`, "n", ChangedValue, `200 {"n":9007199254740994}`},
		{"/a", `{"n": 1.5}`, "n", ChangedValue, `200 {"n":2.5}`},
		{"/a", `{"n": 1e300}`, "n", ChangedValue, `200 {"n":0}`},
		{"/a", `{"n": true}`, "n", ChangedValue, `200 {"n":false}`},
		{"/a", `{"l": [{"s": "a"}, {"s": "b"}]}`, "l[*].s", ChangedValue, `200 {"l":[{"s":"ax"},{"s":"bx"}]}`},
		{"/a", `[1, 2]`, "", EmptiedList, `200 []`},
		{"/a", `not JSON`, "", ChangedValue, `200 not JSON`},
	} {
		p := proxyTo(t, tc.body)
		p.during(plan{fault: Fault{"GET " + tc.path, tc.field, tc.kind}}, func() {
			if got := get(t, p, tc.path, nil); got != tc.want {
				t.Errorf("%s of %q in %s: got %s, want %s", tc.kind, tc.field, tc.body, got, tc.want)
			}
		})
	}
}

func TestOnlyThePlannedReplyIsSpoiled(t *testing.T) {
	p, fault := proxyTo(t, "{}"), Fault{"GET /a", "", WrongStatus}
	for nth, want := range map[int][]string{
		1:          {"200 {}", "200 {}", "200 {}", "500 {}", "200 {}"},
		everyReply: {"200 {}", "200 {}", "500 {}", "500 {}", "500 {}"},
	} {
		var got []string
		chances := p.during(plan{fault: fault, nth: nth}, func() {
			got = append(got, get(t, p, "/a", http.Header{resetHeader: {"1"}}))
			for _, path := range []string{"/b", "/a", "/a", "/a"} {
				got = append(got, get(t, p, path, nil))
			}
		})
		if !slices.Equal(got, want) || chances[fault] != 3 {
			t.Errorf("reply %d: got %q with %d chances, want %q with 3", nth, got, chances[fault], want)
		}
	}
}

func TestTheProxyPassesOnWhatTheScenarioWrote(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, query := asSent(r)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		packer := gzip.NewWriter(w)
		fmt.Fprintf(packer, `{"n":1,"saw":"%s %s?%s %s"}`, r.Host, path, query, r.Header.Get("X-Forwarded-Proto"))
		packer.Close()
	}))
	server.Listener = verbatimListener{server.Listener}
	server.Start()
	defer server.Close()
	p, err := startProxy(wire.Target{Origin: server.URL + "/v1/"})
	if err != nil {
		t.Fatal(err)
	}
	defer p.server.Close()
	client, err := httpclient.NewClient(httpclient.Reach{Own: p.address})
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{"Host": {"shop"}, "X-Forwarded-Proto": {"https"}, "Accept-Encoding": {"gzip"}}
	p.during(plan{fault: Fault{"GET /a%2Fb/c%", "n", ChangedValue}}, func() {
		reply, err := client.Do(t.Context(), httpclient.Request{Path: "/a%2Fb/c%?d=%25;e=%", Header: header})
		const want = `{"n":2,"saw":"shop /v1/a%2Fb/c%?d=%25;e=% https"}`
		if err != nil || string(reply.Body) != want || reply.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestWhatNoScenarioChecksSurvives(t *testing.T) {
	file := func(id, body string) scenario.File {
		return scenario.NewFile(id, id+".lua", []byte(`return { priority = "P1", run = function() `+body+` end }`))
	}
	job := wire.Job{
		Invocation: "test", Seed: "1", Runs: 1, Budget: time.Hour, Targets: []wire.Target{serve(t, `{"total": 5}`)},
		Exec: wire.Exec{Service: "api"},
		Scenarios: []scenario.File{
			file("order", `local res = sigil.get("/order") expect(res.status == 200 and res.json.total ~= nil)`),
			file("failing", `expect(sigil.get("/missing").status == 200)`),
		},
	}
	r, err := Measure(t.Context(), job, Options{Budget: time.Hour, Progress: func(int, int, string) {}})
	if err != nil {
		t.Fatal(err)
	}
	const want = `api: the scenarios caught 2 of 3 faults (67%)

An ALLOW does not cover these:
GET /order
  total  changed value
Left out, as they do not pass twice in a row: failing
`
	var text strings.Builder
	if err := r.WriteText(&text, report.Style{}); err != nil || text.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &text, want)
	}
}
