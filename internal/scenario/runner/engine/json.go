package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

const (
	maxJSONDepth = 1000
	// maxExactInteger ends the range in which a float holds every integer.
	maxExactInteger = 1 << 53
)

var errTooDeep = errors.New("JSON is nested more than 1,000 deep")

// jsonCodec converts between JSON and one state's values.
type jsonCodec struct {
	state *lua.LState
	null  *lua.LUserData
	// array is the metatable that tells an empty array from an empty object.
	array *lua.LTable
}

func newJSONCodec(state *lua.LState) jsonCodec {
	return jsonCodec{state: state, null: state.NewUserData(), array: state.CreateTable(0, 0)}
}

func (r *run) jsonEncode(state *lua.LState) int {
	text, err := r.json.encode(state.CheckAny(1))
	if err != nil {
		state.RaiseError("sigil.json.encode: %v", err)
	}
	return pushAll(state, lua.LString(text))
}

func (r *run) jsonDecode(state *lua.LState) int {
	value, err := r.json.decode([]byte(state.CheckString(1)))
	if err != nil {
		state.RaiseError("sigil.json.decode: %v", err)
	}
	return pushAll(state, value)
}

func (r *run) jsonArray(state *lua.LState) int {
	table := state.OptTable(1, state.CreateTable(0, 0))
	table.Metatable = r.json.array
	return pushAll(state, table)
}

func (c jsonCodec) decode(text []byte) (lua.LValue, error) {
	parsed, err := diff.Decode(text)
	// encoding/json has a higher limit of its own, and no error type for it.
	if err != nil && strings.Contains(err.Error(), "exceeded max depth") {
		return lua.LNil, errTooDeep
	} else if err != nil {
		return lua.LNil, fmt.Errorf("not JSON: %w", err)
	}
	return c.toLua(parsed, 0)
}

func (c jsonCodec) toLua(parsed any, depth int) (lua.LValue, error) {
	switch v := parsed.(type) {
	case nil:
		return lua.LNil, nil
	case bool:
		return lua.LBool(v), nil
	case string:
		return lua.LString(v), nil
	case json.Number:
		return numberToLua(string(v)), nil
	}
	if depth == maxJSONDepth {
		return lua.LNil, errTooDeep
	}
	if items, isArray := parsed.([]any); isArray {
		table := c.state.CreateTable(len(items), 0)
		table.Metatable = c.array
		for i, item := range items {
			value, err := c.toLua(item, depth+1)
			if err != nil {
				return lua.LNil, err
			}
			if value == lua.LNil {
				value = c.null
			}
			table.RawSetInt(i+1, value)
		}
		return table, nil
	}
	fields := parsed.(map[string]any)
	table := c.state.CreateTable(0, len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) { // so that pairs repeats
		value, err := c.toLua(fields[name], depth+1)
		if err != nil {
			return lua.LNil, err
		}
		table.RawSetString(name, value)
	}
	return table, nil
}

// numberToLua keeps as text what a float would change: two different 64-bit ids
// must never compare equal.
func numberToLua(digits string) lua.LValue {
	if !strings.ContainsAny(digits, ".eE") {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil && -maxExactInteger <= n && n <= maxExactInteger {
			return lua.LNumber(n)
		}
	} else if n, err := strconv.ParseFloat(digits, 64); err == nil {
		return lua.LNumber(n)
	}
	return lua.LString(digits)
}

func (c jsonCodec) encode(value lua.LValue) ([]byte, error) {
	plain, err := c.fromLua(value, 0)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(plain)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

func (c jsonCodec) fromLua(value lua.LValue, depth int) (any, error) {
	switch v := value.(type) {
	case lua.LBool:
		return bool(v), nil
	case lua.LNumber:
		// Bare digits would pass for an exact integer, and decode as text.
		if n := float64(v); math.Abs(n) > maxExactInteger && !math.IsInf(n, 0) {
			return json.Number(strconv.FormatFloat(n, 'e', -1, 64)), nil
		}
		return float64(v), nil
	case lua.LString:
		if !utf8.ValidString(string(v)) {
			return nil, errors.New("a string that is not UTF-8 has no JSON form")
		}
		return string(v), nil
	case *lua.LTable:
		if depth == maxJSONDepth {
			return nil, fmt.Errorf("%w, or a table holds itself", errTooDeep)
		}
		return c.tableFromLua(v, depth+1)
	}
	if value == lua.LNil || value == c.null {
		return nil, nil
	}
	return nil, fmt.Errorf("a %s has no JSON form", value.Type())
}

func (c jsonCodec) tableFromLua(table *lua.LTable, depth int) (any, error) {
	items, fields := []any{}, map[string]any{}
	isArray := table.Metatable == c.array
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		plain, err := c.fromLua(value, depth)
		switch {
		case err != nil:
			return nil, err
		case key == lua.LNumber(len(items)+1):
			items, isArray = append(items, plain), true
		case key.Type() == lua.LTString && !isArray: // Next gives a list's items first
			fields[key.String()] = plain
		default:
			return nil, errors.New("a table must be a list without holes, or have only string keys")
		}
	}
	if isArray {
		return items, nil
	}
	return fields, nil
}
