package httpclient_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// serveTargets answers with the target of the request line, which Go's server might refuse.
// A request for /dir/from is sent on to its To header.
func serveTargets(t *testing.T) string {
	return serveInTurn(t, func(conn net.Conn) {
		var target, location string
		for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != ""; {
			if to, ok := strings.CutPrefix(lines.Text(), "To: "); ok {
				location = to
			} else if target == "" {
				target = strings.Fields(lines.Text())[1]
			}
		}
		if target == "/dir/from" {
			fmt.Fprintf(conn, "HTTP/1.1 302 Found\r\nLocation: %s\r\n\r\n", location)
		} else {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n", target)
		}
	})
}

func TestPathsAndQueriesAreEscapedAsBrowsersDo(t *testing.T) {
	own := serveTargets(t)
	client := newClient(t, httpclient.Reach{Own: own})
	check := func(req httpclient.Request, want string) {
		t.Helper()
		if reply, err := client.Do(t.Context(), req); err != nil || string(reply.Body) != want || reply.URL != own+want {
			t.Errorf("%+v: got %+v, %v, want %s", req, reply, err, want)
		}
	}
	redirect := func(to string) httpclient.Request {
		return httpclient.Request{Path: "/dir/from", Header: http.Header{"To": {to}}}
	}
	for written, want := range map[string]string{
		"/100%":                "/100%",
		"/%zz %2f?p=5%&q=%2B+": "/%zz%20%2f?p=5%&q=%2B+",
		"/a%2Fb c":             "/a%2Fb%20c",
		"/%41%25/é":            "/%41%25/%C3%A9",
		"/a?q=é":               "/a?q=%C3%A9",
		`/a?f={"a":2}`:         "/a?f={%22a%22:2}",
		`/{a}|"b"/[c];d=(e)*!`: "/%7Ba%7D%7C%22b%22/[c];d=(e)*!",
		"/a?b[]=<1>;c?d#e%":    "/a?b[]=%3C1%3E;c?d",
		"/a//b?":               "/a//b?",
	} {
		check(httpclient.Request{Path: written}, want)
		check(httpclient.Request{Path: own + written}, want)
		check(redirect(written), want)
		check(redirect(own+written), want)
	}
	check(httpclient.Request{Path: "/a\r\nb?c\n\x00"}, "/a%0D%0Ab?c%0A%00")
	check(httpclient.Request{Path: "/a/../b"}, "/a/../b")
	check(httpclient.Request{Path: "//a b"}, "//a%20b")
	check(httpclient.Request{Path: own + "?a"}, "/?a")
	check(httpclient.Request{Path: "/5%?a#b", Query: url.Values{"c": {"%"}}}, "/5%?a&c=%25")
	for to, want := range map[string]string{"5% a%2Fb": "/dir/5%%20a%2Fb", "../é": "/%C3%A9", "?q=é": "/dir/from?q=%C3%A9"} {
		check(redirect(to), want)
	}
}

