package result

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Keeping returns r with those failures of an earlier eval of the same inputs that did not come back,
// so that running the checks again undoes none. The earlier eval must have no failed holdout.
func (r Result) Keeping(earlier Result) Result {
	r.Checks = slices.Clone(r.Checks)
	kept := false
	for _, was := range earlier.Checks {
		i := slices.IndexFunc(r.Checks, func(c decide.Check) bool { return c.Name == was.Name })
		if i < 0 {
			i, r.Checks = len(r.Checks), append(r.Checks, decide.WithoutFindings(was.Name, decide.CheckSkipped))
		}
		now := &r.Checks[i]
		missing := slices.DeleteFunc(was.FindingsNotIn(*now), func(f decide.Finding) bool { return !f.IsFailure() })
		if len(missing) == 0 {
			continue
		}
		kept = true
		now.Findings, now.Tests, now.Counted = slices.Concat(missing, now.Findings), was.Tests, was.Counted
		if now.Status != decide.CheckIncomplete {
			now.Status, now.AfterBlock = decide.CheckFailed, false
		}
	}
	if kept {
		r.Scenarios, r.Tests = keepScenarios(r.Scenarios, earlier.Scenarios), keepTests(r.Tests, earlier.Tests)
		r.Output = cmp.Or(r.Output, earlier.Output)
		note := "not every failure of eval %s came back; they stand until an approver comments /sigil rerun"
		r.Warnings = append(slices.Clip(r.Warnings), fmt.Sprintf(note, earlier.ID))
	}
	return r
}

// blame orders outcomes by how much they hold against a change.
var blame = map[decide.Outcome]int{decide.NewlyFlaky: 1, decide.Regressed: 2}

func (s Scenario) blame() int {
	if s.Owed {
		return blame[decide.NewlyFlaky]
	}
	return blame[s.Outcome]
}

func keepScenarios(now, earlier []Scenario) []Scenario {
	if len(now) < len(earlier) {
		now, earlier = earlier, now // a stored result must list the whole set
	}
	now = slices.Clone(now)
	for _, was := range earlier {
		if was.blame() == 0 {
			continue
		}
		i := slices.IndexFunc(now, func(s Scenario) bool { return s.ID == was.ID })
		if i >= 0 && now[i].blame() < was.blame() {
			now[i] = was
		}
	}
	return now
}

func keepTests(now, earlier []Test) []Test {
	now = slices.Clone(now)
	for _, was := range earlier {
		switch i := slices.IndexFunc(now, func(t Test) bool { return t.Check == was.Check && t.ID == was.ID }); {
		case i < 0 && blame[was.Outcome] > 0:
			now = append(now, was)
		case i >= 0 && blame[now[i].Outcome] < blame[was.Outcome]:
			now[i] = was
		}
	}
	return now
}
