package diff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
)

const (
	// maxExcerptLine bounds a line of an excerpt, in bytes, and maxExcerpt all its lines.
	maxExcerptLine, maxExcerpt = 200, 600
	// maxExcerptLines bounds the changed lines of a text that are shown.
	maxExcerptLines = 4
)

// excerpt masks a text before it cuts each line, and then the whole.
func (c Comparer) excerpt(text string) string {
	var lines []string
	size := 0
	for line := range strings.Lines(c.Hide(text)) {
		line = validText(clip.Text(strings.TrimRight(line, "\r\n"), maxExcerptLine))
		if size += len(line) + 1; size > maxExcerpt {
			lines = append(lines, "…")
			break
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// replyExcerpt shows a reply's status, where it first redirects to, and the start of its body.
func (c Comparer) replyExcerpt(e *Exchange) string {
	lines, header := []string{e.Outcome()}, e.Reply.Header
	if len(e.Reply.Redirects) > 0 {
		header = e.Reply.Redirects[0].Header
	}
	if location := header.Get("Location"); location != "" {
		lines = append(lines, "location: "+e.withoutHost(location))
	}
	return c.excerpt(strings.Join(append(lines, c.bodyLine(e)), "\n"))
}

// mediaExcerpt shows a reply's content type, and the start of its body.
func (c Comparer) mediaExcerpt(e *Exchange) string {
	if e.media() == "" {
		return c.excerpt(c.bodyLine(e))
	}
	return c.excerpt("content-type: " + e.media() + "\n" + c.bodyLine(e))
}

// bodyLine is a body on one line, or "" if it is binary or was not kept. It is decoded, as an escape could hide a secret from the mask.
func (c Comparer) bodyLine(e *Exchange) string {
	media, body := e.media(), e.Reply.Body
	if mayBeJSON(media, body) {
		if value, err := Decode(body); err == nil {
			return c.jsonText(value)
		}
	}
	text := string(body)
	switch bodyKind(media, body) {
	case binaryData:
		return ""
	case markup:
		page := newDocument()
		page.addHTML(body, c.Hide)
		text = joined(page.fields[""].nodes, "")
	}
	return strings.Join(strings.Fields(c.Hide(text)), " ")
}

// jsonText spells a decoded value on one line. It masks each string before it quotes it.
func (c Comparer) jsonText(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, c.jsonText(key)+": "+c.jsonText(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, c.jsonText(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		return strconv.Quote(c.Hide(v))
	case nil:
		return null
	}
	return fmt.Sprint(value)
}

// valuesAt returns the values that a field stands for, in a JSON value at some path.
func valuesAt(value any, path, name string) (found []any) {
	if path == name {
		return []any{value}
	}
	if !strings.HasPrefix(name, path) {
		return nil
	}
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			found = append(found, valuesAt(member, Member(path, key), name)...)
		}
	case []any:
		for _, item := range v {
			found = append(found, valuesAt(item, Items(path), name)...)
		}
	}
	return found
}

// side is one reply's part in a finding. Its field is nil if the reply lacks it.
type side struct {
	*field
	exchange *Exchange
}

// beforeAndAfter shows both replies at the place that a finding is about.
func (d describer) beforeAndAfter(f finding, was, now side) (before, after string) {
	switch {
	case f.field == "" && f.aspect == retyped:
		return d.excerpt(d.bodyLine(was.exchange)), d.excerpt(d.bodyLine(now.exchange))
	case was.field == nil || now.field == nil || f.aspect == retyped:
		return d.named(f.field, was, d.values(f.field, was)), d.named(f.field, now, d.values(f.field, now))
	case was.form == hashForm || now.form == hashForm:
		return "", ""
	case was.form == textForm || was.form == htmlForm:
		return d.passages(f, was.field, now.field)
	case was.form == jsonForm && d.seen[mark{field: f.field, aspect: fewerNodes}] != nil:
		// The member's values would not show which items lack it.
		holder := side{d.reference.fields[was.parent], was.exchange}
		before, after = d.around(d.values(was.parent, holder), d.values(was.parent, side{holder.field, now.exchange}), 0, maxExcerptLine)
		return d.named(was.parent, holder, before), d.named(was.parent, holder, after)
	}
	offset := 0
	if f.aspect == edited && !was.holdsOthers() {
		offset = len(joined(was.nodes[:f.node], ", ")) + len(joined(tokens(was.nodes[f.node].text)[:max(f.token, 0)], ""))
	}
	before, after = d.around(d.values(f.field, was), d.values(f.field, now), offset, maxExcerptLine)
	return d.named(f.field, was, before), d.named(f.field, now, after)
}

func (f *field) holdsOthers() bool { return f.is(anObject) || f.is(aList) }

// values spells all that a reply has under a field.
func (d describer) values(name string, s side) string {
	switch {
	case s.field == nil:
		return ""
	case s.form == hashForm:
		return "(" + strings.Join(s.kinds, " or ") + ")"
	case !s.holdsOthers():
		return joined(s.nodes, ", ")
	}
	var all []string
	for _, value := range valuesAt(d.decoded(s.exchange), "", name) {
		all = append(all, d.jsonText(value))
	}
	return strings.Join(all, ", ")
}

// named puts a field's name before its values, on one line, so that an empty value is told from none.
func (d describer) named(name string, s side, values string) string {
	if s.field == nil {
		return ""
	}
	values = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(d.Hide(values))
	if name == "" {
		return d.excerpt(values)
	}
	return strings.TrimSpace(d.show(strings.TrimPrefix(name, "header ")) + ": " + d.excerpt(values))
}

// passages shows the lines of two texts, or the tags of two pages, that a finding is about, and a little of what is around them.
func (d describer) passages(f finding, was, now *field) (before, after string) {
	partners := align(was.nodes, now.nodes)
	stayed := func(i int) bool { return partners[i] != unmatched && was.nodes[i].text == now.nodes[partners[i]].text }
	// follows returns the node of now that comes after the partners of the nodes before i.
	follows := func(i int) int { return slices.Max(append([]int{unmatched}, partners[:i]...)) + 1 }
	i, offset := locate(f, was, now)
	var j int
	switch {
	case i == unmatched || f.aspect == activated:
		j, _ = inserted(was, now, func(n node) bool { return f.aspect != activated || n.active == f.detail })
		for i, offset = len(partners), 0; i > 0 && (partners[i-1] == unmatched || partners[i-1] >= j); {
			i--
		}
	case stayed(i): // it has only moved, and the cause is the first thing that differs
		for i, offset = 0, 0; i < len(partners) && stayed(i) && partners[i] == i; {
			i++
		}
		j = i
	case partners[i] == unmatched:
		j = follows(i)
	default:
		j = partners[i]
	}
	wasEnd, nowEnd := i, len(now.nodes)
	for wasEnd < len(partners) && !stayed(wasEnd) {
		wasEnd++
	}
	if wasEnd < len(partners) {
		nowEnd = max(partners[wasEnd], j)
	}
	if was.form == htmlForm {
		const tagsAround = 2
		lead := joined(was.nodes[max(i-tagsAround, 0):i], "")
		if offset > 0 {
			offset += len(lead)
		}
		markup := func(nodes []node, from, to int) string {
			return joined(nodes[max(from-tagsAround, 0):min(to+tagsAround, len(nodes))], "")
		}
		before, after = d.around(markup(was.nodes, i, wasEnd), markup(now.nodes, j, nowEnd), offset, maxExcerptLine)
		return d.excerpt(before), d.excerpt(after)
	}
	wasLines, nowLines := texts(was.nodes[i:wasEnd]), texts(now.nodes[j:nowEnd])
	if len(wasLines) > 0 && len(nowLines) > 0 {
		wasLines[0], nowLines[0] = d.around(wasLines[0], nowLines[0], offset, maxExcerptLine)
	}
	return d.amid(wasLines, was.nodes[:i], was.nodes[wasEnd:]), d.amid(nowLines, now.nodes[:j], now.nodes[nowEnd:])
}

// amid shows the first few changed lines of a text, between the line above them and the line below.
func (d describer) amid(changed []string, above, below []node) string {
	if len(changed) > maxExcerptLines {
		changed, below = append(changed[:maxExcerptLines], "…"), nil
	}
	lines := slices.Concat(texts(above[max(len(above)-1, 0):]), changed, texts(below[:min(len(below), 1)]))
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\n")
	}
	return d.excerpt(strings.Join(lines, "\n"))
}
