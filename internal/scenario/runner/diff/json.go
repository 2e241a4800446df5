package diff

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// The JSON types, as a message names them.
const (
	anObject = "an object"
	aList    = "a list"
	aString  = "a string"
	aNumber  = "a number"
	aBoolean = "a boolean"
	null     = "null"
)

// maxDepth bounds the steps of a path. What lies deeper is one value.
const maxDepth = 64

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

var plainKey = lazyregexp.New(`^[\w$@-]+$`)

// Member returns the path of an object's member.
func Member(path, key string) string {
	if !plainKey.MatchString(key) {
		return path + "[" + strconv.Quote(key) + "]"
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

// Items returns the path of a list's items.
func Items(path string) string { return path + "[*]" }

// flattener adds a JSON value to a document. It leaves out the ignored nodes, which it knows by their JSON pointers.
type flattener struct {
	*document
	scrub   func(text string) string
	ignored map[string]bool
}

func (d *document) addJSON(value any, ignore []*jsonpath.Path, scrub func(string) string) {
	f := flattener{d, scrub, map[string]bool{}}
	for _, path := range ignore {
		for _, node := range path.SelectLocated(value) {
			f.ignored[node.Path.Pointer()] = true
		}
	}
	f.add(value, "", "", nil)
}

func (f flattener) add(value any, path, parent string, at spec.NormalizedPath) {
	if len(f.ignored) > 0 && f.ignored[at.Pointer()] {
		return
	}
	if len(at) >= maxDepth {
		text, _ := json.Marshal(value) // it was decoded
		value = string(text)
	}
	leaf := func(kind, text string) {
		f.field(path, parent, jsonForm).add(kind, node{text: text, shape: kind})
		f.leaves = append(f.leaves, leaf{path, text})
	}
	switch v := value.(type) {
	case map[string]any:
		leaf(anObject, "{}")
		for key, member := range v {
			f.add(member, Member(path, key), path, append(at, spec.Name(key)))
		}
	case []any:
		leaf(aList, strconv.Itoa(len(v)))
		for i, item := range v {
			from := len(f.leaves)
			f.add(item, Items(path), path, append(at, spec.Index(i)))
			if len(v) > 1 {
				f.items = append(f.items, span{Items(path), from, len(f.leaves)})
			}
		}
	case string:
		leaf(aString, `"`+f.scrub(v)+`"`)
	case json.Number:
		leaf(aNumber, f.scrub(canonical(v)))
	case bool:
		leaf(aBoolean, strconv.FormatBool(v))
	default:
		leaf(null, null)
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
