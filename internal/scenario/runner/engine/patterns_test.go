package engine

import "testing"

func TestPatterns(t *testing.T) {
	b := newBench(t)
	for call, want := range map[string]string{
		`("THE (quick) fox"):find("%f[%a]%a+", 2)`:      "6\t10",
		`("concat cat"):match("()%f[%w]cat%f[%W]")`:     "8",
		`("a bc"):gsub("%f[%w]", "|")`:                  "|a |bc\t2",
		`all(("a1 22 b3 4"):gmatch("%f[%w]%d+%f[%W]"))`: "22\t4",
		`("ab"):find("%f[%z]")`:                         "3\t2",
		`("abc"):byte()`:                                "97",
		`("abc"):byte(-2, 9)`:                           "98\t99",
		`select("#", ("abc"):byte(0))`:                  "0",
		`("ab"):find("", 2)`:                            "2\t1",
		`("ab"):find("b", 9, true)`:                     "nil",
		`("a.b"):find(".", -2, true, "extra")`:          "2\t2",
		`("f(x)"):find(")")`:                            "4\t4",
		`("ab"):match("x")`:                             "nil",
		`("ab"):find("^b", 2)`:                          "2\t2",
		`("a-]^"):match("[]^%a-]+")`:                    "a-]^",
		`("a-z"):match("[%a-z]+")`:                      "a-z",
		`("*a$b"):match("*a$b")`:                        "*a$b",
		`("say 'a' \"b\""):match("(['\"])(.-)%1")`:      "'\ta",
		`("x(a(b)c)y|d|"):match("(%b())y(%b||)")`:       "(a(b)c)\t|d|",
		`("a\v~ b"):match("%s(%p)%G(%g)")`:              "~\tb",
		`("aaa"):gsub("^a", "b")`:                       "baa\t1",
		`("abc"):gsub("%w*", "-")`:                      "--\t2",
		`("abc"):gsub("b", "%%%.%0%1")`:                 "a%.bbc\t1",
		`("abc"):gsub("%w", 7, 2)`:                      "77c\t2",
		`("abc"):gsub("%w", "x", 0)`:                    "abc\t0",
		`("abc"):gsub("%w", { a = 1, b = false })`:      "1bc\t3",
		`("ab"):gsub("()(%w)", math.abs)`:               "12\t2",
		`all(("^a^b"):gmatch("^%a"))`:                   "^a\t^b",
		`#("a"):rep(2e6):match("^(.-)$")`:               "2000000",
	} {
		run := b.run(t, "", `local function all(next) local v = next() if v then return v, all(next) end end print(`+call+`)`)
		if !run.Passed {
			t.Errorf("%s: %s", call, run.Failure.Message)
		} else if run.Logs[0] != want {
			t.Errorf("%s: got %q, want %q", call, run.Logs[0], want)
		}
	}
	b.holds(t, `
for _, p in ipairs({ "%", "[a", "[]", "[%]", "(a", "a.)", "%f", "%fa", "%b(", "%1", "(a%1)", "%0", ("()"):rep(33) }) do \
	expect(not pcall(string.match, "a", p), p) end
for _, with in ipairs({ "%2", "%", { a = {} }, function() return true end }) do expect(not pcall(string.gsub, "a", "a", with)) end`)
}
