package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
)

const (
	// slowRun is how long a whole run must take for its failures to be tried by themselves first.
	slowRun = 10 * time.Second
	// runsAlone is so many that they add next to nothing to the chance of blaming a change for a flaky test.
	runsAlone = steadyRuns - 1
)

// confirmAlone spares a slow suite its whole reruns where it can: if all that has newly failed on a version always
// fails there by itself, and always passes by itself on the baseline. Any other result is dropped, since a test may do
// otherwise beside the rest. So these runs can blame a change, and never excuse one.
func (s *session) confirmAlone(ctx context.Context, v *version) error {
	suspects := s.newFailures(v)
	if v.took < slowRun || !canRunOnly(s.check.Entry.Format, suspects) {
		return nil
	}
	s.eval.Progress(fmt.Sprintf("running what failed on %s by itself", v.name))
	old := slices.DeleteFunc(slices.Clone(suspects), func(e *entry) bool { return !s.baseline.hasPassed(e.subject) })
	// To take longer than this would be slower than the whole reruns.
	limit := v.took * (leastRuns - 1) / runsAlone
	var failing, passing []*run
	for range runsAlone {
		r, err := s.runAlone(ctx, v, suspects, testreport.Failed, limit)
		if r == nil {
			return err
		}
		if failing = append(failing, r); len(old) == 0 {
			continue
		}
		if r, err = s.runAlone(ctx, s.baseline, old, testreport.Passed, limit); r == nil {
			return err
		}
		passing = append(passing, r)
	}
	v.runs, v.confirmed = append(v.runs, failing...), old
	s.baseline.runs = append(s.baseline.runs, passing...)
	return nil
}

// newFailures lists what has failed on a version, and never on the baseline.
func (s *session) newFailures(v *version) []*entry {
	return v.entries(func(e *entry) bool { return failed(e) && s.baseline.count(e.subject).Failed == 0 })
}

// runAlone returns a run of some tests by themselves, or nil unless each had the expected status within the limit.
func (s *session) runAlone(ctx context.Context, v *version, tests []*entry, expected testreport.Status, limit time.Duration) (*run, error) {
	if !s.affords(limit) {
		return nil, nil
	}
	r, err := s.execute(ctx, v, options{only: tests, limit: limit})
	if errors.As(err, new(unusable)) {
		return nil, nil // a whole run says why, if it is no better
	}
	if err != nil || slices.ContainsFunc(tests, func(e *entry) bool { return r.status(e.subject) != expected }) {
		return nil, err
	}
	return r, nil
}
