package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
)

// mostRuns ends the reruns of a version, even if a test that they are for no longer appears in them.
const mostRuns = 60

// failures counts the runs of each subject that has failed on a version.
func (s *session) failures(v *version) (entries []*entry, counts []failure) {
	entries = v.entries(failed)
	noisy := slices.ContainsFunc(s.baseline.entries(failed), func(e *entry) bool { return s.baseline.hasPassed(e.subject) })
	for _, e := range entries {
		counts = append(counts, failure{v.count(e.subject), s.baseline.count(e.subject), len(entries), noisy})
	}
	return entries, counts
}

// settle reruns a version and the baseline until each failure can be told from chance, or time is up.
// Reruns are not measured, so that a failure which only measuring causes does not come back.
func (s *session) settle(ctx context.Context, v *version, rerun func(context.Context, *version, options) error) error {
	for {
		wanted := s.needs(v)
		next, how, run := v, wanted.change, rerun
		if wanted.baseline > how || wanted.baseline == how && len(s.baseline.runs) < len(v.runs) {
			next, how, run = s.baseline, wanted.baseline, s.runOn
		}
		cost := max(v.took, next.took)
		if how == chance.NoRun || len(next.runs) >= mostRuns || !s.affords(cost) || how == chance.RunIfCheap && cost > s.spare {
			return nil
		}
		if how == chance.Run {
			s.eval.Progress(fmt.Sprintf("running %s again on %s, to tell a failure from chance", s.check.Name(), next.name))
		}
		if err := run(ctx, next, options{}); err != nil {
			return err
		}
		if how == chance.RunIfCheap {
			s.spare -= next.took
		}
	}
}

// affords reports whether a run like an earlier one would end well within the budget.
func (s *session) affords(earlier time.Duration) bool { return time.Until(s.deadline) > earlier*3/2 }

// needs returns the greatest need that any subject has.
func (s *session) needs(v *version) (most need) {
	_, counts := s.failures(v)
	for _, f := range counts {
		// That the baseline passed in an earlier eval is not enough to blame the change: the date or the machine may differ.
		if s.baseline.kept && f.baseline.Total > 0 && f.baseline.Failed == 0 {
			f.baseline.Total = 1
		}
		wanted := f.need()
		if s.baseline.kept && wanted.baseline == chance.RunIfCheap {
			wanted.baseline = chance.NoRun
		}
		most = need{max(most.change, wanted.change), max(most.baseline, wanted.baseline)}
	}
	// A test that is gone must not be excused by a failure of the baseline that was chance.
	for _, e := range s.baseline.entries(failed) {
		if runs := s.baseline.count(e.subject); v.count(e.subject).Total == 0 && always(runs) && runs.Total < leastRuns {
			most.baseline = chance.Run
		}
	}
	return most
}
