// Package mutation is the check that asks whether the earlier checks would notice if the changed lines were wrong.
// It puts one fault at a time into the change's side, and runs again what ran that line.
package mutation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/behaviour"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	// baseTime is the budget, besides one time-out for each of the team's checks.
	baseTime = 10 * time.Minute
	// editedTestsShare is the part of the mutants that may go into code which edited tests run.
	editedTestsShare = 5
)

// Check holds what decides where faults go, and what could notice them.
type Check struct {
	Coverage config.Coverage
	Scope    config.Scope
	Commands []config.Check
	Tests    []config.Glob
	// Replies says which changed replies would stop a change.
	Replies config.DiffMode
	// Build is the line that builds a side. RunsService is true if the service runs from the files that it leaves.
	Build       string
	RunsService bool
	// Step replaces the usual next step for a fault that went unnoticed, if set.
	Step string
}

// For returns the check under some rules.
func For(r check.Rules) Check {
	d := r.Service.Deploy
	return Check{
		Coverage: r.Service.Coverage, Scope: r.Config.ScopeOf(r.Service.Name), Commands: r.Service.Checks, Tests: r.TestGlobs(),
		Replies: r.Config.Eval.ResponseDiff, Build: d.Build, RunsService: d.Backend == config.BackendProcess,
		Step: r.StepWithoutTests(),
	}
}

// Name implements [check.Check].
func (Check) Name() string { return result.MutationCheck }

func (c Check) isOff() bool { return c.Coverage.Mode == config.CoverageOff || c.Coverage.Mutants == 0 }

// Needs implements [check.Check]. It leaves the change's service stopped, but the holdouts start both sides afresh anyway.
func (c Check) Needs() check.Needs {
	if c.isOff() {
		return check.Needs{}
	}
	needs := check.Needs{Follows: true, Restarts: true, Time: baseTime}
	for _, command := range c.Commands {
		needs.Time += command.Timeout
	}
	return needs
}

// Prepare finds the tests that the change edits. The coverage check has found the changed lines.
func (c Check) Prepare(ctx context.Context, e *check.Eval) (check.Run, error) {
	if c.isOff() {
		return nil, check.ErrNothingToCheck
	}
	tests, err := c.readTestEdits(ctx, e)
	if err != nil {
		return nil, check.Transient{Err: fmt.Errorf("find the tests that the change edits: %w", err)}
	}
	watches := func(m *check.Measure) bool { return m != nil && m.Probe != nil }
	if !watches(e.Measures.PR) && !watches(e.Measures.Baseline) && len(tests.lost) == 0 {
		return nil, check.ErrNothingToCheck
	}
	return func(ctx context.Context) ([]decide.Finding, error) {
		s := c.newSession(e, tests)
		findings, err := s.run(ctx)
		if s.side.amended {
			// The holdouts must not run unless this has worked, and an error keeps them from it.
			if reset := e.PR.Reset(ctx); reset != nil {
				err = check.Transient{Err: errors.Join(err, reset)}
			}
		}
		if c.Coverage.Mode == config.CoverageReport {
			findings = nil
		}
		return findings, err
	}, nil
}

// session is the check in progress.
type session struct {
	check Check
	eval  *check.Eval
	tests testEdits
	side  *amender
	// suites are what could notice a fault in the change as it is: the team's tests, and then the scenarios.
	suites      []*suite
	comparisons comparisons
	credits     []credit
	// tried counts the mutants so far, and spare is the time left for runs that only add certainty.
	tried int
	spare time.Duration
}

func (c Check) newSession(e *check.Eval, tests testEdits) *session {
	s := &session{check: c, eval: e, tests: tests, side: newAmender(c, e), comparisons: newComparisons(), spare: spareTime}
	// What a service on the host's network does with a fault in it, no restart would undo.
	contained := c.RunsService && e.PR.Endpoint.Socket != ""
	for _, command := range e.Suites {
		if !command.Entry.UsesService || contained || !c.RunsService {
			s.suites = append(s.suites, newSuite(&commandRunner{Suite: command, ownService: c.RunsService && command.Entry.UsesService}))
		}
	}
	if m := e.Measures.PR; m != nil && m.Scenarios != nil && contained {
		m.TakeLateLines()
		s.suites = append(s.suites, newSuite(newScenarioRunner(e, e.Job, e.Counted, behaviour.Check{Mode: c.Replies}.NeedsPerson)))
		if e.Added != nil {
			s.suites = append(s.suites, newSuite(newScenarioRunner(e, e.Added.Job, e.Added.Admitted, nil)))
		}
	}
	return s
}

// errOutOfTime ends the trials when the budget does. What they have not reached is then unreached.
var errOutOfTime = errors.New("the time for mutants is up")

func (s *session) run(ctx context.Context) ([]decide.Finding, error) {
	hunks, err := s.hunks(ctx)
	if err != nil {
		return nil, err
	}
	if len(hunks) == 0 && !s.mayBeWeakened() {
		return nil, check.ErrNothingToCheck
	}
	trials, cancel := context.WithTimeoutCause(ctx, s.check.Needs().Time, errOutOfTime)
	defer cancel()
	weakened, err := s.tryAll(trials, hunks)
	if errors.Is(context.Cause(trials), errOutOfTime) {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	if s.mayBeWeakened() {
		weakened = append(weakened, s.comparisons.findings(s.tests.lost)...)
	}
	s.eval.Result.Mutation = s.summary(hunks)
	return slices.Concat(weakened, s.findings(hunks)), nil
}

// tryAll takes the hunks that only the change's own tests ran, then the tests that it edits, and then the other hunks.
func (s *session) tryAll(ctx context.Context, hunks []*hunk) (weakened []decide.Finding, err error) {
	if slices.ContainsFunc(hunks, func(h *hunk) bool { return h.state == unreached }) {
		s.eval.Progress("putting faults into the changed lines, to see if they are noticed")
		if err := s.traceEachGoTest(ctx, hunks); err != nil {
			return nil, err
		}
	}
	own := slices.DeleteFunc(slices.Clone(hunks), func(h *hunk) bool { return !h.onlyOwnTests })
	if err := s.tryHunks(ctx, own); err != nil {
		return nil, err
	}
	if s.mayBeWeakened() {
		if weakened, err = s.compareWithOldTests(ctx); err != nil {
			return weakened, err
		}
	}
	return weakened, s.tryHunks(ctx, hunks)
}
