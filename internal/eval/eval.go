// Package eval runs a list of checks over a change and its baseline. It sees to their
// order, sides and budgets, and seals what only key holders may read. Start at [Run].
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
)

// Request is one eval to run. All of it comes from the control ref, except the two trees.
type Request struct {
	Config    *config.Config
	Service   config.Service
	Checks    []check.Check
	Given     check.Given
	Templates map[string][]byte
	// Blank is the result to fill in, with its id and provenance.
	Blank result.Result
	// Export writes a tree into an empty folder: all its files or, if only is set, those that it picks.
	Export func(ctx context.Context, tree, dir string, only func(path string) bool) error
	// Describe, if set, returns the version that a commit's build is given.
	Describe func(ctx context.Context, commit string) (string, error)
	// BaselineGated is true if the baseline is already on a gated branch.
	BaselineGated bool
	// Lifted, if set, reports whether the next check is to run although the checks so far block the change.
	Lifted func(next string, soFar decide.Eval) bool
	Now    func() time.Time
}

// Outcome is what an eval leaves behind.
type Outcome struct {
	Result result.Result
	// Sealed is the full report, or nil if it would add nothing to Result.
	Sealed   []byte
	Evidence *evidence.Record
	// Fault is the error that ended the eval early, if one did.
	Fault error
	// Transient is true if that error is not the change's doing, and may be gone next time.
	Transient bool
}

// overrun is how long past its budget a check may take, so that it can end itself and say why.
var overrun = time.Minute

// evaluation is one eval in progress.
type evaluation struct {
	shared *check.Eval
	sides  *sides
	policy decide.Policy
	// timeLeft is the budget that the checks so far have not used.
	timeLeft time.Duration
	// cancel stops all that the checks have started.
	cancel context.CancelCauseFunc
	// exposed is true once the sides may have seen what the author must not.
	exposed bool
	// fault is the error that ended the eval, and transient is true if it, or a gap of Prepare, is.
	fault     error
	transient bool
	evidence  *evidence.Record
}

// Run runs the eval, and leaves no process behind, nor a folder once [Host.Background] is done. It has no error:
// whatever goes wrong is a gap in the result.
func Run(ctx context.Context, host Host, request Request) Outcome {
	sides := newSides(host, request)
	shared := sides.shared
	e := &evaluation{shared: shared, sides: sides, policy: request.Service.DecidePolicy(), evidence: &evidence.Record{}}
	e.runChecks(ctx, request.Checks)
	if e.fault != nil {
		e.addGap(ctx, e.fault)
	}
	shared.Result.FinishedAt = request.Now().UTC()
	sealed, err := shared.Sealed.Seal(shared.Result, request.Config.Keys, request.Given.Identity)
	if err != nil {
		shared.Warn("the full report was not kept: %v", err)
	}
	return Outcome{Result: shared.Result, Sealed: sealed, Evidence: e.evidence, Fault: e.fault, Transient: e.transient}
}

func (e *evaluation) addGap(ctx context.Context, err error) {
	e.shared.Result = e.shared.Result.WithGap(GapFor(ctx, err))
	e.transient = e.transient || ctx.Err() != nil || errors.As(err, new(check.Transient))
}

// GapFor returns the gap that an error leaves.
func GapFor(ctx context.Context, err error) decide.Gap {
	if ctx.Err() != nil {
		return decide.Gap{Code: decide.EvalIncomplete, Cause: "the run was interrupted", Next: "run the check again"}
	}
	if gap, ok := errors.AsType[decide.Gap](err); ok {
		return gap
	}
	return decide.Gap{Code: decide.EvalIncomplete, Cause: err.Error(), Next: hint.Of(err)}
}

