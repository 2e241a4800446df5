package diff

import (
	"cmp"
	"maps"
	"slices"
)

// comparison is that of one turn's headers and bodies. It holds the documents of one pair at a time, as they are much larger than
// the replies.
type comparison struct {
	*scenario
	reader reader
	turn   turn
	// reference is the baseline's reply that all others are compared with, and source its exchange.
	reference *document
	source    *Exchange

	// noise has the baseline's marks, and seen the others of the change, with the pairs that have them.
	noise marks
	seen  map[mark][]int
	// noisyNodes has the nodes of each field that noise has edited.
	noisyNodes map[string]map[int]bool
	// unsteady has the fields whose values, in whatever order, are not the reference's in some reply of either side.
	unsteady map[string]bool
	// readings has each pair's values of the baseline's fields.
	readings  map[string][]reading
	presences map[string]*presence
	// comeAndGo has the texts of the reference's HTML that the baseline sometimes has fewer of, and misplaced the nodes that seemed
	// edited in a reply of the change which had lost no such text.
	comeAndGo map[string]bool
	misplaced map[int]bool
	// shrinks is true if the baseline's HTML sometimes lacks nodes of the reference, as when a list grows.
	shrinks bool
}

// maxNoise is how many marks two of the baseline's replies may differ by. Summaries of noisier ones are compared, in much less time.
const maxNoise = 40_000

// content returns the differences in the headers and the body, one for each field at most.
func (s *scenario) content(t turn) []candidate {
	c := comparison{
		scenario: s, reader: s.reader(t), turn: t, source: t[min(1, len(t)-1)].was, // the first run may meet empty lists
		noise: marks{}, seen: map[mark][]int{}, noisyNodes: map[string]map[int]bool{}, unsteady: map[string]bool{},
		readings: map[string][]reading{}, presences: map[string]*presence{}, comeAndGo: map[string]bool{}, misplaced: map[int]bool{},
	}
	c.reference = c.reader.read(c.source)
	if len(c.source.Reply.Body) > maxNoise && len(c.reference.marks(c.reader.read(t[0].was))) > maxNoise {
		c.reader.summarized = true
		c.reference = c.reader.read(c.source)
	}
	c.eachPair(c.reference.marks, func(i int, was, now *document) {
		c.takeReadings(i, was, now)
		c.notePresence(i, was, now)
	})
	for m := range c.noise {
		if m.aspect == edited {
			if c.noisyNodes[m.field] == nil {
				c.noisyNodes[m.field] = map[int]bool{}
			}
			c.noisyNodes[m.field][m.node] = true
		}
	}
	if marker := c.itemMarker(); marker != nil {
		c.eachPair(marker, func(int, *document, *document) {})
	}
	return c.candidates()
}

// eachPair gathers the marks of both sides, and shows visit each pair's documents.
func (c *comparison) eachPair(marker func(*document) marks, visit func(i int, was, now *document)) {
	was, now := sideReader{reader: c.reader, marker: marker}, sideReader{reader: c.reader, marker: marker}
	for i, p := range c.turn {
		was.advance(p.was)
		now.advance(p.now)
		for m := range now.marks {
			c.noteUnsteady(m)
			if !c.noise.has(m) && (!m.aspect.onlyIfConstant() || len(c.seen[m]) == i) {
				c.seen[m] = append(c.seen[m], i)
			}
		}
		for m := range was.marks {
			c.noteUnsteady(m)
			if delete(c.seen, m); m.aspect < newWord {
				c.noise.add(m)
			}
		}
		c.noteAmbiguous(was.marks, now.marks)
		visit(i, was.document, now.document)
	}
}

// noteAmbiguous finds the nodes whose edits may come from the alignment alone. When a page has fewer items than the reference, an
// insertion shifts which of the reference's nodes are left without a partner.
func (c *comparison) noteAmbiguous(was, now marks) {
	body := c.reference.fields[""]
	if body == nil || body.form != htmlForm {
		return
	}
	for m := range was {
		if m.field == "" && m.aspect == lostNode {
			c.comeAndGo[m.detail] = true
		}
		c.shrinks = c.shrinks || m.field == "" && m.aspect == fewerNodes
	}
	for m := range now {
		if m.field == "" && m.aspect == edited && !now.has(mark{aspect: lostNode, detail: body.nodes[m.node].text}) {
			c.misplaced[m.node] = true
		}
	}
}

func (c *comparison) ambiguous(m mark) bool {
	body := c.reference.fields[m.field]
	return c.shrinks && body.form == htmlForm && (c.comeAndGo[body.nodes[m.node].text] || c.misplaced[m.node])
}

func (c *comparison) noteUnsteady(m mark) {
	if m.aspect == otherValues || m.aspect == gone || m.aspect == retyped {
		c.unsteady[m.field] = true
	}
}

// sideReader does not read a reply again that is the same as the one before it.
type sideReader struct {
	reader
	marker   func(*document) marks
	last     *Exchange
	document *document
	marks    marks
}

func (s *sideReader) advance(e *Exchange) {
	if s.last == nil || s.last.Host != e.Host || !s.last.sameReply(e) {
		s.last, s.document = e, s.read(e)
		s.marks = s.marker(s.document)
	}
}

// maxOtherFields bounds the fields with readings that the reference lacks, as keys that are noise have no end.
const maxOtherFields = 2000

