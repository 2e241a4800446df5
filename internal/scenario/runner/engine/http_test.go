package engine

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func testService() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/echo/", echo)
	mux.HandleFunc("/echo", echo)
	mux.HandleFunc("/mirror", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		w.Header()["Content-Encoding"] = r.URL.Query()["as"]
		_, _ = w.Write(body)
	})
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"session=a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "theme=dark"}
		http.Redirect(w, r, "/echo?in", http.StatusFound)
	})
	mux.HandleFunc("/set", func(w http.ResponseWriter, r *http.Request) { w.Header()["Set-Cookie"] = r.URL.Query()["cookie"] })
	mux.HandleFunc("/parts", listParts)
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/hangup", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/zeros", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = packed.Write(make([]byte, size))
		_ = packed.Close()
	})
	return mux
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header()["X-Twice"] = []string{"a", "b"}
	_ = json.NewEncoder(w).Encode(map[string]string{
		"method": r.Method, "path": r.URL.Path, "query": r.URL.RawQuery, "host": r.Host,
		"body": string(body), "type": r.Header.Get("Content-Type"), "custom": r.Header.Get("X-Custom"),
		"authorization": r.Header.Get("Authorization"), "cookie": strings.Join(r.Header["Cookie"], " | "),
	})
}

func TestRequests(t *testing.T) {
	b := newBench(t)
	mail, extra := serve(t, testService()), serve(t, testService())
	b.Services, b.AllowedOrigins = map[string]string{"mail": mail + "/echo"}, []string{extra + "/"}
	b.Env = map[string]wire.EnvValue{"MAIL": {Value: mail}, "EXTRA": {Value: extra}}
	b.holds(t, `
for _, verb in ipairs({ "get", "post", "put", "patch", "delete", "options" }) do \
	expect(sigil[verb]("/echo").json.method == verb:upper()) end
local r = sigil.head("/echo") \
	expect(r.status == 200 and r.body == "" and r.json == nil and r.headers["x-twice"] == "a, b" and r.elapsed_ms > 0)
local j = sigil.post("/echo", { headers = { 1 } }).json expect(j.body == '{"headers":[1]}' and j.type == "application/json")
local j = sigil.put("/echo", { 1 }, { headers = { ["content-type"] = "a/b", ["X-Custom"] = 7, Host = "shop" } }).json \
	expect(j.type == "a/b" and j.custom == "7" and j.host == "shop")
expect(sigil.get("echo/größe 1?a=b c", { query = { q = { "x&y", 2 }, on = true } }).json.query == "a=b%20c&on=true&q=x%26y&q=2")
expect(sigil.delete("/echo", { id = 1, query = "x" }).json.body == '{"id":1,"query":"x"}' and sigil.delete("/echo", {}).json.body == "")
local j = sigil.post("/echo", nil, { form = { a = "b c" } }).json \
	expect(j.body == "a=b+c" and j.type == "application/x-www-form-urlencoded")
local r = sigil.post("/mirror", "\0\255") expect(r.body == "\0\255" and r.json == nil)
local function as(type, body) return sigil.post("/mirror", body, { headers = { ["Content-Type"] = type } }).json end \
	expect(as("application/problem+json", "[1]")[1] == 1 and as("text/plain", "[1]") == nil and as("application/json", "[") == nil)
expect(sigil.get("/redirect?to=/echo").json.path == "/echo" and sigil.get("/redirect?to=/echo", { follow_redirects = false }).status == 302)
local mail = sigil.service("mail") \
	expect(mail.get("/a").json.path == "/echo/a" and "http://" .. mail:post("/b", "x").json.host == sigil.env("MAIL"))
local extra = sigil.env("EXTRA") \
	expect("http://" .. sigil.get("/echo", { base_url = extra }).json.host == extra and sigil.get(extra .. "/echo").status == 200)
local r = sigil.post("/login") \
	expect(r.cookies.session == "a=1" and r.json.cookie == "session=a=1; theme=dark" and r.url == "http://" .. r.json.host .. "/echo?in")
local r = sigil.get("/login", { follow_redirects = false }) local all = r.header_values["set-cookie"] \
	expect(#all == 2 and all[2] == "theme=dark" and r.cookies.theme == "dark" and r.header_values.location[1] == "/echo?in")
local r = sigil.get("/echo", { headers = { cookie = { "a=1", "b=2" } } }) expect(r.json.cookie == "a=1; b=2" and next(r.cookies) == nil)
expect(sigil.get("/zeros?size=2", { headers = { ["Accept-Encoding"] = "gzip" } }).body == "\0\0")
expect(not pcall(sigil.get, "/hang", { timeout_ms = 1 }) and not pcall(sigil.get, "/hangup"))
expect(#sigil.get("/zeros?size=33554432").body == 33554432)`)

	for body, want := range map[string]string{
		`sigil.get("/hangup")`:                                         "s/a.lua:1: GET /hangup: the connection closed with no reply",
		`sigil.get("/loop")`:                                           "more than 10 redirects",
		`pcall(sigil.get, "/zeros?size=33554433")`:                     "larger than 32 MiB",
		`pcall(sigil.post, "/mirror?as=compress", "x")`:                "Content-Encoding cannot be undone",
		`sigil.post("/echo", "", { header = {} })`:                     `unknown request option "header"`,
		`sigil.post("/echo", "x", { form = {} })`:                      "both a body and opts.form",
		`sigil.get("/echo", { timeout_ms = "soon" })`:                  "opts.timeout_ms is a string",
		`sigil.get("/echo", { headers = { a = "b\r\nX-Custom: c" } })`: "invalid header field value",
		`sigil.post("/mirror", ("["):rep(1001) .. ("]"):rep(1001), { headers = { ["Content-Type"] = "text/json" } })`: "1,000 deep",
	} {
		wantFailure(t, body, b.run(t, "", body).Failure, wire.Crash, want)
	}
	slow := b.run(t, "", `sigil.get("/hang", { timeout_ms = 5 })`)
	wantFailure(t, "timeout_ms", slow.Failure, wire.Timeout, "GET /hang: no reply within 5ms")
	_, problem := b.file(t, around("", `sigil.service("post")`), 0)
	wantFailure(t, "unknown service", problem, wire.Pinning, `no service "post"`)
}

