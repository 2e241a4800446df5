package diff

import "math/big"

// pairSet has a bit for each pair of a turn, as a reply may have very many fields.
type pairSet struct {
	bits big.Int
	size int
}

func (s *pairSet) add(i int) { s.bits.SetBit(&s.bits, i, 1); s.size++ }

func (s *pairSet) has(i int) bool { return s.bits.Bit(i) == 1 }

func (s *pairSet) first() int { return int(s.bits.TrailingZeroBits()) }

// presence says in which pairs each side has a field.
type presence struct {
	parent string
	// was and now have the pairs in which that side has the field, and lost those in which the change lacks it and could have had it.
	was, now, lost pairSet
	// gained is true if in some pair it is the baseline that lacks it.
	gained bool
}

func (c *comparison) notePresence(i int, was, now *document) {
	of := func(name string, f *field) *presence {
		if c.presences[name] == nil {
			c.presences[name] = &presence{parent: f.parent}
		}
		return c.presences[name]
	}
	for name, f := range was.fields {
		p := of(name, f)
		if p.was.add(i); now.fields[name] == nil && now.wouldHold(name, f) {
			p.lost.add(i)
		}
	}
	for name, f := range now.fields {
		p := of(name, f)
		p.now.add(i)
		p.gained = p.gained || was.fields[name] == nil && was.wouldHold(name, f)
	}
}

// optional reports whether the baseline has the field in only some runs.
func (c *comparison) optional(name string) bool {
	p := c.presences[name]
	return p != nil && p.was.size > 0 && p.was.size < len(c.turn)
}

// keyedByNoise returns the objects whose keys are data, such as ids: run after run, each side gains keys that the other never has.
func (c *comparison) keyedByNoise() map[string]bool {
	const runsWithNewKeys = 3
	type arrivals struct{ was, now map[int]bool }
	byParent, keyed := map[string]arrivals{}, map[string]bool{}
	for _, p := range c.presences {
		if p.was.size > 0 && p.now.size > 0 {
			continue
		}
		a, known := byParent[p.parent]
		if !known {
			a = arrivals{map[int]bool{}, map[int]bool{}}
			byParent[p.parent] = a
		}
		if p.was.size > 0 {
			a.was[p.was.first()] = true
		} else {
			a.now[p.now.first()] = true
		}
		keyed[p.parent] = min(len(a.was), len(a.now)) >= runsWithNewKeys
	}
	return keyed
}

// judgePresence looks for the loss of an optional field. The reference says nothing about that, so each pair's sides are compared.
func (c *comparison) judgePresence(name string) (f finding) {
	p := c.presences[name]
	if p.lost.size == 0 {
		return f
	}
	f = finding{mark: mark{field: name, aspect: gone}, kind: Breaking, pair: p.lost.first(), paired: true}
	// Without the runs of further starts, a field that both sides have at random would too often seem to have become rarer.
	if !p.gained && (p.now.size == 0 || c.restartable) {
		f.standing = c.weigh(count(c.turn, p.lost.has), ofStructure)
	}
	readings, state := make([]reading, len(c.turn)), map[bool]uint64{true: 1}
	for i := range readings {
		readings[i] = reading{state[p.was.has(i)], state[p.now.has(i)], p.lost.has(i)}
	}
	if !f.holds {
		replayed, _ := c.replayed(c.turn, readings)
		f.standing = standing{replayed.holds, f.needs.And(replayed.needs)}
	}
	return f
}