// relay sets the cookies in "set" and redirects to "to", or else answers with what it was sent.
func relay(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	w.Header()["Set-Cookie"] = query["set"]
	if query.Has("to") {
		status := http.StatusFound
		_, _ = fmt.Sscan(query.Get("status"), &status)
		w.Header().Set("Location", query.Get("to"))
		w.WriteHeader(status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	switch r.URL.Path {
	case "/request":
		fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
	case "/host":
		fmt.Fprint(w, r.Host)
	default:
		fmt.Fprint(w, strings.Join(slices.Concat(r.Header["Cookie"], r.Header["Authorization"]), " | "))
	}
}

func via(to string, set ...string) string {
	return "/dir/from?" + url.Values{"to": {to}, "set": set}.Encode()
}

func TestCookiesAcrossRedirects(t *testing.T) {
	own, other := serve(t, http.HandlerFunc(relay)), serve(t, http.HandlerFunc(relay))
	client := newClient(t, httpclient.Reach{Own: own, Allowed: []string{other}})
	given := http.Header{"Cookie": {"a=1", "b=2"}}
	for _, c := range []struct {
		path   string
		header http.Header
		want   string
	}{
		{"/", given, "a=1; b=2"},
		{via("/", "s=1; Path=/; Secure; HttpOnly"), nil, "s=1"},
		{"/", nil, ""},
		{via("/", "a=3; Path=/", `j={"é": 1}; Path=/`), given, `b=2; a=3; j={"é": 1}`},
		{via("/", "a=; Path=/; Max-Age=0", "b=x; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT"), given, ""},
		{via("/dirt", "a=3", "s=1; Path=/dir"), given, "a=1; b=2"},
		{via("/dir/x", "s=1; Path=/", "s=2"), nil, "s=2; s=1"},
		{via(via("x", "s=2"), "s=1", "t=1"), nil, "s=2; t=1"},
		{via("x", "s=1; Domain=else.test", "t=1; Domain=0.0.1", "u=1; Domain=127.0.0.1"), nil, "u=1"},
		{via("http://a.shop.test/dir/", "s=1; Domain=.Shop.test", "t=1; Domain=test"), http.Header{"Host": {"a.shop.test"}}, "s=1"},
		{via(other, "s=1; Path=/", "t=1; Path=/; Domain=127.0.0.1"), http.Header{"Cookie": {"a=1"}, "Authorization": {"dummy"}}, ""},
		{via(other+via(own, "a=3; Path=/"), "s=1; Path=/"), given, "a=1; b=2; s=1"},
		{strings.Replace(own, "//", "//ann:dummy@", 1) + via("/"), nil, "Basic YW5uOmR1bW15"},
	} {
		wantBody(t, client, httpclient.Request{Path: c.path, Header: c.header}, c.want)
	}
}

func TestOnlyAPostOrASeeOtherBecomesAGet(t *testing.T) {
	client := newClient(t, httpclient.Reach{Own: serve(t, http.HandlerFunc(relay))})
	for sent, want := range map[string]string{
		"POST 301": "GET  ", "POST 302": "GET  ", "PUT 303": "GET  ", "PUT 302": "PUT a/b text", "POST 307": "POST a/b text",
	} {
		method, status, _ := strings.Cut(sent, " ")
		req := httpclient.Request{Method: method, Path: via("/request") + "&status=" + status, Body: []byte("text")}
		req.Header = http.Header{"Content-Type": {"a/b"}}
		wantBody(t, client, req, want)
	}
}

func TestARedirectToTheRequestsHostHeaderStaysOnTheSide(t *testing.T) {
	outside := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.URL) }))
	own, other := serve(t, http.HandlerFunc(relay)), serve(t, http.HandlerFunc(relay))
	client := newClient(t, httpclient.Reach{Own: own, Allowed: []string{other}})
	shop := http.Header{"Host": {"shop.invalid"}, "Authorization": {"dummy"}}
	for to, want := range map[string]string{
		"http://shop.invalid/host": "shop.invalid", "/host": "shop.invalid", "//SHOP.invalid:80" + via("/host"): "SHOP.invalid:80",
		"http://shop.invalid/": "dummy", other + "/host": other[len("http://"):],
	} {
		wantBody(t, client, httpclient.Request{Path: via(to), Header: shop}, want)
	}
	outsideHost := outside[len("http://"):]
	wantBody(t, client, httpclient.Request{Path: via(outside + "/host"), Header: http.Header{"Host": {outsideHost}}}, outsideHost)
	for _, path := range []string{
		via("http://shop.invalid:81/"), via("https://shop.invalid/"), via("http://a.shop.invalid/"), via("mailto:a"),
		"http://shop.invalid/",
	} {
		_, err := client.Do(t.Context(), httpclient.Request{Path: path, Header: shop})
		if _, pinned := errors.AsType[*httpclient.PinningError](err); !pinned {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
