// Package command is the check that runs one [[checks]] entry: a command of the team's own, which runs tests or a scanner.
package command

import (
	"context"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// runsInBudget is how many runs fit into the budget if each takes its whole time-out. Most take far less, and leave time for reruns.
const runsInBudget = 4

// Check runs a command on the change and on its baseline, and compares what they report.
type Check struct {
	Entry config.Check
	// Setup is the time that a further side may take to build and start.
	Setup time.Duration
	// External is true if someone else runs the services.
	External bool
}

// For returns a check for each of the service's entries.
func For(r check.Rules) (checks []check.Check) {
	d := r.Service.Deploy
	for _, entry := range r.Service.Checks {
		c := Check{Entry: entry, External: d.Backend == config.BackendExternal}
		if len(entry.Tests) > 0 {
			c.Setup = d.BuildTimeout
		}
		if entry.UsesService {
			c.Setup += d.StartupTimeout
		}
		checks = append(checks, c)
	}
	return checks
}

// Name implements [check.Check].
func (c Check) Name() string { return c.Entry.Name }

// Needs implements [check.Check].
func (c Check) Needs() check.Needs {
	needs := check.Needs{Sides: check.Built, Restarts: true, Stops: !c.External, Time: runsInBudget*c.Entry.Timeout + c.Setup}
	if c.Entry.UsesService {
		needs.Sides = check.Started
	}
	return needs
}

// Prepare implements [check.Check].
func (c Check) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	return func(ctx context.Context) ([]decide.Finding, error) {
		s := c.newSession(e)
		if c.Entry.Format == config.FormatSARIF {
			return s.scan(ctx)
		}
		findings, err := s.test(ctx)
		return bounded(findings), err
	}, nil
}

// session is one check in progress.
type session struct {
	check Check
	eval  *check.Eval
	// pr and baseline are the two versions that always run.
	pr, baseline *version
	// deadline is when the budget ends.
	deadline time.Time
	// spare is the time that is left for reruns which only add certainty.
	spare time.Duration
	// shown counts the failures that the result lists, or had no room for.
	shown int
}

// spareTime bounds the reruns that an answer could do without.
const spareTime = 20 * time.Second

func (c Check) newSession(e *check.Eval) *session {
	trees := e.Given.Trees
	return &session{
		check: c, eval: e, deadline: time.Now().Add(c.Needs().Time), spare: spareTime,
		pr:       &version{name: "the change", side: e.PR, tree: trees.PR, measure: e.Measures.PR},
		baseline: &version{name: "the baseline", side: e.Baseline, tree: trees.Baseline, measure: e.Measures.Baseline},
	}
}

// command is the subject that stands for the whole check.
func (s *session) command() subject { return subject{wholeCommand, s.check.Name()} }

// gap says why the check has no answer.
func (s *session) gap(next, format string, args ...any) decide.Gap {
	cause := fmt.Sprintf("the check %s ", s.check.Name()) + fmt.Sprintf(format, args...)
	return decide.Gap{Code: decide.EvalIncomplete, Cause: cause, Next: next}
}
