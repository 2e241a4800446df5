package runner_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// stubbed is a service, given the URLs of its stubs.
type stubbed func(urls map[string]string) http.HandlerFunc

// stubbedJob gives each side the stubs pay and mail, as the gate does.
func stubbedJob(t *testing.T, files []scenario.File, sides ...stubbed) wire.Job {
	t.Helper()
	job := newJob(t, files)
	job.Stubs = []string{"pay", "mail"}
	for _, service := range sides {
		folder, err := os.MkdirTemp("", "stubs") // the test's own has too long a name for a socket
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(folder) })
		at := &stub.Address{Socket: filepath.Join(folder, "calls"), URLs: map[string]string{}}
		gateway := stub.NewGateway(at.Socket, len(job.Stubs))
		for _, name := range job.Stubs {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			at.URLs[name] = "http://" + listener.Addr().String()
			go gateway.Serve(t.Context(), name, listener)
		}
		job.Targets = append(job.Targets, wire.Target{Origin: newJob(t, nil, service(at.URLs)).Targets[0].Origin, Stubs: at})
	}
	return job
}

// call returns the status of a stub's reply, or 0, and its body.
func call(method, url string, header http.Header, body io.Reader) (status int, _ http.Header, _ []byte) {
	request, _ := http.NewRequest(method, url, body) // the tests' URLs are well formed
	maps.Copy(request.Header, header)
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0, nil, nil
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, reply.Header, text
}

// forwarding passes /NAME/PATH on to that stub, and its reply back. Its other paths call the stub pay in odd ways.
func forwarding(urls map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch name, rest, _ := strings.Cut(r.RequestURI[1:], "/"); name {
		case "pay", "mail":
			status, header, body := call(r.Method, urls[name]+"/"+rest, r.Header, r.Body)
			maps.Copy(w.Header(), header)
			w.WriteHeader(status)
			_, _ = w.Write(body)
		case "gzip":
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, _ = io.Copy(packer, r.Body)
			_ = packer.Close()
			call("POST", urls["pay"], http.Header{"Content-Encoding": {"gzip"}}, &packed)
		case "repeat":
			var count, size, padding int
			_, _ = fmt.Sscanf(rest, "%d/%d/%d", &count, &size, &padding)
			for range count {
				call("POST", urls["pay"], http.Header{"Padding": {strings.Repeat("x", padding)}}, bytes.NewReader(make([]byte, size)))
			}
		}
	}
}

func TestWhatAStubAnswersAndRecords(t *testing.T) {
	t.Parallel()
	var files []scenario.File
	for i, body := range []string{
		`expect(#pay:calls() == 0 and sigil.post("/pay/charges").status == 501 and #pay:calls() == 1)
		 pay:on("POST", "/charges", { status = 201, json = { id = "ch_1" }, headers = { ["X-Left"] = 9, Link = { "a", "b" } } })
		 local res = sigil.post("/pay/charges?live=0&a=1&a=2", { amount = 5 }, { headers = { ["Idempotency-Key"] = "k" } })
		 expect(res.status == 201 and res.json.id == "ch_1" and res.headers["x-left"] == "9" and res.headers.link == "a, b")
		 local call = pay:calls()[2]
		 expect(call.method == "POST" and call.path == "/charges" and call.query.live == "0" and call.query.a == "1, 2")
		 expect(call.json.amount == 5 and call.body == '{"amount":5}' and call.headers["idempotency-key"] == "k" and not call.form)`,
		`pay.on("get", "/charges/{id}", { body = "any" }) pay:on("GET", "/charges/a b", { body = "\0\255" })
		 expect(sigil.get("/pay/charges/7").body == "any" and sigil.get("/pay/charges/a%20b").body == "\0\255")
		 for _, path in ipairs({ "/pay/charges/", "/pay/charges/7/x", "/mail/charges/7" }) do expect(sigil.get(path).status == 501) end
		 expect(sigil.put("/pay/charges/7").status == 501 and #pay.calls() == 5 and #sigil.stub("mail"):calls() == 1)`,
		`pay:on("GET", "/a", { { status = 503 }, { status = 429 }, {} })
		 for _, status in ipairs({ 503, 429, 200, 200 }) do expect(sigil.get("/pay/a").status == status) end`,
		`sigil.post("/pay/a", nil, { form = { ["card[name]"] = "a b" } }) sigil.post("/gzip", "plain")
		 expect(pay:calls()[1].form["card[name]"] == "a b" and pay:calls()[2].body == "plain")`,
		`expect(sigil.json.encode(pay:calls()) == "[]" and pay.url:match("^http://127.0.0.1:%d+$"))`,
	} {
		source := `local pay = sigil.stub("pay") return { priority = "P1", run = function() ` + body + ` end }`
		files = append(files, scenario.NewFile(fmt.Sprint(i), fmt.Sprint(i, ".lua"), []byte(source)))
	}
	job := stubbedJob(t, files, forwarding, forwarding)
	job.Resets = []wire.Reset{{Path: "/pay/charges", ExpectedStatus: http.StatusNotImplemented}} // no plan outlives its run
	for _, result := range complete(t, job) {
		if failure := result.Failure(); failure != nil {
			t.Error(failure.Text())
		} else if wire.Failed(result.Runs[wire.Baseline]) > 0 {
			t.Errorf("%s failed on the baseline", result.ID)
		}
	}
}