func (c *comparison) takeReadings(i int, was, now *document) {
	for name, before := range was.fields {
		if c.readings[name] == nil {
			if c.reference.fields[name] == nil && len(c.readings) >= len(c.reference.fields)+maxOtherFields {
				continue
			}
			c.readings[name] = make([]reading, len(c.turn))
		}
		if after := now.fields[name]; after != nil {
			r := &c.readings[name][i]
			r.was, _ = before.hashes()
			r.now, _ = after.hashes()
			r.departs = c.restartable && r.was != r.now && mayFollowFromSeed(before, after)
		}
	}
}

// mayFollowFromSeed spares a start where two fields differ in a random id, or only in HTML that was inserted.
func mayFollowFromSeed(was, now *field) bool {
	lost := surplus(now.nodes, was.nodes, func(n node) string { return n.text })
	for text := range lost {
		if slices.ContainsFunc(madeUp.FindAllString(text, -1), looksRandom) {
			return false
		}
	}
	return was.form != hashForm && len(lost) > 0
}

// finding is a mark that has not been dismissed.
type finding struct {
	mark
	standing
	kind  Kind
	tally tally
	// pair is the index of a pair that shows it.
	pair int
	// paired is true if it was found by comparing each pair's two sides, and not with the reference.
	paired bool
	// byStart is true of a value that the change alone draws anew at each start.
	byStart bool
}

// maxNoisyNodes is how many nodes of a field may be noise before those that only some runs change are taken for more of it.
const maxNoisyNodes = 16

func (c *comparison) judge(m mark, pairs []int) (f finding) {
	constant, noisy := len(pairs) == len(c.turn), c.noisyNodes[m.field]
	inNoise := m.aspect == edited && (noisy[m.node] || len(noisy) > maxNoisyNodes || c.ambiguous(m))
	switch {
	case m.aspect >= newWord, !constant && (m.aspect.onlyIfConstant() || inNoise):
		return f
	case m.aspect == edited && c.reference.fields[m.field].form == jsonForm && c.noise.has(mark{field: m.field, aspect: reordered}):
		return f // a shuffled list has no places
	}
	f = finding{mark: m, kind: Breaking, pair: pairs[0]}
	wanted := ofValue
	switch {
	case c.isAddition(m) && c.source.call == nil: // whoever gets a call acts on all of it
		f.kind, wanted = Additive, ofAddition
	case m.aspect <= activated, m.aspect == added:
		wanted = ofStructure
	}
	f.tally = count(c.turn, func(i int) bool { _, found := slices.BinarySearch(pairs, i); return found })
	f.standing = c.weigh(f.tally, wanted)
	return f
}

func (c *comparison) isAddition(m mark) bool {
	return m.aspect == added && !isActiveField(m.field) || m.aspect == moreNodes && c.reference.fields[m.field].form == htmlForm
}

// outranks orders the findings of one field: one that holds, then one that is not additive, then the one that says most.
func (f finding) outranks(other finding) bool {
	if f.holds != other.holds {
		return f.holds
	}
	return cmp.Or(f.kind.Compare(other.kind), cmp.Compare(f.aspect, other.aspect), cmp.Compare(f.node, other.node),
		cmp.Compare(f.token, other.token), cmp.Compare(f.detail, other.detail)) < 0
}

func (c *comparison) candidates() (all []candidate) {
	best, needs, constant := map[string]finding{}, map[string]Evidence{}, map[string][]mark{}
	consider := func(f finding) {
		if f.dismissed() {
			return
		}
		needs[f.field] = needs[f.field].And(f.worth(f.kind).needs)
		if leader, found := best[f.field]; !found || f.outranks(leader) {
			best[f.field] = f
		}
	}
	keyed := c.keyedByNoise()
	isData := func(name string) bool { return keyed[c.presences[name].parent] }
	for m, pairs := range c.seen {
		if !c.isAddition(m) || len(pairs) == len(c.turn) || !isData(m.field) {
			consider(c.judge(m, pairs))
		}
		if len(pairs) == len(c.turn) {
			constant[m.field] = append(constant[m.field], m)
		}
	}
	for name := range c.presences {
		if c.optional(name) && !isData(name) {
			consider(c.judgePresence(name))
		}
	}
	for name, readings := range c.readings {
		if leader := best[name]; leader.holds && leader.kind != Additive {
			continue
		}
		f := finding{mark: mark{field: name, aspect: otherValues}, kind: Breaking, paired: true}
		if c.noisyNodes[name] != nil || c.optional(name) {
			f.standing, f.pair = c.replayed(c.turn, readings)
		} else {
			f.standing, f.pair = c.drawnByStart(c.turn, readings)
			f.byStart = true
		}
		consider(f)
	}
	d := describer{comparison: c, best: best, documents: map[*Exchange]*document{}, bodies: map[*Exchange]any{}}
	for _, name := range slices.Sorted(maps.Keys(best)) {
		f := best[name]
		if d.explainedByAnother(f) {
			continue
		}
		found := candidate{standing: standing{f.holds, needs[name]}, example: c.turn[f.pair].now}
		if f.holds && f.aspect < emptied { // a field that is gone or retyped has no values to confirm
			found.needs = f.needs
		}
		if f.holds {
			found.Change = d.change(f, constant[name])
		}
		all = append(all, found)
	}
	return all
}
