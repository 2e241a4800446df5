package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Redecision is a recorded decision, and the verdict that its eval gets on the facts as they are now.
type Redecision struct {
	Recorded *ledger.Decision
	Today    report.Report
	// Added holds the codes of today's reasons that were not recorded, and Lifted those of the reverse.
	Added, Lifted []decide.Code
	// Override is the last that binds this head and base, or nil.
	Override *ledger.Entry
	// Covered is true if Override allows, and names an eval that had all of today's findings.
	// ChecksDue is true in its place while the checks that were skipped after a BLOCK have not run.
	Covered, ChecksDue bool
	// FindingsShown is when a verdict on this head first showed all that today's checks found.
	// An approval from before then has not accepted it. It is zero if they found nothing.
	FindingsShown time.Time
}

// DecideAgain takes the latest decision on a change, and decides on its eval again: by
// the same function, but under today's rules, labels, author and trust. It runs no
// scenario and records nothing. It returns nil if the change has not been judged.
func (j *Judge) DecideAgain(ctx context.Context, view *ledger.View, service config.Service, change Change) (*Redecision, error) {
	entries, err := view.Pull(ctx, service.Name, change.PR)
	recorded := history.LatestDecision(entries, change.Head, change.Base)
	if err != nil || recorded == nil {
		return nil, err
	}
	stored, err := storedResult(ctx, view, service.Name, recorded.EvalID)
	if err != nil {
		return nil, err
	}
	a, err := j.authorityIn(ctx, view, service)
	if err != nil {
		return nil, err
	}
	// A stale ledger holds back only a new decision. Before a merge, the caller syncs it.
	a.facts.Recorded, a.facts.SyncAge = true, 0

	c := j.newCase(service, change)
	// Where the eval has a gap, what keeps the paths from being known is usually its cause.
	if err := c.findPaths(ctx); err != nil && stored.Complete() {
		return nil, err
	}
	r := stored.Anonymous()
	if service.Policy.OPA.Enabled {
		if r, a.failure = c.named(ctx, stored); a.failure != nil {
			r = stored.Anonymous()
		}
	}
	again := &Redecision{Recorded: recorded, Today: c.report(ctx, r, c.ageOf(r), a, j.Now())}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	again.Today.Recorded = true
	today := storedReasons(again.Today.Decision)
	again.Added, again.Lifted = codesNotIn(recorded.Reasons, today, true), codesNotIn(today, recorded.Reasons, true)
	accepted := acceptance{view: view, service: service, entries: entries, again: again, keyless: stored.Keyless}
	return again, errors.Join(accepted.findOverride(ctx), accepted.findFirstShown(ctx))
}

// named returns a stored result with the ids of its passed scenarios, which Rego may ask for.
func (c *Case) named(ctx context.Context, stored result.Stored) (result.Result, error) {
	key := scenarioSource{stored.Provenance.Control, c.Service.Name}
	ids, known := c.Judge.scenarioIDs[key]
	if !known && stored.Passed > 0 {
		if err := c.Judge.Clone.Fetch(ctx, key.commit); err != nil {
			return result.Result{}, err
		}
		set, err := c.Judge.Clone.Tree(key.commit).Scenarios(ctx, c.Service)
		if err != nil {
			return result.Result{}, err
		}
		ids = visibleIDs(set)
		c.Judge.scenarioIDs[key] = ids
	}
	return stored.Restore(ids)
}

// codesNotIn returns the codes of the reasons that known lacks. On one and the
// same eval, a reason that was stored without a digest stands for any of its code.
func codesNotIn(known, reasons []ledger.Reason, sameEval bool) (codes []decide.Code) {
	for _, r := range reasons {
		if !slices.ContainsFunc(known, func(k ledger.Reason) bool {
			sameSubject := k.Digest == r.Digest || sameEval && (k.Digest == "" || r.Digest == "")
			return k.Code == r.Code && k.Verdict == r.Verdict && sameSubject
		}) {
			codes = append(codes, decide.Code(r.Code))
		}
	}
	return codes
}

// EvalOutdated reports whether a new eval of the change would differ from a decision's in
// anything that the results depend on: a tree, a scenario, a setting or the evaluator.
func (j *Judge) EvalOutdated(ctx context.Context, view *ledger.View, service config.Service, of Change, d *ledger.Decision) (bool, error) {
	entries, err := view.Pull(ctx, service.Name, of.PR)
	if err != nil {
		return false, err
	}
	earlier, found := record.Last(entries, func(e ledger.Entry) bool { return e.Eval != nil && e.Eval.ID == d.EvalID })
	if !found {
		return true, nil
	}
	stored, err := storedResult(ctx, view, service.Name, d.EvalID)
	if err != nil {
		return false, err
	}
	of.Merged = stored.Provenance.Subject == string(config.SubjectMerge)
	sameCommits := d.Control == j.Rules.Commit && d.Baseline == of.BaseTip
	if sameCommits && stored.Provenance.Evaluator == j.version && len(j.Rules.Config.Eval.Quarantine) == 0 {
		return false, nil // nothing that the hash covers can have moved
	}
	c := j.Prepare(ctx, service, of)
	if _, failed := errors.AsType[*gitrepo.Error](c.gapErr); failed {
		return false, c.gapErr
	}
	return c.inputHash != earlier.Eval.Exam, nil
}
