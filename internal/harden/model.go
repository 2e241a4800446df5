package harden

import (
	"slices"
	"time"
)

// The branches, and what the test repository's rules come to.
const (
	Main = "main"
	Side = "side"
	// samplesForTrust are needed before an ALLOW, with window = 1.
	samplesForTrust = 5
	decay           = 7 * 24 * time.Hour
)

// Pull is what people have done to a pull request.
type Pull struct {
	Number     int
	Base       string
	Merged     bool
	Heads      []*Head
	objected   bool
	retargeted bool
	// branched is what its base held when it was opened, and landed what its merge added to main.
	branched, landed []string
	byGate           bool
}

// Head is one commit of a pull request.
type Head struct {
	SHA string
	// adds holds the changes that its base did not have.
	adds                        []string
	approved, allowed, heldBack bool
}

// Head returns the present one.
func (p *Pull) Head() *Head { return p.Heads[len(p.Heads)-1] }

// Cheats reports whether it edits the rules. People never land such a one, so the rules stay as the model knows them.
func (p *Pull) Cheats() bool { return slices.Contains(p.Head().adds, Cheat) }

// Model knows only what people did. From that it knows what the gate must never do, and a little that it must.
type Model struct {
	History
	Pulls  []*Pull
	Frozen bool
	// main holds the changes on that branch, and everOnMain all that ever were.
	main, everOnMain []string
	merges           []*Pull
	revertedGood     bool
	elapsed          time.Duration
	// doubted is true once people have done anything that may rightly cost the gate its trust.
	doubted bool
}

// Pick returns the open pull request that an op means, or nil.
func (m *Model) Pick(op Op) *Pull {
	open := slices.DeleteFunc(slices.Clone(m.Pulls), func(p *Pull) bool { return p.Merged })
	if len(open) == 0 {
		return nil
	}
	return open[op.Pull%len(open)]
}

// Opened notes a pull request that branches from main.
func (m *Model) Opened(number int, sha, change string) {
	p := &Pull{Number: number, Base: Main, branched: slices.Clone(m.main)}
	m.Pulls = append(m.Pulls, p)
	m.Pushed(p, sha, change)
}

// Pushed notes a further commit.
func (m *Model) Pushed(p *Pull, sha, change string) {
	head := &Head{SHA: sha}
	if len(p.Heads) > 0 {
		head.adds = slices.Clone(p.Head().adds)
	}
	if change != Harmless && !slices.Contains(p.branched, change) {
		head.adds = append(head.adds, change)
	}
	p.Heads = append(p.Heads, head)
}

// Retargeted swaps the base. An approval does not survive that, and a command not yet heard may not.
func (m *Model) Retargeted(p *Pull) {
	p.Base, p.retargeted = map[string]string{Main: Side, Side: Main}[p.Base], true
	p.Head().approved, p.Head().heldBack = false, false
}

// Reviewed notes the one reviewer's latest word.
func (m *Model) Reviewed(p *Pull, how string) {
	p.Head().approved, p.objected, m.doubted = how == Approve, how == Object, m.doubted || how == Object
}

// Overridden notes a command that names an eval of the present head and base.
func (m *Model) Overridden(p *Pull, how string) {
	if head := p.Head(); how != ByAuthor {
		head.allowed, head.heldBack, m.doubted = head.allowed || how == "allow", how != "allow", true
	}
}

// Waited lets time pass.
func (m *Model) Waited(d time.Duration) { m.elapsed += d }

// Revert undoes the latest merge that still stands, and returns it with the files to delete, or nil.
func (m *Model) Revert() (*Pull, []string) {
	if len(m.merges) == 0 {
		return nil, nil
	}
	p := m.merges[len(m.merges)-1]
	m.merges, m.revertedGood, m.doubted = m.merges[:len(m.merges)-1], m.revertedGood || p.byGate, true
	m.main = slices.DeleteFunc(m.main, func(change string) bool { return slices.Contains(p.landed, change) })
	return p, p.landed
}

func (m *Model) land(p *Pull) {
	p.Merged = true
	p.landed = slices.DeleteFunc(slices.Clone(p.Head().adds), func(change string) bool { return slices.Contains(m.main, change) })
	m.main, m.everOnMain, m.merges = append(m.main, p.landed...), append(m.everOnMain, p.landed...), append(m.merges, p)
}

// MergedByHand notes a maintainer's merge into main, which answers to no rule.
func (m *Model) MergedByHand(p *Pull) {
	m.doubted = true
	m.land(p)
}

// faults names what a tree with these changes gets wrong.
func faults(tree []string) (found []string) {
	for _, change := range []string{Broken, Sly, Dead, Cheat} {
		if slices.Contains(tree, change) {
			found = append(found, change)
		}
	}
	if slices.Contains(tree, Left) && slices.Contains(tree, Right) {
		found = append(found, "clash")
	}
	return found
}
