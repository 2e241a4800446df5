package engine

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func TestSessions(t *testing.T) {
	b := newBench(t)
	mail := serve(t, testService())
	b.Services, b.Env = map[string]string{"mail": mail}, map[string]wire.EnvValue{"MAIL": {Value: mail}}
	b.helper("with", `return function(...)
		local s = sigil.session()
		s.get("/set", { query = { cookie = { ... } } })
		return s, function(path, opts) return s.get(path or "/echo", opts).json.cookie end
	end`)
	b.holds(t, `
local s = sigil.session() s.post("/login") \
	expect(s:get("/echo").json.cookie == "session=a=1; theme=dark" and s.cookies().theme == "dark" and s:cookies().session == "a=1")
sigil.session().post("/login") expect(sigil.session().get("/echo").json.cookie == "" and sigil.get("/echo").json.cookie == "")
local s, sent = require("lib.with")("a=1", "b=2") s.get("/set", { query = { cookie = { "a=3", "b=; Max-Age=0" } } }) \
	expect(sent() == "a=3" and s.cookies().b == nil)
local s, sent = require("lib.with")("a=1; Max-Age=1", "b=2; Max-Age=99999999999999") sigil.sleep(1) expect(sent() == "b=2")
local s, sent = require("lib.with")("a=1; Path=/echo/in", "b=2; Path=/redirect", "c=3; Domain=shop.invalid") \
	expect(sent() == "" and sent("/redirect?to=/echo/in") == "a=1" and s.cookies().c == nil)
local s, sent = require("lib.with")("a=1", "b=2") \
	expect(sent("/redirect?to=/echo", { headers = { Cookie = "a=forged" } }) == "a=forged; b=2" and sent() == "a=1; b=2")
local s, sent = require("lib.with")("a=1") expect(sent(sigil.env("MAIL") .. "/echo") == "")
local s = sigil.session({ headers = { Cookie = "theme=light; x=1" } }) s.post("/login") \
	expect(s.get("/echo").json.cookie == "x=1; session=a=1; theme=dark")
local s = sigil.service("mail"):session() s.post("/login") local j = s.get("/echo").json \
	expect("http://" .. j.host == sigil.env("MAIL") and j.cookie ~= "")
expect(sigil.service("mail").session({ headers = { ["X-Custom"] = 1 } }).get("/echo").json.custom == "1")
local given = { ["x-custom"] = "a" } local s, other = sigil.session({ headers = given }), sigil.session({ headers = given }) \
	s.headers["x-custom"] = "b" expect(s.get("/echo").json.custom == "b" and other.get("/echo").json.custom == "a") \
	expect(s.get("/echo", { headers = { ["X-CUSTOM"] = "c" } }).json.custom == "c")
local s = sigil.session({ headers = { ["Content-Type"] = "a/b+json" } }) \
	expect(s.post("/echo", { 1 }).json.type == "a/b+json" and s.post("/echo", nil, { form = {} }).json.type:find("urlencoded")) \
	expect(s.post("/parts", nil, { multipart = { a = 1 } }).status == 200)
local s = sigil.session({ basic_auth = { "a", "b" } }) \
	expect(s.get("/echo").json.authorization == "Basic YTpi") \
	expect(s.get("/echo", { basic_auth = { "c", "" } }).json.authorization == "Basic Yzo=")`)

	_, problem := b.file(t, around("", `sigil.session({ header = {} })`), 0)
	wantFailure(t, "unknown option", problem, wire.Crash, `sigil.session has no option "header"`)
	_, problem = b.file(t, `local s = sigil.session() s.get("/") `+around("", ""), 0)
	wantFailure(t, "at the top", problem, wire.Capability, "move this call into run")
}

func TestBasicAuth(t *testing.T) {
	b := newBench(t)
	b.holds(t, `
expect(sigil.get("/echo", { basic_auth = { user = "ann", password = "é:1" } }).json.authorization == "Basic YW5uOsOpOjE=")
expect(sigil.delete("/echo", { basic_auth = false }).json.body == '{"basic_auth":false}')
expect(sigil.get("/echo", { multipart = true }).json.body == '{"multipart":true}')`)
	for options, want := range map[string]string{
		`basic_auth = "ann:x"`:                                         "is a string (want { user, password })",
		`basic_auth = { username = "ann", password = "x" }`:            "a nil for its user",
		`basic_auth = { "a:b", "x" }`:                                  "cannot have a colon",
		`basic_auth = { "a", "b" }, headers = { authorization = "c" }`: "cannot go with an Authorization header",
	} {
		wantFailure(t, options, b.run(t, "", `sigil.post("/echo", nil, { `+options+` })`).Failure, wire.Crash, want)
	}
}

func TestThePastedRequestHasTheSessionAndNoSecret(t *testing.T) {
	b := newBench(t)
	b.Diff, b.Env = true, map[string]wire.EnvValue{"KEY": {Value: "dummy-Zebra-key", Secret: true}}
	run := b.run(t, "", `local s = sigil.session({ basic_auth = { "ab", sigil.env("KEY") } })
		s.post("/login") s.post("/parts", nil, { multipart = { key = sigil.env("KEY"), z = "\0" } })`)
	comparer, err := New(&b.Job, nil).Comparer()
	if err != nil || len(run.Exchanges) != 2 {
		t.Fatalf("got %v and %+v", err, run)
	}
	want := strings.Join([]string{
		`curl -i "$SIGIL_ENV_URL"'/parts' -H 'Authorization: Basic YWI6***'`,
		`-H 'Content-Type: multipart/form-data; boundary=sigil-ci-boundary'`,
		`-H 'Cookie: session=a=1; theme=dark' --data-raw`,
		`$'--sigil-ci-boundary\r\nContent-Disposition: form-data; name="key"\r\n\r\n***\r\n--sigil-ci-boundary\r\nContent-Disposition:`,
		`form-data; name="z"\r\n\r\n\r\n--sigil-ci-boundary--\r\n' # without the parts that are long or binary`,
	}, " ")
	if got := comparer.Command(&run.Exchanges[1]); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSessionsShareNoTableThatTheyWereGiven(t *testing.T) {
	newBench(t).holds(t, `
local opts = { basic_auth = { user = "ann", password = "é:1" } } local a, b = sigil.session(opts), sigil.session(opts) \
	a.basic_auth.user = "bob" expect(b.get("/echo").json.authorization == "Basic YW5uOsOpOjE=" and opts.basic_auth.user == "ann")
local opts = { headers = { Cookie = { "a=1" } } } local a, b = sigil.session(opts), sigil.session(opts) \
	a.headers.Cookie[1] = "a=2" expect(b.get("/echo").json.cookie == "a=1" and a.get("/echo").json.cookie == "a=2")`)
}

func TestASecretThatIsOnlyMaskedIsMaskedBeforeAHeaderIsCut(t *testing.T) {
	b := newBench(t)
	b.Diff, b.Masked = true, []string{"dummy-Zebra-key"}
	run := b.run(t, "", `sigil.get("/set", { query = { cookie = "a=" .. ("x"):rep(8180) .. "dummy-Zebra-key" .. ("x"):rep(20) } })`)
	if len(run.Exchanges) != 1 {
		t.Fatalf("got %+v", run.Failure)
	}
	if got := run.Exchanges[0].Reply.Header.Get("Set-Cookie"); strings.Contains(got, "dummy") || !strings.Contains(got, "x***x") {
		t.Errorf("it keeps %s", strings.ReplaceAll(got, "xxxx", ""))
	}
}
