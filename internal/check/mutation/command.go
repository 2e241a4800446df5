package mutation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

// commandRunner runs one of the team's commands.
type commandRunner struct {
	check.Suite
	// ownService is true if it uses a service that runs from the side's files.
	ownService bool
}

func (c *commandRunner) startsService() bool         { return c.Entry.UsesService }
func (c *commandRunner) isUnreliable(id string) bool { return c.Unreliable[id] }

func (c *commandRunner) reaching(at spot) (p part, found bool) {
	for test, reached := range c.Trace {
		if at.isIn(reached) {
			p.tests = append(p.tests, test)
		}
	}
	slices.SortFunc(p.tests, func(a, b probe.Test) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Name, b.Name)) })
	return p, len(p.tests) > 0
}

func (c *commandRunner) run(ctx context.Context, p part, _ func(string) bool) (check.RerunResult, error) {
	limit := slack + slowdown*c.Took
	if p.patient {
		limit = c.Entry.Timeout
	}
	return c.Rerun(ctx, check.Rerun{Tests: p.tests, Only: p.only, FailFast: p.failFast, Timeout: limit})
}

// slowSuite is the time from which it pays to learn which of a Go package's tests reach a line, and to stop at a failure.
const slowSuite = 3 * time.Second

// verySlowSuite is the time from which three whole runs could use up the budget.
const verySlowSuite = time.Minute

// traceEachGoTest puts the tests of Go packages in those packages' places, in the traces of slow suites.
// That takes a run of those packages, which is more than it usually saves a single hunk.
func (s *session) traceEachGoTest(ctx context.Context, hunks []*hunk) error {
	for _, su := range s.suites {
		c, isCommand := su.runner.(*commandRunner)
		if !isCommand || c.Took < slowSuite || len(hunks) == 1 && c.Took < verySlowSuite {
			continue
		}
		packages := slices.DeleteFunc(slices.Collect(maps.Keys(c.Trace)), func(t probe.Test) bool {
			return t.Runner != probe.GoTest || !slices.ContainsFunc(hunks, func(h *hunk) bool { return h.isIn(c.Trace[t]) })
		})
		if len(packages) == 0 {
			continue
		}
		finer, err := s.side.trace(ctx, su, c, s.side.sources, packages)
		if err != nil {
			return err
		}
		c.Trace = refined(c.Trace, finer)
	}
	return nil
}

// refined adds single tests to a trace of whole packages. A package keeps only the lines that none of its tests reached alone.
func refined(whole, finer probe.Trace) probe.Trace {
	trace := probe.Trace{}
	for test, reached := range whole {
		trace[test] = probe.Reached{}
		trace[test].Add(reached)
	}
	for test, reached := range finer {
		rest := trace[probe.Test{Runner: test.Runner, Path: test.Path}]
		if test.Name == "" || rest == nil {
			continue
		}
		trace[test] = reached
		for path, lines := range reached {
			maps.DeleteFunc(rest[path], func(line int, _ bool) bool { return lines[line] })
		}
	}
	return trace
}
