package changed

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// step is a unit in a body. Its parent is the one that it has there, which for one of a function that was spliced in is the call's.
type step struct {
	unit, parent *source.Unit
	spliced      bool
}

// body lists the units of a file or a declaration in order, but for the declarations inside it.
type body struct {
	steps []step
	// callees are the functions whose units stand before their first call. That way code that is extracted or inlined, and
	// still runs at the same point, is compared with itself.
	callees map[string][]*source.Unit
	seen    map[*source.Unit]bool
	room    *int
}

func (b *body) add(units []*source.Unit, parent *source.Unit, spliced bool) {
	for _, u := range units {
		if u.Name != "" {
			continue
		}
		b.splice(u, parent)
		if b.steps = append(b.steps, step{u, parent, spliced}); spliced {
			*b.room--
		}
		b.add(u.Children, u, spliced)
	}
}

func (b *body) splice(call, parent *source.Unit) {
	for i, t := range call.Tokens {
		if len(b.callees) == 0 || i+1 == len(call.Tokens) || call.Tokens[i+1].Text != "(" {
			continue
		}
		// Of several with the name, nobody knows which is called.
		if callees := b.callees[t.Text]; len(callees) == 1 && !b.seen[callees[0]] && *b.room > 0 {
			b.seen[callees[0]] = true
			b.add(callees[0].Children, parent, true)
		}
	}
}

func (c *comparison) stepsOf(owner *source.Unit, callees map[string][]*source.Unit) []step {
	b := &body{callees: callees, seen: map[*source.Unit]bool{}, room: &c.spliceRoom}
	b.add(owner.Children, owner, false)
	return b.steps
}

// withoutCopies drops the spliced steps of which the caller still has its own.
func withoutCopies(steps, others []step) []step {
	own, wanted := map[string]int{}, map[string]int{}
	for _, s := range steps {
		if !s.spliced {
			own[s.unit.Text]++
		}
	}
	for _, s := range others {
		wanted[s.unit.Text]++
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		return s.spliced && own[s.unit.Text] >= max(1, wanted[s.unit.Text])
	})
}

// compareBodies pairs the units inside two versions of a file or a declaration.
func (c *comparison) compareBodies(was, is *source.Unit) {
	before, after := c.stepsOf(was, c.gone), c.stepsOf(is, c.added)
	before, after = withoutCopies(before, after), withoutCopies(after, before)
	text := func(s step) string { return s.unit.Text }
	bags := map[*source.Unit]bag{}
	likeness := func(p pair) float64 {
		units := [2]*source.Unit{before[p.old].unit, after[p.new].unit}
		for _, u := range units {
			if bags[u] == nil {
				bags[u] = wordsOf(u)
			}
		}
		return bags[units[0]].likeness(bags[units[1]])
	}
	pairs := align(mapped(before, text), mapped(after, text), func(p pair) float64 {
		a, b := before[p.old].unit, after[p.new].unit
		if (len(a.Children) == 0) != (len(b.Children) == 0) && (a.Exempt || b.Exempt || a.Tokens[0].Text != b.Tokens[0].Text) {
			return 0
		}
		if score := likeness(p); score >= alike || a.Tokens[0].Text == b.Tokens[0].Text || len(a.Tokens)+len(b.Tokens) == 2 {
			return max(score, 0.01)
		}
		return 0
	})
	// rewritten holds the conditions that have little left of the old one, so that their bodies run at other times.
	newOf, rewritten := map[*source.Unit]*source.Unit{was: is}, map[*source.Unit]bool{}
	for _, p := range pairs {
		old, now := before[p.old], after[p.new]
		if newOf[old.parent] == nil {
			continue // what was around it is gone, so it is too, and this one is new
		}
		newOf[old.unit] = now.unit
		rewritten[now.unit] = now.unit.Kind == source.Statement && old.unit.Text != now.unit.Text && likeness(p) < alike
		c.keep(old.unit, now.unit, newOf[old.parent] != now.parent || rewritten[now.parent])
	}
}

func wordsOf(u *source.Unit) bag {
	words := []string{}
	for _, t := range u.Tokens[:min(len(u.Tokens), 200)] {
		if !t.IsPunctuation() && t.Text != "." && t.Text != "=" && t.Text != ":=" && t.Text != " " {
			words = append(words, t.Text)
		}
	}
	return bagOf(words)
}

// keep records that a unit is a version of an old one. displaced says that it runs at other times than that did.
func (c *comparison) keep(was, is *source.Unit, displaced bool) {
	// Nothing will be asked of a line that has become part of an error branch, so what it was has to have run.
	c.kept[was] = c.kept[was] || was.Exempt || !is.Exempt || was.Text == is.Text
	c.passing[was] = c.passing[was] || is.PassesError
	c.versions = append(c.versions, unitPair{was, is})
	var lines []int
	switch {
	case displaced, was.Exempt && !is.Exempt:
		lines = is.Lines()
	case was.Text != is.Text:
		c.replaced[is] = replacements(was, is)
		lines = editedLines(was, is, c.replaced[is])
	}
	// A function that is spliced into several callers has moved if it has from any.
	if earlier, seen := c.edited[is]; !seen || len(lines) < len(earlier) {
		c.edited[is] = lines
	}
}

func replacements(was, is *source.Unit) (found []Replacement) {
	text := func(t source.Token) string { return t.Text }
	var from pair
	for _, to := range append(align(mapped(was.Tokens, text), mapped(is.Tokens, text), nil), pair{len(was.Tokens), len(is.Tokens)}) {
		if from != to {
			found = append(found, Replacement{from.new, to.new, was.Tokens[from.old:to.old]})
		}
		from = pair{to.old + 1, to.new + 1}
	}
	return found
}

// editedLines lists the lines of a unit that have gained or lost a token. There is at least one.
func editedLines(was, is *source.Unit, replaced []Replacement) (lines []int) {
	all := is.Lines()
	if len(all) == 1 {
		return all
	}
	add := func(token int) {
		i, exact := slices.BinarySearch(all, is.Tokens[min(max(token, 0), len(is.Tokens)-1)].Line)
		if !exact {
			i = max(i-1, 0)
		}
		lines = append(lines, all[i])
	}
	// shift is how many more tokens the old unit has had so far.
	shift := 0
	for _, r := range replaced {
		// The comma before a new item does not change the item that it follows.
		onlySigns := !slices.ContainsFunc(is.Tokens[r.From:r.To], func(t source.Token) bool { return !t.IsPunctuation() })
		for token := r.From; token < r.To; token++ {
			if onlySigns || !is.Tokens[token].IsPunctuation() {
				add(token)
			}
		}
		switch old := r.From + shift; {
		case r.From < r.To:
		case old > 0 && was.Tokens[old-1].Line == was.Tokens[old].Line:
			add(r.From - 1)
		default:
			add(r.From)
		}
		shift += len(r.Old) - (r.To - r.From)
	}
	if lines == nil {
		return all
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}
