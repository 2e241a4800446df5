package judge

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Accept adds the findings of a decision that a person resolved.
func Accept(ctx context.Context, to *decide.Accepted, view *ledger.View, service string, d *ledger.Decision) error {
	stored, err := storedResult(ctx, view, service, d.EvalID)
	if err == nil {
		to.Add(stored.Anonymous().Facts(0), d.Verdict == ledger.Block)
	}
	return err
}

// acceptance works out how much of a [Redecision] people can have accepted.
type acceptance struct {
	view    *ledger.View
	service config.Service
	// entries are those about the pull request.
	entries []ledger.Entry
	again   *Redecision
}

// findOverride finds the override in force, and whether its author could have seen all that is wrong today.
func (a acceptance) findOverride(ctx context.Context) (err error) {
	r := a.again
	entry, found := record.Last(a.entries, func(e ledger.Entry) bool {
		o := e.Override
		return o != nil && o.Head == r.Recorded.Head && o.Base == r.Recorded.Base && o.To != ledger.RuleRerun
	})
	if !found {
		return nil
	}
	r.Override = &entry
	evalID := entry.Override.EvalID
	named, found := record.Last(a.entries, func(e ledger.Entry) bool { return e.Decision != nil && e.Decision.EvalID == evalID })
	if !found || !entry.Override.To.Allows() || r.Today.Decision.Verdict == decide.Block && named.Decision.Verdict != ledger.Block {
		return nil
	}
	// The reasons that come from no eval have digests in place of keys.
	keyless := slices.DeleteFunc(storedReasons(r.Today.Decision), func(reason ledger.Reason) bool { return reason.Digest == "" })
	if len(codesNotIn(named.Decision.Reasons, keyless, named.Decision.EvalID == r.Recorded.EvalID)) == 0 {
		r.Covered, err = a.showsTodaysFindings(ctx, named.Decision)
	}
	return err
}

// findFirstShown finds the first decision on this head that showed all of today's findings.
func (a acceptance) findFirstShown(ctx context.Context) error {
	r := a.again
	if len(decide.Accepted{}.Beyond(r.Today.Result.Facts(0), a.service.DecidePolicy())) == 0 {
		return nil
	}
	for _, e := range a.entries {
		if d := e.Decision; d != nil && d.Head == r.Recorded.Head && d.Base == r.Recorded.Base {
			r.FindingsShown = e.Time
			if shown, err := a.showsTodaysFindings(ctx, d); shown || err != nil {
				return err
			}
		}
	}
	return nil
}

// showsTodaysFindings reports whether a decision's eval had every finding of today's, by key.
// One that was stored without keys speaks only for its own runs.
func (a acceptance) showsTodaysFindings(ctx context.Context, d *ledger.Decision) (bool, error) {
	today := a.again.Today.Result
	if d.EvalID == today.ID {
		return true, nil
	}
	stored, err := storedResult(ctx, a.view, a.service.Name, d.EvalID)
	if err != nil || stored.Keyless && source(stored.Result) != source(today) {
		return false, err
	}
	var accepted decide.Accepted
	accepted.Add(stored.Anonymous().Facts(0), d.Verdict == ledger.Block)
	return accepted.Covers(today.Facts(0), a.service.DecidePolicy()), nil
}
