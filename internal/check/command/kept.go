package command

import (
	"context"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// keptAs is all that the baseline's runs depend on, besides how sides are built.
type keptAs struct {
	Tree  string
	Check Check
}

// keptRuns returns where the baseline's runs are kept between evals.
func (s *session) keptRuns() cache.Results {
	if s.check.External && s.check.Entry.UsesService {
		return cache.Results{} // what answers there is not determined by any tree
	}
	return s.eval.Kept
}

// measuredAs is all that the baseline's coverage depends on. The probe's record holds what the Earlier commands ran, too.
type measuredAs struct {
	Runs    keptAs
	Probe   string
	Earlier []string
}

// keptCoverage is what the baseline's runs showed of the lines that a change deletes.
type keptCoverage struct {
	Probed   probe.Saved
	Reported profile.Profile
}

func (s *session) measuredAs() measuredAs {
	m := s.baseline.measure
	key := measuredAs{Runs: keptAs{s.baseline.tree.ID, s.check}, Earlier: m.Lines}
	if m.Probe != nil {
		key.Probe = m.Probe.ID()
	}
	return key
}

// beginBaseline gives the baseline its first run, or the runs of an earlier eval if that measured what is wanted now.
func (s *session) beginBaseline(ctx context.Context) error {
	v := s.baseline
	runs, _ := cache.Load[[]*run](s.keptRuns(), keptAs{v.tree.ID, s.check})
	if len(runs) > 0 && v.measure != nil {
		v.keptCoverage, _ = cache.Load[*keptCoverage](s.keptRuns(), s.measuredAs())
	}
	if len(runs) > 0 && (v.measure == nil || v.keptCoverage != nil) {
		v.runs, v.kept = runs, true
		return nil
	}
	s.eval.Progress(fmt.Sprintf("running %s on the baseline", s.check.Name()))
	return s.runOn(ctx, v, options{measured: v.measure != nil})
}

// keep saves the baseline's runs, and those of a change that is merged, which is the next one's baseline.
func (s *session) keep() {
	for _, v := range []*version{s.baseline, s.pr} {
		if v.kept || v == s.pr && !s.eval.Given.Merged {
			continue
		}
		if err := cache.Save(s.keptRuns(), keptAs{v.tree.ID, s.check}, v.runs[:min(len(v.runs), steadyRuns)]); err != nil {
			s.eval.Progress(fmt.Sprintf("the results of %s were not kept: %v", v.name, err))
		}
	}
}

// keepCoverage saves what the baseline has been seen to run so far.
func (s *session) keepCoverage() {
	m := s.baseline.measure
	found := keptCoverage{Reported: m.Reported}
	if m.Probe != nil {
		found.Probed = m.Probe.Save()
	}
	if err := cache.Save(s.keptRuns(), s.measuredAs(), found); err != nil {
		s.eval.Progress(fmt.Sprintf("the coverage of the baseline was not kept: %v", err))
	}
}

func (k *keptCoverage) addTo(m *check.Measure) {
	m.Reported.Add(k.Reported)
	if m.Probe != nil {
		m.Probe.Add(k.Probed)
	}
}
