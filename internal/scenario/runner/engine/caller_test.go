package engine

import (
	"strings"
	"testing"
)

func TestAFailureInAHelperShowsTheScenariosLine(t *testing.T) {
	b := newBench(t)
	b.helper("deep", `return function(f) f() end`)
	b.helper("h", `local h = {}
		function h.expects() expect(false) end
		function h.asserts() assert(false) end
		function h.errs() return nil + 1 end
		function h.hangsUp() sigil.get("/hangup") end
		function h.leaves() sigil.get("http://else.invalid") end
		function h.waits() sigil.get("/hang") end
		function h.spins() while true do end end
		function h.tail() return h.expects() end
		function h.sends() return sigil.get("/hangup") end
		function h.nests() require("lib.deep")(h.errs) end
		function h.polls() sigil.eventually(h.errs, { timeout_ms = 0 }) end
		function h.catches() pcall(h.expects) end
		function h.wraps() coroutine.wrap(h.expects)() end
		function h.throws() error({}) end
		return h`)
	for name, start := range map[string]string{
		"expects": "s/lib/h.lua:2: ", "asserts": "s/lib/h.lua:3: ", "errs": "s/lib/h.lua:4: ", "hangsUp": "s/lib/h.lua:5: ",
		"leaves": "s/lib/h.lua:6: ", "waits": "s/lib/h.lua:7: ", "spins": "s/lib/h.lua:8: ", "tail": "s/lib/h.lua:2: ",
		"sends": "s/lib/h.lua:10: ", "nests": "s/lib/h.lua:4: ", "polls": "s/lib/h.lua:4: ", "catches": "s/lib/h.lua:2: ",
		"wraps": "s/lib/h.lua:2: ", "throws": "s/a.lua: ",
	} {
		forms, budget := []string{
			"h.F()", "return h.F()", "if h then return h:F(1, 2) end", "local function f() return h.F() end f()",
			"sigil.eventually(function() h.F() end, { timeout_ms = 0 })", "coroutine.wrap(function() h.F() end)()",
		}, ""
		if name == "waits" || name == "spins" {
			forms, budget = forms[:2], "budget = { max_seconds = 0.1 },"
		}
		for _, form := range forms {
			line := strings.ReplaceAll(form, "F", name)
			failure := b.run(t, budget, "local h = require('lib.h') pcall(h.errs)\n\n"+line).Failure
			if !strings.HasPrefix(failure.Message, start) || !strings.HasSuffix(failure.Text(), "\n  called from s/a.lua:3: "+line) {
				t.Errorf("%s: got %s", line, failure.Text())
			}
		}
	}
	for _, body := range []string{"expect(false)", "error({})", "require('lib.deep')(function() error('own') end)"} {
		if failure := b.run(t, "", "pcall(require('lib.h').errs)\n"+body).Failure; failure.Caller != nil {
			t.Errorf("%s: got %s", body, failure.Text())
		}
	}
}

func TestTailCallsKeepTheirMeaning(t *testing.T) {
	newBench(t).holds(t, `
local function count(n) if n == 0 then return "done" end return count(n - 1) end expect(count(5000) == "done")
local function n(...) return select("#", ...) end local function f(...) return n(1, ...) end expect(f() == 1 and f(nil, nil) == 3)
local function n(...) return select("#", ...) end local function f() return n() end expect(f() == 0)
local function two() return 1, 2 end local function f() return select("#", (two())) end expect(f() == 1)`)
}
