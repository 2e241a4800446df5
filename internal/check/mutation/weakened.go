package mutation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/testfiles"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// kindBlind is the kind of a tests_weakened finding for tests that no longer notice a fault.
const kindBlind = "unnoticed"

// mayBeWeakened is false if the tests have lost no line, or if their own check has found them weakened already.
func (s *session) mayBeWeakened() bool {
	found := slices.ContainsFunc(s.eval.Result.Checks, func(c decide.Check) bool {
		return slices.ContainsFunc(c.Findings, func(f decide.Finding) bool { return f.Code == decide.TestsWeakened })
	})
	return len(s.tests.lost) > 0 && len(s.eval.Suites) > 0 && !found
}

// compareWithOldTests looks for a fault that the baseline's tests notice in the change's code, and its own do not.
func (s *session) compareWithOldTests(ctx context.Context) (findings []decide.Finding, _ error) {
	sources, _, err := testfiles.Shipped(ctx, s.eval.Given.Trees, s.tests.globs, func(path string) bool {
		return probe.Measures(path) && !config.MatchAny(s.check.Coverage.Ignore, path)
	})
	if err != nil {
		return nil, check.Transient{Err: err}
	}
	room := max(1, s.check.Coverage.Mutants/editedTestsShare)
	for _, su := range s.suites {
		command, isCommand := su.runner.(*commandRunner)
		if !isCommand || len(sources) == 0 {
			continue
		}
		lost := slices.DeleteFunc(slices.Clone(s.tests.lost), func(l testLine) bool { return !config.MatchAny(command.Entry.Tests, l.path) })
		if len(lost) == 0 {
			continue
		}
		s.eval.Progress("putting faults into the code that the edited tests of " + command.Entry.Name + " run")
		found, err := s.compareSuite(ctx, *command, lost, sources, room)
		if findings = append(findings, found...); err != nil {
			return findings, err
		}
	}
	return findings, nil
}

// compareSuite tries the faults that the lost lines are most likely to have been there for, and ends at the first that shows a loss.
func (s *session) compareSuite(
	ctx context.Context, command commandRunner, lost []testLine, sources map[string][]byte, room int,
) ([]decide.Finding, error) {
	oldCommand, newCommand := command, command
	old, now := newSuite(&oldCommand), newSuite(&newCommand)
	old.files = s.tests.old
	trace, err := s.side.trace(ctx, old, &oldCommand, sources, nil)
	if err != nil {
		return nil, err
	}
	if len(trace) == 0 {
		s.eval.Warn("the edited tests of %s were not compared with the baseline's: no code was seen to run", command.Entry.Name)
	}
	oldCommand.Trace, newCommand.Trace = maps.Clone(trace), s.asTheyAreNow(trace)
	maps.DeleteFunc(oldCommand.Trace, func(t probe.Test, _ probe.Reached) bool {
		return !slices.ContainsFunc(lost, func(l testLine) bool { return l.mayBeIn(t) })
	})
	for i, m := range likelyFaults(lost, sources, oldCommand.Trace, trace) {
		if i == room || !s.take() {
			break
		}
		seen, err := s.try(ctx, []*suite{now}, m.mutant, crashed)
		if err == nil && seen.how == survived {
			if seen, err = s.try(ctx, []*suite{old}, m.mutant, crashed); err == nil && seen.by != nil {
				return []decide.Finding{weakenedFinding(m, lost)}, nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// asTheyAreNow turns a trace of the old tests into one of the new, by taking each touched file to reach all that any did.
func (s *session) asTheyAreNow(old probe.Trace) probe.Trace {
	trace, all := maps.Clone(old), old.All()
	for _, file := range s.tests.touched {
		if test, found := probe.TestsIn(file); found {
			trace[test] = all
		}
	}
	return trace
}

func weakenedFinding(m likelyFault, lost []testLine) decide.Finding {
	var text strings.Builder
	for _, line := range lost {
		fmt.Fprintln(&text, line.path, line.key)
	}
	return decide.Finding{
		Key: decide.Key{Code: decide.TestsWeakened, Subject: lost[0].path, Kind: kindBlind, Digest: decide.Digest(text.String())},
		Message: fmt.Sprintf("the baseline's tests failed when %s, and the edited ones did not; see %s:%d on the baseline",
			m.Kind, m.nearest.path, m.nearest.number),
		File: m.path, Line: m.Line(), Diff: m.Diff(),
		Next: "put back what the tests asserted, or ask a maintainer to review the pull request",
	}
}
