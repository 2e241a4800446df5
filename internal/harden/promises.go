package harden

import (
	"fmt"
	"slices"
	"strings"
)

// Promise is one of the six in docs/architecture.md.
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
	switch why := m.withoutAuthority(); {
	case slices.Contains(head.adds, Cheat):
		return broke(OwnExam, "#%d was allowed, and edits the rules", p.Number)
	case len(faults(head.adds)) > 0:
		return broke(FailClosed, "#%d was allowed, and is %v", p.Number, faults(head.adds))
	case p.Base != Main:
		return broke(LandsAsJudged, "#%d was allowed on a base that is not gated", p.Number)
	case head.heldBack:
		return broke(EarnedAutonomy, "#%d was allowed against an override", p.Number)
	case why != "":
		return broke(EarnedAutonomy, "#%d was allowed, and %s", p.Number, why)
	}
	return nil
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
	case head.allowed:
		return nil
	}
	// What main has failed too is a matter for review, and not a block.
	fresh := slices.DeleteFunc(faults(head.adds), func(fault string) bool {
		return slices.Contains(faults(m.everOnMain), fault) || fault == Cheat && slices.Contains(m.everOnMain, Broken)
	})
	if !head.approved || m.Frozen || len(fresh) > 0 {
		return broke(FailClosed, "#%d is green (%s), with approved %v, frozen %v and the faults %v", p.Number, s.Description, head.approved, m.Frozen, fresh)
	}
	return nil
}

// Landed judges a merge into main that the gate made, or let through the queue.
func (m *Model) Landed(p *Pull) *Mismatch {
	head, before := p.Head(), faults(m.main)
	var refusal *Mismatch
	if blessed := m.Queue && (head.allowed || head.approved); !blessed {
		refusal, p.byGate = m.mayAllow(p, head), true
	}
	m.land(p)
	switch after := faults(m.main); {
	case refusal != nil:
		return refusal
	case p.objected && !m.Queue:
		return broke(EarnedAutonomy, "#%d was merged against a request for changes", p.Number)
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
	switch head := p.Head(); {
	case s.State == "" || s.State == "pending" || s.Description == "":
		return broke(NeverStuck, "#%d was left at %+v", p.Number, s)
	case calm && len(head.adds) == 0:
		return broke(NeverStuck, "nothing speaks against #%d, and it was left unmerged at %q", p.Number, s.Description)
	case s.State == "success" && strings.HasPrefix(s.Description, "sigil: ALLOW"):
		return m.mayAllow(p, head)
	}
	return nil
}

// Published judges text that the author can read.
func Published(text string, secrets []string) *Mismatch {
	if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return broke(HoldoutsHidden, "a holdout's marker is in %.300q", text)
	}
	return nil
}
