package ghclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// The tests in this file cover replies that the twin never gives, and waits that are too long to sit through.

var (
	acmeAPI = ghclient.Repo{Owner: "acme", Name: "api"}
	someSHA = strings.Repeat("a", 40)
	kinds   = []error{
		ghclient.ErrNotFound, ghclient.ErrUnauthorized, ghclient.ErrForbidden, ghclient.ErrRateLimited,
		ghclient.ErrUnavailable, ghclient.ErrHeadMoved, ghclient.ErrBaseMoved, ghclient.ErrChecksPending,
		ghclient.ErrChecksFailing, ghclient.ErrNoQueue, ghclient.ErrStatusCap, ghclient.ErrRefused,
		ghclient.ErrBehind, ghclient.ErrStacked, ghclient.ErrNotReady,
	}
	pending = ghclient.Status{Context: "sigil/api", State: ghclient.StatusPending, Description: "sigil: evaluating"}
)

// wantKind checks that err is of that kind and no other.
func wantKind(t *testing.T, err, want error) {
	t.Helper()
	for _, kind := range kinds {
		if is := errors.Is(err, kind); is != errors.Is(want, kind) {
			t.Errorf("errors.Is(%v, %q) = %v", err, kind, is)
		}
	}
}

func newClient(t testing.TB, opts ghclient.Options) *ghclient.Client {
	t.Helper()
	client, err := ghclient.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// inMemory is a transport that hands each request to a handler.
type inMemory http.HandlerFunc

func (h inMemory) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, req)
	return recorder.Result(), req.Context().Err()
}

// scripted returns a client with the default bounds whose requests never leave the process.
func scripted(t *testing.T, handler inMemory) *ghclient.Client {
	t.Helper()
	return newClient(t, ghclient.Options{APIURL: "https://git.example/api/v3", Token: "dummy", Transport: handler})
}

func always(status int, body string) inMemory {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestRESTRepliesAreClassified(t *testing.T) {
	const capped = "This SHA and context has reached the maximum number of statuses."
	for _, c := range []struct {
		name   string
		status int
		body   string
		want   error
	}{
		{
			"details as objects", 422, `{"message":"Validation Failed","errors":[{"code":"custom","message":"` + capped + `"}]}`,
			ghclient.ErrStatusCap,
		},
		{"details as strings", 422, `{"message":"Validation Failed","errors":["` + capped + `"]}`, ghclient.ErrStatusCap},
		{"details as one string", 422, `{"message":"Validation Failed","errors":"` + capped + `"}`, ghclient.ErrStatusCap},
		{"base moved", 405, `{"message":"Base branch was modified. Review and try the merge again."}`, ghclient.ErrBaseMoved},
		{
			"a rule's pending check", 405,
			`{"message":"Repository rule violations found\n\nRequired status check \"ci\" is in progress.\n\n"}`, ghclient.ErrChecksPending,
		},
		{"several pending checks", 405, `{"message":"2 of 2 required status checks are expected."}`, ghclient.ErrChecksPending},
		{
			"pending and failing checks", 405, `{"message":"2 of 3 required status checks have not succeeded: 1 expected and 1 failing."}`,
			ghclient.ErrChecksFailing,
		},
		{
			"a check named after a state", 405, `{"message":"Required status check \"failing tests\" is expected."}`,
			ghclient.ErrChecksPending,
		},
		{"behind", 405, `{"message":"Head branch is out of date. Review and try the merge again."}`, ghclient.ErrBehind},
		{"a title that quotes a refusal", 422, `{"message":"Failed to remove PR #1 'Merging stacked PRs'"}`, ghclient.ErrRefused},
		{"unknown wording", 405, `{"message":"Not today"}`, ghclient.ErrRefused},
		{"unknown status", 451, ``, ghclient.ErrRefused},
		{"a proxy's error page", 502, `<html>Bad Gateway</html>`, ghclient.ErrUnavailable},
		{"a proxy's sign-in page", 200, `<html>Sign in</html>`, ghclient.ErrUnavailable},
		{"an empty success", 201, ``, ghclient.ErrUnavailable},
		{"a success without the status", 201, `{}`, ghclient.ErrUnavailable},
		{"a secondary limit without headers", 403, `{"message":"You have exceeded a secondary rate limit."}`, ghclient.ErrRateLimited},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, err := scripted(t, always(c.status, c.body)).PostStatus(t.Context(), acmeAPI, someSHA, pending)
				wantKind(t, err, c.want)
				if text := fmt.Sprint(err); !strings.HasPrefix(text, "post a status on acme/api@aaaaaaa: ") ||
					strings.Contains(text, "\n") {
					t.Errorf("want one line that opens with the operation, got %q", text)
				}
			})
		})
	}
}

