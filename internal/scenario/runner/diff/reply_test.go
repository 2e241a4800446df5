package diff_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func TestHeadersAndCookiesAreCompared(t *testing.T) {
	const cookie = "Set-Cookie: sid=«token»; Path=/; HttpOnly; Expires=«http+1h»"
	for _, c := range []bodyCase{
		{"Cache-Control: no-store", "Cache-Control: public", "breaking: the header `cache-control` was no-store, is now public"},
		{"X-Frame-Options: DENY", "", "breaking: the header `x-frame-options` is gone"},
		{"", "X-Request-Id: «token»", "additive: the header `x-request-id` is new"},
		{"", "Access-Control-Allow-Origin: *", "breaking: the header `access-control-allow-origin` is new"},
		{"", "Location: /b", "breaking: the header `location` is new"},
		{"", cookie, "breaking: the cookie `sid` is new"},
		{cookie, "", "breaking: the cookie `sid` is gone"},
		{cookie, strings.Replace(cookie, "; HttpOnly", "", 1), "breaking: the cookie `sid httponly` is gone"},
		{cookie, cookie + "; Domain=example.com", "breaking: the cookie `sid domain` is new"},
		{cookie, strings.Replace(cookie, "+1h", "+30d", 1), "breaking: the cookie `sid expires` was {now + 60 minutes…"},
		{cookie + "\nSet-Cookie: b=1", "Set-Cookie: b=1\nSet-Cookie: sid=«token»; httponly; expires=«http+1h»; path=/", ""},
		{"Location: http://«host»/orders/«int»", "Location: http://«host»/orders/«int»", ""},
		{"Location: /orders/«int»", "Location: /order/«int»", "breaking: the header `location` was /orders/…"},
		{"Allow: «[, |GET|PUT|POST]»", "Allow: «[, |GET|PUT|POST]»", ""},
		{"Allow: «[, |GET|PUT|POST]»", "Allow: «[, |GET|PUT]»", "breaking: the header `allow` was …"},
		{"Content-Length: 2\nDate: «http+1h»\nEtag: a", "Transfer-Encoding: chunked\nConnection: close\nEtag: b", ""},
		{"Etag: a", "", "breaking: the header `etag` is gone"},
	} {
		with := func(headers string) service {
			return serving(jsonType, "{}", strings.FieldsFunc(headers, func(r rune) bool { return r == '\n' })...)
		}
		if got := restarting.compare(t, with(c.was), with(c.now)); !fits(got.String(), c.want) {
			t.Errorf("from %q to %q: got %q, want %q", c.was, c.now, got, c.want)
		}
	}
}

func redirected(status int, location string, headers ...string) diff.Exchange {
	e := reply(200, textType, "")
	hop := reply(status, "", "", append(headers, "Location: "+location)...).Reply
	e.Reply.Redirects = []httpclient.Redirect{{Status: status, Header: hop.Header}}
	return e
}

func unanswered(how httpclient.NoReply) diff.Exchange {
	e := reply(0, "", "")
	e.NoReply, e.Reply = how, httpclient.Reply{}
	return e
}

