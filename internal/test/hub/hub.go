// Package hub gives a test a GitHub of its own: a twin on a loopback port, with its traffic checked against GitHub's
// API descriptions. It acts as people do, over HTTP and real git, and never through the client under test.
//
// Start with [New] and [Hub.CreateRepo]. Anything that goes wrong ends the test, so call from the test's goroutine.
package hub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
	"github.com/sigil-ci/sigil-ci/twins"
)

const (
	// Admin is the login that sets repositories up, and that can bypass every ruleset added here.
	Admin = "admin"
	// Author is the login that opens pull requests unless another is named.
	Author = "author"
)

// UserToken returns the token of a login, who has write access unless given another role.
func UserToken(login string) string { return "twin-" + login }

// Options configures a [Hub].
type Options struct {
	// Now is the clock of the twin and of commits. The default is the machine's.
	Now func() time.Time
	// Seed fixes the twin's random faults.
	Seed uint64
}

// Hub is a running twin.
type Hub struct {
	// URL is the root of the API, of pages and of git.
	URL string

	branches atomic.Int32 // numbers the branches that OpenPull names
	t        testing.TB
	now      func() time.Time
	client   *http.Client
}

// New starts a twin, which stops when the test ends.
func New(t testing.TB, opts Options) *Hub {
	t.Helper()
	if opts.Now == nil {
		opts.Now = time.Now
	}
	twin, err := twins.New(twins.Options{Dir: t.TempDir(), Now: opts.Now, Seed: opts.Seed})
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
	return &Hub{URL: server.URL, t: t, now: opts.Now, client: server.Client()}
}

// object is a JSON request body.
type object = map[string]any

// Call makes a REST call as a login, and decodes the reply into result. body and result may be nil.
func (h *Hub) Call(login, method, path string, body, result any) {
	h.t.Helper()
	if _, err := h.Try(login, method, path, body, result); err != nil {
		h.t.Fatal(err)
	}
}

// Try is [Hub.Call] for a call that may be refused: it returns the status, and the refusal as an error.
func (h *Hub) Try(login, method, path string, body, result any) (int, error) {
	h.t.Helper()
	return h.send(UserToken(login), login, method, path, body, result)
}

func (h *Hub) send(token, login, method, path string, body, result any) (int, error) {
	h.t.Helper()
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			h.t.Fatal(err)
		}
	}
	req, err := http.NewRequest(method, h.URL+path, &payload)
	if err != nil {
		h.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := h.client.Do(req)
	if err != nil {
		h.t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		h.t.Fatalf("%s %s: %v", method, path, err)
	}
	if resp.StatusCode/100 != 2 {
		return resp.StatusCode, fmt.Errorf("%s %s as %s: %s: %s", method, path, login, resp.Status, reply)
	}
	if result != nil {
		if err := json.Unmarshal(reply, result); err != nil {
			h.t.Fatalf("%s %s: %v", method, path, err)
		}
	}
	return resp.StatusCode, nil
}

// list reads every page of a REST list.
func list[T any](h *Hub, path string) []T {
	h.t.Helper()
	var all []T
	for page := 1; ; page++ {
		var items []T
		h.Call(Admin, http.MethodGet, fmt.Sprintf("%s?per_page=100&page=%d", path, page), nil, &items)
		if all = append(all, items...); len(items) < 100 {
			return all
		}
	}
}

// graphQL runs a query or mutation as a login, and decodes its data into result, which may be nil.
func (h *Hub) graphQL(login, query string, variables object, result any) {
	h.t.Helper()
	reply := struct {
		Data   any
		Errors []struct{ Message string }
	}{Data: result}
	h.Call(login, http.MethodPost, "/graphql", object{"query": query, "variables": variables}, &reply)
	if len(reply.Errors) > 0 {
		h.t.Fatalf("%s as %s: %s", query, login, reply.Errors[0].Message)
	}
}

// User is an account, as replies name it.
type User struct{ Login string }
