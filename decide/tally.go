package decide

// Tally sums up the scenarios and holdouts of an eval, quarantined ones aside.
type Tally struct {
	Total int `json:"total"`
	// Passed counts the passed and the flaky.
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
	case Passed, Flaky:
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
		if !s.Quarantined {
			add(s.Outcome, s.Intended)
		}
	}
	for _, h := range e.Holdouts {
		add(h.Outcome, h.Intended)
	}
	return t
}

// Confidence returns the share of visible scenarios whose runs on the pull
// request agree, or 0 with none. Holdouts stay out, as the figure is public.
func (e Eval) Confidence() float64 { return share(e.agreement()) }

func (e Eval) agreement() (agreeing, total int) {
	for _, s := range e.Scenarios {
		if s.Quarantined {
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
