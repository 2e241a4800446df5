package result

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

const storedVersion = 1

// stored leaves out the scenarios that simply passed. The provenance's scenario
// set names them, and so a clean eval stays small however many there are.
type stored struct {
	Version int `json:"v"`
	Result
	Passed int `json:"passed_scenarios"`
}

func (s Scenario) plainPass() bool { return s.Outcome == decide.Passed && !s.Quarantined }

// Marshal returns the form in which a result is kept.
func (r Result) Marshal() ([]byte, error) {
	all := len(r.Scenarios)
	r.Scenarios = slices.DeleteFunc(slices.Clone(r.Scenarios), Scenario.plainPass)
	return json.Marshal(stored{storedVersion, r, all - len(r.Scenarios)})
}

// Stored is a kept result whose passed scenarios have not been filled in yet.
type Stored struct {
	stored
	// Keyless is true if it was stored before results listed their checks, and so without its findings' keys.
	Keyless bool
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (Stored, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return Stored{}, fmt.Errorf("read a stored result: %w", err)
	}
	if s.Version != storedVersion {
		err := fmt.Errorf("a stored result has format %d, and this version reads %d", s.Version, storedVersion)
		return Stored{}, hint.With(err, "upgrade sigil-ci")
	}
	keyless := s.Checks == nil
	if keyless {
		s.Result = s.WithChecks()
	}
	return Stored{s, keyless}, nil
}

// Restore returns the whole result, given the ids of the visible scenarios in
// its scenario set.
func (s Stored) Restore(ids []string) (Result, error) {
	r := s.Result
	if s.Passed == 0 {
		return r, nil
	}
	if want := s.Passed + len(r.Scenarios); want != len(ids) {
		return Result{}, fmt.Errorf("eval %s covers %d scenarios, and its scenario set has %d", r.ID, want, len(ids))
	}
	listed := map[string]bool{}
	for _, scenario := range r.Scenarios {
		listed[scenario.ID] = true
	}
	r.Scenarios = slices.Clone(r.Scenarios)
	for _, id := range ids {
		if !listed[id] {
			r.Scenarios = append(r.Scenarios, Scenario{ID: id, Outcome: decide.Passed})
		}
	}
	slices.SortFunc(r.Scenarios, func(a, b Scenario) int { return strings.Compare(a.ID, b.ID) })
	return r, nil
}

// Anonymous returns the result with its passed scenarios counted but not named,
// for a reader who lacks the scenario set.
func (s Stored) Anonymous() Result {
	r := s.Result
	r.Scenarios = slices.Concat(r.Scenarios, slices.Repeat([]Scenario{{Outcome: decide.Passed}}, s.Passed))
	return r
}