func (e *evaluation) runChecks(ctx context.Context, checks []check.Check) {
	ctx, e.cancel = context.WithCancelCause(ctx)
	defer e.cancel(nil)
	defer func() { e.sides.stop(ctx, e.exposed) }()
	defer e.finishRunner()

	r := &e.shared.Result
	r.Checks = make([]decide.Check, len(checks))
	runs := make([]check.Run, len(checks))
	for i, c := range checks {
		r.Checks[i] = decide.WithoutFindings(c.Name(), decide.CheckSkipped)
		needs := c.Needs()
		if !needs.Hidden {
			r.Checks[i].Seconds = new(0.0)
		}
		run, err := c.Prepare(ctx, e.shared)
		// Whatever a check found after a hidden one, in the sides or in the runs, would be public.
		if slices.ContainsFunc(checks[:i], isHidden) || err == nil && run == nil {
			err = fmt.Errorf("internal error: the check %s comes after a hidden one, or has nothing to run", c.Name())
		}
		switch {
		case err == nil:
			runs[i] = run
			// What a command writes into a built side must be gone when the service starts.
			e.sides.restartable = e.sides.restartable || needs.Restarts || needs.Sides == check.Built
		case !nothingToCheck(err):
			r.Checks[i].Status = decide.CheckIncomplete
			e.addGap(ctx, err)
		}
	}
	for i, c := range checks {
		needs := c.Needs()
		switch usesSides := needs.Sides != check.NoSides || needs.Follows; {
		case runs[i] == nil, usesSides && e.fault != nil, needs.Follows && slices.ContainsFunc(r.Checks[:i], isIncomplete):
		case usesSides && e.blocked(c):
			// Nothing could change the verdict now, and the holdouts could only leak.
			r.Checks[i].AfterBlock = true
		default:
			e.shared.MayUseSides = func() bool { return e.mayUseSides(c, i) }
			done := e.runCheck(ctx, c, runs[i])
			done.Counted, done.Tests, done.AfterBlock = r.Checks[i].Counted, r.Checks[i].Tests, r.Checks[i].AfterBlock
			r.Checks[i] = done
		}
	}
}

// mayUseSides answers [check.Eval.MayUseSides] for the check at an index.
func (e *evaluation) mayUseSides(c check.Check, index int) bool {
	checks := e.shared.Result.Checks
	if e.fault != nil || slices.ContainsFunc(checks[:index], isIncomplete) {
		return false
	}
	checks[index].AfterBlock = e.blocked(c)
	return !checks[index].AfterBlock
}

func (e *evaluation) blocked(next check.Check) bool {
	soFar, lifted := e.shared.Result.Facts(0), e.sides.request.Lifted
	return soFar.Blocks(e.policy) && (lifted == nil || !lifted(next.Name(), soFar))
}

func (e *evaluation) runCheck(ctx context.Context, c check.Check, run check.Run) decide.Check {
	needs := c.Needs()
	var findings []decide.Finding
	var took time.Duration
	err := e.sides.reach(ctx, needs.Sides)
	if err == nil {
		e.exposed = e.exposed || needs.Hidden
		findings, took, err = e.withinBudget(ctx, c, run)
	}
	if needs.Stops {
		e.sides.reached = min(e.sides.reached, check.Built)
	}
	for _, finding := range findings {
		if invalid := finding.Validate(); invalid != nil {
			findings, err = nil, invalid
		}
	}
	done := decide.Finished(c.Name(), findings)
	switch {
	case nothingToCheck(err) && len(findings) == 0:
		done.Status = decide.CheckSkipped
	case e.fault != nil:
		done.Status = decide.CheckIncomplete // what it read was incomplete
	case err != nil:
		done.Status, e.fault = decide.CheckIncomplete, err
	}
	if !needs.Hidden {
		done.Seconds = new(float64(took.Milliseconds()) / 1000)
	}
	return done
}

func isIncomplete(c decide.Check) bool { return c.Status == decide.CheckIncomplete }

func isHidden(c check.Check) bool { return c.Needs().Hidden }

func nothingToCheck(err error) bool {
	return err == check.ErrNothingToCheck //nolint:errorlint // one that is joined to another error must not hide it
}

func (e *evaluation) withinBudget(ctx context.Context, c check.Check, run check.Run) ([]decide.Finding, time.Duration, error) {
	e.timeLeft += c.Needs().Time
	if c.Needs().TakesSetupTime {
		e.timeLeft, e.sides.spareTime = e.timeLeft+e.sides.spareTime, 0
	}
	late := decide.Gap{Code: decide.EvalIncomplete, Cause: fmt.Sprintf("the check %s ran out of time", c.Name())}
	// A timer, as a context that ended with the check would stop the runner before the holdouts.
	timer := time.AfterFunc(e.timeLeft+overrun, func() { e.cancel(late) })
	began := time.Now()
	findings, err := run(ctx)
	took := time.Since(began)
	if !timer.Stop() {
		err = late
	}
	e.timeLeft = max(e.timeLeft-took, 0)
	return findings, took, err
}

// finishRunner ends the scenarios' process, if there is one. A journal that is not whole is a gap.
func (e *evaluation) finishRunner() {
	if runner := e.shared.Runner; runner != nil {
		runner.SkipHoldouts(string(e.shared.Result.Holdouts.State))
		var err error
		e.evidence, err = runner.Finish()
		e.fault = cmp.Or(e.fault, err)
	}
}
