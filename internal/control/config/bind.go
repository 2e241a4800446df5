package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The struct tags of Config are the file's schema:
//
//	toml      the key
//	oneof     the words allowed, in any letter case
//	min, max  a number's range; min:"0" lets a duration be zero
//	unit      "seconds" if a duration is written as a number

// A rawReader is a value that can be written in more than one shape.
type rawReader interface{ read(raw any) error }

// bind stores the decoded TOML value raw in target.
func (r *reader) bind(at *place, raw any, target reflect.Value, tag reflect.StructTag) {
	switch self := target.Addr().Interface().(type) {
	case rawReader:
		r.refuseValue(at, self.read(raw))
		return
	case defaulter:
		self.setDefaults()
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		r.bind(at, raw, target.Elem(), tag)
	case reflect.Slice:
		r.list(at, raw, target, tag)
	case reflect.Struct, reflect.Map:
		table, ok := raw.(map[string]any)
		switch {
		case !ok:
			r.refuseValue(at, wrongType("a table", raw, fmt.Sprintf("write [%s], with its keys on the lines below", at)))
		case target.Kind() == reflect.Struct:
			r.table(at, table, target)
		default:
			r.namedEntries(at, table, target)
		}
	default:
		r.refuseValue(at, readScalar(raw, target, tag))
	}
}

func (r *reader) table(at *place, table map[string]any, target reflect.Value) {
	fields := fieldsOf(target.Type())
	for _, key := range sortedKeys(table) {
		if field, known := fields[key]; known {
			r.bind(at.key(key), table[key], target.FieldByIndex(field.Index), field.Tag)
		} else if r.first == nil || at.key(key).line < r.first.Line {
			r.refuse(at.key(key), fmt.Sprintf("unknown key %s", at.key(key)), suggestKey(key, sortedKeys(fields)))
		}
	}
}

func (r *reader) namedEntries(at *place, table map[string]any, target reflect.Value) {
	target.Set(reflect.MakeMapWithSize(target.Type(), len(table)))
	entryType := target.Type().Elem()
	ofServices := entryType == reflect.TypeFor[Policy]() || entryType == reflect.TypeFor[ServiceTable]()
	for _, name := range sortedKeys(table) {
		entry := reflect.New(entryType).Elem()
		if _, isTable := table[name].(map[string]any); !isTable && ofServices {
			r.refuse(at.key(name), fmt.Sprintf("%s belongs to no service", at.key(name)), fmt.Sprintf("put it under [%s.SERVICE]", at))
			continue
		}
		r.bind(at.key(name), table[name], entry, "")
		target.SetMapIndex(reflect.ValueOf(name), entry)
	}
}

func (r *reader) list(at *place, raw any, target reflect.Value, tag reflect.StructTag) {
	items, ok := raw.([]any)
	if _, isTable := raw.(map[string]any); isTable && target.Type().Elem().Kind() == reflect.Struct {
		items, ok = []any{raw}, true
	}
	if !ok {
		r.refuseValue(at, wrongType("a list", raw, "put the items in square brackets, even if there is only one"))
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		r.bind(at.item(i), item, target.Index(i), tag)
	}
}

func fieldsOf(table reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range table.Fields() {
		if key := field.Tag.Get("toml"); key != "" {
			fields[key] = field
		}
	}
	return fields
}

// suggestKey names the nearest key of the same table, or the table in which
// the key is known: a key written below the wrong header is as common as a typo.
func suggestKey(key string, known []string) string {
	best, distance := nearest(key, known)
	if distance > 2 {
		if homes := tablesWith(key, reflect.TypeFor[Config](), ""); len(homes) == 1 {
			return fmt.Sprintf("move %s %s", key, homes[0])
		}
	}
	if distance > len(best)/2 {
		return fmt.Sprintf("the nearest known key is %q; the keys here are %s", best, strings.Join(known, ", "))
	}
	return fmt.Sprintf("did you mean %q?", best)
}

func tablesWith(key string, t reflect.Type, dotted string) (homes []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return tablesWith(key, t.Elem(), dotted)
	case reflect.Map:
		if t.Elem() == reflect.TypeFor[Policy]() {
			return tablesWith(key, t.Elem(), dotted+".SERVICE")
		}
	case reflect.Struct:
		for name, field := range fieldsOf(t) {
			switch {
			case name == key && dotted == "":
				homes = append(homes, "to the top level, above the first table")
			case name == key:
				homes = append(homes, "under ["+dotted[1:]+"]")
			default:
				homes = append(homes, tablesWith(key, field.Type, dotted+"."+name)...)
			}
		}
	default:
	}
	return homes
}

func nearest(word string, known []string) (best string, distance int) {
	const longest = 64
	word = strings.ToLower(word[:min(len(word), longest)])
	for i, candidate := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); i == 0 || d < distance {
			best, distance = candidate, d
		}
	}
	return best, distance
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
