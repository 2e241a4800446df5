package engine

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func TestAFailedExpectExplainsItself(t *testing.T) {
	run := newBench(t).run(t, "", `local order = { items = { { cents = 5 } } }
		expect(order)
		--- The first item
		--- costs six.
		expect(order.items[1].cents == 2 * 3, { message = "wrong price" })
		expect(true)`)
	want := wire.Run{
		Steps: []wire.Step{{Passed: true}, {Description: "The first item costs six."}},
		Failure: &wire.Failure{
			Class: wire.Assertion, Message: "s/a.lua:5: wrong price", Description: "The first item costs six.",
			Source: `expect(order.items[1].cents == 2 * 3, { message = "wrong price" })`,
			Comparison: &wire.Comparison{
				Left: wire.Value{Expr: "order.items[1].cents", Value: "5"}, Operator: "==", Right: wire.Value{Expr: "(…)", Value: "6"},
			},
			Chain: []wire.Value{
				{Expr: "order", Value: "{items = {{cents = 5}}}"}, {Expr: "order.items", Value: "{{cents = 5}}"},
				{Expr: "order.items[1]", Value: "{cents = 5}"},
			},
		},
		Elapsed: run.Elapsed,
	}
	if diff := cmp.Diff(want, run); diff != "" {
		t.Error(diff)
	}
}

func TestExpectShowsWhatDecidedIt(t *testing.T) {
	b := newBench(t)
	b.helper("check", "return function(n)\n  expect(n > 1)\nend")
	for body, want := range map[string]string{
		`expect(1 == 1 and "2" == 2)`:                           "left:  \"2\"\n  right: 2",
		`local t = {} expect(1 == 1 and t.a)`:                   "t.a)\n  t = {}\n  t.a = nil",
		`local t = { 1 } expect(not (#t < 2))`:                  "left:  1\n  right: 2\n  t = {1}",
		`local s = "abc" expect(s:find("x"))`:                   `s = "abc"`,
		`expect((function() return nil, "second value" end)())`: "s/a.lua:1: second value",
		`require("lib.check")(0)`:                               "s/lib/check.lua:2: expectation failed\n  expect(n > 1)\n  left:  0",
		"local alias = expect\nalias(false, 'by alias')":        "s/a.lua:2: by alias",
		`expect()`: "expectation failed",
		`local function f(n) expect(n == 0 or f(n - 1) == 9) return n end f(1)`:  "left:  0\n  right: 9",
		`pcall(function() expect(1 == 2) end) expect(true)`:                      "left:  1",
		`return pcall(pcall, expect, false)`:                                     "expectation failed",
		`coroutine.resume(coroutine.create(function() expect(3 == 4) end))`:      "left:  3",
		`xpcall(function() expect(5 == 6) end, function() expect(7 == 8) end)`:   "left:  5",
		`for _ in pairs({ f = function() end, expect(0 >= 1) }) do print(1) end`: "left:  0",
	} {
		wantFailure(t, body, b.run(t, "", body).Failure, wire.Assertion, want)
	}
	crash := b.run(t, "", `local res = { json = {} } expect(res.json.user.name == "x")`)
	wantFailure(t, "a broken chain", crash.Failure, wire.Crash, "res.json = {}\n  res.json.user = nil")
}

func TestRewritingChangesNoMeaning(t *testing.T) {
	newBench(t).holds(t, `
local log = "" local function f(s) log = log .. s return { v = 1 } end expect(f("a").v == f("b").v or f("c"), f("d")) expect(log == "abd")
local n = 0 local t = setmetatable({}, { __index = function(t) n = n + 1 return t end }) expect(t.a.b.c) expect(n == 3)
local function two() return 1, 2 end expect(select("#", two()) == 2 and two() == 1)
local function none() end expect(none() == nil)
local function all(...) expect(...) expect(select("#", ...) == 2) end all(true, "m")
local real = expect local function expect(a, b) return a, b end local a, b = expect(1 == 2, "m") real(a == false and b == "m")
local co = coroutine.wrap(function() expect(coroutine.yield() == 1) end) co() expect(co(1) == nil)`)
}

func TestTextIsBoundedAndMasked(t *testing.T) {
	b := newBench(t)
	b.Env = map[string]wire.EnvValue{"TOKEN": {Value: "s3cr3t\"\x01-dummy-value", Secret: true}}
	for _, ending := range []string{
		`expect(t.t.long == long .. "\255", long)`, `error(long)`, `error(t)`, `sigil.get("/hangup?" .. long)`,
		`expect(sigil.get("/echo", { query = { q = secret } }).body == sigil.json.encode(secret))`,
	} {
		run := b.run(t, "", `local secret = sigil.env("TOKEN") local long = ("é" .. secret):rep(5000)
			local t = { [secret] = secret, long = long } t.t = t
			for i = 1, 300 do expect(true) end
			for i = 1, 60 do sigil.log(long) print(t) end
			`+ending)
		all, err := json.Marshal(run)
		if err != nil || run.Passed {
			t.Fatal(ending, err)
		}
		text := run.Failure.Text()
		if strings.Contains(string(all), "s3c") || !strings.Contains(text, "***") || len(text) > 6000 || !utf8.ValidString(text) {
			t.Errorf("%s: %d bytes: %.300s", ending, len(text), text)
		}
		if logged := len(strings.Join(run.Logs, "")); logged < maxLogged/2 || logged > maxLogged+100 || len(run.Steps) > wire.MaxSteps+1 {
			t.Errorf("%s: %d bytes of logs, %d steps", ending, logged, len(run.Steps))
		}
	}
}
