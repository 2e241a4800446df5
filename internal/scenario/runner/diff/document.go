package diff

import (
	"bytes"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// document is a reply's headers and body, taken apart for comparison.
type document struct {
	// fields are keyed as in [Change.Field]. The whole body is "".
	fields map[string]*field
	// leaves are the values of a JSON body, with those of one item together.
	leaves []leaf
	// items are the items of the body's lists, as spans of the leaves of JSON, or of the nodes of text and HTML.
	items []span
}

type leaf struct{ path, text string }

type span struct {
	path     string
	from, to int
}

// form is what a field was read from.
type form int

const (
	jsonForm form = iota
	headerForm
	textForm
	htmlForm
	// hashForm is part of a summary.
	hashForm
)

// field is all that one reply holds under a name such as items[*].price.
type field struct {
	form form
	// parent is the field that holds this one. The body and the headers have none.
	parent string
	// key is a member's name, in a summary.
	key string
	// kinds has each type once, as in "a number".
	kinds []string
	nodes []node
	// places has one for each node of HTML.
	places []place
}

// node is a JSON value, a header's value, a line of text, or an HTML tag or the text between two.
type node struct {
	// text is a list's length, and "{}" for an object.
	text string
	// shape is what two nodes must share for one to be taken for an edit of the other.
	shape string
	// active says what makes a piece of HTML unsafe to insert, if anything does.
	active string
}

// noParent is no path, as those have no bare space.
const noParent = " "

func newDocument() *document { return &document{fields: map[string]*field{}} }

func (d *document) field(name, parent string, f form) *field {
	if name == "" {
		parent = noParent
	}
	if d.fields[name] == nil {
		d.fields[name] = &field{form: f, parent: parent}
	}
	return d.fields[name]
}

func (f *field) add(kind string, nodes ...node) {
	if !f.is(kind) {
		f.kinds = append(f.kinds, kind)
	}
	f.nodes = append(f.nodes, nodes...)
}

func (f *field) is(kind string) bool { return slices.Contains(f.kinds, kind) }

// hashes returns a hash of the nodes as they are ordered, and one that no order changes.
func (f *field) hashes() (ordered, unordered uint64) {
	for _, n := range f.nodes {
		h := hash(n.text)
		ordered, unordered = combine(ordered, h), unordered+h
	}
	return ordered, unordered
}

// wouldHold reports whether the document has the object or the cookie that a field of another document belongs to.
func (d *document) wouldHold(name string, f *field) bool {
	if f.parent == noParent {
		return name != ""
	}
	parent := d.fields[f.parent]
	return parent != nil && name != Items(f.parent) && (parent.form == headerForm || parent.is(anObject))
}

// lacking counts the JSON objects that are without a member which others at their path have.
func (d *document) lacking(name string) (count int) {
	f := d.fields[name]
	if f.form != jsonForm || f.parent == noParent || name == Items(f.parent) {
		return 0
	}
	for _, n := range d.fields[f.parent].nodes {
		if n.shape == anObject {
			count++
		}
	}
	return count - len(f.nodes)
}

func (d *document) equal(other *document) bool {
	if d == nil || other == nil {
		return d == other
	}
	return maps.EqualFunc(d.fields, other.fields, func(a, b *field) bool { return slices.Equal(a.nodes, b.nodes) })
}

func (d *document) size() (size int) {
	const perField, perNode = 200, 64
	if d != nil {
		for name, f := range d.fields {
			size += perField + len(name) + perNode*len(f.nodes)
		}
	}
	return size
}

// The kinds of a body that is not JSON.
const (
	notJSON    = "not JSON"
	plainText  = "text"
	markup     = "HTML"
	binaryData = "binary"
)

// bodyKind says how to read a body that did not parse as JSON.
func bodyKind(media string, body []byte) string {
	switch {
	case IsJSON(media):
		return notJSON
	case media == "text/html" || media == "application/xhtml+xml":
		return markup
	case bytes.IndexByte(body, 0) < 0 && (strings.HasPrefix(media, "text/") || utf8.Valid(body)):
		return plainText
	}
	return binaryData
}

// mayBeJSON is also true of an object or a list under another content type, as many services name none.
func mayBeJSON(media string, body []byte) bool {
	start := bytes.TrimLeft(body, " \t\r\n")
	return IsJSON(media) || len(start) > 0 && (start[0] == '{' || start[0] == '[')
}

// reader makes documents of one turn's replies.
type reader struct {
	Comparer
	// ports are those of both sides.
	ports []string
	// summarized is true if any of the bodies was not kept, as a summary can only be compared with another.
	summarized bool
}

func (c Comparer) reader(t turn) reader {
	r := reader{Comparer: c}
	for _, p := range t {
		for _, e := range []*Exchange{p.was, p.now} {
			if port := distinctivePort(e.Host); port != "" && !slices.Contains(r.ports, port) {
				r.ports = append(r.ports, port)
			}
			r.summarized = r.summarized || e.summary != nil
		}
	}
	return r
}

func (r reader) read(e *Exchange) *document {
	d, s := newDocument(), scrubber{e.At, r.ports, !r.Restartable}
	scrub := func(text string) string {
		scrubbed := s.scrub(text)
		if scrubbed == text {
			return text
		}
		if hidden := r.Hide(text); hidden != text { // a secret is not recognised once a part of it is rewritten
			return s.scrub(hidden)
		}
		return scrubbed
	}
	d.addHead(e, r.IgnoreFields, func(text string) string { return scrub(e.withoutHost(text)) })
	media, body := e.media(), e.Reply.Body
	if !r.summarized && mayBeJSON(media, body) {
		if value, err := Decode(body); err == nil {
			d.addJSON(value, r.Ignore, scrub)
			return d
		}
	}
	switch kind := bodyKind(media, body); {
	case e.summary != nil:
		d.addSummary(e.summary, r.Ignore)
	case r.summarized || kind == binaryData:
		d.addSummary(summarize(media, body), r.Ignore)
	case kind == markup:
		d.addHTML(body, scrub)
	default:
		d.addText(kind, scrub(string(body)))
	}
	return d
}

func (d *document) addText(kind, text string) {
	f := d.field("", noParent, textForm)
	f.add(kind)
	for line := range strings.Lines(text) {
		d.items = append(d.items, span{from: len(f.nodes), to: len(f.nodes) + 1})
		f.nodes = append(f.nodes, node{text: line})
	}
}

// aWord is the shape of a run of letters and digits. Any other character is its own shape.
const aWord = "word"

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// tokens splits text into words and single other characters, so that noise masks no more than its own word.
func tokens(text string) (all []node) {
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool { return !inWord(r) })
		shape := aWord
		switch {
		case end < 0:
			end = len(text)
		case end == 0:
			_, end = utf8.DecodeRuneInString(text)
			shape = text[:end]
		}
		all, text = append(all, node{text: text[:end], shape: shape}), text[end:]
	}
	return all
}

// hashSeed makes hashes that mean nothing outside this process. None may reach a [Change].
var hashSeed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(hashSeed, text) }

func combine(a, b uint64) uint64 { return maphash.Comparable(hashSeed, [2]uint64{a, b}) }

func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
