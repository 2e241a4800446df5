package diff

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/fnv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

const (
	// maxPaths bounds the paths of a summary of JSON. All further ones share the field otherPaths.
	maxPaths   = 2000
	otherPaths = "…"
	maxKey     = 200
	// maxBlocks bounds the hashes of any other summary. A longer body's blocks share them.
	maxBlocks = 2048
)

// summarize returns hashes that stand for a body. There are many, so that noise in one part leaves the rest to be compared.
func summarize(media string, body []byte) *document {
	if mayBeJSON(media, body) {
		if d, err := summarizeJSON(body); err == nil {
			return d
		}
	}
	d, kind := newDocument(), bodyKind(media, body)
	var blocks []uint64
	addTo := func(block int, piece []byte) {
		if block %= maxBlocks; block == len(blocks) {
			blocks = append(blocks, 0)
		}
		blocks[block] = mix(blocks[block] ^ stableHash(piece))
	}
	// whole is a binary body's length, and a hash of a text's plain words in any order.
	var whole uint64
	if kind == binaryData {
		const blockBytes = 32
		for at := 0; at < len(body); at += blockBytes {
			addTo(at/blockBytes, body[at:min(at+blockBytes, len(body))])
		}
		whole = uint64(len(body))
	} else {
		// Blocks are counted in pieces and not in bytes, so that noise of another length does not shift them.
		const blockPieces, longestWord = 16, 12
		for pieces := 0; len(body) > 0; pieces++ {
			end := bytes.IndexAny(body, "\n,<> \"") + 1
			if end == 0 {
				end = len(body)
			}
			if addTo(pieces/blockPieces, body[:end]); end <= longestWord && !bytes.ContainsFunc(body[:end], isDigit) {
				whole += stableHash(body[:end])
			}
			body = body[end:]
		}
	}
	d.field("", noParent, hashForm).add(kind, hashNodes(slices.Insert(blocks, 0, whole)...)...)
	return d
}

// stableHash is the same in every process, as a change's digest is made from a summary.
func stableHash(data []byte) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(data) // a hash takes any write
	return mix(h.Sum64())
}

// mix spreads a hash's bits, so that sums of hashes do not cancel out.
func mix(h uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * odd
	return h ^ h>>29
}

func hashNodes(hashes ...uint64) []node {
	nodes := make([]node, len(hashes))
	for i, h := range hashes {
		nodes[i].text = strconv.FormatUint(h, 36)
	}
	return nodes
}

// pathSummary gathers the values of one path.
type pathSummary struct {
	path    string
	field   *field
	members map[string]*pathSummary
	items   *pathSummary
	isItem  bool
	// unordered is the same for the same values in any order.
	ordered, unordered uint64
}

// jsonSummarizer reads a body as a stream, and so needs no memory for its values.
type jsonSummarizer struct {
	*document
	decoder *jsontext.Decoder
	paths   []*pathSummary
	other   *pathSummary
}

func summarizeJSON(body []byte) (*document, error) {
	source := bytes.NewBuffer(bytes.TrimPrefix(body, []byte("\ufeff")))
	s := jsonSummarizer{document: newDocument()}
	s.decoder = jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := s.value(s.newPath("", noParent, 0), 0); err != nil {
		return nil, err
	}
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	for _, p := range s.paths {
		p.field.nodes = hashNodes(p.unordered, p.ordered)
	}
	return s.document, nil
}

func (s *jsonSummarizer) newPath(path, parent string, depth int) *pathSummary {
	full := len(s.paths) >= maxPaths || depth >= maxDepth || len(path) > len(parent)+maxKey
	if full && s.other != nil {
		return s.other
	}
	if full {
		path, parent = otherPaths, ""
	}
	p := &pathSummary{path: path, field: s.field(path, parent, hashForm), members: map[string]*pathSummary{}}
	if s.paths = append(s.paths, p); full {
		s.other = p
	}
	return p
}

