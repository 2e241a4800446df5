// Package vary takes a request apart into places, and edits one of them. It leaves every other byte as it was, so that a secret in
// the request is still recognised and masked. Start at [Slots].
package vary

import (
	"bytes"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// Part is a kind of place. Its text is its name in messages.
type Part string

// The parts of a request.
const (
	Segment   Part = "path segment"
	Parameter Part = "parameter"
	Field     Part = "field"
	Header    Part = "header"
	Cookie    Part = "cookie"
	Body      Part = "body"
)

// Place is where a request holds a value, or could.
type Place struct {
	Part Part
	// Name is a segment's number from 1, and a field's JSON pointer, even in a form. The body has none.
	Name string
}

func (p Place) String() string {
	switch p.Part {
	case Body:
		return "the body"
	case Segment:
		return "path segment " + p.Name
	default:
		return "the " + string(p.Part) + " `" + p.Label() + "`"
	}
}

// Label is the name as a person would write it.
func (p Place) Label() string {
	if p.Part == Field {
		return strings.Join(slices.Collect(jsontext.Pointer(p.Name).Tokens()), ".")
	}
	return p.Name
}

// Named returns the place that a name has at the top level of a part.
func Named(part Part, name string) Place {
	if part == Field {
		name = string(jsontext.Pointer("").AppendToken(name))
	}
	return Place{part, name}
}

// Slot is a place that a request fills.
type Slot struct {
	Place
	// Text is the value: as JSON if Typed, and otherwise as it is sent.
	Text  string
	Typed bool
}

// Bounds on the fields of a body that are varied.
const maxFields, maxDepth = 40, 3

// transportHeaders say where a request goes and how it travels, and are never varied.
var transportHeaders = []string{"Host", "Content-Length", "Transfer-Encoding", "Connection", "Upgrade", "Expect", "Te", "Trailer"}

// Slots lists the places of a request that can be edited without cutting a secret in two. hide masks secrets.
func Slots(r diff.Request, hide func(string) string) []Slot {
	masked := diff.Request{Target: hide(r.Target), Header: r.Header.Clone(), Body: []byte(hide(string(r.Body)))}
	for i, value := range masked.Header["Cookie"] {
		masked.Header["Cookie"][i] = hide(value)
	}
	whole, samePath := slotsOf(masked), len(Segments(r.Target)) == len(Segments(masked.Target))
	return slices.DeleteFunc(slotsOf(r), func(s Slot) bool {
		return s.Part == Segment && !samePath || !slices.ContainsFunc(whole, func(other Slot) bool { return other.Place == s.Place })
	})
}

func slotsOf(r diff.Request) (slots []Slot) {
	for i, segment := range Segments(r.Target) {
		slots = append(slots, Slot{Place: Place{Segment, strconv.Itoa(i + 1)}, Text: segment})
	}
	_, query, _ := strings.Cut(r.Target, "?")
	slots = append(slots, pairSlots(Parameter, query, "&")...)
	if isForm(r) {
		slots = append(slots, pairSlots(Field, string(r.Body), "&")...)
	} else if form, isMultipart := readMultipart(r); isMultipart {
		slots = append(slots, form.slots()...)
	} else if jsontext.Value(r.Body).IsValid() {
		fields := jsonSlots(r.Body, "", maxDepth)
		slots = append(slots, fields[:min(len(fields), maxFields)]...)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if !slices.Contains(transportHeaders, name) {
			slots = append(slots, Slot{Place: Place{Header, name}, Text: r.Header.Get(name)})
		}
	}
	slots = append(slots, pairSlots(Cookie, strings.Join(r.Header["Cookie"], "; "), ";")...)
	if len(r.Body) > 0 {
		slots = append(slots, Slot{Place: Place{Part: Body}})
	}
	return slots
}

// Segments splits the path of a request's target.
func Segments(target string) []string {
	path, _, _ := strings.Cut(target, "?")
	return strings.Split(strings.TrimPrefix(path, "/"), "/")
}

func isForm(r diff.Request) bool {
	return strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/x-www-form-urlencoded")
}

// TakesFields reports whether the body is a form or a JSON object.
func TakesFields(r diff.Request) bool {
	body := jsontext.Value(r.Body)
	_, isMultipart := readMultipart(r)
	return isForm(r) || isMultipart || body.Kind() == '{' && body.IsValid()
}

func pairSlots(part Part, text, separator string) (slots []Slot) {
	for pair := range strings.SplitSeq(text, separator) {
		name, value, named := strings.Cut(strings.TrimSpace(pair), "=")
		place := Named(part, unescaped(name))
		if named && !slices.ContainsFunc(slots, func(s Slot) bool { return s.Place == place }) {
			slots = append(slots, Slot{Place: place, Text: value})
		}
	}
	return slots
}

func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// jsonSlots takes the first item of a list for all of them.
func jsonSlots(value jsontext.Value, at jsontext.Pointer, depth int) (slots []Slot) {
	for i, m := range membersOf(value) {
		if depth == 0 || value.Kind() == '[' && i > 0 {
			break
		}
		pointer := at.AppendToken(m.name)
		slots = append(slots, Slot{Place{Field, string(pointer)}, string(m.value), true})
		slots = append(slots, jsonSlots(m.value, pointer, depth-1)...)
	}
	return slots
}

// member is one of an object or, with its index as its name and no prefix, an item of a list.
type member struct {
	name string
	// prefix is the name as it was written, and a colon.
	prefix string
	value  jsontext.Value
}

// membersOf takes valid JSON.
func membersOf(value jsontext.Value) (members []member) {
	if value.Kind() != '{' && value.Kind() != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(value))
	for _, err := decoder.ReadToken(); err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; {
		m := member{name: strconv.Itoa(len(members))}
		if value.Kind() == '{' {
			quoted, _ := decoder.ReadValue() // an error shows in the next read
			name, _ := jsontext.AppendUnquote(nil, quoted)
			m.name, m.prefix = string(name), string(quoted)+":"
		}
		if m.value, err = decoder.ReadValue(); err == nil {
			m.value = m.value.Clone()
			members = append(members, m)
		}
	}
	return members
}
