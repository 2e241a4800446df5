package judge

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Accept adds the findings of an eval that a person resolved.
func Accept(ctx context.Context, to *decide.Accepted, view *ledger.View, service, evalID string) error {
	stored, err := storedResult(ctx, view, service, evalID)
	if err == nil {
		to.Add(stored.Anonymous().Facts(0))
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
	// keyless is true if its result was stored without keys.
	keyless bool
}

// findOverride finds the override in force, and whether its author could have seen all that is wrong today.
func (a acceptance) findOverride(ctx context.Context) error {
	r := a.again
	entry, found := overrideOn(a.entries, r.Recorded.Head, r.Recorded.Base)
	if !found {
		return nil
	}
	r.Override = &entry
	evalID := entry.Override.EvalID
	named, found := record.Last(a.entries, func(e ledger.Entry) bool { return e.Decision != nil && e.Decision.EvalID == evalID })
	if !found || !entry.Override.To.Allows() || r.Today.Decision.Verdict == decide.Block && named.Decision.Verdict != ledger.Block {
		return nil
	}
	outsideEval := slices.DeleteFunc(storedReasons(r.Today.Decision), func(reason ledger.Reason) bool { return reason.Digest == "" })
	sameEval := named.Decision.EvalID == r.Recorded.EvalID
	if len(codesNotIn(named.Decision.Reasons, outsideEval, sameEval)) > 0 {
		return nil
	}
	facts := r.Today.Result.Facts(0)
	if !sameEval {
		accepted, keyed, err := a.keysOf(ctx, named.Decision)
		if !keyed || len(accepted.Beyond(facts, a.service.DecidePolicy())) > 0 {
			return err
		}
	}
	// No new eval could be covered by the word on one without keys, which was given when an override was final.
	r.ChecksDue = facts.CutShort() && !a.keyless
	r.Covered = !r.ChecksDue
	return nil
}

// findFirstShown finds the first decision on this head that showed all that today's checks hold against the change.
func (a acceptance) findFirstShown(ctx context.Context) error {
	r := a.again
	facts := r.Today.Result.Facts(0)
	// A scenario that the change edits is in the diff, which shows it as well as any verdict.
	facts.Scenarios = slices.DeleteFunc(facts.Scenarios, func(s decide.Scenario) bool { return s.Intended })
	leavesAny := func(accepted decide.Accepted) bool {
		rest := accepted.Beyond(facts, a.service.DecidePolicy())
		return slices.ContainsFunc(rest, func(reason decide.Reason) bool { return reason.Code.CausedByChange() })
	}
	if !leavesAny(decide.Accepted{}) {
		return nil
	}
	for _, e := range a.entries {
		d := e.Decision
		if d == nil || d.Head != r.Recorded.Head || d.Base != r.Recorded.Base {
			continue
		}
		r.FindingsShown = e.Time
		if d.EvalID == r.Recorded.EvalID {
			break
		}
		if accepted, _, err := a.keysOf(ctx, d); err != nil || !leavesAny(accepted) {
			return err
		}
	}
	return nil
}

// keysOf returns what a person who accepted an earlier decision has accepted of today's eval. That is
// nothing, and keyed is false, if its result is gone, or was stored without keys and comes from other runs.
func (a acceptance) keysOf(ctx context.Context, d *ledger.Decision) (accepted decide.Accepted, keyed bool, _ error) {
	stored, err := storedResult(ctx, a.view, a.service.Name, d.EvalID)
	if errors.Is(err, ledger.ErrNoReport) {
		return accepted, false, nil
	}
	if err != nil || stored.Keyless && source(stored.Result) != source(a.again.Today.Result) {
		return accepted, false, err
	}
	accepted.Add(stored.Anonymous().Facts(0))
	return accepted, true, nil
}
