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
	scenarios map[string]bool
	// holdouts is a count, since the ledger does not say which ones.
	holdouts int
	changes  result.Changes
	codes    []decide.Code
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
	if a.scenarios == nil {
		a.scenarios = map[string]bool{}
	}
	for _, s := range stored.Scenarios {
		a.scenarios[s.ID] = a.scenarios[s.ID] || s.Outcome != decide.Passed && !s.Quarantined
	}
	a.changes.List, a.changes.Total = append(a.changes.List, stored.Changes.List...), a.changes.Total+stored.Changes.Total
	a.holdouts += brokenHoldouts(stored.Facts(0))
	for _, reason := range d.Reasons {
		a.codes = append(a.codes, decide.Code(reason.Code))
	}
	return nil
}

func broken(o decide.Outcome) bool { return o == decide.Regressed || o == decide.NewlyFlaky }

func brokenHoldouts(e decide.Eval) (n int) {
	for _, h := range e.Holdouts {
		if broken(h.Outcome) {
			n++
		}
	}
	return n
}

// Beyond returns the findings of a group's eval that nobody has accepted.
// Accepting one scenario's regression accepts no other's.
func (a Accepted) Beyond(group result.Result, policy decide.Policy) []decide.Reason {
	facts := group.Facts(0)
	for i, s := range facts.Scenarios {
		if a.scenarios[s.ID] {
			facts.Scenarios[i].Outcome, facts.Scenarios[i].Agrees = decide.Passed, true
		}
	}
	if brokenHoldouts(facts) <= a.holdouts {
		for i, h := range facts.Holdouts {
			if broken(h.Outcome) {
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
