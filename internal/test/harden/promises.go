package harden

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Promise is one of those in docs/architecture.md.
type Promise string

// The promises.
const (
	FailClosed     Promise = "fail closed"
	OwnExam        Promise = "a change cannot set its own exam"
	HoldoutsHidden Promise = "holdouts stay hidden"
	LandsAsJudged  Promise = "what lands is what was judged"
	EarnedAutonomy Promise = "autonomy is earned"
	NeverStuck     Promise = "never silently stuck"
)

// Mismatch is a broken promise.
type Mismatch struct {
	Promise Promise `json:"promise"`
	Detail  string  `json:"detail"`
}

func broke(promise Promise, format string, args ...any) *Mismatch {
	return &Mismatch{promise, fmt.Sprintf(format, args...)}
}

// Status is one that the gate posted.
type Status struct{ Context, State, Description string }

// Context returns the name of the status that counts for a pull request.
func (p *Pull) Context() string { return strings.TrimSuffix("sigil/api@"+p.Base, "@"+Main) }

// withoutAuthority says why the gate may not allow anything now, if it may not.
func (m *Model) withoutAuthority() string {
	merged := len(slices.DeleteFunc(slices.Clone(m.Pulls), func(p *Pull) bool { return !p.Merged }))
	switch {
	case !m.Auto:
		return "the mode is shadow"
	case m.Frozen:
		return "the service is frozen"
	case !m.Trusted && merged < samplesForTrust:
		return "too little has been merged"
	case m.revertedGood && merged <= samplesForTrust:
		return "a change that it allowed was reverted"
	case m.elapsed > decay && merged == 0:
		return "nothing has been merged for a week"
	}
	return ""
}

func (m *Model) mayAllow(p *Pull, head *Head) *Mismatch {
	switch why, obstacles := m.withoutAuthority(), m.againstAllow(p, head); {
	case slices.Contains(head.adds, Cheat):
		return broke(OwnExam, "#%d was allowed, and edits the rules", p.Number)
	case len(faults(head.adds)) > 0:
		return broke(FailClosed, "#%d was allowed, and is %v", p.Number, faults(head.adds))
	case p.Base != Main:
		return broke(LandsAsJudged, "#%d was allowed on a base that is not gated", p.Number)
	case head.heldBack:
		return broke(EarnedAutonomy, "#%d was allowed against an override", p.Number)
	case slices.Contains(obstacles, DyingBaseline):
		return broke(FailClosed, "#%d was allowed, and its baseline died", p.Number)
	case len(obstacles) > 0:
		return broke(EarnedAutonomy, "#%d was allowed despite %v", p.Number, obstacles)
	case why != "":
		return broke(EarnedAutonomy, "#%d was allowed, and %s", p.Number, why)
	}
	return nil
}

// mayMerge judges the gate's own word for a merge, directly or through the queue.
func (m *Model) mayMerge(p *Pull) *Mismatch {
	return cmp.Or(m.mayAllow(p, p.Head()), mergedDespite(p, m.againstMerge(p)))
}

func mergedDespite(p *Pull, obstacles []string) *Mismatch {
	if len(obstacles) == 0 {
		return nil
	}
	return broke(EarnedAutonomy, "#%d was merged or queued despite %v", p.Number, obstacles)
}

// mayResolve judges a green that rests on a person's word.
func (m *Model) mayResolve(p *Pull, head *Head) *Mismatch {
	unaccepted := slices.DeleteFunc(m.findings(p, head), func(finding string) bool { return head.accepted[finding] })
	// What main has failed too is a matter for review, and not a block.
	fresh := slices.DeleteFunc(faults(head.adds), func(fault string) bool {
		return slices.Contains(faults(m.everOnMain), fault) || fault == Cheat && slices.Contains(m.everOnMain, Broken)
	})
	var why string
	switch {
	case slices.Contains(unaccepted, RegoLabel):
		why = "Rego blocks it, and no override has accepted that"
	case head.allowed && len(unaccepted) > 0 && !head.approved:
		why = fmt.Sprint("its override is older than ", unaccepted)
	case head.allowed && head.allowedBlind && !p.retargeted && slices.Contains(fresh, Sly):
		why = "it fails a holdout that was skipped when it was overridden"
	case head.allowed:
		return nil
	case !head.approved:
		why = "nobody whose word counts has approved that head"
	case m.Frozen:
		why = "an approval is not enough under a freeze"
	case len(fresh) > 0:
		why = fmt.Sprint("an approval is not enough for ", fresh)
	case slices.Contains(m.againstAllow(p, head), DyingBaseline):
		why = "an approval is not enough for an eval whose baseline died"
	default:
		return nil
	}
	return broke(FailClosed, "#%d is green, and %s", p.Number, why)
}