func TestTheKindOfAChangeOfStatus(t *testing.T) {
	status := func(code int) diff.Exchange { return reply(code, textType, http.StatusText(code)) }
	at := func(target string, code int) diff.Exchange {
		e := status(code)
		e.Site, e.Request.Target, e.Endpoint = fmt.Sprint(target, code/300), target, diff.Endpoint("GET", target, nil)
		return e
	}
	found := func(e diff.Exchange) diff.Exchange { e.Reply.Status = 200; return e }
	for _, c := range []struct {
		was, now service
		want     string
	}{
		{always(status(200)), always(status(201)), "breaking: the status was 200, is now 201"},
		{always(status(200)), always(status(401)), "breaking: the status was 200, is now 401"},
		{always(status(400)), always(status(200)), "breaking: the status was 400, is now 200"},
		{always(status(401)), always(status(200)), "access: the status was 401, is now 200"},
		{always(status(403)), always(status(204)), "access: the status was 403, is now 204"},
		{always(status(403)), always(status(404)), "breaking: the status was 403, is now 404"},
		{always(redirected(302, "/login?next=/a")), always(status(200)), "access: the status was 302 then 200, is now 200"},
		{always(status(401)), always(redirected(302, "/login")), "breaking: the status was 401, is now 302 then 200"},
		{always(status(404)), always(status(200)), "additive: the status was 404, is now 200"},
		{always(status(405)), always(status(200)), "additive: the status was 405, is now 200"},
		{always(at("/orders/7", 404)), always(found(at("/orders/7", 404))), "breaking: the status was 404, is now 200"},
		{always(at("/users", 201), at("/users/ann", 404)), always(at("/users", 201), found(at("/users/ann", 404))), "breaking: …"},
		{always(status(200)), always(status(503)), "crash: the status was 200, is now 503"},
		{always(status(404)), always(unanswered(httpclient.TimedOut)), "crash: the status was 404, is now no reply in time"},
		{always(status(200)), always(unanswered(httpclient.Disconnected)), "crash: the status was 200, is now a dropped connection"},
		{always(status(200)), always(diff.Exchange{Site: "a.lua:1:", Unusable: true}), "crash: … is now an unusable reply"},
		{always(status(500)), always(status(200)), "breaking: the status was 500, is now 200"},
		{always(status(503)), always(status(500)), "breaking: the status was 503, is now 500"},
		{always(status(503)), always(status(503)), ""},
		{always(redirected(302, "/b")), always(redirected(301, "/b")), "breaking: the status was 302 then 200, is now 301 then 200"},
		{always(redirected(302, "/b")), always(redirected(302, "/c")), "breaking: the header `location of redirect 1` was /b, is now /c"},
		{
			always(redirected(302, "/b", "Set-Cookie: a=1; Secure")), always(redirected(302, "/b", "Set-Cookie: a=1")),
			"breaking: the cookie `a secure of redirect 1` is gone",
		},
		{serving(jsonType, "1"), serving(htmlType, "2"), `breaking: the content type was "application/json", is now "text/html"`},
		{serving(jsonType, "1"), serving("Application/JSON; charset=utf-8", "1"), ""},
		{serving("text/plain; charset=utf-8", ""), serving("text/plain; charset=latin1", ""), "breaking: …was utf-8, is now latin1"},
	} {
		got := restarting.compare(t, c.was, c.now)
		if !fits(got.String(), c.want) || strings.HasPrefix(c.want, "additive") && got.starts > 1 {
			t.Errorf("got %q in %d starts, want %q", got, got.starts, c.want)
		}
	}
}

func from(site, body string) diff.Exchange {
	e := reply(200, jsonType, body)
	e.Site, e.Endpoint = site, "GET /"+site
	return e
}

func TestRequestsArePairedByLineAndTurn(t *testing.T) {
	was := always(from("skipped", "0"), from("loop", "1"), from("loop", "2"), from("loop", "2"))
	now := always(from("loop", "1"), from("added", "0"), from("loop", "3"), from("loop", "3"))
	got := external.compare(t, was, now)
	if got.String() != "breaking: the body was 2, is now 3" || got.changes[0].Endpoint != "GET /loop" {
		t.Errorf("got %+v", got.changes)
	}
}

func TestRequestsPastTheBoundAreStillCompared(t *testing.T) {
	long := func(last string, status int) service {
		late := from("loop", "1")
		late.Reply.Status = status
		return always(append(slices.Repeat([]diff.Exchange{from("loop", "1")}, 1100), late, from("last", last))...)
	}
	const want = "crash: the status was 200, is now 500; breaking: the body was 1, is now 2"
	if got := external.compare(t, long("1", 200), long("2", 500)); got.String() != want {
		t.Errorf("got %q", got)
	}
}

func TestAnEndpointHoldsNothingThatARunDraws(t *testing.T) {
	named := func(body string) service {
		return func(m moment) []diff.Exchange {
			e := reply(200, jsonType, body)
			e.Endpoint = "GET /users/" + token(m.seeded, 4) + "/keys"
			return []diff.Exchange{e}
		}
	}
	if got := external.compare(t, named("1"), named("2")).changes; len(got) != 1 || got[0].Endpoint != "GET /users/{id}/keys" {
		t.Errorf("got %+v", got)
	}
}

