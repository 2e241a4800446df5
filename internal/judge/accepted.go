package judge

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/result"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Accepted is what people have let through on the members of a merge group.
type Accepted struct {
	scenarios map[string][]decide.Outcome
	// The holdouts are counted, since the ledger does not say which ones.
	regressedHoldouts, flakyHoldouts int
	// block is true if one was a BLOCK, which skips the holdouts.
	block   bool
	changes result.Changes
	codes   []decide.Code
}

// Add takes in the findings of a decision that a person resolved.
func (a *Accepted) Add(ctx context.Context, view *ledger.View, service string, d *ledger.Decision) error {
	files, err := view.Report(ctx, service, d.EvalID)
	if err != nil {
		return err
	}
	stored, err := result.Unmarshal(files.Result)
	if err != nil {
		return err
	}
	a.add(stored.Facts(0), stored.Changes, d)
	return nil
}

func (a *Accepted) add(e decide.Eval, changes result.Changes, d *ledger.Decision) {
	if a.scenarios == nil {
		a.scenarios = map[string][]decide.Outcome{}
	}
	for _, s := range e.Scenarios {
		if s.Outcome != decide.Passed && !s.Quarantined {
			a.scenarios[s.ID] = append(a.scenarios[s.ID], excuses(s.Outcome)...)
		}
	}
	a.changes.List, a.changes.Total = append(a.changes.List, changes.List...), a.changes.Total+changes.Total
	a.regressedHoldouts += holdoutsThat(decide.Regressed, e)
	a.flakyHoldouts += holdoutsThat(decide.NewlyFlaky, e)
	a.block = a.block || d.Verdict == ledger.Block
	for _, reason := range d.Reasons {
		a.codes = append(a.codes, decide.Code(reason.Code))
	}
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

func holdoutsThat(o decide.Outcome, e decide.Eval) (n int) {
	for _, h := range e.Holdouts {
		if h.Outcome == o {
			n++
		}
	}
	return n
}

// Beyond returns the findings of a group's eval that nobody has accepted.
// Accepting one scenario's regression accepts no other's, and accepting a flake accepts no regression.
func (a Accepted) Beyond(group result.Result, policy decide.Policy) []decide.Reason {
	// Regressions that each needed only an approval can add up to a BLOCK, and so skip the holdouts.
	if group.Holdouts.State == result.HoldoutsSkipped && !a.block {
		return []decide.Reason{{Code: decide.HoldoutsUnavailable, Verdict: decide.Review}}
	}
	facts := group.Facts(0)
	for i, s := range facts.Scenarios {
		if slices.Contains(a.scenarios[s.ID], s.Outcome) {
			facts.Scenarios[i].Outcome, facts.Scenarios[i].Agrees = decide.Passed, true
		}
	}
	if spare := a.regressedHoldouts - holdoutsThat(decide.Regressed, facts); spare >= 0 && holdoutsThat(decide.NewlyFlaky, facts) <= a.flakyHoldouts+spare {
		for i, h := range facts.Holdouts {
			if h.Outcome == decide.Regressed || h.Outcome == decide.NewlyFlaky {
				facts.Holdouts[i].Outcome = decide.Passed
			}
		}
	}
	if group.Changes.Total <= a.changes.Total && !slices.ContainsFunc(group.Changes.List, func(c result.Change) bool { return !a.changes.Has(c) }) {
		facts.BehaviourChanges = 0
	}
	decision := decide.Decide(decide.Facts{Policy: policy, Eval: facts, Change: decide.Change{BaseGated: true}})
	return slices.DeleteFunc(decision.Reasons, func(r decide.Reason) bool {
		itemised := r.Code == decide.Regression || r.Code == decide.NewFlake || r.Code == decide.HoldoutFailed || r.Code == decide.BehaviourChanged
		return !r.Code.IsFinding() || !itemised && slices.Contains(a.codes, r.Code)
	})
}
