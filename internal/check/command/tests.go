package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// What a result holds of one check's failures.
const (
	maxShown   = 30
	maxFailure = 2000
)

// test judges a command that runs tests.
func (s *session) test(ctx context.Context) ([]decide.Finding, error) {
	undo := s.checkpoint()
	s.eval.Progress(fmt.Sprintf("running %s on the change", s.check.Name()))
	if err := s.runOn(ctx, s.pr, options{measured: true}); err != nil {
		return nil, err
	}
	if err := s.beginBaseline(ctx); err != nil {
		return nil, err
	}
	if err := s.settle(ctx, s.pr, s.runOn); err != nil {
		return nil, err
	}
	broken, err := s.judgeFailures(ctx)
	if err != nil {
		return nil, err
	}
	if !s.check.Entry.Format.ListsTests() && always(s.pr.count(s.command())) && len(broken) == 0 {
		// With no report, one old failure would hide every new one.
		return nil, check.Transient{Err: s.gap("make it pass on the base branch, or have it write a report that names each test",
			"fails on the baseline too, so it shows nothing about the change")}
	}
	weakened, err := s.judgeOldTests(ctx)
	findings := slices.Concat(broken, weakened)
	if err != nil {
		return findings, err
	}
	s.keep()
	if ran := s.countTests(); !ran {
		s.eval.Result.Output = strings.TrimSpace(s.pr.runs[0].output)
		return findings, s.gap("see that its command finds the tests, and that they are not all skipped", "ran no test on the change")
	}
	if err := s.gatherCoverage(ctx, undo); err != nil {
		return findings, err
	}
	s.offerSuite()
	return findings, nil
}

// judgeFailures lists what failed on the change, and returns what counts against it.
func (s *session) judgeFailures(ctx context.Context) (findings []decide.Finding, _ error) {
	var excused []int
	entries, counts := s.failures(s.pr)
	for i, e := range entries {
		code, against := codes[counts[i].outcome()]
		if !against {
			excused = append(excused, i)
			continue
		}
		finding := s.finding(code, e.subject, "", s.describeFailure(e, counts[i]))
		if err := s.locate(ctx, &finding, e); err != nil {
			return nil, err
		}
		findings = append(findings, finding)
		s.show(e, counts[i], "")
	}
	for _, i := range excused {
		s.show(entries[i], counts[i], "")
	}
	return findings, nil
}

// codes holds the outcomes that count against a change.
var codes = map[decide.Outcome]decide.Code{decide.Regressed: decide.TestFailed, decide.NewlyFlaky: decide.NewFlake}

// show adds a failure to the result, while there is room. note follows the test's id.
func (s *session) show(e *entry, f failure, note string) {
	if s.shown++; s.shown <= maxShown {
		s.eval.Result.Tests = append(s.eval.Result.Tests, result.Test{
			Check: s.check.Name(), ID: s.public(e.ID) + note, Outcome: f.outcome(), PR: f.change, Baseline: f.baseline,
			Failure: logtext.Tail(strings.TrimSpace(s.pr.side.Mask(e.message)), maxFailure),
		})
	}
}

func (s *session) describeFailure(e *entry, f failure) string {
	what := map[level]string{oneTest: "%s fails", wholeSuite: "%s does not build, load or finish", wholeCommand: "the command of %s fails"}
	text := fmt.Sprintf(what[e.Level]+" in %d of %s", s.public(e.ID), f.change.Failed, decide.Count(f.change.Total, "run"))
	switch {
	case e.Level == wholeSuite && f.baseline.Failed == 0: // the baseline may not have it
	case f.baseline.Total == 0:
		text += ", and is new"
	case f.baseline.Failed == 0:
		text += ", and passes on the baseline"
	default:
		text += fmt.Sprintf(", and in %d of %d on the baseline", f.baseline.Failed, f.baseline.Total)
	}
	if f.outcome() == decide.NewlyFlaky && !f.worse() {
		text += "; there was no time to tell that from chance"
	}
	return text
}

// countTests gives the check its counts, and reports whether anything ran.
func (s *session) countTests() (ran bool) {
	if !s.check.Entry.Format.ListsTests() {
		s.eval.Count(s.check.Name(), s.pr.hasPassed(s.command()), nil)
		return true
	}
	var counts decide.TestCounts
	for _, e := range s.pr.entries(func(e *entry) bool { return e.Status != failedBelow }) {
		switch {
		case s.pr.hasPassed(e.subject) && isTest(e):
			counts.Passed++
		case e.Status == testreport.Skipped:
			counts.Skipped++
		case !s.pr.hasPassed(e.subject) && e.Level != wholeCommand:
			counts.Failed++
		}
	}
	s.eval.Count(s.check.Name(), counts.Passed > 0, &counts)
	return counts.Passed+counts.Failed > 0
}