func TestWhatGoesWrongWithStubs(t *testing.T) {
	t.Parallel()
	const ownFault, services = true, false
	rows := []struct {
		body, want string
		loadError  bool
	}{
		{`sigil.stub("pai")`, `there is no stub "pai": [deploy] stubs lists pay, mail`, ownFault},
		{`pcall(pay.on, "/charges", {})`, "takes a method first", ownFault},
		{`pay:on("GET", "charges", {})`, `must start with "/"`, ownFault},
		{`pay:on("GET", "/a?b=1", {})`, "have no query", ownFault},
		{`pay:on("GET", "/a")`, "reply is nil (want a table", ownFault},
		{`pay:on("GET", "/a", { id = 1 })`, `unknown key "id"`, ownFault},
		{`pay:on("GET", "/a", { {}, status = 1 })`, "reply is 1 (want a table", ownFault},
		{`pay:on("GET", "/a", { status = 99 })`, "from 200 to 599", ownFault},
		{`pay:on("GET", "/a", { body = {} })`, "json takes any value", ownFault},
		{`pay:on("GET", "/a", { body = "", json = 1 })`, "both body and json", ownFault},
		{`pay:on("GET", "/a", { headers = { a = "b\r\nc: d" } })`, "cannot have the header", ownFault},
		{`pay:on("GET", "/a", { body = ("x"):rep(5e6) })`, "larger than 4 MiB", ownFault},
		{`expect(sigil.get("/pay/v2?key=1").status == 200)`, "; the stub pay has no reply planned for GET /v2", services},
		{`sigil.get("/repeat/1001/0/0")`, "more than 1000 times", services},
		{`sigil.get("/repeat/1/4194305/0")`, "a body of more than 4 MiB", services},
		{`sigil.post("/gzip", ("x"):rep(5e6))`, "a body of more than 4 MiB", services},
		{`sigil.get("/repeat/9/4194304/0")`, "32 MiB of bodies", services},
		{`sigil.get("/repeat/300/0/15000")`, "4 MiB of headers", services},
	}
	var files []scenario.File
	for i, row := range rows {
		files = append(files, file(fmt.Sprint(i), `local pay = sigil.stub("pay") `+row.body))
	}
	job := stubbedJob(t, files, forwarding)
	job.Runs = 1
	results, err := start(t.Context(), t, observer.Options{}, job).Visible()
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range rows {
		got := results[i].Failure()
		if got == nil || !strings.Contains(got.Message, row.want) || (results[i].LoadError != nil) != row.loadError {
			t.Errorf("%s: got %+v, want %q", row.body, got, row.want)
		}
	}
}

// charging pays for an order as amount says, and sends its receipt once it has answered, if asked to.
func charging(amount int, receipt bool) stubbed {
	return func(urls map[string]string) http.HandlerFunc {
		return func(_ http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/orders":
				body := fmt.Sprintf(`{"amount": %d, "back": "http://%s/done", "self": %q}`, amount, r.Host, urls["pay"])
				call("POST", urls["pay"]+"/charges", nil, strings.NewReader(body))
			case "/close":
				if receipt {
					go call("POST", urls["mail"]+"/send", nil, r.Body)
				}
			}
		}
	}
}

func TestCallsAreComparedInVisibleScenariosAlone(t *testing.T) {
	t.Parallel()
	const ordering = `sigil.get("/cart") sigil.post("/orders") sigil.post("/close") `
	const waiting = `for _ = 1, 100 do if #sigil.stub("mail"):calls() == 0 then sigil.sleep(0.002) end end`
	job := stubbedJob(t, []scenario.File{file("a", ordering+waiting)}, charging(7, true), charging(5, false))
	job.Diff, job.Holdouts = true, 1
	session := start(t.Context(), t, observer.Options{}, job)
	results, err := session.Visible()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range results[0].Changes {
		got = append(got, fmt.Sprint(c.Kind, " ", c.Endpoint, ": ", c.Field))
	}
	want := []string{"breaking POST /orders: call pay POST /charges amount", "breaking POST /close: call mail POST /send"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	hidden, err := session.Holdouts([]scenario.File{file("h", ordering+`expect(#sigil.stub("pay"):calls() == 1)`)}, nil, nil)
	if sent, _ := json.Marshal(hidden); err != nil || hidden[0].Failure() != nil || bytes.Contains(sent, []byte("charges")) {
		t.Errorf("got %v, and of the holdout: %s", err, sent)
	}
}