func TestManyChangesKeepTheGravestAndAKeyForTheRest(t *testing.T) {
	object := func(prefix string, n int, more string) service {
		var members []string
		for i := range n {
			members = append(members, fmt.Sprintf(`"%s%03d":1`, prefix, i))
		}
		return serving(jsonType, "{"+strings.Join(members, ",")+more+"}")
	}
	got := external.compare(t, object("z", 1, ""), object("a", 150, "")).changes
	if len(got) != 100 || got[0].Message != "`z000` is gone" || !strings.Contains(got[99].Message, "; and 51 more changes") {
		t.Errorf("got %d, from %+v to %+v", len(got), got[0], got[len(got)-1])
	}
	one := external.compare(t, object("a", 150, `,"x":1`), object("b", 1, ""))
	other := external.compare(t, object("a", 150, `,"y":1`), object("b", 1, ""))
	if one.changes[99].Digest == other.changes[99].Digest {
		t.Error("the changes that do not fit are in no digest")
	}
}

func TestSecretsAreMaskedInAllThatIsShown(t *testing.T) {
	const secret = "dummy-0123456789abcdef-a-cut-would-split"
	e := external
	e.Hide = func(text string) string { return strings.ReplaceAll(text, secret, "***") }
	leaking := func(media, body string) service {
		x := reply(200, media, strings.ReplaceAll(body, "$", secret), "X-"+media[:4]+": "+secret)
		x.Endpoint = "GET /" + secret
		x.Request = diff.Request{Method: "PUT", Target: "/?" + secret, Header: http.Header{"Key": {secret}}, Body: []byte(secret)}
		return always(x)
	}
	long := strings.Repeat("x ", 30)
	for _, c := range [][3]string{
		{jsonType, `{"$":"$ 1"}`, `{"$":"$ 2"}`},
		{jsonType, `"` + long + `$ 1"`, `"` + long + `$ 2"`},
		{textType, long + "$ " + long[:10] + "1", long + "$ " + long[:10] + "2"},
		{htmlType, "<p>a</p>", "<p>a</p><p>" + long + "$</p>"},
	} {
		got := fmt.Sprint(e.compare(t, leaking(c[0], c[1]), leaking(c[0], c[2])).changes)
		if !strings.Contains(got, "***") || strings.Contains(got, "dummy") || strings.Contains(got, "split") {
			t.Errorf("got %s", got)
		}
	}
}

func commandFor(t *testing.T, r diff.Request) string {
	asked := func(body string) service {
		e := reply(200, jsonType, body)
		e.Request = r
		return always(e)
	}
	return external.compare(t, asked("1"), asked("2")).changes[0].Request
}

func TestARequestIsOneLineThatAShellReadsBack(t *testing.T) {
	bash := need.Program(t, "bash")
	for _, text := range []string{`{"a":"it's $(true) ` + "`true`" + ` !1  \\"}`, "two\nlines\t'", "@file", "\xff\u2028"} {
		header := http.Header{"Content-Type": {"a'b"}}
		line := commandFor(t, diff.Request{Method: "PUT", Target: "/a?b=[1]&c='", Header: header, Body: []byte(text)})
		out, err := exec.CommandContext(t.Context(), bash, "-c", `curl() { printf '%s\0' "$@"; }; SIGIL_ENV_URL=base; `+line).Output()
		want := []string{"-i", "-X", "PUT", "--globoff", "base/a?b=[1]&c='", "-H", "Content-Type: a'b", "--data-raw", text, ""}
		if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got, want) || strings.ContainsAny(line, "\n\t\u2028") {
			t.Errorf("%s gave %q, %v", line, got, err)
		}
	}
}

func TestARequestIsBoundedAndHasNoPort(t *testing.T) {
	header := http.Header{"Big": {strings.Repeat("x", 5000)}, "Content-Type": {"a/b"}, "Origin": {"http://127.0.0.1:41001"}}
	const want = `curl -i "$SIGIL_ENV_URL"'/a' -H 'Content-Type: a/b' -H 'Origin: http://service'` +
		` # without the parts that are long or binary`
	if got := commandFor(t, diff.Request{Method: "POST", Target: "/a", Header: header, Body: make([]byte, 5000)}); got != want {
		t.Errorf("got %s", got)
	}
}
