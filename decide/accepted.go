package decide

import (
	"maps"
	"slices"
)

// Accepted is the findings that people have let through, in one eval or in those
// of a merge group's members. The zero value accepts nothing.
type Accepted struct {
	findings map[checkKey]int
	// outcomes are the scenarios' that were accepted, with those that are no worse.
	outcomes map[Key]bool
	// holdouts are counted, as nothing public says which ones failed.
	holdouts map[Outcome]int
	// gaps are those that every eval has. A gap hides whatever any of the changes does, so one person's word is not enough.
	gaps        []Gap
	refused     []string
	evals       int
	noScenarios bool
}

type checkKey struct {
	check  string
	key    Key
	blocks bool
}

// Add takes in an eval that a person resolved.
func (a *Accepted) Add(e Eval) {
	a.addGaps(e.Gaps)
	for _, c := range e.Checks {
		for _, f := range c.Findings {
			a.findings[checkKey{c.Name, f.Key, f.Blocks}] += max(f.Count, 1)
		}
	}
	for _, s := range e.Scenarios {
		if s.Outcome == Passed || s.Quarantined {
			continue
		}
		for _, outcome := range noWorseThan(s.Outcome) {
			s.Outcome = outcome
			a.outcomes[s.key()] = true
		}
	}
	for _, h := range e.Holdouts {
		a.holdouts[h.Outcome]++
	}
	a.refused = append(a.refused, e.Refused...)
	a.noScenarios = a.noScenarios || e.showsNothing()
}

// AddAllowed takes in a change that the gate allowed, of which nobody has accepted anything.
func (a *Accepted) AddAllowed() { a.addGaps(nil) }

func (a *Accepted) addGaps(gaps []Gap) {
	if a.evals++; a.evals == 1 {
		a.findings, a.outcomes, a.holdouts = map[checkKey]int{}, map[Key]bool{}, map[Outcome]int{}
		a.gaps = slices.Clone(gaps)
	}
	a.gaps = slices.DeleteFunc(a.gaps, func(gap Gap) bool { return !slices.ContainsFunc(gaps, gap.same) })
}

func (g Gap) same(other Gap) bool { return g.Code == other.Code && g.Cause == other.Cause }

func noWorseThan(o Outcome) []Outcome {
	switch o {
	case Regressed:
		return []Outcome{o, NewlyFlaky, Flaky, AlreadyFailing}
	case NewlyFlaky:
		return []Outcome{o, Flaky}
	default:
		return []Outcome{o}
	}
}

// Covers reports whether people have accepted all that an eval found or refused, and no check was skipped because of it.
func (a Accepted) Covers(e Eval, policy Policy) bool {
	unseen := slices.ContainsFunc(e.Refused, func(path string) bool { return !slices.Contains(a.refused, path) })
	return !e.CutShort() && !unseen && len(a.Beyond(e, policy)) == 0
}

// Blocks reports whether an eval means BLOCK even without the accepted findings.
func (a Accepted) Blocks(e Eval, policy Policy) bool {
	return slices.ContainsFunc(a.Beyond(e, policy), func(r Reason) bool { return r.Verdict == Block })
}

// Beyond returns the reasons that an eval still gives once the accepted findings are taken away.
func (a Accepted) Beyond(e Eval, policy Policy) []Reason {
	rest := Eval{Scenarios: slices.Clone(e.Scenarios), Holdouts: a.otherHoldouts(e.Holdouts)}
	rest.Gaps = slices.DeleteFunc(slices.Clone(e.Gaps), func(gap Gap) bool { return slices.ContainsFunc(a.gaps, gap.same) })
	for i, s := range e.Scenarios {
		switch {
		case !a.outcomes[s.key()]:
		case s.Outcome.Counts():
			rest.Scenarios[i].Outcome, rest.Scenarios[i].Agrees = Passed, true
		default:
			rest.Scenarios[i].Owed = false
		}
	}
	left := maps.Clone(a.findings)
	for _, c := range e.Checks {
		c.Findings = slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool {
			key, count := checkKey{c.Name, f.Key, f.Blocks}, max(f.Count, 1)
			if left[key] < count {
				return false
			}
			left[key] -= count
			return true
		})
		rest.Checks = append(rest.Checks, c)
	}
	return slices.DeleteFunc(evalReasons(Facts{Policy: policy, Eval: rest}), func(r Reason) bool {
		return r.Code == NoScenarios && (a.noScenarios || !e.showsNothing())
	})
}

// otherHoldouts passes as many of each outcome as were accepted, the worst first.
func (a Accepted) otherHoldouts(holdouts []Holdout) []Holdout {
	holdouts = slices.Clone(holdouts)
	for _, accepted := range []Outcome{AlreadyFailing, NewlyFlaky, Regressed} {
		left := a.holdouts[accepted]
		for _, outcome := range noWorseThan(accepted) {
			for i := range holdouts {
				if left > 0 && holdouts[i].Outcome == outcome {
					holdouts[i].Outcome = Passed
					left--
				}
			}
		}
	}
	return holdouts
}
