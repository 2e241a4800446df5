package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// describer puts a comparison's findings into words.
type describer struct {
	*comparison
	// best has each field's leading finding.
	best      map[string]finding
	documents map[*Exchange]*document
	bodies    map[*Exchange]any
}

// keptReplies bounds the replies that a describer holds in parsed form.
const keptReplies = 4

func (d describer) document(e *Exchange) *document {
	if d.documents[e] == nil {
		if len(d.documents) >= keptReplies {
			clear(d.documents)
		}
		d.documents[e] = d.reader.read(e)
	}
	return d.documents[e]
}

// decoded returns the value of a body that has been read as JSON.
func (d describer) decoded(e *Exchange) any {
	if d.bodies[e] == nil {
		if len(d.bodies) >= keptReplies {
			clear(d.bodies)
		}
		d.bodies[e], _ = Decode(e.Reply.Body) // its document came from the same call
	}
	return d.bodies[e]
}

// explainedByAnother reports whether a finding only follows from one of a field above or below it.
func (d describer) explainedByAnother(f finding) bool {
	own := d.reference.fields[f.field]
	if own == nil || own.form == headerForm || f.aspect <= retyped {
		return false
	}
	for parent := own.parent; parent != noParent; parent = d.reference.fields[parent].parent {
		above, isList := d.best[parent], d.reference.fields[parent].is(aList)
		if above.holds && (above.aspect == retyped || isList && above.aspect < otherItem) {
			return true
		}
	}
	if own.form == hashForm && own.is(anObject) {
		for name, below := range d.best {
			if below.holds && name != f.field && strings.HasPrefix(name, f.field) {
				return true
			}
		}
	}
	return false
}

// namedParts are the words that a field can start with, before the name of such a part.
var namedParts = []string{"header", "cookie", "parameter", "field"}

// change takes the marks of the field that are in every run of the change, and in none of the baseline.
func (d describer) change(f finding, constant []mark) Change {
	p := d.turn[f.pair]
	was, now := side{d.reference.fields[f.field], d.source}, side{d.document(p.now).fields[f.field], p.now}
	if f.paired {
		was = side{d.document(p.was).fields[f.field], p.was}
	}
	subject := "`" + d.show(f.field) + "`"
	if f.field == "" {
		subject = "the body"
	} else if f.field == pathField {
		subject = "the path"
	} else if what, name, named := strings.Cut(f.field, " "); named && slices.Contains(namedParts, what) {
		subject = "the " + what + " `" + d.show(name) + "`"
	}
	message := subject + " " + d.predicate(f, was.field, now.field)
	if !f.paired {
		message += howOften(f.tally)
	}
	c := Change{Field: d.show(f.field), Kind: f.kind, Message: message, Digest: d.digest(f, now.field, constant)}
	c.Before, c.After = d.beforeAndAfter(f, was, now)
	return c
}

// digest takes a field that never varies whole, and of any other the nodes and words that every run has lost or gained.
func (d describer) digest(f finding, now *field, constant []mark) string {
	parts := []string{f.field}
	switch {
	case f.aspect == gone || f.aspect == added && f.kind == Additive:
		return digest(f.field, strconv.FormatBool(f.aspect == gone))
	case f.aspect == retyped:
		return digest(f.field, f.detail)
	case d.neverVaries(f.field):
		for _, n := range now.nodes {
			parts = append(parts, n.text)
		}
		return digest(parts...)
	}
	for _, m := range constant {
		// A random token now and then holds a short word of its own.
		telling := len(m.detail) > 2 || m.detail != "" && isDigit(rune(m.detail[0]))
		if m.aspect == activated || m.aspect > newWord || (m.aspect == fewerWords || m.aspect == newWord) && telling {
			parts = append(parts, fmt.Sprint(m.aspect, " ", m.detail))
		}
	}
	slices.Sort(parts)
	return digest(parts...)
}

func (d describer) neverVaries(name string) bool {
	if d.reference.fields[name] == nil {
		return !slices.ContainsFunc(d.turn, func(p pair) bool {
			first, other := d.document(d.turn[0].now).fields[name], d.document(p.now).fields[name]
			return first == nil || other == nil || !slices.Equal(first.nodes, other.nodes)
		})
	}
	readings := d.readings[name]
	return !slices.ContainsFunc(readings, func(r reading) bool { return r.was != readings[0].was || r.now != readings[0].now })
}

func (d describer) predicate(f finding, was, now *field) string {
	switch {
	case f.aspect == gone:
		return "is gone"
	case f.aspect == added:
		return "is new"
	case f.aspect == retyped:
		return fmt.Sprintf("was %s, is now %s", strings.Join(was.kinds, " or "), strings.Join(now.kinds, " or "))
	case f.byStart:
		return "now varies from one start to the next"
	case f.aspect == moved:
		return "has `" + d.show(was.nodes[f.node].text) + "` inside another element"
	case f.aspect == fewerNodes && was.form == jsonForm:
		return "is gone from some items"
	case f.aspect == emptied:
		return "had items, is now empty"
	case f.aspect == otherItem:
		return "no longer has an item with " + d.show(d.item(f.mark))
	case f.aspect == activated:
		return fmt.Sprintf("gains %s: %s", d.show(f.detail), d.gained(was, now, func(n node) bool { return n.active == f.detail }))
	case was.form == hashForm && was.is(aList):
		return "has another length"
	case was.form == hashForm:
		return "has other content"
	case d.seen[mark{field: f.field, aspect: reordered}] != nil && !d.unsteady[f.field] && was.form != htmlForm:
		return "comes in another order"
	case was.form == textForm || was.form == htmlForm:
		return d.passage(f, was, now)
	case was.is(aList):
		return fmt.Sprintf("had the length %s, has now %s", d.show(joined(was.nodes, ", ")), d.show(joined(now.nodes, ", ")))
	}
	before, after := d.excerpts(joined(was.nodes, ", "), joined(now.nodes, ", "), 0)
	return fmt.Sprintf("was %s, is now %s", before, after)
}

