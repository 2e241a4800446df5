package diff

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var (
	// activeElements run or load something, restyle the page, or are part of a form.
	activeElements = strings.Fields("script form input button select option textarea iframe frame object embed base style")
	voidElements   = strings.Fields("area base br col embed hr img input link meta source track wbr")
	// activeText are the elements whose text is code, a style sheet or a control's value.
	activeText = strings.Fields("script style textarea")
	// plainLinks are the relations with which a <link> only describes the page.
	plainLinks = strings.Fields("alternate apple-touch-icon author canonical help icon license me next prev shortcut")
	// selfEnding elements end where the next of their kind starts.
	selfEnding = strings.Fields("li dt dd p tr td th option")

	// Browsers take a backslash for a slash.
	namesHost = lazyregexp.New(`(?i)(?:[a-z]:|^|[\s(,'"=])[/\\]{2,}([^/\\\s?#'")]+)|^https?:[/\\]?([^/\\\s]+)`)
	runsCode  = lazyregexp.New(`(?i)^(?:javascript|vbscript|data):`)
)

// maxNesting bounds the open elements that are followed, which serves to find the items of lists and the nodes' places.
const maxNesting = 256

// element is one that has started. Its children are listed by their tag.
type element struct {
	tag      string
	from     int
	children map[string][]span
	// inside is the place of its children.
	inside place
	// foreign is true in SVG and MathML. Elsewhere, a browser ignores the slash of <div/>.
	foreign bool
}

// place has hashes of the names of all the elements around a node, and of the nearest one's whole start tag.
type place struct{ tags, parent uint64 }

// addHTML reads tags and text as they come: a parser would drop the tags that a fragment has out of place.
func (d *document) addHTML(body []byte, scrub func(string) string) {
	f := d.field("", noParent, htmlForm)
	f.add(markup)
	open := []element{{children: map[string][]span{}}}
	add := func(n node) { f.nodes, f.places = append(f.nodes, n), append(f.places, open[len(open)-1].inside) }
	closeFrom := func(depth int) {
		for len(open) > depth {
			last := open[len(open)-1]
			if open = open[:len(open)-1]; len(open) > 0 {
				siblings := open[len(open)-1].children
				siblings[last.tag] = append(siblings[last.tag], span{from: last.from, to: len(f.nodes)})
			}
			for _, alike := range last.children {
				if len(alike) > 1 {
					d.items = append(d.items, alike...)
				}
			}
		}
	}
	for tokenizer := html.NewTokenizer(bytes.NewReader(body)); tokenizer.Next() != html.ErrorToken; {
		token := tokenizer.Token()
		switch top := open[len(open)-1].tag; token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			for depth := len(open) - 1; slices.Contains(selfEnding, open[depth].tag); depth-- {
				if open[depth].tag == token.Data {
					closeFrom(depth)
				}
			}
			n, parent := startTag(token, scrub), open[len(open)-1]
			foreign := parent.foreign || token.Data == "svg" || token.Data == "math"
			inside := place{combine(parent.inside.tags, hash(token.Data)), hash(n.text)}
			add(n)
			open = append(open, element{token.Data, len(f.nodes) - 1, map[string][]span{}, inside, foreign})
			if foreign && token.Type == html.SelfClosingTagToken || slices.Contains(voidElements, token.Data) || len(open) > maxNesting {
				closeFrom(len(open) - 1)
			}
		case html.EndTagToken:
			depth := len(open) - 1
			for depth > 0 && open[depth].tag != token.Data {
				depth--
			}
			if depth == 0 { // it ends nothing
				depth = len(open)
			}
			closeFrom(depth + 1)
			add(node{text: token.String(), shape: token.String()})
			closeFrom(depth)
		case html.TextToken:
			text := token.Data
			if top != "pre" && top != "textarea" {
				text = strings.Join(strings.Fields(text), " ")
			}
			active := foreignURL(text)
			if active == "" && slices.Contains(activeText, top) {
				active = "text in a <" + top + "> element"
			}
			if text != "" {
				add(node{text: scrub(text), shape: plainText, active: active})
			}
		default:
			add(node{text: scrub(token.String()), shape: token.Type.String()})
		}
	}
	closeFrom(0)
}

// startTag sorts the attributes, whose order means nothing.
func startTag(token html.Token, scrub func(string) string) node {
	n := node{shape: "<" + token.Data + ">"}
	if slices.Contains(activeElements, token.Data) || token.Data == "link" && slices.ContainsFunc(token.Attr, loads) {
		n.active = "a " + n.shape + " element"
	}
	slices.SortStableFunc(token.Attr, func(a, b html.Attribute) int { return cmp.Compare(a.Key, b.Key) })
	var text strings.Builder
	for _, a := range token.Attr {
		text.WriteString(" " + a.Key + `="` + a.Val + `"`)
		n.active = cmp.Or(n.active, activeAttribute(a))
	}
	n.text = scrub("<" + token.Data + text.String() + ">")
	return n
}

// loads reports whether a <link>'s attribute may bring in a style sheet, a script or the like.
func loads(a html.Attribute) bool {
	return a.Key == "rel" &&
		slices.ContainsFunc(strings.Fields(strings.ToLower(a.Val)), func(rel string) bool { return !slices.Contains(plainLinks, rel) })
}

// urlBlanks are what a browser drops from a URL.
var urlBlanks = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func activeAttribute(a html.Attribute) string {
	value := strings.TrimFunc(urlBlanks.Replace(a.Val), func(r rune) bool { return r <= ' ' })
	switch {
	case strings.HasPrefix(a.Key, "on") || a.Key == "http-equiv" || strings.HasPrefix(a.Key, "hx-") ||
		strings.HasPrefix(a.Key, "@") || strings.HasPrefix(a.Key, "x-on") || strings.HasPrefix(a.Key, "v-on"):
		return "a handler"
	case runsCode.MatchString(value) && !strings.HasPrefix(value, "data:image/"):
		return "a script"
	case strings.HasPrefix(a.Key, "xmlns"):
		return ""
	}
	return foreignURL(value)
}

func foreignURL(text string) string {
	if strings.ContainsAny(text, `/\:`) {
		for _, match := range namesHost.FindAllStringSubmatch(text, -1) {
			if match[1]+match[2] != ownHost {
				return "a foreign URL"
			}
		}
	}
	return ""
}