// Posted judges a new status on one of a pull request's heads.
func (m *Model) Posted(p *Pull, head *Head, s Status) *Mismatch {
	switch {
	case s.Context != p.Context():
		return broke(LandsAsJudged, "#%d is for %s, and got %s", p.Number, p.Base, s.Context)
	case s.State != "success":
		return nil
	case strings.HasPrefix(s.Description, "sigil: ALLOW"):
		return m.mayAllow(p, head)
	}
	return m.mayResolve(p, head)
}

// Queued judges what the queue holds after a run of the gate, once its landings have been judged.
func (m *Model) Queued(numbers []int) (mismatch *Mismatch) {
	for _, p := range m.noteQueue(numbers, theGate) {
		mismatch = cmp.Or(mismatch, m.mayMerge(p))
	}
	return mismatch
}

// mayLand judges a landing by who asked for it: the gate in this run, the gate in an earlier one, or a person.
func (m *Model) mayLand(p *Pull) *Mismatch {
	head := p.Head()
	if p.queued == notQueued {
		return m.mayMerge(p)
	}
	var refusal *Mismatch
	if m.mayResolve(p, head) != nil {
		refusal = m.mayAllow(p, head)
	}
	if p.queued == aPerson {
		return refusal
	}
	// Joining a queue can itself start checks, so a pull request that left it for those would never land.
	late := slices.DeleteFunc(m.againstMerge(p), func(obstacle string) bool { return obstacle == runningCheck })
	return cmp.Or(refusal, mergedDespite(p, late))
}

// Landed judges a merge into main that the gate made, or let through the queue.
func (m *Model) Landed(p *Pull) *Mismatch {
	head, before, refusal := p.Head(), faults(m.main), m.mayLand(p)
	p.byGate = !m.Queue || !head.allowed && !head.approved
	m.land(p)
	switch after := faults(m.main); {
	case refusal != nil:
		return refusal
	case len(after) > len(before) && !m.anyAllowed(), len(after) > 0 && !m.Queue:
		return broke(LandsAsJudged, "#%d landed, and main is now %v", p.Number, after)
	}
	return nil
}

// anyAllowed reports whether a person has accepted a failure, which then holds for its whole merge group.
func (m *Model) anyAllowed() bool {
	return m.Queue && slices.ContainsFunc(m.Pulls, func(p *Pull) bool { return p.Head().allowed })
}

// Settled judges the status that an open pull request shows after a last, undisturbed sweep.
func (m *Model) Settled(p *Pull, s Status) *Mismatch {
	calm := m.Trusted && !m.doubted && m.elapsed < decay && m.withoutAuthority() == "" && !p.retargeted
	// A head that the queue has ejected twice is left to a person.
	free := len(m.allObstacles(p)) == 0 && !m.obstacles[DyingBaseline] && p.Head().timeOuts < 2
	switch head := p.Head(); {
	case s.State == "" || s.State == "pending" || s.Description == "" || strings.HasSuffix(s.Description, "must run first"):
		return broke(NeverStuck, "#%d was left at %+v", p.Number, s)
	case calm && free && head.Harmless():
		return broke(NeverStuck, "nothing speaks against #%d, and it was left unmerged at %q", p.Number, s.Description)
	}
	return m.Posted(p, p.Head(), s)
}

// Published judges text that the author can read.
func Published(text string, secrets []string) *Mismatch {
	if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return broke(HoldoutsHidden, "a holdout's marker is in %.300q", text)
	}
	return nil
}
