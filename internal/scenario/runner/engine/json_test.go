package engine

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestABigIntegerGoesBackAsItCame(t *testing.T) {
	for _, padding := range []int{0, maxEagerJSON} {
		prelude := fmt.Sprintf(`local text = '{"id":9007199254740993,"ids":[-123456789012345678901,1e999],"s":"9007199254740993"}' `+
			`local j = sigil.post("/mirror", text .. (" "):rep(%d), { headers = { ["Content-Type"] = "application/json" } }).json `,
			padding)
		for line := range strings.Lines(`expect(sigil.post("/echo", j).json.body == text)
local id = j.id expect(sigil.post("/echo", { a = { id }, b = j.s }).json.body == '{"a":[9007199254740993],"b":"9007199254740993"}')
expect(j.id == "9007199254740993" and j.id == j.s and type(j.id) == "string" and #j.id == 16 and ({ [j.s] = true })[j.id])
expect(sigil.json.encode({ tostring(j.id), j.id .. "", "9007199254740993" }) == "[" .. ('"9007199254740993"'):rep(3, ",") .. "]")
local e = sigil.get("/echo/" .. j.id, { query = { q = j.id } }).json expect(e.path == "/echo/" .. j.s and e.query == "q=" .. j.s)
expect(sigil.post("/echo", nil, { form = { f = j.id } }).json.body == "f=" .. j.s)`) {
			newBench(t).holds(t, prelude+line)
		}
	}
}

// Each script logs the same for a large document as for a small one, whose tables are plain.
func TestALargeDocumentBehavesAsASmallOne(t *testing.T) {
	const text = ` { "z" : [3, 1,2], "a":{"q":"x\"]\\","n":null,"d":1,"d":2,"e":1,"e":null,"\u00e9":false}, "o":[{"id":1},null,[],{}] } `
	b := newBench(t)
	for script := range strings.Lines(`print(j, j.a.n, j.a.e, j.a.d, j.a["é"], j.z[0], j.z[1.5], j.z[4], j.z["1"], j.a[1], j[true], j[nil])
print(#j, #j.z, #j.o[3], table.getn(j.z), table.maxn(j.o), type(j), j.o[2] == sigil.json.null, rawget(j.z, 2), rawget(j.a, "d"))
for _, t in ipairs({ j, j.a, j.o, j.o[3], j.o[4] }) do for k, v in pairs(t) do print(k, v) end for i, v in ipairs(t) do print(i, v) end end
print(next(j.o[3]), next(j.o[4]), next(j.a, "d")) print(next(j.z, 3)) print(next(j))
print(table.concat(j.z, ","), table.unpack(j.z, 2)) print(unpack(j.z)) print(pcall(table.concat, j.o))
print(j.a == j.a, rawequal(j.o[1], j.o[1]), j.o[3] == j.o[4], ({ [j.o[1]] = 1 })[j.o[1]])
print(getmetatable(j), getmetatable(j.z) == getmetatable(sigil.json.array()), sigil.json.encode(j), sigil.json.array(j.z))
table.sort(j.z) print(j) table.insert(j.o, 1, j.a) print(j) print(table.remove(j.o[4]), table.remove(j.z, 1), sigil.json.encode(j))
j.o[1].id = 2 j.a.d = nil j.z[#j.z + 1] = 4 j.o[3][1] = 1 rawset(j.o[4], "k", 1) print(j, j.a.d, #j.z, sigil.json.encode(j))
for k in pairs(j.a) do j.a[k] = nil print(k) end for k, v in pairs(j.z) do j.z[k] = v * 2 end print(j)
setmetatable(j.a, { __index = j.o[1] }) print(j.a.id, j.a.d, setmetatable({}, { __index = j }).z, pcall(function() j[nil] = 1 end))
print(sigil.get("/echo", j).json.body, sigil.get("/echo", { query = j.a }).json.query)
print(sigil.get("/echo", { query = { z = j.z } }).json.query)
print(sigil.gen.sample(sigil.gen.one_of(j.z)), pcall(sigil.post, "/echo", "", j.a))
print(j.z) expect(j.o[1].id == #j.z)`) {
		shown := func(padding int) string {
			run := b.run(t, "", fmt.Sprintf("local j = sigil.json.decode([=[%s]=] .. (' '):rep(%d))\n%s", text, padding, script))
			if len(run.Logs) == 0 {
				t.Fatal(run.Failure.Text())
			} else if !run.Passed {
				run.Logs = append(run.Logs, run.Failure.Text())
			}
			return strings.Join(run.Logs, "\n")
		}
		if small, large := shown(0), shown(maxEagerJSON); small != large {
			t.Errorf("%ssmall: %s\nlarge: %s", script, small, large)
		}
	}
}

func TestALargeDocumentKeepsOnlyWhatIsHeldOrWritten(t *testing.T) {
	const count = 50_000
	text := "[" + strings.Repeat(`{"a":{"id":1}},`, count) + "0]"
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	codec, before := newJSONCodec(lua.NewState(lua.Options{SkipOpenLibs: true})), heap()
	list, err := codec.decode(text)
	if err != nil {
		t.Fatal(err)
	}
	inner := func(i int) *lua.LTable {
		return rawGet(rawGet(list.(*lua.LTable), lua.LNumber(i)).(*lua.LTable), lua.LString("a")).(*lua.LTable)
	}
	held := inner(1)
	filled(inner(2)).RawSetString("id", lua.LTrue)
	for i := range count {
		if inner(i + 1); i%5000 == 0 {
			runtime.GC()
		}
	}
	if grown := heap() - before; grown > 5*len(text) {
		t.Errorf("%d bytes of JSON keep %d", len(text), grown)
	}
	if inner(1) != held || rawGet(inner(2), lua.LString("id")) != lua.LTrue {
		t.Error("a table that was held or written to was lost")
	}
}

func BenchmarkReadEveryItem(b *testing.B) {
	for b.Loop() {
		run, _ := runAlone(b, `local list, sum = sigil.json.decode("[" .. ('{"id":1}'):rep(1e6, ",") .. "]"), 0
			for _, item in ipairs(list) do sum = sum + item.id end expect(sum == 1e6)`)
		if !run.Passed {
			b.Fatal(run.Failure)
		}
	}
}
