package engine

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/cascadia"
	lua "github.com/yuin/gopher-lua"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// A page's tree is many times its size, and nested elements each repeat the text inside them.
const maxPage, maxSelected, maxSelectedText = 4 << 20, 100_000, 32 << 20

// page is a parsed reply. A run keeps the last, as a scenario often selects from one several times.
type page struct {
	body, contentType string
	root              *html.Node
}

func (r *run) selectInReply(state *lua.LState) int {
	reply := selectReceiver(state)
	p := page{body: lua.LVAsString(reply.RawGetString("body")), root: r.lastPage.root}
	if headers, isTable := reply.RawGetString("headers").(*lua.LTable); isTable {
		p.contentType = lua.LVAsString(headers.RawGetString("content-type"))
	}
	media, _, _ := strings.Cut(strings.ToLower(p.contentType), ";")
	switch {
	case media != "" && !strings.HasPrefix(media, "text/") && !strings.HasSuffix(media, "xml"):
		state.RaiseError("select needs HTML, and this reply is %s with the status %s", media, reply.RawGetString("status"))
	case len(p.body) > maxPage:
		r.abort(r.failureAt(r.caller(state), wire.Crash, "the page is larger than the 4 MiB that select reads"))
	case p.root == nil || p != r.lastPage:
		var err error
		if p.root, err = parsePage(p.body, p.contentType); err != nil {
			r.abort(r.failureAt(r.caller(state), wire.Crash, "select cannot read the page: "+err.Error()))
		}
		r.lastPage = p
	}
	return r.selectBelow(state, p.root)
}

func selectReceiver(state *lua.LState) *lua.LTable {
	receiver, isTable := state.Get(1).(*lua.LTable)
	if !isTable {
		state.RaiseError(`select is a method: call it with a colon, as in res:select("h1")`)
	}
	return receiver
}

// tablePiece matches a fragment whose tags would be dropped if it were read as a whole page.
var tablePiece = lazyregexp.New(`(?i)^\s*<(?:t[rdh]|thead|tbody|tfoot|caption|colgroup|col)[\s>]`)

// parsePage reads a body as a browser without scripts would.
func parsePage(body, contentType string) (*html.Node, error) {
	// charmap's own value is the guess for a page that declares nothing, which is made from its first KiB alone.
	if encoding, _, _ := charset.DetermineEncoding([]byte(body), contentType); encoding != charmap.Windows1252 || !utf8.ValidString(body) {
		var err error
		if body, err = encoding.NewDecoder().String(body); err != nil {
			return nil, err
		}
	}
	text, noScripts := strings.NewReader(strings.TrimPrefix(body, "\ufeff")), html.ParseOptionEnableScripting(false)
	if !tablePiece.MatchString(body) {
		return html.ParseWithOptions(text, noScripts)
	}
	root := &html.Node{Type: html.ElementNode, Data: "template", DataAtom: atom.Template}
	nodes, err := html.ParseFragmentWithOptions(text, root, noScripts)
	for _, node := range nodes {
		root.AppendChild(node)
	}
	return root, err
}

func parseSelector(text string) (cascadia.SelectorGroup, error) {
	selector, err := cascadia.ParseGroup(text)
	if err != nil {
		return nil, fmt.Errorf("%q is no CSS selector: %w", text, err)
	}
	return selector, nil
}

// selectBelow returns the list of the elements that the second argument selects, in the page's order.
func (r *run) selectBelow(state *lua.LState, root *html.Node) int {
	selector, err := parseSelector(state.CheckString(2))
	if err != nil {
		state.RaiseError("%v", err)
	}
	list, size := state.NewTable(), 0
	for node := range root.Descendants() {
		// The page is the service's, and its depth or length can make each element slow to match.
		if r.ctx.Err() != nil {
			r.abort(r.overBudget(r.caller(state), " in select"))
		}
		if !selector.Match(node) {
			continue
		}
		text := textOf(node)
		if size += len(text); list.Len() == maxSelected || size > maxSelectedText {
			r.abort(r.failureAt(r.caller(state), wire.Crash, "select found over 100,000 elements or 32 MiB of text: narrow the selector"))
		}
		list.Append(elementTable(state, node, text))
	}
	return pushAll(state, list)
}

func elementTable(state *lua.LState, node *html.Node, text string) *lua.LTable {
	attrs := state.CreateTable(0, len(node.Attr))
	for _, a := range node.Attr {
		name := a.Key
		if a.Namespace != "" {
			name = a.Namespace + ":" + name
		}
		if attrs.RawGetString(name) == lua.LNil { // of two, browsers take the first
			attrs.RawSetString(name, lua.LString(a.Val))
		}
	}
	element := library{{"tag", lua.LString(node.Data)}, {"text", lua.LString(text)}, {"attrs", attrs}}.table(state)
	element.Metatable = withMethods(state, library{{"select", shared(func(r *run, state *lua.LState) int {
		selectReceiver(state)
		return r.selectBelow(state, node)
	})}})
	return element
}

// textOf returns all the text inside an element. White space is folded, except where it has a meaning.
func textOf(element *html.Node) string {
	var text strings.Builder
	for node := range element.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	for node := element; node != nil; node = node.Parent {
		if slices.Contains([]atom.Atom{atom.Pre, atom.Textarea, atom.Script, atom.Style}, node.DataAtom) {
			return text.String()
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
