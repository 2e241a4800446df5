package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// maxKeyDepth is far deeper than any real key. It stops a hostile file before
// it costs much.
const maxKeyDepth = 32

// A place is a key or list item, and the line on which it is first written.
type place struct {
	parent *place
	// name is "" for the root and for list items.
	name  string
	line  int
	depth int
	keys  map[string]*place
	items []*place
}

func (p *place) child(name string, line int) *place {
	return &place{parent: p, name: name, line: line, depth: p.depth + 1}
}

func (p *place) has(name string) bool { return p.keys[name] != nil }

// key descends by names. A key that is not written takes its table's line.
func (p *place) key(names ...string) *place {
	for _, name := range names {
		if p.has(name) {
			p = p.keys[name]
		} else {
			p = p.child(name, p.line)
		}
	}
	return p
}

// item returns a list's item, or the table that stands for a list of one.
func (p *place) item(i int) *place {
	if i < len(p.items) {
		return p.items[i]
	}
	return p
}

var bareKey = lazyregexp.New(`^[A-Za-z0-9_-]+$`)

// String gives the dotted key.
func (p *place) String() string {
	if p.parent == nil {
		return ""
	}
	table, name := p.parent.String(), p.name
	if name == "" {
		return table
	}
	if !bareKey.MatchString(name) {
		name = strconv.Quote(name)
	}
	if table == "" {
		return name
	}
	return table + "." + name
}

// locate finds every key's line, which the TOML decoder does not keep. It
// leaves syntax errors for the decoder to report.
func locate(data []byte) (*place, error) {
	var l locator
	for offset, b := range data {
		if b == '\n' {
			l.newlines = append(l.newlines, offset)
		}
	}
	var parser unstable.Parser
	parser.Reset(data)
	root := new(place)
	for table := root; l.tooDeep == nil && parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table = l.descend(root, node)
		case unstable.ArrayTable:
			list := l.descend(root, node)
			table = list.child("", l.line(node.Child(), list))
			list.items = append(list.items, table)
		default:
			l.value(l.descend(table, node), node.Value())
		}
	}
	if l.tooDeep != nil {
		message := fmt.Sprintf("values are nested more than %d deep", maxKeyDepth)
		return nil, &Error{Line: l.tooDeep.line, Message: message, next: "no setting is nested like this; remove it"}
	}
	return root, nil
}

type locator struct {
	newlines []int
	tooDeep  *place
}

func (l *locator) line(node *unstable.Node, parent *place) int {
	if node.Raw.Length == 0 {
		return parent.line
	}
	before, _ := slices.BinarySearch(l.newlines, int(node.Raw.Offset))
	return before + 1
}

func (l *locator) descend(p *place, node *unstable.Node) *place {
	for parts := node.Key(); parts.Next() && l.mayNest(p); {
		p = p.item(max(len(p.items)-1, 0))
		name := string(parts.Node().Data)
		if p.keys == nil {
			p.keys = map[string]*place{}
		}
		if !p.has(name) {
			p.keys[name] = p.child(name, l.line(parts.Node(), p))
		}
		p = p.keys[name]
	}
	return p
}

func (l *locator) value(p *place, node *unstable.Node) {
	for children := node.Children(); children.Next() && l.mayNest(p); {
		child := children.Node()
		if node.Kind == unstable.InlineTable {
			l.value(l.descend(p, child), child.Value())
			continue
		}
		item := p.child("", l.line(child, p))
		p.items = append(p.items, item)
		l.value(item, child)
	}
}

func (l *locator) mayNest(p *place) bool {
	if p.depth >= maxKeyDepth {
		l.tooDeep = p
	}
	return l.tooDeep == nil
}
