package httpclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// service answers with its name and what it was asked, but for a few paths that misbehave.
func service(name string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
		fmt.Fprint(w, strings.TrimSpace(strings.Join([]string{name, r.Method, r.RequestURI, string(body), r.Header.Get("Cookie")}, " ")))
	})
	mux.HandleFunc("/host", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host) })
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	mux.HandleFunc("/hops/{n}", func(w http.ResponseWriter, r *http.Request) {
		if n, _ := strconv.Atoi(r.PathValue("n")); n > 0 {
			http.Redirect(w, r, strconv.Itoa(n-1), http.StatusFound)
		}
	})
	mux.HandleFunc("/hangup", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "10") })
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 32<<20+1)) })
	return mux
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(t *testing.T, reach httpclient.Reach) *httpclient.Client {
	t.Helper()
	client, err := httpclient.NewClient(reach)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func wantBody(t *testing.T, client *httpclient.Client, req httpclient.Request, want string) {
	t.Helper()
	if reply, err := client.Do(t.Context(), req); err != nil {
		t.Errorf("%+v: %v", req, err)
	} else if string(reply.Body) != want {
		t.Errorf("%+v: got %q, want %q", req, reply.Body, want)
	}
}

func TestWhereARequestGoes(t *testing.T) {
	own, mail, extra := serve(t, service("own")), serve(t, service("mail")), serve(t, service("extra"))
	services := map[string]string{"mail": mail + "/api"}
	client := newClient(t, httpclient.Reach{Own: own + "/v1/", Services: services, Allowed: []string{extra}})
	for want, req := range map[string]httpclient.Request{
		"own GET /v1/a":               {Path: "a"},
		"own PUT /v1/b text":          {Method: http.MethodPut, Path: "/b", Body: []byte("text")},
		"own GET /v1/c?a=b%20c&q=%26": {Path: "/c?a=b c", Query: url.Values{"q": {"&"}}},
		"own GET /outside-the-prefix": {Path: own + "/outside-the-prefix"},
		"mail GET /api/d":             {Path: "/d", Service: "mail"},
		"extra GET /e":                {Path: "/e", Service: "mail", BaseURL: extra},
		"extra GET /f":                {Path: own + "/redirect?to=" + extra + "/f"},
		"shop":                        {Path: own + "/host", Header: http.Header{"Host": {"shop"}}},
	} {
		wantBody(t, client, req, want)
	}
}

func TestASocketIsDialledForTheSidesOwnOriginAlone(t *testing.T) {
	dir, err := os.MkdirTemp("", "sock") // a test's own folder is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: service("socket")}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	extra := serve(t, service("extra"))
	client := newClient(t, httpclient.Reach{Own: serve(t, service("port")), Socket: socket, Allowed: []string{extra}})
	wantBody(t, client, httpclient.Request{Path: "/"}, "socket GET /")
	wantBody(t, client, httpclient.Request{Path: extra}, "extra GET /")
}

func TestNoRequestOrRedirectLeavesTheReach(t *testing.T) {
	outside := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.URL) }))
	own := serve(t, service("own"))
	client := newClient(t, httpclient.Reach{Own: own})
	for name, req := range map[string]httpclient.Request{
		"a whole URL":    {Path: outside},
		"a base":         {Path: "/", BaseURL: outside},
		"a redirect":     {Path: "/redirect?to=" + outside},
		"a user's name":  {Path: own + "@" + strings.TrimPrefix(outside, "http://")},
		"another scheme": {Path: strings.Replace(own, "http:", "https:", 1)},
	} {
		_, err := client.Do(t.Context(), req)
		if _, pinned := errors.AsType[*httpclient.PinningError](err); !pinned || httpclient.NoReplyIn(err) != httpclient.Replied {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTenRedirectsAreFollowedUnlessTheRequestSaysNone(t *testing.T) {
	client := newClient(t, httpclient.Reach{Own: serve(t, service("own"))})
	for want, req := range map[int]httpclient.Request{
		http.StatusOK: {Path: "/hops/10"}, http.StatusFound: {Path: "/hops/1", NoRedirects: true},
	} {
		if reply, err := client.Do(t.Context(), req); err != nil || reply.Status != want {
			t.Errorf("%s: got %+v, %v", req.Path, reply, err)
		}
	}
	if _, err := client.Do(t.Context(), httpclient.Request{Path: "/hops/11"}); fmt.Sprint(err) != "more than 10 redirects" {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheSidesOwnSilenceCountsAgainstIt(t *testing.T) {
	own, extra := serve(t, service("own")), serve(t, service("extra"))
	client := newClient(t, httpclient.Reach{Own: own, Allowed: []string{extra}})
	for _, c := range []struct {
		path, message string
		want          httpclient.NoReply
	}{
		{"/hangup", "the connection closed with no reply", httpclient.Disconnected},
		{"/cut", "read the reply: unexpected EOF", httpclient.Disconnected},
		{"/large", httpclient.ErrReplyTooLarge.Error(), httpclient.Replied},
		{extra + "/hangup", "the connection closed with no reply", httpclient.Replied},
		{"/redirect?to=" + extra + "/cut", "read the reply: unexpected EOF", httpclient.Replied},
	} {
		_, err := client.Do(t.Context(), httpclient.Request{Path: c.path})
		if got := httpclient.NoReplyIn(err); got != c.want || fmt.Sprint(err) != c.message {
			t.Errorf("%s: got %d with %v, want %d with %q", c.path, got, err, c.want, c.message)
		}
	}
}

func TestACallerWhoStopsWaitingHasTimedOut(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	own := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	if _, err := newClient(t, httpclient.Reach{Own: own}).Do(ctx, httpclient.Request{}); httpclient.NoReplyIn(err) != httpclient.TimedOut {
		t.Errorf("got %v", err)
	}
}

func TestAnAddressThatIsNoOriginIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{
		"", "shop:80", "http://", "ftp://ann:dummy@shop.invalid", "http://shop.invalid?a", "http://shop.invalid#a", "http://ann:dummy@[",
	} {
		for _, reach := range []httpclient.Reach{
			{Own: address},
			{Own: "http://own.invalid", Allowed: []string{address}},
			{Own: "http://own.invalid", Services: map[string]string{"mail": address}},
		} {
			if _, err := httpclient.NewClient(reach); err == nil || hint.Of(err) == "" || strings.Contains(err.Error(), "dummy") {
				t.Errorf("%+v: got %v", reach, err)
			}
		}
	}
}
