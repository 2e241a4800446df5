package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
)

// rollBacks forget, for each version, what the check has run there.
type rollBacks map[*version]func()

func (s *session) checkpoint() rollBacks {
	undo := rollBacks{}
	for _, v := range []*version{s.pr, s.baseline} {
		undo[v] = func() {}
		if v.measure != nil && v.measure.Probe != nil {
			undo[v] = v.measure.Probe.Checkpoint()
		}
	}
	return undo
}

// gatherCoverage hands the coverage check what the tests ran on each side that it measures.
func (s *session) gatherCoverage(ctx context.Context, undo rollBacks) error {
	for _, v := range []*version{s.pr, s.baseline} {
		if v.measure == nil {
			continue
		}
		if v.measure.Reported == nil {
			v.measure.Reported = profile.Profile{}
		}
		if v.keptCoverage != nil {
			v.keptCoverage.addTo(v.measure)
		} else if err := s.measure(ctx, v, undo[v]); err != nil {
			return err
		}
		v.measure.Lines = append(v.measure.Lines, s.check.Entry.Command)
	}
	return nil
}

func (s *session) measure(ctx context.Context, v *version, undo func()) error {
	runs, err := s.measuredRuns(ctx, v, undo)
	if err != nil {
		return s.asGap(v, err)
	}
	for _, r := range runs {
		// A command that fails often ends before it writes its coverage. Its lines then count as not measured.
		if r.noCoverage != nil && !slices.ContainsFunc(r.Entries, failed) {
			return r.noCoverage
		}
		v.measure.Reported.Add(r.coverage)
		r.coverage = nil // the session outlives the check, for mutants
	}
	// What a run with a failure has left out, the next may not.
	if v == s.baseline && len(runs) == 1 && !slices.ContainsFunc(runs[0].Entries, failed) {
		s.keepCoverage()
	}
	return nil
}

// measuredRuns returns the runs whose coverage counts. That is the first alone, unless something failed in it. What a test ran
// that never passes is no evidence, so it is measured again without it. A flaky one may have stopped early, and gets another try.
func (s *session) measuredRuns(ctx context.Context, v *version, undo func()) (runs []*run, _ error) {
	// A test may run much before it is skipped, and a new one may be skipped because it failed.
	useless := v.entries(func(e *entry) bool {
		return e.expectedToFail || e.Status == testreport.Skipped && !v.hasPassed(e.subject) && !s.baseline.has(e.ID)
	})
	var flaky, failing []*entry
	entries, counts := s.failures(v)
	for i, e := range entries {
		switch first := v.runs[0].find(e.subject); {
		case first == nil || !failed(first) || e.Level == wholeSuite && always(counts[i].change):
		case !always(counts[i].change):
			flaky = append(flaky, e)
		case v == s.baseline || counts[i].outcome() == decide.AlreadyFailing:
			failing = append(failing, e)
		}
	}
	if useless = append(failing, useless...); len(useless) > 0 {
		undo()
	} else if runs = v.runs[:1:1]; len(flaky) == 0 {
		return runs, nil
	}
	canLeaveOut := len(useless) <= maxSelected && !slices.ContainsFunc(useless, func(e *entry) bool { return !isTest(e) })
	for try := 0; canLeaveOut && try < steadyRuns && s.affords(v.took); try++ {
		s.eval.Progress(fmt.Sprintf("measuring %s again on %s, as a test failed", s.check.Name(), v.name))
		how := options{measured: true, leaveOut: useless}
		stoppedOthers := func(e *entry) bool { return !isTest(e) || v.runs[0].CutShort[e.Suite] }
		if len(useless) == 0 && !slices.ContainsFunc(flaky, stoppedOthers) {
			how = options{measured: true, only: slices.Clone(flaky)}
		}
		r, err := s.execute(ctx, v, how)
		if err != nil {
			return nil, err
		}
		failsHere := func(e *entry) bool { return r.find(e.subject) != nil && failed(r.find(e.subject)) }
		// A test that an already failing one had kept from running may fail too.
		failsUnjudged := func(e *entry) bool { return failed(e) && isTest(e) && v.count(e.subject).Total == 0 }
		if slices.ContainsFunc(useless, failsHere) || len(useless) > 0 && slices.ContainsFunc(r.Entries, failsUnjudged) {
			runs = nil
			break
		}
		if runs, flaky = append(runs, r), slices.DeleteFunc(flaky, func(e *entry) bool { return !failsHere(e) }); len(flaky) == 0 {
			break
		}
	}
	if len(runs) == 0 {
		undo()
		s.eval.Warn("what the check %s ran on %s is not counted as coverage: %s does not pass, and could not be left out; "+
			"fix or remove it", s.check.Name(), v.name, s.public(useless[0].ID))
	}
	return runs, nil
}
