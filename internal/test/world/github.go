package world

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Fault adds one of the twin's faults, from the members of its JSON object.
func (w *World) Fault(members string) {
	w.T.Helper()
	w.API("maintainer", "POST", "/__twin/faults", "{"+members+"}", nil)
}

// ClearFaults makes the twin steady again, and returns how often its faults fired.
func (w *World) ClearFaults() (fired int) {
	w.T.Helper()
	var faults []struct{ Fired int }
	w.API("maintainer", "GET", "/__twin/faults", "", &faults)
	w.API("maintainer", "DELETE", "/__twin/faults", "", nil)
	for _, fault := range faults {
		fired += fault.Fired
	}
	return fired
}

// ActionsBot is the login of every token from Token.
const ActionsBot = "github-actions[bot]"

// Call is a request that the twin got.
type Call struct {
	Method, Path, Actor, Operation string
	Write, Git                     bool
	Status, Cost                   int
}

// Traced returns the requests that the twin got while work ran.
func (w *World) Traced(work func()) (calls []Call) {
	w.T.Helper()
	w.API("maintainer", "DELETE", "/__twin/trace", "", nil)
	work()
	w.API("maintainer", "GET", "/__twin/trace", "", &calls)
	return calls
}

// APICalls returns the requests that work made of REST and GraphQL, which git's are not.
func (w *World) APICalls(work func()) []Call {
	w.T.Helper()
	return slices.DeleteFunc(w.Traced(work), func(c Call) bool { return c.Git })
}

// SetQuota gives each App and each repository's workflows so many REST calls an hour, and as many GraphQL points.
func (w *World) SetQuota(limit int) {
	w.T.Helper()
	w.API("maintainer", "POST", "/__twin/quota", fmt.Sprintf(`{"limit": %d}`, limit), nil)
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

// GraphQL sends a query that must succeed. It decodes the reply's data into into, unless that is nil.
func (w *World) GraphQL(login, query string, into any) {
	w.T.Helper()
	_, reply := w.Try(login, "POST", "/graphql", fmt.Sprintf(`{"query": %s}`, Must(json.Marshal(query))))
	if strings.Contains(string(reply), `"errors"`) || into != nil && json.Unmarshal(reply, &struct{ Data any }{into}) != nil {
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
	got, err := Send(http.DefaultClient, token, method, w.URL+path, body)
	if err != nil {
		w.T.Fatalf("%s %s: %v", method, path, err)
	}
	return got.Status, got.Body
}

// Reply is as much of an answer as arrived.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes a request that may fail on its way. token may be empty.
func Send(client *http.Client, token, method, address, body string) (Reply, error) {
	request := Must(http.NewRequest(method, address, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, data}, err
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
