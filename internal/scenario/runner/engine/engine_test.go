package engine

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// bench is a job whose one side is a test server.
type bench struct{ wire.Job }

func newBench(t *testing.T) *bench {
	return &bench{wire.Job{Targets: []wire.Target{{Origin: serve(t, testService())}}}}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func (b *bench) helper(name, text string) {
	b.Helpers = append(b.Helpers, scenario.NewFile("lib."+name, "s/lib/"+name+".lua", []byte(text)))
}

// file loads and runs a whole file once.
func (b *bench) file(t *testing.T, text string, seed byte) (_ wire.Run, loadProblem *wire.Failure) {
	t.Helper()
	client, err := httpclient.NewClient(b.Reach(b.Targets[0]))
	if err != nil {
		t.Fatal(err)
	}
	loaded, problem := New(&b.Job, func(float64) {}).Load(t.Context(), scenario.NewFile("a", "s/a.lua", []byte(text)))
	if problem != nil {
		return wire.Run{}, problem
	}
	return loaded.Run(t.Context(), client, [32]byte{seed}, nil)
}

// around makes a scenario of a body, whose first line stays line 1.
func around(fields, body string) string {
	return `return { priority = "P1", ` + fields + ` run = function() ` + body + "\nend }"
}

func (b *bench) run(t *testing.T, fields, body string) wire.Run {
	t.Helper()
	run, problem := b.file(t, around(fields, body), 0)
	if problem != nil {
		t.Fatalf("did not load: %s", problem.Text())
	}
	return run
}

// holds runs each line of script as a scenario, which must check something and pass.
func (b *bench) holds(t *testing.T, script string) {
	t.Helper()
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimSpace(script), "\\\n", "")) { // a backslash continues a line
		if run := b.run(t, "", line); !run.Passed {
			t.Error(run.Failure.Text())
		} else if len(run.Steps) == 0 {
			t.Errorf("no expect was reached: %s", line)
		}
	}
}

func wantFailure(t *testing.T, about string, got *wire.Failure, class wire.Class, text string) {
	t.Helper()
	if got == nil {
		t.Errorf("%s: no failure, want %s with %q", about, class, text)
	} else if got.Class != class || !strings.Contains(got.Text(), text) {
		t.Errorf("%s: got %s: %s\nwant %s with %q", about, got.Class, got.Text(), class, text)
	}
}

func TestFaultsOfTheScenarioAreLoadProblems(t *testing.T) {
	b := newBench(t)
	b.DeniedCapabilities = []string{"exec"}
	b.helper("broken", "return {\n= }")
	b.helper("throws", "\nerror('boom')")
	b.helper("loop", "return require('lib.loop')")
	for text, want := range map[string]string{
		"return {\n  priority = = }": "s/a.lua:2: syntax error near '='",
		"return {\n\n":               "s/a.lua:1: syntax error at the end of the file",
		"\xff\xfer\x00":              "UTF-16",
		"":                           "must return a table",
		"error('at the top')":        "s/a.lua:1: at the top",
		`return { priority = "P1" }`: "run must be a function",
		`return { run = print }`:     "priority is nil",
		`return { priority = "P3", run = print }`:          `priority is "P3"`,
		around(`tag = { "a" },`, ""):                       `unknown key "tag"`,
		around(`tags = "a",`, ""):                          "tags must be a list",
		around(`tags = { a = "b" },`, ""):                  "tags must be a list",
		around(`title = {},`, ""):                          "title must be a string",
		around(`budget = { max_seconds = 0 },`, ""):        "above 0",
		around("", "goto nowhere"):                         "nowhere",
		around("", "\nlocal x = 7 // 2"):                   "s/a.lua:2: '//' is from a later Lua",
		around("", "local x = 7 & 2"):                      "'&' is from a later Lua",
		around("", "local x = ~2"):                         "'~' is from a later Lua",
		around("", "local x = 1 << 2"):                     "'<<' is from a later Lua",
		around("", "local x <const> = 1"):                  "'<const>' is from a later Lua",
		around("", `local x = "\x41"`):                     `'\x' is from a later Lua`,
		around("", `pcall(require, "lib.absent")`):         `no helper "lib.absent"`,
		around("", `require("io")`):                        "only helpers",
		around("", `pcall(require, "lib.broken")`):         "s/lib/broken.lua:2: syntax error",
		around("", `pcall(require, "lib.throws")`):         "s/lib/throws.lua:2: boom",
		`require("lib.loop") ` + around("", "print('no')"): "requires itself",
	} {
		_, problem := b.file(t, text, 0)
		wantFailure(t, text, problem, wire.Crash, want)
	}
	for text, want := range map[string]string{
		around(`policy = { capabilities = { "browser" } },`, ""):           `"browser" is not supported`,
		around(`policy = { capabilities = { "wasm.x" } },`, ""):            `"wasm.x" is not supported`,
		around(`policy = { capabilities = { "htp" } },`, ""):               `unknown capability "htp"`,
		around(`policy = { capabilities = { "exec" } },`, ""):              `"exec" is denied`,
		around(`policy = { capabilities = {} },`, `pcall(sigil.get, "/")`): `"http" is not declared`,
		around("", `pcall(function() sigil.judge("fine?") end)`):           `s/a.lua:1: the capability "judge" is not supported`,
		around("", `if sigil.db then end`):                                 `"db" is not supported`,
		`sigil.get("/") ` + around("", ""):                                 "move this call into run",
	} {
		_, problem := b.file(t, text, 0)
		wantFailure(t, text, problem, wire.Capability, want)
	}
	b.DeniedCapabilities = []string{"http"}
	_, problem := b.file(t, around("", `sigil.get("/")`), 0)
	wantFailure(t, "denied by default", problem, wire.Capability, `"http" is denied`)
}

