package diff

import "slices"

// aspect is a way in which a field can differ. Those that say most come first.
type aspect int

const (
	gone aspect = iota
	// retyped has the new type as its detail.
	retyped
	emptied
	// activated is HTML with more of what its detail names.
	activated
	// edited is a token of the reference that is changed or missing, or a node that has more tokens of the shape in its detail.
	edited
	otherValues
	reordered
	// fewerWords and moreWords count the token in their detail wherever it is, and so see into what is shuffled.
	fewerWords
	// fewerNodes has their shape as its detail. In JSON, it is a member that more of the objects lack.
	fewerNodes
	// moved is HTML that is now inside other elements. Its token says which of [marks.addMoves]'s counts shows that.
	moved
	// moreNodes has their shape as its detail.
	moreNodes
	moreWords
	// otherItem is an item of the reference that no item matches as a whole.
	otherItem
	added
	// The rest have a text as their detail. Noise is full of them, so they only help to tell changes apart.
	newWord
	newNode
	lostNode
)

// onlyIfConstant reports whether there are so many marks of the aspect that one must be in every run to count.
func (a aspect) onlyIfConstant() bool {
	return a == fewerWords || a == moreWords || a == moved || a == otherItem || a >= newWord
}

// mark is one way in which a document differs from the reference, which is one of the baseline's. A mark that any other
// of the baseline's documents has is noise.
type mark struct {
	field  string
	aspect aspect
	// node and token are places in the reference.
	node, token int
	detail      string
}

// anyToken is the token of a mark that is about its whole node.
const anyToken = -1

type marks map[mark]struct{}

func (all marks) has(m mark) bool { _, found := all[m]; return found }

func (all marks) add(m mark) { all[m] = struct{}{} }

func (reference *document) marks(d *document) marks {
	all := marks{}
	for name, was := range reference.fields {
		if now := d.fields[name]; now != nil {
			all.addField(name, was, now)
			if d.lacking(name) > reference.lacking(name) {
				all.add(mark{field: name, aspect: fewerNodes})
			}
		} else if d.wouldHold(name, was) {
			all.add(mark{field: name, aspect: gone})
		}
	}
	for name, now := range d.fields {
		if reference.fields[name] == nil && reference.wouldHold(name, now) {
			all.add(mark{field: name, aspect: added})
		}
	}
	return all
}

func (all marks) addField(name string, was, now *field) {
	for _, kind := range now.kinds {
		if !was.is(kind) {
			all.add(mark{field: name, aspect: retyped, detail: kind})
		}
	}
	if was.form != now.form || slices.Equal(was.nodes, now.nodes) {
		return
	}
	hasItems := func(n node) bool { return n.shape == aList && n.text != "0" }
	if now.is(aList) && slices.ContainsFunc(was.nodes, hasItems) && !slices.ContainsFunc(now.nodes, hasItems) {
		all.add(mark{field: name, aspect: emptied})
	}
	_, before := was.hashes()
	if _, after := now.hashes(); before == after {
		all.add(mark{field: name, aspect: reordered})
	} else if was.form != htmlForm {
		all.add(mark{field: name, aspect: otherValues})
	}
	if was.form == hashForm {
		for i, n := range was.nodes {
			if i >= len(now.nodes) || now.nodes[i] != n {
				all.add(mark{field: name, aspect: edited, node: i})
			}
		}
	} else {
		all.addEdits(name, was, now)
	}
	for shape := range surplus(was.nodes, now.nodes, func(n node) string { return n.shape }) {
		all.add(mark{field: name, aspect: moreNodes, detail: shape})
	}
	if was.form != jsonForm {
		for shape := range surplus(now.nodes, was.nodes, func(n node) string { return n.shape }) {
			all.add(mark{field: name, aspect: fewerNodes, detail: shape})
		}
	}
	if was.form == htmlForm {
		all.addMoves(was, now)
	}
	for what := range surplus(was.nodes, now.nodes, func(n node) string { return n.active }) {
		if what != "" {
			all.add(mark{field: name, aspect: activated, detail: what})
		}
	}
}

// addMoves finds the nodes that an unbalanced insertion has put into another element, or taken out of one. It counts them, as an
// alignment cannot tell which of several like tags is the new one.
func (all marks) addMoves(was, now *field) {
	type key struct {
		what  string
		where uint64
	}
	for way, read := range []func(node, place) key{
		func(n node, p place) key { return key{n.text, p.tags} },
		func(n node, p place) key { return key{n.text, p.parent} },
		func(n node, p place) key { return key{n.shape, p.tags} }, // for a node that is noise
	} {
		here, anywhere := map[key]int{}, map[string]int{}
		for f, step := range map[*field]int{was: -1, now: 1} {
			for i, n := range f.nodes {
				k := read(n, f.places[i])
				here[k] += step
				anywhere[k.what] += step
			}
		}
		for i, n := range was.nodes {
			if k := read(n, was.places[i]); here[k] < 0 && anywhere[k.what] >= 0 {
				all.add(mark{aspect: moved, node: i, token: way})
			}
		}
	}
}

// surplus returns the readings that now has more of than was.
func surplus(was, now []node, read func(node) string) map[string]int {
	counts := map[string]int{}
	for _, n := range now {
		counts[read(n)]++
	}
	for _, n := range was {
		if key := read(n); counts[key] > 1 {
			counts[key]--
		} else {
			delete(counts, key)
		}
	}
	return counts
}

func (all marks) addEdits(name string, was, now *field) {
	// lost and gained have the tokens of the nodes that did not stay as they were.
	var lost, gained []node
	stayed := make([]bool, len(now.nodes))
	for i, partner := range align(was.nodes, now.nodes) {
		var after []node
		if partner != unmatched {
			if stayed[partner] = now.nodes[partner].text == was.nodes[i].text; stayed[partner] {
				continue
			}
			after = tokens(now.nodes[partner].text)
		}
		before := tokens(was.nodes[i].text)
		lost = append(lost, before...)
		for j, k := range align(before, after) {
			if k == unmatched || before[j] != after[k] {
				all.add(mark{field: name, aspect: edited, node: i, token: j})
			}
		}
		for shape := range surplus(before, after, func(n node) string { return n.shape }) {
			all.add(mark{field: name, aspect: edited, node: i, token: anyToken, detail: shape})
		}
	}
	for j, n := range now.nodes {
		if !stayed[j] {
			gained = append(gained, tokens(n.text)...)
		}
	}
	text := func(n node) string { return n.text }
	for added := range surplus(was.nodes, now.nodes, text) {
		all.add(mark{field: name, aspect: newNode, detail: added})
	}
	for removed := range surplus(now.nodes, was.nodes, text) {
		all.add(mark{field: name, aspect: lostNode, detail: removed})
	}
	for word := range surplus(gained, lost, text) {
		all.add(mark{field: name, aspect: fewerWords, detail: word})
	}
	for word := range surplus(lost, gained, text) {
		// Any insertion gives HTML more words, and noise gives anything new ones. More spaces or commas mean more words.
		if was.form != htmlForm && len(word) == 1 && !inWord(rune(word[0])) {
			all.add(mark{field: name, aspect: moreWords, detail: word})
		} else {
			all.add(mark{field: name, aspect: newWord, detail: word})
		}
	}
}
