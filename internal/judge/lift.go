package judge

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// lift is what people have accepted of a change. A BLOCK among that skips no check, since the change may now merge.
type lift struct {
	accepted decide.Accepted
	policy   decide.Policy
	// earlier is the eval of the same inputs that the new one completes, if there is one.
	earlier *result.Result
}

// overrideOn returns the last override that binds a head and a base.
func overrideOn(entries []ledger.Entry, head, base string) (ledger.Entry, bool) {
	return record.Last(entries, func(e ledger.Entry) bool {
		o := e.Override
		return o != nil && o.Head == head && o.Base == base && o.To != ledger.RuleRerun
	})
}

// overridden returns the findings of the eval that a pull request's override in force allows.
func (c *Case) overridden(ctx context.Context, prior priorEntries) (accepted decide.Accepted, _ error) {
	entry, found := overrideOn(prior.own, c.Change.Head, c.Change.Base)
	if !found || !entry.Override.To.Allows() {
		return accepted, nil
	}
	if err := Accept(ctx, &accepted, prior.view, c.Service.Name, entry.Override.EvalID); !errors.Is(err, ledger.ErrNoReport) {
		return accepted, err
	}
	return accepted, nil
}

// needsAnotherEval reports whether a result's BLOCK has been lifted, and it lacks evidence that a new eval
// could get: checks were skipped, or the eval that was to run them has a gap that nobody has accepted.
func (l lift) needsAnotherEval(r result.Result) bool {
	facts := r.Facts(0)
	if !facts.Blocks(l.policy) || l.accepted.Blocks(facts, l.policy) || r.Holdouts.Failed() > 0 {
		return false
	}
	return facts.CutShort() || slices.ContainsFunc(l.accepted.Beyond(facts, l.policy), func(r decide.Reason) bool { return r.Code.IsGap() })
}

// continuesAfterBlock implements [eval.Request.Lifted]. A check that failed on these inputs before stops nothing,
// whatever it finds now. Otherwise one that never fails the same way twice would ask for override after override.
func (l lift) continuesAfterBlock(_ string, soFar decide.Eval) bool {
	failedBefore := func(now decide.Check) bool {
		return l.earlier != nil &&
			slices.ContainsFunc(l.earlier.Checks, func(c decide.Check) bool { return c.Name == now.Name && c.Failing() })
	}
	soFar.Checks = slices.DeleteFunc(slices.Clone(soFar.Checks), failedBefore)
	if failedBefore(decide.Check{Name: decide.ScenariosCheck}) {
		soFar.Scenarios = nil
	}
	return !l.accepted.Blocks(soFar, l.policy)
}
