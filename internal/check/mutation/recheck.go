package mutation

import (
	"context"
	"slices"
)

// credit is a failure of a proven test, which was believed with no run to show that the test still passes.
type credit struct {
	suspect
	suite *suite
	part  part
	// file is the one that had the mutant.
	file string
}

// credit notes one, unless the same test has one already.
func (s *session) credit(c credit) {
	if !slices.ContainsFunc(s.credits, func(other credit) bool { return other.standing == c.standing }) {
		s.credits = append(s.credits, c)
	}
}

// recheck runs each credited test once more with no mutant, and reports whether all pass. One that has gone down meanwhile,
// as when something that it calls has, would otherwise seem to notice every fault. It is marked as flaky.
func (s *session) recheck(ctx context.Context) (allPass bool, _ error) {
	credits := s.credits
	s.credits = nil
	for _, c := range credits {
		if err := s.side.takeOut(ctx, c.suite, c.file); err != nil {
			return false, err
		}
		c.part.patient = c.how != stopped
		r, err := c.suite.run(ctx, c.part, neverStop)
		if err != nil {
			return false, err
		}
		c.flaky = c.flaky || !c.suite.passes(r, c.part, c.suspect)
	}
	return !slices.ContainsFunc(credits, func(c credit) bool { return c.flaky }), nil
}
