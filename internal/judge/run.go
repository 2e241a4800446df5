package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Options says how a case is decided.
type Options struct {
	// DryRun decides as a real run would, and records nothing.
	DryRun bool
	// Public says that the author can read the output even of a dry run.
	Public bool
	// NeedEvidence runs the checks even if an earlier pass could stand in for them.
	NeedEvidence bool
	// Accepted is what people have let through of a change that is no pull request, such as a merge group.
	Accepted decide.Accepted
	// Evaluating is called before the checks are run. An error ends the case.
	Evaluating func(context.Context) error
	Observe    record.Observer
}

// Decided is a decision's report with what stands behind it.
type Decided struct {
	Report report.Report
	// Evidence is never nil, but is empty if no runner was started.
	Evidence *evidence.Record
	// View is the ledger with the decision on it, or nil if it is not recorded.
	View *ledger.View
	// Repeated is true if another run had recorded the same decision, so that this one added none.
	Repeated bool
}

// decisionRun is a case that is being decided.
type decisionRun struct {
	c       *Case
	options Options
	outcome eval.Outcome
	// reused is true if outcome comes from the ledger.
	reused bool
	lift   lift
	scan   *record.Scan
}

// Decide evaluates the case, decides and records the decision. Nothing that goes
// wrong on the way gives ALLOW: it becomes a reason. The only error is Evaluating's.
func (c *Case) Decide(ctx context.Context, options Options) (Decided, error) {
	run := &decisionRun{c: c, options: options, lift: lift{accepted: options.Accepted, policy: c.Service.DecidePolicy()}}
	decided, err := run.decide(ctx)
	decided.Report.DryRun, decided.Evidence = options.DryRun, cmp.Or(run.outcome.Evidence, &evidence.Record{})
	return decided, err
}

func (run *decisionRun) decide(ctx context.Context) (Decided, error) {
	c := run.c
	if !c.Affected() {
		return Decided{Report: c.notAffected()}, nil
	}
	if c.Judge.Rules.Unconfigured != nil {
		run.outcome = c.Eval(ctx, nil)
		return run.unrecorded(ctx, authority{}), nil
	}
	prior, failure := run.lookUp(ctx)
	if !run.reused {
		if c.gap == nil && run.options.Evaluating != nil {
			if err := run.options.Evaluating(ctx); err != nil {
				return Decided{}, err
			}
		}
		c.lifted = run.lift.continuesAfterBlock
		run.outcome = c.Eval(ctx, run.holdoutsBarred(prior, failure))
		if earlier := run.lift.earlier; earlier != nil {
			run.outcome.Result = run.outcome.Result.Keeping(*earlier)
		}
	}
	if failure != nil {
		return run.withoutLedger(ctx, failure), nil
	}
	if run.options.DryRun {
		run.scan = c.Judge.Ledger.Scan(ctx, prior.view, run.options.Observe, c.Service)
		return run.dryRun(ctx), nil
	}
	return run.record(ctx, prior.view), nil
}

// lookUp reads the ledger, and takes the outcome from it if these inputs have been evaluated.
func (run *decisionRun) lookUp(ctx context.Context) (priorEntries, error) {
	c := run.c
	if c.Judge.Identity == nil && (!run.options.DryRun || !errors.Is(c.Judge.NoIdentity, keys.ErrNoIdentity)) {
		return priorEntries{}, c.Judge.NoIdentity
	}
	view, err := c.Judge.Ledger.Sync(ctx)
	if err != nil {
		return priorEntries{}, err
	}
	prior, err := c.priorEntries(ctx, view)
	if err != nil {
		return prior, err
	}
	if c.Change.PR != 0 {
		if run.lift.accepted, err = c.overridden(ctx, prior); err != nil {
			return prior, err
		}
	}
	find := c.reusableEval
	if run.options.NeedEvidence {
		find = c.keptFailure
	}
	outcome, err := find(ctx, prior)
	switch {
	case outcome == nil || err != nil:
	case run.lift.needsAnotherEval(outcome.Result):
		run.lift.earlier = &outcome.Result
	default:
		run.outcome, run.reused = *outcome, true
	}
	return prior, err
}

