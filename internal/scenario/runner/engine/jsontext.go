package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// jsonText is valid JSON, in which values are found without being decoded.
type jsonText string

// offset is where a value starts. The memory limit keeps a text far below 2 GiB.
type offset int32

// contents says where an array's items or an object's fields are.
type contents struct {
	isArray bool
	items   []offset
	// fields are sorted by name, so that pairs repeats. None is null.
	fields []field
	end    offset
}

type field struct {
	name string
	at   offset
}

// skipSpace also skips what separates values.
func (t jsonText) skipSpace(at offset) offset {
	for t[at] <= ' ' || t[at] == ',' || t[at] == ':' {
		at++
	}
	return at
}

// measure returns where a value ends, and how deeply it nests.
func (t jsonText) measure(at offset) (end offset, deepest int) {
	if t[at] != '"' && t[at] != '[' && t[at] != '{' {
		for int(at) < len(t) && t[at] > ' ' && t[at] != ',' && t[at] != ']' && t[at] != '}' {
			at++
		}
		return at, 0
	}
	for depth := 0; ; at++ {
		switch t[at] {
		case '"':
			for at++; t[at] != '"'; at++ {
				if t[at] == '\\' {
					at++
				}
			}
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth--
		}
		if depth == 0 {
			return at + 1, deepest
		}
	}
}

// unquote returns a string that shares no memory with the text, and so does not keep it alive.
func (t jsonText) unquote(at offset) string {
	end, _ := t.measure(at)
	if inner := string(t[at+1 : end-1]); !strings.Contains(inner, `\`) && utf8.ValidString(inner) {
		return strings.Clone(inner)
	}
	var text string
	_ = json.Unmarshal([]byte(t[at:end]), &text) // it is valid
	return text
}

func (t jsonText) contents(at offset) *contents {
	c := &contents{isArray: t[at] == '['}
	for at = t.skipSpace(at + 1); t[at] != ']' && t[at] != '}'; at = t.skipSpace(at) {
		if c.isArray {
			c.items = append(c.items, at)
		} else {
			nameEnd, _ := t.measure(at)
			f := field{t.unquote(at), t.skipSpace(nameEnd)}
			c.fields, at = append(c.fields, f), f.at
		}
		at, _ = t.measure(at)
	}
	c.end = at + 1
	// Of fields with one name, the last counts.
	slices.SortFunc(c.fields, func(a, b field) int { return cmp.Or(strings.Compare(a.name, b.name), int(b.at-a.at)) })
	c.fields = slices.CompactFunc(c.fields, func(a, b field) bool { return a.name == b.name })
	c.fields = slices.DeleteFunc(c.fields, func(f field) bool { return t[f.at] == 'n' })
	return c
}

func (c *contents) search(name string) (index int, found bool) {
	return slices.BinarySearchFunc(c.fields, name, func(f field, name string) int { return strings.Compare(f.name, name) })
}
