package engine

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

const maxCallDepth = 1024

// builtin is a library function that needs its run.
type builtin func(*run, *lua.LState) int

// shared makes a function value that any state may hold: without setfenv, a
// script cannot change one.
func shared(f builtin) *lua.LFunction {
	return &lua.LFunction{IsG: true, GFunction: func(state *lua.LState) int { return f(runOf(state), state) }}
}

// library is the content of one table, in a fixed order so that pairs repeats.
type library []libraryEntry

type libraryEntry struct {
	name  string
	value lua.LValue
}

// ownLibrary holds functions of ours alone.
func ownLibrary(ours map[string]builtin) library { return newLibrary(nil, "", ours) }

// newLibrary takes the names listed in keep from a stock table, and adds ours.
func newLibrary(stock lua.LValue, keep string, ours map[string]builtin) library {
	var lib library
	for name := range strings.FieldsSeq(keep) {
		lib = append(lib, libraryEntry{name, stock.(*lua.LTable).RawGetString(name)})
	}
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		lib = append(lib, libraryEntry{name, shared(ours[name])})
	}
	return lib
}

func (lib library) fill(table *lua.LTable) *lua.LTable {
	for _, entry := range lib {
		table.RawSetString(entry.name, entry.value)
	}
	return table
}

func (lib library) table(state *lua.LState) *lua.LTable {
	return lib.fill(state.CreateTable(0, len(lib)))
}

// withMethods returns a metatable. Methods are kept out of a table itself, so that it can be listed, shown and encoded as data.
func withMethods(state *lua.LState, methods library) *lua.LTable {
	return library{{"__index", methods.table(state)}}.table(state)
}

// libraries is the allow-list: a script can reach nothing that is not named here.
type libraries struct {
	base, strings, table, math, os, coroutine, utf8, sigil, sigilMeta, json, gen library
	base64, hex, url                                                             library
}

// module is a table under sigil.
type module struct {
	name string
	library
}

func (l *libraries) modules() []module {
	return []module{{"json", l.json}, {"gen", l.gen}, {"base64", l.base64}, {"hex", l.hex}, {"url", l.url}}
}

var allowed = sync.OnceValue(func() *libraries {
	stock := lua.NewState().G.Global
	tables := stock.RawGetString("table")
	return &libraries{
		base: append(newLibrary(stock,
			"_VERSION error rawequal select tonumber type",
			map[string]builtin{
				"assert": (*run).assert, "pcall": (*run).pcall, "xpcall": (*run).xpcall, "print": (*run).log, "require": (*run).require,
				openGlobal: (*run).openExpect, probeGlobal: (*run).noteProbe, settleGlobal: (*run).settleExpect,
				checkGlobal: (*run).settleCheck, tailGlobal: (*run).noteTailCall, "invariant": (*run).invariant,
				"tostring":     (*run).tostring,
				"getmetatable": (*run).getmetatable, "ipairs": (*run).ipairs, "pairs": (*run).pairs, "rawget": (*run).rawget,
				"unpack": (*run).unpack, "rawset": filling(stock, "rawset", 1), "setmetatable": filling(stock, "setmetatable", 2),
			}), libraryEntry{"expect", expectFunction}, libraryEntry{"next", nextFunction}),
		strings: newLibrary(stock.RawGetString("string"), "char format len lower reverse sub upper",
			map[string]builtin{
				"rep": (*run).repeat, "find": (*run).find, "match": (*run).match, "gmatch": (*run).gmatch, "gsub": (*run).gsub,
				"byte": (*run).bytes,
			}),
		table: ownLibrary(map[string]builtin{
			"concat": (*run).concat, "pack": (*run).pack, "unpack": (*run).unpack, "getn": (*run).length, "maxn": (*run).length,
			"insert": filling(tables, "insert", 1), "remove": filling(tables, "remove", 1), "sort": filling(tables, "sort", 1),
		}),
		math: append(newLibrary(stock.RawGetString("math"),
			"abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp ldexp log log10 max min "+
				"modf pi pow rad sin sinh sqrt tan tanh",
			map[string]builtin{"random": (*run).mathRandom, "randomseed": (*run).keepSeed}),
			libraryEntry{"huge", lua.LNumber(math.Inf(1))}),
		os:        newLibrary(stock.RawGetString("os"), "clock date time", nil),
		coroutine: newLibrary(stock.RawGetString("coroutine"), "create resume running status wrap yield", nil),
		utf8:      utf8Library(),
		sigil: slices.Concat(verbs("", nil), library{{"check", checkFunction}}, ownLibrary(map[string]builtin{
			"service": (*run).service, "env": (*run).env, "log": (*run).log, "attach": (*run).attach, "sleep": (*run).sleep,
			"eventually": (*run).eventually, "exec": (*run).exec, "session": (*run).session, "sha256": (*run).sha256, "hmac": (*run).hmac,
			"stub": (*run).stub,
		})),
		gen:       ownLibrary(generators),
		base64:    ownLibrary(map[string]builtin{"encode": (*run).base64Encode, "decode": decoder("base64", decodeBase64)}),
		hex:       ownLibrary(map[string]builtin{"encode": encoder(encodeHex), "decode": decoder("hex", decodeHex)}),
		url:       ownLibrary(map[string]builtin{"encode": encoder(encodeURL), "decode": decoder("url", url.QueryUnescape)}),
		sigilMeta: ownLibrary(map[string]builtin{"__index": (*run).missingSigilField}),
		json:      ownLibrary(map[string]builtin{"encode": (*run).jsonEncode, "decode": (*run).jsonDecode, "array": (*run).jsonArray}),
	}
})

func (r *run) newState() *lua.LState {
	state := lua.NewState(lua.Options{
		SkipOpenLibs: true, MinimizeStackMemory: true, CallStackSize: maxCallDepth,
		RegistrySize: 128, RegistryGrowStep: 1024, RegistryMaxSize: 1 << 18,
	})
	state.SetContext(r.ctx)
	libs := allowed()
	r.json = newJSONCodec(state)
	r.globals = libs.base.fill(state.G.Global)

	stringTable, stringMeta := libs.strings.table(state), state.CreateTable(0, 1)
	stringMeta.RawSetString("__index", stringTable)
	state.SetMetatable(lua.LString(""), stringMeta)

	sigil := libs.sigil.table(state)
	for _, module := range libs.modules() {
		sigil.RawSetString(module.name, module.table(state))
	}
	sigil.RawGetString("json").(*lua.LTable).RawSetString("null", r.json.null)
	sigil.Metatable = libs.sigilMeta.table(state)

	library{
		{"_G", r.globals}, {"sigil", sigil}, {"string", stringTable}, {"table", libs.table.table(state)}, {"math", libs.math.table(state)},
		{"os", libs.os.table(state)}, {"coroutine", libs.coroutine.table(state)}, {"utf8", libs.utf8.table(state)},
	}.fill(r.globals)
	return state
}