var attemptUnrecorded = decide.Gap{
	Code: decide.HoldoutsUnavailable, Cause: "holdout results are given only once the attempt is in the ledger",
	Next: `let the gate write its ledger: it needs AGE_KEY, "contents: write" and a run that is not dry`,
}

func (run *decisionRun) holdoutsBarred(prior priorEntries, ledgerFailure error) *decide.Gap {
	if ledgerFailure != nil || run.options.DryRun && run.options.Public {
		return &attemptUnrecorded
	}
	return run.c.attemptsSpent(prior)
}

// withoutLedger gives the verdict when the ledger could not be read or written.
func (run *decisionRun) withoutLedger(ctx context.Context, failure error) Decided {
	j, settings := run.c.Judge, run.c.Judge.Rules.Config.Ledger
	var why string
	if j.Identity == nil && len(settings.Signers) == 0 && errors.Is(failure, ledger.ErrUntrusted) {
		why = "without AGE_KEY, only a signer listed in [ledger.signers] can vouch for the ledger"
	} else if address, _ := j.Clone.Repo.RemoteURL(ctx, control.Origin); address == control.Origin && settings.Remote == control.Origin {
		why = "this repository has no origin, and so no ledger"
	}
	if !run.options.DryRun || why == "" {
		return run.unrecorded(ctx, authority{failure: failure})
	}
	decided := run.unrecorded(ctx, authority{facts: decide.Authority{Recorded: true}})
	decided.Report.Warnings = append(decided.Report.Warnings, "trust is taken to be NONE: "+why)
	return decided
}

// unrecorded gives a verdict that is not in the ledger, and so shows nothing new of the holdouts.
func (run *decisionRun) unrecorded(ctx context.Context, a authority) Decided {
	c := run.c
	r := run.outcome.Result
	if run.reused {
		r = c.withNewID(r)
	} else {
		r = r.Withhold(attemptUnrecorded)
	}
	if ctx.Err() != nil {
		a.failure = nil
		if interrupted := eval.GapFor(ctx, ctx.Err()); len(r.Gaps) == 0 || r.Gaps[0] != interrupted {
			r = r.WithGap(interrupted)
		}
	}
	verdict := c.report(context.WithoutCancel(ctx), r, c.ageOf(run.outcome.Result), a, c.Judge.Now())
	c.Judge.Locate(ctx, &verdict)
	return Decided{Report: verdict}
}

// dryRun decides on the ledger as it is now, and appends nothing.
func (run *decisionRun) dryRun(ctx context.Context) Decided {
	c := run.c
	view, err := c.Judge.Ledger.Sync(ctx)
	if err != nil {
		return run.withoutLedger(ctx, err)
	}
	draft, err := run.draft(ctx, view)
	if err != nil {
		return run.withoutLedger(ctx, err)
	}
	return Decided{Report: draft.verdict}
}

// record appends the decision, deciding again whenever another writer got in first. before is the ledger as it was before the eval.
func (run *decisionRun) record(ctx context.Context, before *ledger.View) Decided {
	c := run.c
	var synced *ledger.View
	var syncing sync.WaitGroup
	syncing.Go(func() { synced, _ = c.Judge.Ledger.Sync(ctx) }) // without a view, the append syncs and says what is wrong
	run.scan = c.Judge.Ledger.Scan(ctx, before, run.options.Observe, c.Service)
	syncing.Wait()

	var latest draft
	view, err := c.Judge.Ledger.AppendTo(ctx, synced, func(view *ledger.View) (_ ledger.Batch, err error) {
		latest, err = run.draft(ctx, view)
		return latest.batch, err
	})
	if errors.Is(err, ledger.ErrRefused) {
		latest.authority.facts.Recorded = false
		decided := run.unrecorded(ctx, latest.authority)
		decided.Report.Warnings = append(decided.Report.Warnings, fmt.Sprintf(`no trust is being earned: the push to %s was refused; `+
			`the token needs "contents: write", and the branch's rules must let it push`, c.Judge.Rules.Config.Ledger.Branch))
		return decided
	}
	if err != nil {
		return run.withoutLedger(ctx, err)
	}
	latest.verdict.Recorded = true
	return Decided{Report: latest.verdict, View: view, Repeated: latest.repeated}
}