func TestGraphQLFailuresInsideA200(t *testing.T) {
	for body, want := range map[string]error{
		`{"data":null,"errors":[{"type":"RATE_LIMITED","message":"API rate limit exceeded"}]}`:                ghclient.ErrRateLimited,
		`{"errors":[{"message":"Something went wrong while executing your query."}]}`:                         ghclient.ErrUnavailable,
		`{"errors":[{"message":"Field 'mergeQueue' doesn't exist on type 'Repository'"}]}`:                    ghclient.ErrRefused,
		`{"data":{"repository":{"id":"R","mergeQueue":null}},"errors":[{"type":"FORBIDDEN","message":"No"}]}`: ghclient.ErrForbidden,

		`{"data":{"repository":{"id":"R","mergeQueue":
			{"entries":{"nodes":[{"position":1,"pullRequest":null}]}}}}}`: ghclient.ErrUnavailable,
		`{"data":{"repository":null}}`: ghclient.ErrUnavailable,
		`{}`:                           ghclient.ErrUnavailable,
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := scripted(t, always(200, body)).Queue(t.Context(), acmeAPI, "main")
			wantKind(t, err, want)
		})
	}
}

func TestWaitsAreBounded(t *testing.T) {
	limited := func(header func() http.Header) inMemory {
		return func(w http.ResponseWriter, r *http.Request) {
			for name, values := range header() {
				w.Header()[name] = values
			}
			always(http.StatusForbidden, `{"message":"API rate limit exceeded"}`)(w, r)
		}
	}
	resetIn := func(wait time.Duration) inMemory {
		return limited(func() http.Header {
			return http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(time.Now().Add(wait).Unix())}}
		})
	}
	for _, c := range []struct {
		name        string
		handler     inMemory
		want        error
		requests    int
		least, most time.Duration
	}{
		{"a failing server", always(503, ""), ghclient.ErrUnavailable, 4, time.Second, 5 * time.Second},
		{
			"a silent server", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
			ghclient.ErrUnavailable, 4, 61 * time.Second, 65 * time.Second,
		},
		{"a definite answer", always(404, `{"message":"Not Found"}`), ghclient.ErrNotFound, 1, 0, 0},
		{
			"retry-after", limited(func() http.Header { return http.Header{"Retry-After": {"40"}} }),
			ghclient.ErrRateLimited, 3, 80 * time.Second, 80 * time.Second,
		},
		{"a limit without headers", always(429, ""), ghclient.ErrRateLimited, 2, time.Minute, time.Minute},
		{"a quota that resets soon", resetIn(50 * time.Second), ghclient.ErrRateLimited, 2, 50 * time.Second, 50 * time.Second},
		{"a quota that resets late", resetIn(time.Hour), ghclient.ErrRateLimited, 1, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				requests, start := 0, time.Now()
				_, err := scripted(t, func(w http.ResponseWriter, r *http.Request) {
					requests++
					c.handler(w, r)
				}).Statuses(t.Context(), acmeAPI, someSHA)
				wantKind(t, err, c.want)
				if took := time.Since(start); requests != c.requests || took < c.least || took > c.most || hint.Of(err) == "" {
					t.Errorf("%d requests in %s with hint %q; want %d in %s to %s, and a hint",
						requests, took, hint.Of(err), c.requests, c.least, c.most)
				}
			})
		})
	}
}

func TestTheContextEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := scripted(t, always(429, "")).Pull(ctx, acmeAPI, 1, ghclient.WithoutStatuses)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestAPermanentRedirectKeepsTheWrite(t *testing.T) {
	var got string
	_, err := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasPrefix(r.URL.Path, "/api/v3/repos/") {
			http.Redirect(w, r, "/api/v3/repositories/7/statuses/"+someSHA, http.StatusMovedPermanently)
			return
		}
		got = fmt.Sprintln(r.Method, r.Header.Get("Authorization"), r.Header.Get("X-GitHub-Api-Version"), string(body))
		always(http.StatusCreated, `{"id":1}`)(w, r)
	}).PostStatus(t.Context(), acmeAPI, someSHA, pending)
	if err != nil || !strings.HasPrefix(got, `POST Bearer dummy 2022-11-28 {"state":"pending"`) {
		t.Errorf("the new address got %q, and the caller %v", got, err)
	}
}

func TestRedirectsStayOnTheHostAndEnd(t *testing.T) {
	for location, wantRequests := range map[string]int{
		"https://other.example/api/v3/x":    1,
		"http://git.example/api/v3/x":       1,
		"https://git.example:8443/api/v3/x": 1,
		"/api/v3/round-and-round":           6,
	} {
		requests := 0
		_, err := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			requests++
			http.Redirect(w, r, location, http.StatusTemporaryRedirect)
		}).Statuses(t.Context(), acmeAPI, someSHA)
		wantKind(t, err, ghclient.ErrRefused)
		if requests != wantRequests {
			t.Errorf("a redirect to %s took %d requests, want %d", location, requests, wantRequests)
		}
	}
}

func TestAListThatNeverEndsIsAnError(t *testing.T) {
	list, err := scripted(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `<https://git.example/api/v3/x?page=2>; rel="next"`)
		fmt.Fprint(w, `[{"id":1}]`)
	}).Statuses(t.Context(), acmeAPI, someSHA)
	wantKind(t, err, ghclient.ErrRefused)
	if list != nil {
		t.Errorf("got a partial list: %v", list)
	}
}

func TestBadArgumentsSendNothing(t *testing.T) {
	var requests atomic.Int32
	client, ctx := scripted(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) }), t.Context()
	for name, err := range map[string]error{
		"merge without a head":    errOf(client.Merge(ctx, acmeAPI, 1, "", ghclient.MethodSquash)),
		"merge without a method":  errOf(client.Merge(ctx, acmeAPI, 1, someSHA, "")),
		"enqueue without a head":  client.Enqueue(ctx, acmeAPI, ghclient.PullSummary{Number: 1}, ""),
		"status on a branch":      errOf(client.PostStatus(ctx, acmeAPI, "main", pending)),
		"status without context":  errOf(client.PostStatus(ctx, acmeAPI, someSHA, ghclient.Status{State: ghclient.StatusSuccess})),
		"path in a repository":    errOf(client.Statuses(ctx, ghclient.Repo{Owner: "acme", Name: "api/x"}, someSHA)),
		"path in a login":         errOf(client.Permission(ctx, acmeAPI, "../admin")),
		"oversized comment":       errOf(client.CreateComment(ctx, acmeAPI, 1, strings.Repeat("x", ghclient.MaxCommentLength+1))),
		"oversized comment, edit": client.EditComment(ctx, acmeAPI, 1, strings.Repeat("x", ghclient.MaxCommentLength+1)),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if requests.Load() != 0 {
		t.Errorf("%d requests were sent", requests.Load())
	}
}

func errOf[T any](_ T, err error) error { return err }
