package vary

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// Value is what an edit puts in a place. The zero value drops the place.
type Value struct {
	kind valueKind
	text string
	// count is a length.
	count int
}

type valueKind int

const (
	dropped valueKind = iota
	// literal is JSON that is no string, or a whole body.
	literal
	text
	// letters is a string, and items the list that was there, of some length.
	letters
	items
	// previous is the number that was there, less one, and altered the text with another character near its end.
	previous
	altered
)

// Literal returns a value that is sent as it is, even in JSON.
func Literal(json string) Value { return Value{kind: literal, text: json} }

// Text returns a string.
func Text(s string) Value { return Value{kind: text, text: s} }

// Edit changes one place of a request, or adds it.
type Edit struct {
	Place Place
	Value Value
}

// String describes the edit, as in "with the field `count` = 37".
func (e Edit) String() string {
	switch v := e.Value; v.kind {
	case dropped:
		return fmt.Sprint("without ", e.Place)
	case letters:
		return fmt.Sprintf("with %d letters in %s", v.count, e.Place)
	case items:
		return fmt.Sprintf("with %d items in %s", v.count, e.Place)
	case previous:
		return fmt.Sprintf("with %s less by one", e.Place)
	case altered:
		return fmt.Sprintf("with one character of %s altered", e.Place)
	case text:
		return fmt.Sprintf("with %s = %q", e.Place, v.text)
	default:
		return fmt.Sprintf("with %s = %s", e.Place, v.text)
	}
}

// Drops reports whether the edit removes its place.
func (e Edit) Drops() bool { return e.Value.kind == dropped }

// Apply returns the edited request, and leaves r as it is.
func (e Edit) Apply(r diff.Request) diff.Request {
	header := http.Header{}
	for name, values := range r.Header {
		header[name] = values
	}
	r.Header = header
	path, query, _ := strings.Cut(r.Target, "?")
	switch e.Place.Part {
	case Segment:
		r.Target = withQuery(e.inPath(path), query)
	case Parameter:
		r.Target = withQuery(path, e.inPairs(query, "&", url.QueryEscape))
	case Field:
		if body := jsontext.Value(r.Body); isForm(r) {
			r.Body = []byte(e.inPairs(string(r.Body), "&", url.QueryEscape))
		} else if form, isMultipart := readMultipart(r); isMultipart {
			r.Body = e.inMultipart(form)
		} else if body.IsValid() {
			r.Body = e.inJSON(body, slices.Collect(jsontext.Pointer(e.Place.Name).Tokens()))
		}
	case Header:
		if header.Set(e.Place.Name, e.Value.plain(header.Get(e.Place.Name))); e.Drops() {
			header.Del(e.Place.Name)
		}
	case Cookie:
		header.Set("Cookie", e.inPairs(strings.Join(header["Cookie"], "; "), "; ", func(s string) string { return s }))
	case Body:
		r.Body = []byte(e.Value.text)
	}
	return r
}

func withQuery(path, query string) string {
	if query == "" {
		return path
	}
	return path + "?" + query
}

func (e Edit) inPath(path string) string {
	segments := Segments(path)
	if number, _ := strconv.Atoi(e.Place.Name); 0 < number && number <= len(segments) {
		segments[number-1] = url.PathEscape(e.Value.plain(segments[number-1]))
	}
	return "/" + strings.Join(segments, "/")
}

// inPairs edits a query, a form or a list of cookies.
func (e Edit) inPairs(pairs, separator string, escape func(string) string) string {
	var kept []string
	at, old := -1, ""
	for pair := range strings.SplitSeq(pairs, separator[:1]) {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		switch {
		case pair == "":
		case unescaped(name) != e.Place.Label():
			kept = append(kept, strings.TrimSpace(pair))
		case at < 0:
			at, old = len(kept), value
		}
	}
	if at < 0 {
		at = len(kept)
	}
	if !e.Drops() {
		kept = slices.Insert(kept, at, escape(e.Place.Label())+"="+escape(e.Value.plain(old)))
	}
	return strings.Join(kept, separator)
}

func (e Edit) inJSON(value jsontext.Value, path []string) jsontext.Value {
	members := membersOf(value)
	i := slices.IndexFunc(members, func(m member) bool { return m.name == path[0] })
	switch {
	case i < 0 && (len(path) > 1 || value.Kind() != '{' || e.Drops()):
		return value
	case i < 0:
		members = append(members, member{prefix: string(quoted(path[0])) + ":", value: e.Value.json(nil)})
	case len(path) > 1:
		members[i].value = e.inJSON(members[i].value, path[1:])
	case e.Drops():
		members = slices.Delete(members, i, i+1)
	default:
		members[i].value = e.Value.json(members[i].value)
	}
	return joined(value.Kind(), members)
}

func joined(kind jsontext.Kind, members []member) jsontext.Value {
	parts := make([]string, len(members))
	for i, m := range members {
		parts[i] = m.prefix + string(m.value)
	}
	if kind == '[' {
		return jsontext.Value("[" + strings.Join(parts, ",") + "]")
	}
	return jsontext.Value("{" + strings.Join(parts, ",") + "}")
}

func quoted(s string) jsontext.Value {
	value, _ := jsontext.AppendQuote(nil, s) // it only complains of invalid UTF-8, which it replaces
	return value
}

// plain returns the value for a place that has no types, and that held old.
func (v Value) plain(old string) string {
	switch v.kind {
	case letters:
		return strings.Repeat("a", v.count)
	case previous:
		number, _ := strconv.Atoi(old)
		return strconv.Itoa(number - 1)
	case altered:
		// The last characters of Base64 may be padding, or hold bits that nothing reads.
		at := max(len(old)-5, 0)
		if old == "" || old[at] == '0' {
			return old[:at] + "1" + old[min(at+1, len(old)):]
		}
		return old[:at] + "0" + old[at+1:]
	default:
		return v.text
	}
}

func (v Value) json(old jsontext.Value) jsontext.Value {
	switch v.kind {
	case literal, previous:
		return jsontext.Value(v.plain(string(old)))
	case items:
		members := membersOf(old)
		return joined('[', slices.Repeat(members[:min(len(members), 1)], v.count))
	default:
		return quoted(v.plain(""))
	}
}
