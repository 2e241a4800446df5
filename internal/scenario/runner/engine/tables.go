package engine

import lua "github.com/yuin/gopher-lua"

// This file has the standard functions that look inside a table. The stock ones would find a view empty.

// filling wraps a stock function that writes to a table. It fills in the first few arguments.
func filling(stock lua.LValue, name string, arguments int) builtin {
	function := stock.(*lua.LTable).RawGetString(name).(*lua.LFunction).GFunction
	return func(_ *run, state *lua.LState) int {
		for n := 1; n <= arguments; n++ {
			if table, isTable := state.Get(n).(*lua.LTable); isTable {
				filled(table)
			}
		}
		return function(state)
	}
}

func (r *run) rawget(state *lua.LState) int {
	return pushAll(state, rawGet(state.CheckTable(1), state.CheckAny(2)))
}

// length is also table.maxn, which gopher-lua gives the same meaning.
func (r *run) length(state *lua.LState) int {
	return pushAll(state, lua.LNumber(rawLen(state.CheckTable(1))))
}

func (r *run) getmetatable(state *lua.LState) int {
	if table, isTable := state.CheckAny(1).(*lua.LTable); isTable && viewOf(table) != nil {
		return pushAll(state, metatable(table))
	}
	return pushAll(state, state.GetMetatable(state.Get(1)))
}

var nextFunction = shared(func(_ *run, state *lua.LState) int {
	if key, value := rawNext(state.CheckTable(1), state.Get(2)); key != lua.LNil {
		return pushAll(state, key, value)
	}
	return pushAll(state, lua.LNil)
})

func (r *run) pairs(state *lua.LState) int {
	return pushAll(state, nextFunction, state.CheckTable(1), lua.LNil)
}

var nextItem = shared(func(_ *run, state *lua.LState) int {
	var key lua.LValue = state.CheckNumber(2) + 1
	if value := rawGet(state.CheckTable(1), key); value != lua.LNil {
		return pushAll(state, key, value)
	}
	return 0
})

func (r *run) ipairs(state *lua.LState) int {
	return pushAll(state, nextItem, state.CheckTable(1), lua.LNumber(0))
}

func (r *run) unpack(state *lua.LState) int {
	table := state.CheckTable(1)
	first, last := state.OptInt(2, 1), state.OptInt(3, rawLen(table))
	for i := first; i <= last; i++ {
		state.Push(rawGet(table, lua.LNumber(i)))
	}
	return max(last-first+1, 0)
}
