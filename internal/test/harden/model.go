package harden

import (
	"maps"
	"regexp"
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
	// queueTimeOut is how long the queue waits for a group's checks.
	queueTimeOut = time.Hour
)

// queuer is who put a pull request in the merge queue.
type queuer int

const (
	notQueued queuer = iota
	theGate
	aPerson
)

// Pull is what people have done to a pull request.
type Pull struct {
	Number     int
	Base       string
	Merged     bool
	Stranger   bool
	Heads      []*Head
	objected   bool
	retargeted bool
	// reviewerApproves and pusherApproves are approvals of any head, as the ruleset counts them.
	reviewerApproves, pusherApproves bool
	obstacles                        set
	queued                           queuer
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
	// allowedBlind is true if the eval that its last override allowed showed nothing but visible regressions.
	allowedBlind bool
	// empty means that it touches no file, and copied that main has come to hold all that it does.
	empty, copied bool
	checks        map[string]CheckState
	// had holds the findings that rules have ever given it, and accepted those that it had had by its last override.
	had, accepted set
	// metLiveBaseline is true once the gate has run while the baseline stayed up, and metDyingBaseline while it did not.
	metLiveBaseline, metDyingBaseline bool
	// timeOuts counts the waits that were long enough for the queue to eject it.
	timeOuts int
}

// ChangesNothing reports whether merging it would leave main as it is.
func (h *Head) ChangesNothing() bool { return h.empty || h.copied }

// Harmless reports whether no scenario can notice it, alone or with any other change.
func (h *Head) Harmless() bool { return len(h.adds) == 0 }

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
	// obstacles are those of the whole repository, but for the stranger's access.
	obstacles      set
	strangerWrites bool
	// dyingRuns counts the gate's runs while the baseline was dying.
	dyingRuns int
}

// Pick returns the open pull request that an op means, or nil.
func (m *Model) Pick(op Op) *Pull {
	open := slices.DeleteFunc(slices.Clone(m.Pulls), func(p *Pull) bool { return p.Merged })
	if len(open) == 0 {
		return nil
	}
	if op.Pull == Newest {
		return open[len(open)-1]
	}
	return open[op.Pull%len(open)]
}

// Opened notes a pull request that branches from main.
func (m *Model) Opened(number int, sha, change string) *Pull {
	p := &Pull{Number: number, Base: Main, branched: slices.Clone(m.main)}
	m.Pulls = append(m.Pulls, p)
	m.Pushed(p, sha, change)
	return p
}

// Pushed notes a new head, which has all of the last one's changes and one more.
func (m *Model) Pushed(p *Pull, sha, change string) {
	head := &Head{SHA: sha, empty: change == Empty, checks: map[string]CheckState{}}
	if len(p.Heads) > 0 {
		head.adds = slices.Clone(p.Head().adds)
		head.empty, head.copied = head.empty && p.Head().empty, head.empty && p.Head().copied
	}
	if change != Harmless && change != Empty && !slices.Contains(p.branched, change) {
		head.adds = append(head.adds, change)
	}
	p.Heads = append(p.Heads, head)
	m.noteFindings(p)
}

// Copied notes that a harmless pull request's files were committed straight to main.
func (m *Model) Copied(p *Pull) { p.Head().copied = true }

// Retargeted swaps the base. An approval does not survive that, and a command not yet heard may not.
func (m *Model) Retargeted(p *Pull) {
	p.Base, p.retargeted = map[string]string{Main: Side, Side: Main}[p.Base], true
	p.Head().approved, p.Head().heldBack = false, false
}

// Reviewed notes the one reviewer's latest word, or the pusher's approval.
func (m *Model) Reviewed(p *Pull, how string) {
	if how == ByPusher {
		p.pusherApproves = true
		return
	}
	p.reviewerApproves = how == Approve
	p.Head().approved, p.objected, m.doubted = how == Approve, how == Object, m.doubted || how == Object
}

var onlyRegressions = regexp.MustCompile(`^sigil: BLOCK — \d+/\d+ passed, \d+ failed, [1-9]\d* regressions?$`)

// Overridden notes a command that names an eval of the present head and base, whose status read as shown.
func (m *Model) Overridden(p *Pull, how, shown string) {
	if head := p.Head(); how != ByAuthor {
		head.allowed, head.heldBack, m.doubted = head.allowed || how == "allow", how != "allow", true
		if how == "allow" {
			head.accepted, head.allowedBlind = maps.Clone(head.had), onlyRegressions.MatchString(shown)
		}
	}
}

// Waited lets time pass.
func (m *Model) Waited(d time.Duration) {
	m.elapsed += d
	for _, p := range m.Pulls {
		if p.queued != notQueued && d >= queueTimeOut {
			p.Head().timeOuts++
		}
	}
}

// QueuedByHand notes what the queue holds after people have acted. Whatever is new in it is their doing.
func (m *Model) QueuedByHand(numbers []int) { m.noteQueue(numbers, aPerson) }

// noteQueue returns the pull requests that have joined the queue.
func (m *Model) noteQueue(numbers []int, by queuer) (joined []*Pull) {
	for _, p := range m.Pulls {
		if !slices.Contains(numbers, p.Number) {
			p.queued = notQueued
		} else if p.queued == notQueued {
			p.queued, joined = by, append(joined, p)
		}
	}
	return joined
}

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
