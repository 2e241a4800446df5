package diff

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// field is all that one reply holds under a path such as items[*].price.
type field struct {
	parent string
	// kinds has each JSON type once, as in "a number".
	kinds []string
	// values are the scalars as JSON, and sizes the lists' lengths, in the reply's order.
	values, sizes []string
}

// fields maps paths to their fields. The whole body is "".
type fields map[string]*field

// Decode reads a body that is one JSON value, and keeps its numbers exact.
func Decode(body []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}

var plainKey = regexp.MustCompile(`^[\w$@-]+$`)

// Member returns the path of an object's member, and Items that of a list's items.
func Member(path, key string) string {
	if !plainKey.MatchString(key) {
		return path + "[" + strconv.Quote(key) + "]"
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

// Items is described at [Member].
func Items(path string) string { return path + "[*]" }

// flattener leaves out the ignored nodes, which it knows by their JSON pointers.
type flattener struct {
	fields  fields
	ignored map[string]bool
}

func flatten(body []byte, ignore []*jsonpath.Path) fields {
	value, err := Decode(body)
	if err != nil {
		return fields{"": {kinds: []string{"not JSON"}}}
	}
	f := flattener{fields{}, map[string]bool{}}
	for _, path := range ignore {
		for _, node := range path.SelectLocated(value) {
			f.ignored[node.Path.Pointer()] = true
		}
	}
	f.add(value, "", "", nil)
	return f.fields
}

func (f flattener) add(value any, path, parent string, at spec.NormalizedPath) {
	if len(f.ignored) > 0 && f.ignored[at.Pointer()] {
		return
	}
	if f.fields[path] == nil {
		f.fields[path] = &field{parent: parent}
	}
	here, kind := f.fields[path], "null"
	switch v := value.(type) {
	case map[string]any:
		kind = "an object"
		for key, member := range v {
			f.add(member, Member(path, key), path, append(at, spec.Name(key)))
		}
	case []any:
		kind, here.sizes = "a list", append(here.sizes, strconv.Itoa(len(v)))
		for i, item := range v {
			f.add(item, Items(path), path, append(at, spec.Index(i)))
		}
	case string:
		kind, here.values = "a string", append(here.values, strconv.Quote(v))
	case json.Number:
		kind, here.values = "a number", append(here.values, canonical(v))
	case bool:
		kind, here.values = "a boolean", append(here.values, strconv.FormatBool(v))
	default:
		here.values = append(here.values, "null")
	}
	if !slices.Contains(here.kinds, kind) {
		here.kinds = append(here.kinds, kind)
	}
}

// canonical spells 2, 2.0 and 2e0 alike, and keeps the digits of a long integer.
func canonical(number json.Number) string {
	if !strings.ContainsAny(string(number), ".eE") {
		return string(number)
	}
	approximate, _ := number.Float64() // too large gives infinity, on both sides
	return strconv.FormatFloat(approximate, 'f', -1, 64)
}
