package decide

import "slices"

// Tally sums up the scenarios and holdouts of an eval, apart from the quarantined, the awaiting and the replaced.
type Tally struct {
	Total int `json:"total"`
	// Passed counts the passed, the fulfilled and the flaky.
	Passed int `json:"passed"`
	// Failed counts the rest of those that were not skipped.
	Failed      int `json:"failed"`
	Regressions int `json:"regressions"`
	Skipped     int `json:"skipped"`
}

// Counted returns the number of scenarios that were not skipped.
func (t Tally) Counted() int { return t.Passed + t.Failed }

// Satisfaction returns the share of counted scenarios that passed, or 0 with none.
func (t Tally) Satisfaction() float64 { return share(t.Passed, t.Counted()) }

// RegressionRate returns the share of counted scenarios that regressed.
func (t Tally) RegressionRate() float64 { return share(t.Regressions, t.Counted()) }

// mostlyFailing reports behavioural failures with satisfaction under one half.
func (t Tally) mostlyFailing() bool { return t.Failed > t.Passed }

func (t *Tally) add(o Outcome) {
	t.Total++
	switch o {
	case Passed, Fulfilled, Flaky:
		t.Passed++
	case Skipped:
		t.Skipped++
	case Regressed:
		t.Regressions++
		t.Failed++
	default:
		t.Failed++
	}
}

// Tally counts the eval's outcomes.
func (e Eval) Tally() Tally { return e.tally(false) }

// tally counts the outcomes. With excuseIntended, the failure of a scenario that
// the pull request edits counts as a pass. Dropping it from the count instead
// would raise the rates of the others, and could turn a REVIEW into a BLOCK.
func (e Eval) tally(excuseIntended bool) Tally {
	var t Tally
	add := func(o Outcome, intended bool) {
		if intended && excuseIntended && o != Skipped {
			o = Passed
		}
		t.add(o)
	}
	for _, s := range e.Scenarios {
		if s.counts() {
			add(s.Outcome, s.Intended)
		}
	}
	for _, h := range e.Holdouts {
		if h.Outcome.Counts() {
			add(h.Outcome, h.Intended)
		}
	}
	return t
}

// Tests sums up the team's own tests, in the checks whose reports name them.
func (e Eval) Tests() (sum TestCounts) {
	for _, c := range e.Checks {
		if t := c.Tests; t != nil {
			sum = TestCounts{sum.Passed + t.Passed, sum.Failed + t.Failed, sum.Skipped + t.Skipped}
		}
	}
	return sum
}

// Satisfaction is the tally's or, if no scenario counted, the share of the team's own tests that passed.
// A command that names no tests counts as one.
func (e Eval) Satisfaction() float64 {
	if t := e.Tally(); t.Counted() > 0 {
		return t.Satisfaction()
	}
	tests := e.Tests()
	for _, c := range e.Checks {
		switch {
		case c.Tests != nil:
		case slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Code == TestFailed }):
			tests.Failed++
		case c.Counted:
			tests.Passed++
		}
	}
	return share(tests.Passed, tests.Passed+tests.Failed)
}

// Confidence returns the share of visible scenarios whose runs on the pull request agree. Holdouts stay out,
// as the figure is public. With no such scenario it is 1 if the team's own tests counted, whose flakes are findings, and else 0.
func (e Eval) Confidence() float64 {
	agreeing, total := e.agreement()
	if total == 0 && e.testsCounted() {
		return 1
	}
	return share(agreeing, total)
}

func (e Eval) testsCounted() bool {
	return slices.ContainsFunc(e.Checks, func(c Check) bool { return c.Counted })
}

func (e Eval) agreement() (agreeing, total int) {
	for _, s := range e.Scenarios {
		if !s.counts() {
			continue
		}
		total++
		if s.Agrees {
			agreeing++
		}
	}
	return agreeing, total
}

func share(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
