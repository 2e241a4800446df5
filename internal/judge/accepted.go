package judge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Accepted is the findings that people have let through, in one eval or in those of a merge group's members.
type Accepted struct {
	scenarios map[string][]decide.Outcome
	// The holdouts are counted, since the ledger does not say which ones.
	holdouts map[decide.Outcome]int
	// block is true if one was a BLOCK, which skips the holdouts.
	block       bool
	noScenarios bool
	changes     result.Changes
	// gaps are those that every eval has. A gap hides whatever any of the changes does, so one person's word is not enough.
	gaps  []decide.Gap
	evals int
}

// Add takes in the findings of a decision that a person resolved.
func (a *Accepted) Add(ctx context.Context, view *ledger.View, service string, d *ledger.Decision) error {
	stored, err := storedResult(ctx, view, service, d.EvalID)
	if err == nil {
		a.add(stored.Result, d)
	}
	return err
}

// AddAllowed takes in a change that the gate allowed, of which nobody has accepted anything.
func (a *Accepted) AddAllowed() { a.add(result.Result{}, &ledger.Decision{}) }

func storedResult(ctx context.Context, view *ledger.View, service, evalID string) (result.Stored, error) {
	files, err := view.Report(ctx, service, evalID)
	if err != nil {
		return result.Stored{}, err
	}
	return result.Unmarshal(files.Result)
}

func (a *Accepted) add(r result.Result, d *ledger.Decision) {
	if a.evals++; a.evals == 1 {
		a.scenarios, a.holdouts, a.gaps = map[string][]decide.Outcome{}, map[decide.Outcome]int{}, slices.Clone(r.Gaps)
	}
	a.gaps = slices.DeleteFunc(a.gaps, func(gap decide.Gap) bool { return !hasGap(r.Gaps, gap) })
	for _, s := range r.Scenarios {
		if s.Outcome != decide.Passed && !s.Quarantined {
			a.scenarios[s.ID] = append(a.scenarios[s.ID], excuses(s.Outcome)...)
		}
	}
	for _, group := range r.Holdouts.Groups {
		a.holdouts[group.Outcome] += group.Count
	}
	a.changes.List, a.changes.Total = append(a.changes.List, r.Changes.List...), a.changes.Total+r.Changes.Total
	a.block = a.block || d.Verdict == ledger.Block
	a.noScenarios = a.noScenarios || slices.ContainsFunc(d.Reasons, func(r ledger.Reason) bool { return r.Code == string(decide.NoScenarios) })
}

func hasGap(gaps []decide.Gap, gap decide.Gap) bool {
	return slices.ContainsFunc(gaps, func(g decide.Gap) bool { return g.Code == gap.Code && g.Cause == gap.Cause })
}

// excuses returns the outcomes that are no worse than one that was accepted.
func excuses(o decide.Outcome) []decide.Outcome {
	switch o {
	case decide.Regressed:
		return []decide.Outcome{o, decide.NewlyFlaky, decide.Flaky, decide.AlreadyFailing}
	case decide.NewlyFlaky:
		return []decide.Outcome{o, decide.Flaky}
	default:
		return []decide.Outcome{o}
	}
}

// Beyond returns the findings of an eval that nobody has accepted. Accepting one
// scenario's regression accepts no other's, accepting a flake accepts no
// regression, and accepting a gap accepts only one with the same cause.
func (a Accepted) Beyond(r result.Result, policy decide.Policy) []decide.Reason {
	facts := r.Facts(0)
	facts.Gaps = slices.DeleteFunc(slices.Clone(r.Gaps), func(gap decide.Gap) bool { return hasGap(a.gaps, gap) })
	// Regressions that each needed only an approval can add up to a BLOCK, and so skip the holdouts.
	if r.Holdouts.State == result.HoldoutsSkipped && r.Complete() && !a.block {
		facts.Gaps = append(facts.Gaps, decide.Gap{Code: decide.HoldoutsUnavailable, Cause: "the holdouts were skipped"})
	}
	for i, s := range facts.Scenarios {
		if slices.Contains(a.scenarios[s.ID], s.Outcome) {
			facts.Scenarios[i].Outcome, facts.Scenarios[i].Agrees = decide.Passed, true
		}
	}
	a.excuseHoldouts(facts.Holdouts)
	if r.Changes.Total <= a.changes.Total && !slices.ContainsFunc(r.Changes.List, func(c result.Change) bool { return !a.changes.Has(c) }) {
		facts.BehaviourChanges = 0
	}
	decision := decide.Decide(decide.Facts{Policy: policy, Eval: facts, Change: decide.Change{BaseGated: true}})
	return slices.DeleteFunc(decision.Reasons, func(reason decide.Reason) bool {
		return !reason.Code.IsFinding() || reason.Code == decide.NoScenarios && (a.noScenarios || !r.Complete())
	})
}

// excuseHoldouts passes as many of each outcome as were accepted, the worst first.
func (a Accepted) excuseHoldouts(holdouts []decide.Holdout) {
	for _, accepted := range []decide.Outcome{decide.AlreadyFailing, decide.NewlyFlaky, decide.Regressed} {
		left := a.holdouts[accepted]
		for _, excused := range excuses(accepted) {
			for i := range holdouts {
				if left > 0 && holdouts[i].Outcome == excused {
					holdouts[i].Outcome = decide.Passed
					left--
				}
			}
		}
	}
}

// outsideEval lists the reasons whose subject is in their message alone, and not in the eval's result.
var outsideEval = []decide.Code{decide.GovernanceFilesChanged, decide.NeverAuto, decide.BaseNotGated, decide.OPAPolicy, decide.DecideFailed}

func storedReasons(d decide.Decision) (stored []ledger.Reason) {
	for _, r := range d.Reasons {
		reason := ledger.Reason{Code: string(r.Code), Verdict: ledger.Verdict(r.Verdict.String())}
		if slices.Contains(outsideEval, r.Code) {
			reason.Digest = fmt.Sprintf("%.8x", sha256.Sum256([]byte(steadyMessage(r))))
		}
		stored = append(stored, reason)
	}
	return stored
}

var digits = regexp.MustCompile(`\d+`)

// steadyMessage leaves the numbers out of a policy's message, which may quote the time and would then never be the same twice.
func steadyMessage(r decide.Reason) string {
	if r.Code == decide.OPAPolicy {
		return digits.ReplaceAllString(r.Message, "0")
	}
	return r.Message
}