func texts(nodes []node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.text
	}
	return all
}

func joined(nodes []node, separator string) string { return strings.Join(texts(nodes), separator) }

// item shows the steady values of an item that a mark names.
func (d describer) item(m mark) string {
	to, _ := strconv.Atoi(m.detail) // itemMarker wrote it
	if d.reference.leaves == nil {
		return strings.TrimSpace(joined(d.reference.fields[""].nodes[m.node:to], ""))
	}
	var values []string
	for _, l := range d.reference.leaves[m.node:to] {
		if !d.unsteady[l.path] && l.text != "{}" {
			values = append(values, strings.TrimLeft(strings.TrimPrefix(l.path, m.field)+" "+l.text, ". "))
		}
	}
	slices.Sort(values)
	return strings.Join(values, ", ")
}

// locate returns the baseline's node of a text or a page that a finding is about, or unmatched for an insertion, and the byte in it.
func locate(f finding, was, now *field) (at, offset int) {
	remaining := surplus(now.nodes, was.nodes, func(n node) string { return n.text })
	at = unmatched
	switch {
	case f.aspect == edited:
		at = f.node
		offset = len(joined(tokens(was.nodes[at].text)[:max(f.token, 0)], ""))
	case f.aspect == fewerWords:
		word := node{text: f.detail, shape: aWord}
		at = slices.IndexFunc(was.nodes, func(n node) bool { return remaining[n.text] > 0 && slices.Contains(tokens(n.text), word) })
	case f.aspect == fewerNodes:
		at = slices.IndexFunc(was.nodes, func(n node) bool { return remaining[n.text] > 0 && n.shape == f.detail })
	case f.aspect != moreNodes:
		at = slices.IndexFunc(was.nodes, func(n node) bool { return remaining[n.text] > 0 })
	}
	return at, offset
}

// passage shows the node of a text or a page that a finding is about.
func (d describer) passage(f finding, was, now *field) string {
	partners := align(was.nodes, now.nodes)
	remaining := surplus(now.nodes, was.nodes, func(n node) string { return n.text })
	at, offset := locate(f, was, now)
	if at == unmatched {
		return "gains " + d.gained(was, now, func(node) bool { return true })
	}
	text := strings.TrimSuffix(was.nodes[at].text, "\n")
	switch {
	case remaining[was.nodes[at].text] == 0:
		return "has `" + d.show(text) + "` in another place"
	case partners[at] == unmatched || f.aspect == fewerWords || f.aspect == fewerNodes:
		return "no longer has `" + d.show(text) + "`"
	}
	before, after := d.excerpts(text, strings.TrimSuffix(now.nodes[partners[at]].text, "\n"), offset)
	if before == after {
		return "ends the line `" + before + "` in another way"
	}
	return "had `" + before + "`, has now `" + after + "`"
}

// gained shows the first stretch of inserted nodes that starts with a wanted one.
func (d describer) gained(was, now *field, wanted func(node) bool) string {
	from, to := inserted(was, now, wanted)
	return "`" + d.show(strings.TrimSpace(joined(now.nodes[from:to], ""))) + "`"
}

// inserted returns the first stretch of now's nodes that have no partner, and that starts with a wanted one.
func inserted(was, now *field, wanted func(node) bool) (from, to int) {
	paired := make([]bool, len(now.nodes))
	for _, partner := range align(was.nodes, now.nodes) {
		if partner != unmatched {
			paired[partner] = true
		}
	}
	from = slices.IndexFunc(now.nodes, wanted)
	for i, n := range slices.Backward(now.nodes) {
		if !paired[i] && wanted(n) {
			from = i
		}
	}
	from = max(from, 0)
	to = min(from+1, len(now.nodes))
	for to < len(now.nodes) && !paired[to] {
		to++
	}
	return from, to
}

// excerpts shows two texts for a message, from a little before where they differ.
func (d describer) excerpts(was, now string, offset int) (before, after string) {
	before, after = d.around(was, now, offset, maxShown)
	return d.show(before), d.show(after)
}

// around masks two texts. If their first difference, at or after about offset, would not be within some bytes, it drops their start.
func (d describer) around(was, now string, offset, within int) (before, after string) {
	const lead = 30
	was, now = d.Hide(was), d.Hide(now) // before any cut
	at := min(offset, len(was), len(now))
	for offset == 0 && at < len(was) && at < len(now) && was[at] == now[at] {
		at++
	}
	if at < within-lead {
		return was, now
	}
	from := func(text string) string { return "…" + strings.ToValidUTF8(text[at-lead:], "") }
	return from(was), from(now)
}
