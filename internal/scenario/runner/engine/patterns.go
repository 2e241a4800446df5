package engine

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/pattern"
)

func checkPattern(state *lua.LState, text string) *pattern.Pattern {
	compiled, err := pattern.Compile(text)
	if err != nil {
		state.RaiseError("%v", err)
	}
	return compiled
}

// searchStart reads the third argument of find and match as an offset.
func searchStart(state *lua.LState, text string) int {
	position := state.OptInt(3, 1)
	if position < 0 {
		position += len(text) + 1
	}
	return min(max(position, 1)-1, len(text))
}

func captured(text string, spans ...pattern.Span) []lua.LValue {
	values := make([]lua.LValue, len(spans))
	for i, span := range spans {
		if span.Position {
			values[i] = lua.LNumber(span.Start + 1)
		} else {
			values[i] = lua.LString(text[span.Start:span.End])
		}
	}
	return values
}

// matchResults are the captures or, if there are none, the whole match.
func matchResults(text string, m pattern.Match) []lua.LValue {
	if len(m.Captures) == 0 {
		return captured(text, m.Span)
	}
	return captured(text, m.Captures...)
}

func (r *run) find(state *lua.LState) int {
	text, wanted := state.CheckString(1), state.CheckString(2)
	from := searchStart(state, text)
	if state.ToBool(4) || !strings.ContainsAny(wanted, "^$*+?.([%-") {
		if at := strings.Index(text[from:], wanted); at >= 0 {
			return pushAll(state, lua.LNumber(from+at+1), lua.LNumber(from+at+len(wanted)))
		}
	} else if m, found := checkPattern(state, wanted).Find(text, from); found {
		return pushAll(state, lua.LNumber(m.Start+1), lua.LNumber(m.End)) + pushAll(state, captured(text, m.Captures...)...)
	}
	return pushAll(state, lua.LNil)
}

func (r *run) match(state *lua.LState) int {
	text := state.CheckString(1)
	if m, found := checkPattern(state, state.CheckString(2)).Find(text, searchStart(state, text)); found {
		return pushAll(state, matchResults(text, m)...)
	}
	return pushAll(state, lua.LNil)
}

func (r *run) gmatch(state *lua.LState) int {
	text, wanted := state.CheckString(1), state.CheckString(2)
	if strings.HasPrefix(wanted, "^") {
		wanted = "%" + wanted // it is no anchor here
	}
	compiled, from := checkPattern(state, wanted), 0
	return pushAll(state, state.NewFunction(func(thread *lua.LState) int {
		m, found := compiled.Find(text, from)
		if !found {
			return 0
		}
		from = max(m.End, m.Start+1)
		return pushAll(thread, matchResults(text, m)...)
	}))
}

func (r *run) gsub(state *lua.LState) int {
	text, compiled := state.CheckString(1), checkPattern(state, state.CheckString(2))
	state.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	limit := state.OptInt(4, len(text)+1)
	if compiled.Anchored() {
		limit = min(limit, 1)
	}
	var out strings.Builder
	count, copied := 0, 0
	for from := 0; count < limit; count++ {
		m, found := compiled.Find(text, from)
		if !found {
			break
		}
		out.WriteString(text[copied:m.Start])
		out.WriteString(replacement(state, text, m))
		copied, from = m.End, max(m.End, m.Start+1)
	}
	out.WriteString(text[copied:])
	return pushAll(state, lua.LString(out.String()), lua.LNumber(count))
}

// replacement is what gsub's third argument makes of a match.
func replacement(state *lua.LState, text string, m pattern.Match) string {
	whole, results := text[m.Start:m.End], matchResults(text, m)
	var value lua.LValue
	switch with := state.Get(3).(type) {
	case *lua.LTable:
		value = state.GetTable(with, results[0])
	case *lua.LFunction:
		value = apply(state, with, results...)
	default:
		return expand(state, with.String(), whole, results)
	}
	if !lua.LVAsBool(value) {
		return whole
	}
	if !lua.LVCanConvToString(value) {
		state.RaiseError("invalid replacement value (a %s)", value.Type())
	}
	return value.String()
}

// expand fills in %0 to %9.
func expand(state *lua.LState, template, whole string, results []lua.LValue) string {
	var out strings.Builder
	for {
		before, after, escaped := strings.Cut(template, "%")
		out.WriteString(before)
		switch {
		case !escaped:
			return out.String()
		case after == "":
			state.RaiseError("the replacement ends with %s", "'%'")
		case after[0] == '0':
			out.WriteString(whole)
		case after[0] < '0' || after[0] > '9':
			out.WriteByte(after[0])
		case int(after[0]-'1') < len(results):
			out.WriteString(results[after[0]-'1'].String())
		default:
			state.RaiseError("invalid capture index %%%c in the replacement", after[0])
		}
		template = after[1:]
	}
}