// value reads one value into its path's summary, and returns a hash of all of it in which no order counts.
func (s *jsonSummarizer) value(p *pathSummary, depth int) (whole uint64, err error) {
	var own uint64
	var kind string
	switch s.decoder.PeekKind() {
	case '{':
		kind = anObject
		// An item's own hash holds its members, so that values which move between items show.
		if whole, err = s.object(p, depth); p.isItem || p == s.other {
			own = whole
		}
	case '[':
		kind = aList
		whole, own, err = s.list(p, depth)
	default:
		kind, own, err = s.scalar()
		whole = own
	}
	p.field.add(kind)
	p.ordered, p.unordered = mix(p.ordered^own), p.unordered+own
	return whole, err
}

func (s *jsonSummarizer) object(p *pathSummary, depth int) (whole uint64, err error) {
	for _, err = s.decoder.ReadToken(); err == nil && s.decoder.PeekKind() != '}'; {
		var name []byte
		if name, err = s.unquoted(); err != nil {
			return 0, err
		}
		nameHash, member := stableHash(name), p.members[string(name)]
		if p == s.other || member == nil && len(s.paths) > maxPaths {
			member = s.other
		} else if member == nil {
			if member = s.newPath(Member(p.path, string(name)), p.path, depth); member != s.other {
				member.field.key, p.members[string(name)] = string(name), member
			}
		}
		var h uint64
		h, err = s.value(member, depth+1)
		if h = mix(nameHash ^ h); member == s.other {
			member.unordered += h // no path holds its name
		}
		whole += h
	}
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	return mix(whole), err
}

func (s *jsonSummarizer) list(p *pathSummary, depth int) (whole, length uint64, err error) {
	for _, err = s.decoder.ReadToken(); err == nil && s.decoder.PeekKind() != ']'; length++ {
		if p == s.other {
			p.items = p
		} else if p.items == nil {
			p.items = s.newPath(Items(p.path), p.path, depth)
			p.items.isItem = true
		}
		var h uint64
		h, err = s.value(p.items, depth+1)
		whole += h
	}
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	return mix(whole + 1), mix(length), err
}

// unquoted reads a string. The result is good until the next read.
func (s *jsonSummarizer) unquoted() ([]byte, error) {
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1], nil
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // it only complains of invalid UTF-8, which it replaces
	return text, nil
}

func (s *jsonSummarizer) scalar() (kind string, h uint64, err error) {
	if s.decoder.PeekKind() == '"' {
		text, err := s.unquoted()
		return aString, mix(stableHash(text) + 1), err
	}
	raw, err := s.decoder.ReadValue()
	switch kind = aBoolean; raw.Kind() {
	case 'n':
		kind = null
	case '0':
		if kind = aNumber; bytes.ContainsAny(raw, ".eE") {
			raw = []byte(canonical(json.Number(raw)))
		}
	}
	return kind, stableHash(raw), err
}

// addSummary leaves out the ignored paths. With no values to look at, a path that picks items by index or by filter ignores nothing.
func (d *document) addSummary(summary *document, ignore []*jsonpath.Path) {
	anyIgnored := false
	for name, f := range summary.fields {
		if len(ignore) > 0 && summary.ignores(name, ignore) {
			anyIgnored = true
		} else {
			d.fields[name] = f
		}
	}
	for name, f := range d.fields {
		if anyIgnored && f.form == hashForm && f.is(anObject) && strings.HasSuffix(name, Items("")) {
			d.fields[name] = &field{form: hashForm, parent: f.parent, kinds: f.kinds} // its hash may hold what is ignored
		}
	}
}

// ignores tries the paths on a value that has only the field, as the middle item of long lists.
func (d *document) ignores(name string, ignore []*jsonpath.Path) bool {
	const items = 101
	var value any
	var at spec.NormalizedPath
	for f := d.fields[name]; f.parent != noParent; name, f = f.parent, d.fields[f.parent] {
		if name == Items(f.parent) {
			list := make([]any, items)
			list[items/2] = value
			value, at = list, slices.Insert(at, 0, spec.NormalSelector(spec.Index(items/2)))
		} else {
			value, at = map[string]any{f.key: value}, slices.Insert(at, 0, spec.NormalSelector(spec.Name(f.key)))
		}
	}
	return slices.ContainsFunc(ignore, func(path *jsonpath.Path) bool {
		return slices.ContainsFunc(path.SelectLocated(value), func(n *spec.LocatedNode) bool {
			return strings.HasPrefix(at.Pointer()+"/", n.Path.Pointer()+"/")
		})
	})
}
