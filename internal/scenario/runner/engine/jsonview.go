package engine

import (
	"maps"
	"unsafe"
	"weak"

	lua "github.com/yuin/gopher-lua"
)

const (
	// minHeld is the size in the text from which a value is too costly to read twice.
	minHeld = 4 << 10
	// minSweep is how many views there must be before the collected ones are looked for.
	minSweep = 1 << 12
)

// view is an array or object of a large document. Its table is empty, and reads go to the text
// through viewMeta, so it costs nothing once the script lets go of it. A write fills the table in.
//
// Go code that is handed a table must read it with rawGet, rawNext and rawLen, or call filled.
type view struct {
	table    lua.LTable // first, for viewOf
	document *document
	at       offset
	contents *contents
}

// viewMeta is never shown to a script, so all states share it and only a view can have it.
var viewMeta = &lua.LTable{Metatable: lua.LNil}

func init() {
	ownLibrary(map[string]builtin{
		"__index": (*run).rawget,
		"__len":   (*run).length,
		"__newindex": func(_ *run, state *lua.LState) int {
			state.RawSet(filled(state.CheckTable(1)), state.Get(2), state.Get(3))
			return 0
		},
	}).fill(viewMeta)
}

// viewOf returns nil for a plain table. A table has no field for its owner, and a
// metatable or a map entry for each would cost several times the view.
func viewOf(table *lua.LTable) *view {
	if table.Metatable != viewMeta {
		return nil
	}
	return (*view)(unsafe.Pointer(table))
}

// views gives the same table for a place for as long as a script could tell.
type views struct {
	inUse   map[offset]weak.Pointer[view]
	sweepAt int
	// held has what was written to, and what is large.
	held map[offset]lua.LValue
}

func newViews() *views {
	return &views{inUse: map[offset]weak.Pointer[view]{}, sweepAt: minSweep, held: map[offset]lua.LValue{}}
}

func (all *views) table(d *document, at offset) *lua.LTable {
	if v := all.inUse[at].Value(); v != nil {
		return &v.table
	}
	if len(all.inUse) >= all.sweepAt {
		maps.DeleteFunc(all.inUse, func(_ offset, v weak.Pointer[view]) bool { return v.Value() == nil })
		all.sweepAt = max(minSweep, 2*len(all.inUse))
	}
	v := &view{table: lua.LTable{Metatable: viewMeta}, document: d, at: at}
	all.inUse[at] = weak.Make(v)
	return &v.table
}

func (all *views) text(d *document, at offset) lua.LValue {
	if held, ok := all.held[at]; ok {
		return held
	}
	text := lua.LString(d.text.unquote(at))
	if len(text) >= minHeld {
		all.held[at] = text
	}
	return text
}

func (v *view) read() *contents {
	if v.contents == nil {
		if v.contents = v.document.text.contents(v.at); v.contents.end-v.at >= minHeld {
			v.document.views.held[v.at] = &v.table
		}
	}
	return v.contents
}

// filled returns its argument, which is a plain table from then on.
func filled(table *lua.LTable) *lua.LTable {
	if v := viewOf(table); v != nil {
		v.table = *v.document.plainTable(v.read())
		v.contents, v.document.views.held[v.at] = nil, table
	}
	return table
}

func rawLen(table *lua.LTable) int {
	if v := viewOf(table); v != nil {
		return len(v.read().items)
	}
	return table.Len()
}

func rawGet(table *lua.LTable, key lua.LValue) lua.LValue {
	v := viewOf(table)
	if v == nil {
		return table.RawGet(key)
	}
	switch key := key.(type) {
	case lua.LNumber:
		if items, i := v.read().items, int(key); lua.LNumber(i) == key && 1 <= i && i <= len(items) {
			return v.document.item(items[i-1])
		}
	case lua.LString:
		if i, found := v.read().search(string(key)); found {
			return v.document.value(v.contents.fields[i].at)
		}
	}
	return lua.LNil
}

func rawNext(table *lua.LTable, after lua.LValue) (key, value lua.LValue) {
	v := viewOf(table)
	if v == nil {
		return table.Next(after)
	}
	c, i := v.read(), 0
	switch after := after.(type) {
	case lua.LNumber:
		i = max(int(after), 0)
	case lua.LString:
		i, _ = c.search(string(after))
		i++
	}
	switch {
	case i < len(c.items):
		return lua.LNumber(i + 1), v.document.item(c.items[i])
	case i < len(c.fields):
		return lua.LString(c.fields[i].name), v.document.value(c.fields[i].at)
	}
	return lua.LNil, lua.LNil
}

// metatable returns the one that a view would have as a plain table.
func metatable(table *lua.LTable) lua.LValue {
	switch v := viewOf(table); {
	case v == nil:
		return table.Metatable
	case v.document.text[v.at] == '[':
		return v.document.codec.array
	}
	return lua.LNil
}
