package mutation

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/testfiles"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Edited tests get leastForEdits mutants, and perLostLine more for each line, within their share.
const leastForEdits, perLostLine = 4, 2

// mayBeWeakened is false if the tests have lost no line, or if their own check has found them weakened already.
func (s *session) mayBeWeakened() bool {
	found := slices.ContainsFunc(s.eval.Result.Checks, func(c decide.Check) bool {
		return slices.ContainsFunc(c.Findings, func(f decide.Finding) bool { return f.Code == decide.TestsWeakened })
	})
	return len(s.tests.lost) > 0 && len(s.eval.Suites) > 0 && !found
}

// compareWithOldTests looks for a fault that the baseline's tests notice in the change's code, and its own do not.
func (s *session) compareWithOldTests(ctx context.Context) (findings []decide.Finding, _ error) {
	sources, _, err := testfiles.Shipped(ctx, s.eval.Given.Trees, s.tests.globs, func(file string) bool {
		return probe.Measures(file) && !config.MatchAny(s.check.Coverage.Ignore, file)
	})
	if err != nil {
		return nil, check.Transient{Err: err}
	}
	for _, su := range s.suites {
		command, isCommand := su.runner.(*commandRunner)
		if !isCommand || len(sources) == 0 {
			continue
		}
		// A package of helpers that no glob matches may be any command's.
		isOthers := func(l testLine) bool {
			return !config.MatchAny(command.Entry.Tests, l.path) && config.MatchAny(s.tests.globs, l.path)
		}
		lost := slices.DeleteFunc(slices.Clone(s.tests.lost), isOthers)
		if len(lost) == 0 {
			continue
		}
		s.eval.Progress("putting faults into the code that the edited tests of " + command.Entry.Name + " run")
		found, err := s.compareSuite(ctx, *command, lost, sources)
		if findings = append(findings, found...); err != nil {
			return findings, err
		}
	}
	s.comparisons.fallback = noCodeRan
	return findings, nil
}

// compareSuite tries the faults that the lost lines are most likely to have been there for, and ends at the first that shows a loss.
func (s *session) compareSuite(
	ctx context.Context, command commandRunner, lost []testLine, sources map[string][]byte,
) ([]decide.Finding, error) {
	oldCommand, newCommand := command, command
	old, now := newSuite(&oldCommand), newSuite(&newCommand)
	old.files = s.tests.old
	trace, err := s.side.trace(ctx, old, &oldCommand, sources, goPackagesOf(lost))
	if err != nil {
		return nil, err
	}
	oldCommand.Trace = maps.Clone(trace)
	maps.DeleteFunc(oldCommand.Trace, func(t probe.Test, _ probe.Reached) bool {
		return !slices.ContainsFunc(lost, func(l testLine) bool { return l.mayBeIn(t) })
	})
	// Most faults are settled by the same tests as they are now, and need no others.
	sameCommand := oldCommand
	newCommand.Trace = probe.Trace{{}: trace.All()}
	versions := testVersions{old: old, same: newSuite(&sameCommand), now: now}

	faults := likelyFaults(lost, sources, oldCommand.Trace, trace)
	room := min(len(faults), max(1, s.check.Coverage.Mutants/editedTestsShare), leastForEdits+len(lost)*perLostLine)
	for _, m := range faults[:room] {
		if !s.take() {
			s.comparisons.note(lost, noMutantsLeft)
			return nil, nil
		}
		if isLost, err := s.onlyOldTestsNotice(ctx, versions, m.mutant); err != nil {
			return nil, err
		} else if isLost {
			s.comparisons.note(lost, noObstacle)
			return []decide.Finding{weakenedFinding(m, lost)}, nil
		}
	}
	switch allPass, err := s.recheck(ctx); {
	case err != nil:
		return nil, err
	case !allPass:
		s.comparisons.note(lost, flakyTests)
	case room > 0:
		s.comparisons.note(inAnyOf(oldCommand.Trace, lost), noObstacle)
	}
	return nil, nil
}

// inAnyOf keeps the lines that may be part of some tests.
func inAnyOf(tests probe.Trace, lines []testLine) []testLine {
	all := slices.Collect(maps.Keys(tests))
	return slices.DeleteFunc(slices.Clone(lines), func(l testLine) bool { return !slices.ContainsFunc(all, l.mayBeIn) })
}

// goPackagesOf returns the packages of lines that are all in Go's test files, as it is slow to trace each test of the others.
// It is nil if there are other lines, which any test may use.
func goPackagesOf(lost []testLine) (packages []probe.Test) {
	for _, line := range lost {
		if !strings.HasSuffix(line.path, "_test.go") {
			return nil
		}
		packages = append(packages, probe.Test{Runner: probe.GoTest, Path: path.Dir(line.path)})
	}
	return packages
}

// testVersions are the edited tests as the baseline has them, the same as the change has them, and all of the change's.
type testVersions struct{ old, same, now *suite }

func (s *session) onlyOldTestsNotice(ctx context.Context, v testVersions, m mutant) (bool, error) {
	if failed, err := s.failsOnce(ctx, v.old, m); err != nil || !failed {
		return false, err
	}
	if seen, err := s.try(ctx, []*suite{v.same}, m, crashed); err != nil || seen.by != nil {
		return false, err
	}
	if seen, err := s.try(ctx, []*suite{v.now}, m, crashed); err != nil || seen.how != survived {
		return false, err
	}
	seen, err := s.try(ctx, []*suite{v.old}, m, crashed)
	return seen.by != nil, err
}

// failsOnce reports whether anything fails in one run with a mutant, apart from what is known to be flaky.
func (s *session) failsOnce(ctx context.Context, su *suite, m mutant) (bool, error) {
	if !su.reaches(m.at) {
		return false, nil
	}
	p, r, built, err := s.firstRun(ctx, su, m, su.gainsByFailingFast())
	return built && slices.ContainsFunc(su.suspects(r, p), func(f suspect) bool { return !f.flaky && f.how != stopped }), err
}

func weakenedFinding(m likelyFault, lost []testLine) decide.Finding {
	return decide.Finding{
		Key: decide.Key{Code: decide.TestsWeakened, Subject: lost[0].path, Kind: kindUnnoticed, Digest: digestOf(lost)},
		Message: fmt.Sprintf("the baseline's tests failed when %s, and the edited ones did not; see %s:%d on the baseline",
			m.Kind, m.nearest.path, m.nearest.number),
		File: m.path, Line: m.Line(), Diff: m.Diff(),
		Next: restoreAssertions,
	}
}

const restoreAssertions = "put back what the tests asserted; if it is meant to change, " + decide.AskForReview

func digestOf(lost []testLine) string {
	var text strings.Builder
	for _, line := range lost {
		fmt.Fprintln(&text, line.path, line.key)
	}
	return decide.Digest(text.String())
}
