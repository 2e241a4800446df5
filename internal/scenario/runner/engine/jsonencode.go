package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// jsonWriter writes as it goes, as a tree of Go values would take many times the text's size.
type jsonWriter struct {
	bytes.Buffer
	codec   *jsonCodec
	scalars *json.Encoder
}

func (c *jsonCodec) encode(value lua.LValue) ([]byte, error) {
	w := &jsonWriter{codec: c}
	w.scalars = json.NewEncoder(w)
	w.scalars.SetEscapeHTML(false)
	err := w.value(value, 0)
	return w.Bytes(), err
}

func (w *jsonWriter) scalar(value any) error {
	if err := w.scalars.Encode(value); err != nil {
		return err
	}
	w.Truncate(w.Len() - len("\n"))
	return nil
}

func (w *jsonWriter) value(value lua.LValue, depth int) error {
	switch v := value.(type) {
	case lua.LBool:
		return w.scalar(bool(v))
	case lua.LNumber:
		// Bare digits would pass for an exact integer, and decode as text.
		if n := float64(v); math.Abs(n) > maxExactInteger && !math.IsInf(n, 0) {
			return w.scalar(json.Number(strconv.FormatFloat(n, 'e', -1, 64)))
		}
		return w.scalar(float64(v))
	case lua.LString:
		if w.codec.wasNumber(string(v)) {
			return w.scalar(json.Number(v))
		}
		if !utf8.ValidString(string(v)) {
			return errors.New("a string that is not UTF-8 has no JSON form")
		}
		return w.scalar(string(v))
	case *lua.LTable:
		if depth == maxJSONDepth {
			return fmt.Errorf("%w, or a table holds itself", errTooDeep)
		}
		// A list's items come first.
		if first, _ := rawNext(v, lua.LNil); first == lua.LNumber(1) || metatable(v) == w.codec.array {
			return w.array(v, depth+1)
		}
		return w.object(v, depth+1)
	}
	if value == lua.LNil || value == w.codec.null {
		return w.scalar(nil)
	}
	return fmt.Errorf("a %s has no JSON form", value.Type())
}

var errMixedTable = errors.New("a table must be a list without holes, or have only string keys")

func (w *jsonWriter) array(table *lua.LTable, depth int) error {
	w.WriteByte('[')
	var position lua.LNumber
	for key, item := rawNext(table, lua.LNil); key != lua.LNil; key, item = rawNext(table, key) {
		if position++; key != position {
			return errMixedTable
		}
		if position > 1 {
			w.WriteByte(',')
		}
		if err := w.value(item, depth); err != nil {
			return err
		}
	}
	return w.WriteByte(']')
}

func (w *jsonWriter) object(table *lua.LTable, depth int) error {
	var names []lua.LString
	for key, _ := rawNext(table, lua.LNil); key != lua.LNil; key, _ = rawNext(table, key) {
		name, isText := key.(lua.LString)
		if !isText {
			return errMixedTable
		}
		names = append(names, name)
	}
	slices.Sort(names)
	w.WriteByte('{')
	for i, name := range names {
		if i > 0 {
			w.WriteByte(',')
		}
		_ = w.scalar(string(name)) // a string always encodes
		w.WriteByte(':')
		if err := w.value(rawGet(table, name), depth); err != nil {
			return err
		}
	}
	return w.WriteByte('}')
}
