package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
)

// Fault adds one of the twin's faults, from the members of its JSON object.
func (w *World) Fault(members string) {
	w.T.Helper()
	w.API("maintainer", "POST", "/__twin/faults", "{"+members+"}", nil)
}

// ClearFaults makes the twin steady again.
func (w *World) ClearFaults() { w.API("maintainer", "DELETE", "/__twin/faults", "", nil) }

// Call is a request that the twin got.
type Call struct {
	Method, Path, Actor, Operation string
	Write, Git                     bool
	Status                         int
}

// Traced returns the requests that the twin got while work ran.
func (w *World) Traced(work func()) (calls []Call) {
	w.T.Helper()
	w.API("maintainer", "DELETE", "/__twin/trace", "", nil)
	work()
	w.API("maintainer", "GET", "/__twin/trace", "", &calls)
	return calls
}

// WantNoWrites checks that work writes nothing to GitHub or the ledger.
func (w *World) WantNoWrites(work func()) {
	w.T.Helper()
	for _, c := range w.Traced(work) {
		if c.Write {
			w.T.Errorf("it wrote: %+v", c)
		}
	}
}

// GraphQL sends a query that must succeed.
func (w *World) GraphQL(login, query string, into any) {
	w.T.Helper()
	_, reply := w.Try(login, "POST", "/graphql", fmt.Sprintf(`{"query": %s}`, Must(json.Marshal(query))))
	if strings.Contains(string(reply), `"errors"`) || into != nil && json.Unmarshal(reply, into) != nil {
		w.T.Fatalf("%s gave %s", query, reply)
	}
}

// Once runs action just before the first request that matches. Its own requests pass unseen.
func (w *World) Once(matches func(path, body string) bool, action func()) {
	var hook func(*http.Request)
	hook = func(r *http.Request) {
		body := Must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		if matches(r.URL.Path, string(body)) && w.Before.CompareAndSwap(&hook, nil) {
			action()
		}
	}
	w.Before.Store(&hook)
}

// Try calls the twin as a user. A path that starts with ~ is under the repository.
func (w *World) Try(login, method, path, body string) (status int, reply []byte) {
	w.T.Helper()
	return w.call("twin-"+login, method, path, body)
}

// PostWithToken creates something with a token that may be no person's.
func (w *World) PostWithToken(token, path, body string) {
	w.T.Helper()
	if status, reply := w.call(token, http.MethodPost, path, body); status != http.StatusCreated {
		w.T.Fatalf("POST %s: %d %s", path, status, reply)
	}
}

func (w *World) call(token, method, path, body string) (status int, reply []byte) {
	w.T.Helper()
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		path = "/repos/" + w.Repo + rest
	}
	request := Must(http.NewRequest(method, w.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		w.T.Fatalf("%s %s: %v", method, path, err)
	}
	defer response.Body.Close()
	return response.StatusCode, Must(io.ReadAll(response.Body))
}

// API is Try for a call that must succeed. It decodes the reply into into, unless that is nil.
func (w *World) API(login, method, path, body string, into any) {
	w.T.Helper()
	status, reply := w.Try(login, method, path, body)
	if status >= http.StatusMultipleChoices {
		w.T.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	if into != nil {
		if err := json.Unmarshal(reply, into); err != nil {
			w.T.Fatalf("%s %s: %v in %s", method, path, err, reply)
		}
	}
}

// FaultAt spoils the gate's API call that follows skip others. An outage refuses all its requests from there on, git's too.
func (w *World) FaultAt(way string, skip int) {
	const gate = `"actor": "github-actions[bot]", `
	if way == harden.Outage {
		w.Fault(gate + fmt.Sprintf(`"kind": "error", "status": 403, "skip": %d`, skip))
		return
	}
	w.Fault(gate + fmt.Sprintf(`"kind": %q, "git": false, "skip": %d, "count": 1, "delay_ms": %d`, way, skip, map[string]int{"delay": 300}[way]))
}
