package engine

import (
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// utf8Library follows Lua 5.3. Positions count bytes from 1.
func utf8Library() library {
	return append(ownLibrary(map[string]builtin{
		"char": utf8Char, "codepoint": utf8Codepoint, "codes": utf8Codes, "len": utf8Len, "offset": utf8Offset,
	}), libraryEntry{"charpattern", lua.LString("[\x00-\x7f\xc2-\xf4][\x80-\xbf]*")})
}

// position reads an optional argument that may count from the end.
func position(state *lua.LState, argument int, text string, fallback, lowest, highest int) int {
	at := state.OptInt(argument, fallback)
	if at < 0 {
		at = max(len(text)+at+1, 0)
	}
	if at < lowest || at > highest {
		state.ArgError(argument, "position out of range")
	}
	return at
}

// characterAt returns a size of 0 for a bad sequence.
func characterAt(text string, at int) (code rune, size int) {
	if code, size = utf8.DecodeRuneInString(text[at-1:]); code == utf8.RuneError && size == 1 {
		return 0, 0
	}
	return code, size
}

func mustCharacterAt(state *lua.LState, text string, at int) (rune, int) {
	code, size := characterAt(text, at)
	if size == 0 {
		state.RaiseError("invalid UTF-8 code")
	}
	return code, size
}

func utf8Char(_ *run, state *lua.LState) int {
	var text []byte
	for i := 1; i <= state.GetTop(); i++ {
		code := state.CheckInt64(i)
		if code < 0 || code > utf8.MaxRune || !utf8.ValidRune(rune(code)) {
			state.ArgError(i, "value out of range")
		}
		text = utf8.AppendRune(text, rune(code))
	}
	return pushAll(state, lua.LString(text))
}

func utf8Codepoint(_ *run, state *lua.LState) int {
	text := state.CheckString(1)
	at := position(state, 2, text, 1, 1, len(text)+1)
	last := position(state, 3, text, at, 0, len(text))
	count := 0
	for at <= last {
		code, size := mustCharacterAt(state, text, at)
		count += pushAll(state, lua.LNumber(code))
		at += size
	}
	return count
}

func utf8Codes(_ *run, state *lua.LState) int {
	text, next := state.CheckString(1), 1
	return pushAll(state, state.NewFunction(func(state *lua.LState) int {
		at := next
		if at > len(text) {
			return pushAll(state, lua.LNil)
		}
		code, size := mustCharacterAt(state, text, at)
		next += size
		return pushAll(state, lua.LNumber(at), lua.LNumber(code))
	}))
}

func utf8Len(_ *run, state *lua.LState) int {
	text := state.CheckString(1)
	at, last := position(state, 2, text, 1, 1, len(text)+1), position(state, 3, text, -1, 0, len(text))
	count := 0
	for ; at <= last; count++ {
		_, size := characterAt(text, at)
		if size == 0 {
			return pushAll(state, lua.LNil, lua.LNumber(at))
		}
		at += size
	}
	return pushAll(state, lua.LNumber(count))
}

func utf8Offset(_ *run, state *lua.LState) int {
	text, n := state.CheckString(1), state.CheckInt(2)
	end := len(text) + 1
	from, direction, moves := 1, 1, n-1
	if n < 0 {
		from, direction, moves = end, -1, -n
	}
	at := position(state, 3, text, from, 1, end)
	midCharacter := func() bool { return at > 1 && at < end && !utf8.RuneStart(text[at-1]) }
	if n != 0 && midCharacter() {
		state.RaiseError("initial position is a continuation byte")
	}
	for midCharacter() {
		at--
	}
	for range moves {
		if at += direction; at < 1 || at > end {
			return pushAll(state, lua.LNil)
		}
		for midCharacter() {
			at += direction
		}
	}
	return pushAll(state, lua.LNumber(at))
}
