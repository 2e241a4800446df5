package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Redecision is a recorded decision, and the verdict that its eval gets on the facts as they are now.
type Redecision struct {
	Recorded *ledger.Decision
	Today    report.Verdict
	// Added holds the codes of today's reasons that were not recorded, and Lifted those of the reverse.
	Added, Lifted []decide.Code
	// Override is the last that binds this head and base, or nil.
	Override *ledger.Entry
	// Covered is true if Override allows, and names an eval that had all of today's findings.
	Covered bool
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
	authority, err := j.standingIn(ctx, view, service)
	if err != nil {
		return nil, err
	}
	// The view's age is the business of a decision that is being recorded; a merge syncs first.
	authority.Recorded, authority.SyncAge = true, 0

	c := j.newCase(service, change)
	// Where the eval has a gap, what keeps the paths from being known is usually its cause.
	if err := c.findPaths(ctx); err != nil && stored.Complete() {
		return nil, err
	}
	r := stored.Anonymous()
	if service.Policy.OPA.Enabled {
		if r, authority.failure = c.named(ctx, stored); authority.failure != nil {
			r = stored.Anonymous()
		}
	}
	again := &Redecision{Recorded: recorded, Today: c.verdict(ctx, r, c.ageOf(r), authority)}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	again.Today.Recorded = true
	today := storedReasons(again.Today.Decision)
	again.Added, again.Lifted = codesNotIn(recorded.Reasons, today, true), codesNotIn(today, recorded.Reasons, true)
	return again, again.weighOverride(ctx, view, service, entries)
}

// named returns a stored result with the ids of its passed scenarios, which Rego may ask for.
func (c *Case) named(ctx context.Context, stored result.Stored) (result.Result, error) {
	key := scenarioSource{stored.Provenance.Control, c.Service.Name}
	ids, known := c.answers.scenarioIDs[key]
	if !known && stored.Passed > 0 {
		if err := c.Fetch(ctx, key.commit); err != nil {
			return result.Result{}, err
		}
		set, err := (&Snapshot{Commit: key.commit, repo: c.Repo}).Scenarios(ctx, c.Service)
		if err != nil {
			return result.Result{}, err
		}
		ids = visibleIDs(set)
		c.answers.keepScenarioIDs(key, ids)
	}
	return stored.Restore(ids)
}

// codesNotIn returns the codes of the reasons that known lacks. On one and the
// same eval, a reason that was stored without a digest stands for any of its code.
func codesNotIn(known, reasons []ledger.Reason, sameEval bool) (codes []decide.Code) {
	for _, r := range reasons {
		if !slices.ContainsFunc(known, func(k ledger.Reason) bool {
			return k.Code == r.Code && k.Verdict == r.Verdict && (k.Digest == r.Digest || sameEval && (k.Digest == "" || r.Digest == ""))
		}) {
			codes = append(codes, decide.Code(r.Code))
		}
	}
	return codes
}

// weighOverride finds the override in force, and whether its author could have seen all that is wrong today.
func (r *Redecision) weighOverride(ctx context.Context, view *ledger.View, service config.Service, entries []ledger.Entry) error {
	entry, found := last(entries, func(e ledger.Entry) bool {
		o := e.Override
		return o != nil && o.Head == r.Recorded.Head && o.Base == r.Recorded.Base && o.To != ledger.RuleRerun
	})
	if !found {
		return nil
	}
	r.Override = &entry
	named, found := last(entries, func(e ledger.Entry) bool { return e.Decision != nil && e.Decision.EvalID == entry.Override.EvalID })
	if !found || !entry.Override.To.Allows() {
		return nil
	}
	var accepted Accepted
	if err := accepted.Add(ctx, view, service.Name, named.Decision); err != nil {
		return err
	}
	sameEval := named.Decision.EvalID == r.Recorded.EvalID
	unseen := codesNotIn(named.Decision.Reasons, storedReasons(r.Today.Decision), sameEval)
	r.Covered = !slices.ContainsFunc(unseen, func(code decide.Code) bool { return slices.Contains(outsideEval, code) }) &&
		(r.Today.Decision.Verdict != decide.Block || named.Decision.Verdict == ledger.Block) &&
		(sameEval || len(accepted.Beyond(r.Today.Result, service.DecidePolicy)) == 0)
	return nil
}

// EvalOutdated reports whether a new eval of the change would differ from a decision's in
// anything that the results depend on: a tree, a scenario, a setting or the evaluator.
func (j *Judge) EvalOutdated(ctx context.Context, view *ledger.View, service config.Service, change Change, d *ledger.Decision) (bool, error) {
	entries, err := view.Pull(ctx, service.Name, change.PR)
	if err != nil {
		return false, err
	}
	sat, found := last(entries, func(e ledger.Entry) bool { return e.Eval != nil && e.Eval.ID == d.EvalID })
	if !found {
		return true, nil
	}
	stored, err := storedResult(ctx, view, service.Name, d.EvalID)
	if err != nil {
		return false, err
	}
	change.Merged = stored.Provenance.Subject == string(config.SubjectMerge)
	if d.Control == j.Commit && d.Baseline == change.BaseTip && stored.Provenance.Evaluator == j.Version && len(j.Config.Eval.Quarantine) == 0 {
		return false, nil // nothing that the hash covers can have moved
	}
	c := j.Prepare(ctx, service, change)
	if _, failed := errors.AsType[*gitrepo.Error](c.stumble); failed {
		return false, c.stumble
	}
	return c.exam != sat.Eval.Exam, nil
}

// ChangesNothing reports whether merging the change would leave its base's tree as it is.
func (j *Judge) ChangesNothing(ctx context.Context, change Change) (bool, error) {
	merged, err := j.Repo.MergeTree(ctx, change.BaseTip, change.Head)
	if errors.Is(err, gitrepo.ErrConflict) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("work out the merge result: %w", err)
	}
	base, err := j.Repo.TreeOf(ctx, change.BaseTip)
	return merged == base, err
}

// gitAnswers keeps what git has said about commits, which never changes. A status is worked out several times in a run.
type gitAnswers struct {
	paths       map[gitrepo.Span][]string
	scenarioIDs map[scenarioSource][]string
}

type scenarioSource struct{ commit, service string }

func (g *gitAnswers) keepPaths(commits gitrepo.Span, paths []string) {
	if g.paths == nil {
		g.paths = map[gitrepo.Span][]string{}
	}
	g.paths[commits] = paths
}

func (g *gitAnswers) keepScenarioIDs(source scenarioSource, ids []string) {
	if g.scenarioIDs == nil {
		g.scenarioIDs = map[scenarioSource][]string{}
	}
	g.scenarioIDs[source] = ids
}
