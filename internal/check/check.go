// Package check is what an eval and its checks know of each other. A check is a
// package below this one that implements [Check], and is listed in package eval.
package check

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/sealed"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// Rules are what checks are made from.
type Rules struct {
	Config  *config.Config
	Service config.Service
	Now     time.Time
}

// Check asks one question about a change.
//
// Its value declares its inputs: a struct whose exported fields hold every setting that
// it reads. They go into the eval's input hash, and it is given no other way to the config.
type Check interface {
	Name() string
	Needs() Needs
	// Prepare is called before anything is built. An error, apart from
	// [ErrNothingToCheck], is a gap that lets the other checks go on.
	Prepare(context.Context, *Eval) (Run, error)
}

// Run does a check's work. An error, apart from [ErrNothingToCheck], is a gap that
// ends the eval; a [decide.Gap] is taken as it is. Findings count even with an error.
type Run func(context.Context) ([]decide.Finding, error)

// ErrNothingToCheck marks a check as skipped, if it is returned as it is. It is no gap.
var ErrNothingToCheck = errors.New("there is nothing to check")

// Needs is what an eval must provide for a check.
type Needs struct {
	Sides Sides
	// Follows is true if it reads what earlier checks ran on the sides. It brings none up, and is skipped after a BLOCK or a gap.
	Follows bool
	// Restarts is true if it starts a side afresh.
	Restarts bool
	// Stops is true if it may leave the services stopped, so that a later check needs them started again.
	Stops bool
	// Time is its budget. What earlier checks have left unused is added to it.
	Time time.Duration
	// TakesSetupTime adds what the sides have left unused of the build and start-up time-outs, to bring up a third.
	// That keeps the eval's deadline, and so the wait after a run that died, as short as without one.
	TakesSetupTime bool
	// Hidden is true if it sends the sides what the author must not see. Its time is
	// not published, and no check may come after it.
	Hidden bool
}

// Sides is how far the two sides must be brought.
type Sides int

// A check that needs no sides only reads what others found, so it runs even after a BLOCK or a gap.
const (
	NoSides Sides = iota
	Built
	Started
)

// Side is one version of the service.
type Side struct {
	side.Side
	// Endpoint is set once it has been started. A check that starts it afresh sets it again.
	Endpoint side.Endpoint
}

// Given is what the checks are told about the change, besides its sides.
type Given struct {
	Trees change.Trees
	Set   *scenario.Set
	// Edited holds the paths that the change touches; Newer, those that differ
	// between the baseline and the control ref.
	Edited, Newer map[string]bool
	// Tip is the commit at the base's tip, which may be newer than the baseline.
	Tip string
	// Merged is true if the change is on the control branch already, as in a backtest.
	Merged bool
	// Identity opens the holdouts. It may be nil.
	Identity *keys.Identity
	// HoldoutsBarred, if set, says why holdouts must not run.
	HoldoutsBarred *decide.Gap
	// LeaveHoldouts skips them with no gap. It is only for a verdict that is neither recorded nor posted.
	LeaveHoldouts bool
}

// Eval is one eval in progress, as its checks share it.
type Eval struct {
	Given     Given
	LookupEnv func(name string) (string, bool)
	// Progress is told of each stage, in text that the author may read. Finished is told as each visible scenario ends.
	Progress func(line string)
	Finished func(done, total int, id string)

	// Secrets, if added to in Prepare, are masked in what the sides print.
	Secrets []string
	// Measures, if set in Prepare, say what to record of each side.
	Measures Measures
	// PR, Baseline and Scratch, a private folder, are set before a check that needs sides is run.
	PR, Baseline Side
	Scratch      string
	// Unconfined is set with them, and is true if they lack the sandbox that the config asks for.
	Unconfined bool
	// MayUseSides is asked by a check that needs no sides, before it does more with those that an earlier one has started. It is false
	// after a gap or a BLOCK; after a BLOCK, asking marks the check as one to run again if that is lifted. The check may leave the
	// services stopped, so a later one must start them afresh.
	MayUseSides func() bool

	// BuildSide builds one more tree as the change is built. measure may be nil. Call discard even after an error.
	BuildSide func(ctx context.Context, tree string, measure *Measure) (_ side.Side, discard func(), _ error)
	// Kept holds what checks have found on baselines.
	Kept cache.Results

	// Result is public. Sealed is for key holders.
	Result result.Result
	Sealed sealed.Report

	// Suites are the team's tests that have run, in the order of their checks.
	Suites []Suite
	// Runner is the scenarios' process, which goes on to the holdouts. The eval ends it.
	Runner *observer.Session
	// Job is what it was started with.
	Job wire.Job
	// Counted are the runs of the visible scenarios that loaded, and are not in quarantine, awaiting or replaced.
	Counted  []wire.FileResult
	Features Features
	// Added is set in Prepare if the change adds scenarios that may count as its own tests do.
	Added *AddedScenarios

	// changedTests holds the answers of ChangedTests, by their globs.
	changedTests map[string]map[string]bool
}

// Warn adds a warning to the result.
func (e *Eval) Warn(format string, args ...any) {
	e.Result.Warnings = append(e.Result.Warnings, fmt.Sprintf(format, args...))
}

// Count says whether a check of the team's own tests is evidence, and gives its counts if it has any.
func (e *Eval) Count(check string, counted bool, tests *decide.TestCounts) {
	for i := range e.Result.Checks {
		if c := &e.Result.Checks[i]; c.Name == check {
			c.Counted, c.Tests = counted, tests
		}
	}
}

// Resolve looks up the variables of a table in the config, and warns of those that are not set.
func (e *Eval) Resolve(table string, env config.Env) config.ResolvedEnv {
	resolved := env.Resolve(e.LookupEnv)
	for _, name := range resolved.Missing {
		e.Warn("%s reads the variable %s, which is not set", table, name)
	}
	return resolved
}

// Transient marks an error that is not the change's doing, and may be gone next time: the
// baseline did not build, start or stay up, or the machine failed.
type Transient struct{ Err error }

func (t Transient) Error() string { return t.Err.Error() }
func (t Transient) Unwrap() error { return t.Err }