func TestLanguage(t *testing.T) {
	b := newBench(t)
	b.Env = map[string]wire.EnvValue{"NAME": {Value: "value"}}
	b.helper("count", "loads = (loads or 0) + 1 return { n = loads }")
	b.holds(t, `
for _, name in ipairs({"io", "debug", "load", "loadstring", "loadfile", "dofile", "module", "package", \
	"getfenv", "setfenv", "newproxy", "_printregs", "channel"}) do expect(_G[name] == nil, name) end
local n = 0 for _ in pairs(os) do n = n + 1 end expect(n == 3 and os.time() > 0 and os.clock and os.date("!%Y", 0) == "1970")
expect(leak == nil and string.leak == nil) leak = 1 string.leak = 1
expect(leak == nil and string.leak == nil and ("a"):upper() == "A")
expect(sigil.env("NAME") == "value" and sigil.env("PATH") == nil)
expect(require("lib.count") == require("lib.count") and loads == 1)
local t = table.pack(1, nil, 3) expect(t.n == 3 and select(3, table.unpack(t, 1, t.n)) == 3)
expect(("ab"):rep(2, "-") == "ab-ab" and ("a"):rep(0) == "" and table.concat({1, "b", 3}, ",", 2) == "b,3")
for i = 1, 2 do if i == 1 then goto continue end expect(i == 2) ::continue:: end
expect("http://a?b&c|~" ~= [==[ ]] // & ]==] and "\\x" ~= '\'&') --[[ // ]] -- a // b
expect(utf8.len("größe") == 5 and utf8.char(246, 0x20AC) == "ö€" and select(2, utf8.codepoint("aö", 1, -1)) == 246)
expect(utf8.offset("aöb", 3) == 4 and utf8.offset("aöb", -2) == 2 and utf8.offset("aöb", 0, 3) == 2 and utf8.offset("a", 3) == nil)
local bad, at = utf8.len("a\255") expect(bad == nil and at == 2)
local s = "" for at, code in utf8.codes("ö€") do s = s .. at .. ":" .. code .. " " end expect(s == "1:246 3:8364 ")
local n = 0 for _ in ("aö€"):gmatch(utf8.charpattern) do n = n + 1 end expect(n == 3)
local n = 0 local function add() n = n + 1 end pcall(error, "x") add() expect(n == 1)
local ok, a, b = pcall(function(x) return x, 2 end, 1) expect(ok and a == 1 and b == 2)
local ok, e = pcall(error, { code = 7 }) expect(not ok and e.code == 7)
local ok, e = xpcall(function() error("x", 0) end, function(e) return e .. "!" end) expect(not ok and e == "x!")
local _, next = pcall(coroutine.wrap, function() coroutine.yield(1) return 2 end) expect(next() == 1 and next() == 2)
local function deep() return select(2, pcall(deep)) end expect(deep():find("stack overflow"))
for _ = 1, 100 do local n = math.random(2, 3) expect((n == 2 or n == 3) and math.random() < 1 and math.random(1) == 1) end
local j = sigil.json local text = '{"a":[],"b":{},"c":[1,null,2.5],"d":"<é>"}' expect(j.encode(j.decode(text)) == text)
local j = sigil.json local v = j.decode('{"a":null,"b":[null]}') expect(v.a == nil and v.b[1] == j.null and #v.b == 1)
local v = sigil.json.decode('[9007199254740993, 9007199254740992, -123456789012345678901]') \
	expect(v[1] == "9007199254740993" and v[2] == 2^53 and v[3] == "-123456789012345678901")
local j = sigil.json local v = j.decode("[-0, -0.0, -0E0, 0]") expect(j.encode(v) == "[-0,-0,-0,0]" and v[1] == 0 and tostring(v[1]) == "0")
local j = sigil.json expect(j.encode({ a = j.array({}), b = {}, c = j.null, d = 1e15 }) == '{"a":[],"b":{},"c":null,"d":1000000000000000}')
local t = {} t.t = t for _, v in ipairs({ t, { 1, nil, 3 }, { 1, a = 2 }, print, 0/0, "\255" }) do \
	expect(not pcall(sigil.json.encode, v)) end
local function nest(n) return (pcall(sigil.json.decode, ("["):rep(n) .. ("]"):rep(n))) end \
	expect(nest(1000) and not nest(1001) and not nest(20000))
expect(not pcall(sigil.json.decode, "{} x") and not pcall(sigil.json.decode, ""))`)
}

