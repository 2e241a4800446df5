package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
)

const (
	// mostRuns ends the reruns of a version, even if a test that they are for no longer appears in them.
	mostRuns = 60
	// runsToCompare is the least, on both sides together, with which the sign test can find a difference.
	runsToCompare = 22
)

// failures counts the runs of each subject that has failed on a version.
func (s *session) failures(v *version) (entries []*entry, counts []failure) {
	entries = v.entries(failed)
	noisy := slices.ContainsFunc(s.baseline.entries(failed), func(e *entry) bool { return s.baseline.hasPassed(e.subject) })
	quick := v.took*runsToCompare <= spareTime
	for _, e := range entries {
		counts = append(counts, failure{v.count(e.subject), s.baseline.count(e.subject), len(entries), noisy, quick})
	}
	return entries, counts
}

// demand is how much another run of one version is wanted, and for which subjects that much.
type demand struct {
	how      chance.Need
	subjects []*entry
}

func (d *demand) add(how chance.Need, e *entry) {
	if how > d.how {
		*d = demand{how: how}
	}
	if how == d.how {
		d.subjects = append(d.subjects, e)
	}
}

// settle reruns a version and the baseline until each failure can be told from chance, or time is up.
// Reruns are not measured, so that a failure which only measuring causes does not come back.
func (s *session) settle(ctx context.Context, v *version, rerun func(context.Context, *version, options) error) error {
	if err := s.confirmAlone(ctx, v); err != nil {
		return err
	}
	cost := v.took
	for {
		wanted, ofBaseline := s.demands(v)
		next, run := v, rerun
		if ofBaseline.how > wanted.how || ofBaseline.how == wanted.how && len(s.baseline.runs) < len(v.runs) {
			next, run, wanted = s.baseline, s.runOn, ofBaseline
		}
		how := options{only: s.narrowed(next, wanted.subjects)}
		if how.only == nil {
			cost = max(v.took, next.took)
		}
		worthIt := wanted.how == chance.Run || wanted.how == chance.RunIfCheap && cost <= s.spare
		if !worthIt || len(next.runs) >= mostRuns || !s.affords(cost) {
			return nil
		}
		if wanted.how == chance.Run {
			s.eval.Progress(fmt.Sprintf("running %s again on %s, to tell a failure from chance", s.check.Name(), next.name))
		}
		began := time.Now()
		if err := run(ctx, next, how); err != nil {
			return err
		}
		if cost = time.Since(began); wanted.how == chance.RunIfCheap {
			s.spare -= cost
		}
	}
}

// narrowed returns the tests to rerun by themselves, or nil to rerun all. A test that the change breaks
// only beside others would pass by itself, so this is just for those that have failed on the baseline too.
func (s *session) narrowed(v *version, subjects []*entry) []*entry {
	needsWhole := func(e *entry) bool { return !isTest(e) || s.baseline.count(e.subject).Failed == 0 }
	if slices.ContainsFunc(subjects, needsWhole) || slices.ContainsFunc(v.runs, func(r *run) bool { return r.missed }) {
		return nil
	}
	return subjects
}

// affords reports whether a run like an earlier one would end well within the budget.
func (s *session) affords(earlier time.Duration) bool { return time.Until(s.deadline) > earlier*3/2 }

func (s *session) demands(v *version) (change, baseline demand) {
	entries, counts := s.failures(v)
	for i, f := range counts {
		// That the baseline passed in an earlier eval is not enough to blame the change: the date or the machine may differ.
		if s.baseline.kept && f.baseline.Total > 0 && f.baseline.Failed == 0 && !slices.Contains(v.confirmed, entries[i]) {
			f.baseline.Total = 1
		}
		wanted := f.need()
		if s.baseline.kept && wanted.baseline == chance.RunIfCheap {
			wanted.baseline = chance.NoRun
		}
		change.add(wanted.change, entries[i])
		baseline.add(wanted.baseline, entries[i])
	}
	// A test that is gone must not be excused by a failure of the baseline that was chance.
	for _, e := range s.baseline.entries(failed) {
		if runs := s.baseline.count(e.subject); v.count(e.subject).Total == 0 && always(runs) && runs.Total < leastRuns {
			baseline.add(chance.Run, e)
		}
	}
	return change, baseline
}
