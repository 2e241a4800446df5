package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxJSONDepth = 1000
	// maxExactInteger ends the range in which a float holds every integer.
	maxExactInteger = 1 << 53
	// maxEagerJSON is the longest text that becomes tables at once. They take up to 100 times its size.
	maxEagerJSON = 64 << 10
)

var errTooDeep = errors.New("JSON is nested more than 1,000 deep")

// jsonCodec converts between JSON and one state's values.
type jsonCodec struct {
	state *lua.LState
	null  *lua.LUserData
	// array is the metatable that tells an empty array from an empty object.
	array *lua.LTable
	// bigNumbers has the one string that stands for each number that no float can hold.
	bigNumbers map[string]string
}

func newJSONCodec(state *lua.LState) *jsonCodec {
	return &jsonCodec{state: state, null: state.NewUserData(), array: state.CreateTable(0, 0), bigNumbers: map[string]string{}}
}

func (r *run) jsonEncode(state *lua.LState) int {
	text, err := r.json.encode(state.CheckAny(1))
	if err != nil {
		state.RaiseError("sigil.json.encode: %v", err)
	}
	return pushAll(state, lua.LString(text))
}

func (r *run) jsonDecode(state *lua.LState) int {
	value, err := r.json.decode(state.CheckString(1))
	if err != nil {
		state.RaiseError("sigil.json.decode: %v", err)
	}
	return pushAll(state, value)
}

func (r *run) jsonArray(state *lua.LState) int {
	table := filled(state.OptTable(1, state.CreateTable(0, 0)))
	table.Metatable = r.json.array
	return pushAll(state, table)
}

func (c *jsonCodec) decode(text string) (lua.LValue, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if raw := []byte(text); !json.Valid(raw) {
		err := json.Unmarshal(raw, new(struct{}))
		// encoding/json has a higher limit of its own, and no error type for it.
		if strings.Contains(err.Error(), "exceeded max depth") {
			return lua.LNil, errTooDeep
		}
		return lua.LNil, fmt.Errorf("not JSON: %w", err)
	}
	d := &document{text: jsonText(text), codec: c}
	start := d.text.skipSpace(0)
	if _, depth := d.text.measure(start); depth > maxJSONDepth {
		return lua.LNil, errTooDeep
	}
	if len(text) > maxEagerJSON {
		d.views = newViews()
	}
	return d.value(start), nil
}

// document is a text that has been decoded.
type document struct {
	text  jsonText
	codec *jsonCodec
	// views is nil if the text is small enough for plain tables.
	views *views
}

func (d *document) value(at offset) lua.LValue {
	switch d.text[at] {
	case 'n':
		return lua.LNil
	case 't', 'f':
		return lua.LBool(d.text[at] == 't')
	case '"':
		if d.views != nil {
			return d.views.text(d, at)
		}
		return lua.LString(d.text.unquote(at))
	case '[', '{':
		if d.views != nil {
			return d.views.table(d, at)
		}
		return d.plainTable(d.text.contents(at))
	}
	end, _ := d.text.measure(at)
	return d.codec.number(string(d.text[at:end]))
}

// item is value for an array, where nil would leave a hole.
func (d *document) item(at offset) lua.LValue {
	if value := d.value(at); value != lua.LNil {
		return value
	}
	return d.codec.null
}

func (d *document) plainTable(c *contents) *lua.LTable {
	table := d.codec.state.CreateTable(len(c.items), len(c.fields))
	if c.isArray {
		table.Metatable = d.codec.array
	}
	for i, at := range c.items {
		table.RawSetInt(i+1, d.item(at))
	}
	for _, f := range c.fields {
		table.RawSetString(f.name, d.value(f.at))
	}
	return table
}

// number keeps as text what a float would change: two different 64-bit ids must never compare equal.
func (c *jsonCodec) number(digits string) lua.LValue {
	if !strings.ContainsAny(digits, ".eE") && digits != "-0" { // only a float keeps the sign of a zero
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil && -maxExactInteger <= n && n <= maxExactInteger {
			return lua.LNumber(n)
		}
	} else if n, err := strconv.ParseFloat(digits, 64); err == nil {
		return lua.LNumber(n)
	}
	if _, known := c.bigNumbers[digits]; !known {
		digits = strings.Clone(digits)
		c.bigNumbers[digits] = digits
	}
	return lua.LString(c.bigNumbers[digits])
}

// wasNumber reports whether this very string came from number. A Lua string has no room for a
// mark, but keeps its address wherever it is stored, and an equal string has another.
func (c *jsonCodec) wasNumber(text string) bool {
	given, known := c.bigNumbers[text]
	return known && unsafe.StringData(given) == unsafe.StringData(text)
}

// tostring makes a string of a big number too.
func (r *run) tostring(state *lua.LState) int {
	value := state.ToStringMeta(state.CheckAny(1))
	if text, isText := value.(lua.LString); isText && r.json.wasNumber(string(text)) {
		value = lua.LString(strings.Clone(string(text)))
	}
	return pushAll(state, value)
}