func TestRandomFollowsTheSeedAlone(t *testing.T) {
	b := newBench(t)
	draw := func(seed byte, before string) string {
		run, _ := b.file(t, around("", before+" sigil.log(math.random(1e9))"), seed)
		return run.Logs[0]
	}
	if first := draw(1, ""); first != draw(1, "math.randomseed(os.time())") || first == draw(2, "") {
		t.Error("math.random is not a function of the run's seed")
	}
}

func TestNoScriptOutlivesItsBudget(t *testing.T) {
	b := newBench(t)
	for _, body := range []string{
		`while true do end`,
		`while true do pcall(function() while true do end end) end`,
		`return xpcall(function() while true do end end, function() while true do end end)`,
		`return coroutine.resume(coroutine.create(function() while true do end end))`,
		`return pcall(coroutine.wrap(function() while true do end end))`,
		`return pcall(sigil.sleep, 1e300)`,
		`return pcall(sigil.get, "/hang")`,
	} {
		wantFailure(t, body, b.run(t, "budget = { max_seconds = 0.05 },", body).Failure, wire.Timeout, "the budget of 50ms ran out")
	}
}

func TestScriptErrors(t *testing.T) {
	b := newBench(t)
	for body, want := range map[string]string{
		"\nlocal x = nil + 1":                       "s/a.lua:2: cannot perform add",
		`error({ code = 7 })`:                       "s/a.lua: error: {code = 7}",
		`error(nil)`:                                "error: nil",
		`local function f() return 1 + f() end f()`: "stack overflow",
		`coroutine.yield()`:                         "yield",
	} {
		wantFailure(t, body, b.run(t, "", body).Failure, wire.Crash, want)
	}
	wantFailure(t, "assert", b.run(t, "", `assert(false, "100%")`).Failure, wire.Assertion, "s/a.lua:1: 100%")
}

func TestASecretDoesNotDisguiseATag(t *testing.T) {
	job := wire.Job{Env: map[string]wire.EnvValue{"A": {Value: "pay", Secret: true}, "B": {Value: "dummy", Secret: true}}}
	text := around(`tags = { "payment", sigil.env("B") },`, "")
	loaded, problem := New(&job, func(float64) {}).Load(t.Context(), scenario.NewFile("a", "s/a.lua", []byte(text)))
	if problem != nil || !slices.Equal(loaded.Meta.Tags, []string{"payment", "***"}) {
		t.Errorf("got %+v, %+v", loaded, problem)
	}
}

func TestTheManualsExampleFailsAsShown(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```lua\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(examples) < 2 {
		t.Fatalf("the manual has %d Lua examples, and must open with a scenario and its helper", len(examples))
	}
	b := &bench{wire.Job{Targets: []wire.Target{{Origin: serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write([]byte(`{"id":1,"total":250}`))
	}))}}}}
	b.helper("carts", string(examples[1][1]))
	run, problem := b.file(t, string(examples[0][1]), 0)
	if problem != nil || run.Passed {
		t.Fatalf("got %+v, %+v", run, problem)
	}
	shown := strings.TrimPrefix(run.Failure.Text(), "s/a.lua")
	if !strings.Contains(string(manual), shown) {
		t.Errorf("the manual does not show:\n%s", shown)
	}
}
