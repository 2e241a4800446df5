package engine

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	maxProtectedDepth = 200
	// largeAllocation is the size from which a string is cleared with the memory cap first.
	largeAllocation = 1 << 20
)

// protected calls a function and returns its results, or what it threw.
//
// The call gets a thread of its own because gopher-lua, on any error, closes
// the upvalues of every frame in the thread: after a stock pcall, a local and
// the closures that captured it would silently hold different values.
func (r *run) protected(state *lua.LState, call ...lua.LValue) (results []lua.LValue, thrown lua.LValue) {
	if r.protectedDepth == maxProtectedDepth {
		state.RaiseError("stack overflow")
	}
	r.protectedDepth++
	thread, release := state.NewThread()
	release()
	thread.SetContext(r.ctx) // coroutines made inside may outlive the call
	open := len(r.seen)
	thread.Push(r.watched(thread, func() { thread.Call(pushAll(thread, call...)-1, lua.MultRet) }))
	err := thread.PCall(0, lua.MultRet, nil)
	r.protectedDepth--
	if e, failed := errors.AsType[*lua.ApiError](err); failed {
		r.seen = r.seen[:min(open, len(r.seen))]
		return nil, e.Object
	}
	return arguments(thread), nil
}

func arguments(state *lua.LState) []lua.LValue {
	values := make([]lua.LValue, state.GetTop())
	for i := range values {
		values[i] = state.Get(i + 1)
	}
	return values
}

func pushAll(state *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		state.Push(value)
	}
	return len(values)
}

// apply calls a function for its first result.
func apply(state *lua.LState, function *lua.LFunction, args ...lua.LValue) lua.LValue {
	state.Push(function)
	state.Call(pushAll(state, args...), 1)
	defer state.Pop(1)
	return state.Get(-1)
}

func (r *run) pcall(state *lua.LState) int {
	state.CheckAny(1)
	results, thrown := r.protected(state, arguments(state)...)
	if thrown != nil {
		return pushAll(state, lua.LFalse, thrown)
	}
	return pushAll(state, lua.LTrue) + pushAll(state, results...)
}

func (r *run) xpcall(state *lua.LState) int {
	handler := state.CheckFunction(2)
	state.Remove(2)
	results, thrown := r.protected(state, arguments(state)...)
	if thrown == nil {
		return pushAll(state, lua.LTrue) + pushAll(state, results...)
	}
	if results, thrown = r.protected(state, handler, thrown); thrown != nil {
		results = []lua.LValue{thrown}
	}
	return pushAll(state, lua.LFalse) + pushAll(state, results...)
}

func (r *run) assert(state *lua.LState) int {
	if state.ToBool(1) {
		return state.GetTop()
	}
	message := state.Get(2)
	if message == lua.LNil {
		message = lua.LString("assertion failed")
	}
	if !lua.LVCanConvToString(message) {
		state.Error(message, 1)
	}
	r.raise(state, wire.Assertion, message.String())
	return 0
}

func (r *run) reserve(size float64) {
	if size >= largeAllocation {
		r.engine.reserve(size)
	}
}

// repeat is string.rep, which could otherwise ask for any amount in one step.
func (r *run) repeat(state *lua.LState) int {
	text, count, separator := state.CheckString(1), float64(state.CheckNumber(2)), state.OptString(3, "")
	if !(count >= 1) || text+separator == "" {
		return pushAll(state, lua.LString(""))
	}
	r.reserve(count * float64(len(text)+len(separator)))
	repeated := strings.Repeat(text+separator, int(count))
	return pushAll(state, lua.LString(repeated[:len(repeated)-len(separator)]))
}

// bytes is string.byte. Given no position, the stock one returns every byte and not the first.
func (r *run) bytes(state *lua.LState) int {
	text := state.CheckString(1)
	position := func(n, otherwise int) int {
		i := state.OptInt(n, otherwise)
		if i < 0 {
			return max(len(text)+i+1, 0)
		}
		return i
	}
	first := position(2, 1)
	from, to := max(first, 1), min(position(3, first), len(text))
	for i := from; i <= to; i++ {
		state.Push(lua.LNumber(text[i-1]))
	}
	return max(to-from+1, 0)
}

// concat is table.concat. The stock one puts every item on the Lua stack.
func (r *run) concat(state *lua.LState) int {
	table, separator := state.CheckTable(1), state.OptString(2, "")
	var items []string
	size := 0
	for i, last := state.OptInt(3, 1), state.OptInt(4, rawLen(table)); i <= last; i++ {
		item := rawGet(table, lua.LNumber(i))
		if !lua.LVCanConvToString(item) {
			state.RaiseError("invalid value (%s) at index %d in table for concat", item.Type(), i)
		}
		items = append(items, item.String())
		size += len(items[len(items)-1]) + len(separator)
	}
	r.reserve(float64(size))
	return pushAll(state, lua.LString(strings.Join(items, separator)))
}

func (r *run) pack(state *lua.LState) int {
	packed := state.CreateTable(state.GetTop(), 1)
	for i, value := range arguments(state) {
		packed.RawSetInt(i+1, value)
	}
	packed.RawSetString("n", lua.LNumber(state.GetTop()))
	return pushAll(state, packed)
}

func (r *run) mathRandom(state *lua.LState) int {
	if state.GetTop() == 0 {
		return pushAll(state, lua.LNumber(r.random.Float64()))
	}
	low, high := int64(1), state.CheckInt64(1)
	if state.GetTop() > 1 {
		low, high = high, state.CheckInt64(2)
	}
	if low > high || high-low+1 <= 0 {
		state.ArgError(state.GetTop(), "the interval is empty or too large")
	}
	return pushAll(state, lua.LNumber(low+r.random.Int64N(high-low+1)))
}

// keepSeed is math.randomseed. It changes nothing, because the usual
// randomseed(os.time()) would give the sides different values and break replay.
func (r *run) keepSeed(*lua.LState) int { return 0 }
