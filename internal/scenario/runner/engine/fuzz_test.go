package engine

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// forms are the shapes of an expression. Each ? is a further one.
var forms = strings.Split(`1;nil;false;"a";t;2;none();many();...;t.a;f(?);f(?, ?);(?);(?).a;t.a.a;t[?];t:m(?);{ ? };not ?;- ?;#(?);`+
	`? == ?;? ~= ?;? < ?;? >= ?;? and ?;? or ?;? + ?;? .. ?;(function() return ? end)()`, ";")

func expression(choices *[]byte, depth int) string {
	if len(*choices) == 0 || depth > 6 {
		return "true"
	}
	parts := strings.Split(forms[int((*choices)[0])%len(forms)], "?")
	text := parts[0]
	*choices = (*choices)[1:]
	for _, part := range parts[1:] {
		text += expression(choices, depth+1) + " " + part
	}
	return text
}

func runAlone(t testing.TB, body string) (wire.Run, *wire.Failure) {
	loaded, problem := New(&wire.Job{}, func(float64) {}).Load(t.Context(), scenario.NewFile("a", "s/a.lua", []byte(around("", body))))
	if problem != nil {
		return wire.Run{}, problem
	}
	return loaded.Run(t.Context(), nil, [32]byte{}, nil)
}

// Property: expect(E) passes exactly when E is true, and makes the same calls and lookups in the same order as E alone.
func FuzzExpectRewrite(f *testing.F) {
	for form := range forms {
		f.Add([]byte{byte(form), 21, 10, 9, 13, 4})
	}
	const prelude = `local function f(...) print("f", select("#", ...), type((...))) return ... end
		local function none() print("none") end
		local function many() print("many") return false, 1 end
		local t = setmetatable({ m = f }, { __index = function(self, key) print("index", type(key)) return key == "a" and self end })
		local function try(...) `
	f.Fuzz(func(t *testing.T, choices []byte) {
		e := expression(&choices, 0)
		plain, plainProblem := runAlone(t, prelude+"local holds = f and ("+e+") assert(holds) end try(3)")
		rewritten, problem := runAlone(t, prelude+"expect("+e+", 'why') end try(3)")
		if (problem == nil) != (plainProblem == nil) || plain.Passed != rewritten.Passed || !slices.Equal(plain.Logs, rewritten.Logs) {
			t.Errorf("%s\nalone:  %v %q %+v %+v\nexpect: %v %q %+v %+v",
				e, plain.Passed, plain.Logs, plain.Failure, plainProblem, rewritten.Passed, rewritten.Logs, rewritten.Failure, problem)
		}
	})
}

// Property: only JSON decodes, what decodes can be encoded as JSON, and a second round changes nothing.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [], "b": {}, "c": [null, 1.5e3, -0, "\u00e9\ud83d"], "d": null, "e": 9007199254740993}`)
	f.Add("-0E0")
	codec := newJSONCodec(lua.NewState(lua.Options{SkipOpenLibs: true}))
	f.Fuzz(func(t *testing.T, text string) {
		value, err := codec.decode(text)
		if err != nil {
			return
		}
		once, err := codec.encode(value)
		if err != nil || !json.Valid(once) || !json.Valid([]byte(strings.TrimPrefix(text, "\ufeff"))) {
			t.Fatalf("%q gives %q, %v", text, once, err)
		}
		if value, err = codec.decode(string(once)); err != nil {
			t.Fatal(err)
		}
		if twice, err := codec.encode(value); err != nil || !bytes.Equal(once, twice) {
			t.Errorf("%q gives %q and then %q, %v", text, once, twice, err)
		}
	})
}

func BenchmarkLoadAndRun(b *testing.B) {
	for b.Loop() {
		if run, _ := runAlone(b, `for i = 1, 20 do expect(sigil.json.decode('{"a": {"b": 7}}').a.b == 7) end`); !run.Passed {
			b.Fatal(run.Failure)
		}
	}
}