func TestARunSaysWhetherTheSideAnswered500(t *testing.T) {
	b := newBench(t)
	b.Services = map[string]string{"mail": serve(t, testService())}
	for body, want := range map[string]bool{
		`sigil.get("/broken")`:                                                 true,
		`sigil.get("/broken") sigil.get("/echo")`:                              true,
		`sigil.get("/redirect?to=/broken") sigil.service("mail").get("/echo")`: true,
		`sigil.service("mail").get("/broken")`:                                 false,
	} {
		if got := b.run(t, "", body).ServerError; got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}

func TestNothingElseIsReached(t *testing.T) {
	var reached atomic.Int32
	outside := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	b := newBench(t)
	own := b.Targets[0].Origin
	for _, call := range []string{
		`"` + outside + `/"`,
		`"/", { base_url = "` + outside + `" }`,
		`"/redirect?to=` + outside + `"`,
		`"/redirect?to=` + strings.TrimPrefix(outside, "http:") + `"`,
		`"` + own + "@" + strings.TrimPrefix(outside, "http://") + `"`,
		`"` + strings.Replace(own, "http:", "https:", 1) + `"`,
	} {
		wantFailure(t, call, b.run(t, "", "pcall(sigil.get, "+call+")").Failure, wire.Pinning, "is not this side's origin")
	}
	b.holds(t, `expect(sigil.get("@`+strings.TrimPrefix(outside, "http://")+`").status == 404)`)
	if reached.Load() != 0 {
		t.Error("a request left the allowed origins")
	}
}
