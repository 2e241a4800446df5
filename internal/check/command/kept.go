package command

import (
	"context"
	"fmt"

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

// beginBaseline gives the baseline its first run, or the runs of an earlier eval if no coverage of it is wanted.
func (s *session) beginBaseline(ctx context.Context) error {
	v := s.baseline
	if v.measure == nil {
		if runs, found := cache.Load[[]*run](s.keptRuns(), keptAs{v.tree.ID, s.check}); found && len(runs) > 0 {
			v.runs, v.kept = runs, true
			return nil
		}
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
