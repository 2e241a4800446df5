package result

import (
	"cmp"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
)

// HoldoutState says whether holdout results are there, and if not, why.
type HoldoutState string

// The states of an eval's holdouts.
const (
	HoldoutsNone HoldoutState = "none"
	HoldoutsRan  HoldoutState = "ran"
	// HoldoutsSkipped: the eval ended, or was sure to block, before their turn.
	HoldoutsSkipped HoldoutState = "skipped"
	// HoldoutsUnavailable: they could not be opened or loaded.
	HoldoutsUnavailable HoldoutState = "unavailable"
	// HoldoutsExhausted: the author has no attempts left.
	HoldoutsExhausted HoldoutState = "exhausted"
	// HoldoutsWithheld: they started, but their results may not be published.
	HoldoutsWithheld HoldoutState = "withheld"
)

// Holdouts is all that the author may learn about the hidden scenarios.
type Holdouts struct {
	State HoldoutState `json:"state"`
	Total int          `json:"total"`
	// Groups counts outcomes in an order that says nothing about any one holdout.
	Groups []HoldoutGroup `json:"groups,omitempty"`
	// Steps is filled only under feedback = "steps".
	Steps []HoldoutSteps `json:"steps,omitempty"`
}

// HoldoutGroup counts the holdouts that share an outcome.
type HoldoutGroup struct {
	Outcome  decide.Outcome `json:"outcome"`
	Intended bool           `json:"intended,omitempty"`
	Count    int            `json:"count"`
}

// HoldoutSteps shows how far a failed holdout got, under an opaque label.
type HoldoutSteps struct {
	Label string   `json:"label"`
	Steps []string `json:"steps"`
}

// Add counts one holdout.
func (h *Holdouts) Add(outcome decide.Outcome, intended bool) {
	// Telling these apart would reveal more than whether it failed.
	if outcome == decide.Flaky || outcome == decide.Fulfilled {
		outcome = decide.Passed
	}
	intended = intended && isFailure(outcome)
	i := slices.IndexFunc(h.Groups, func(g HoldoutGroup) bool { return g.Outcome == outcome && g.Intended == intended })
	if i >= 0 {
		h.Groups[i].Count++
		return
	}
	h.Groups = append(h.Groups, HoldoutGroup{outcome, intended, 1})
	slices.SortFunc(h.Groups, func(a, b HoldoutGroup) int {
		if a.Outcome == b.Outcome && a.Intended {
			return 1
		}
		return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), -1)
	})
}

func isFailure(o decide.Outcome) bool { return o.Counts() && o != decide.Passed && o != decide.Skipped }

// Failed returns how many holdouts failed on the pull request, of those that count.
func (h Holdouts) Failed() int { return h.count(isFailure) }

// Uncounted returns how many await a feature that the change does not build, or have been replaced.
func (h Holdouts) Uncounted() int { return h.count(func(o decide.Outcome) bool { return !o.Counts() }) }

func (h Holdouts) count(matches func(decide.Outcome) bool) (n int) {
	for _, g := range h.Groups {
		if matches(g.Outcome) {
			n += g.Count
		}
	}
	return n
}

func (h Holdouts) facts() (each []decide.Holdout) {
	for _, g := range h.Groups {
		each = append(each, slices.Repeat([]decide.Holdout{{Outcome: g.Outcome, Intended: g.Intended}}, g.Count)...)
	}
	return each
}

// Findings returns what the counts hold against the change.
func (h Holdouts) Findings() []decide.Finding { return decide.HoldoutFindings(h.facts()) }

// Started reports whether the service saw a holdout's requests.
func (h Holdouts) Started() bool { return h.State == HoldoutsRan || h.State == HoldoutsWithheld }

// Withhold returns r without what its holdouts showed, and with the gap that says why.
func (r Result) Withhold(why decide.Gap) Result {
	if r.Holdouts.State != HoldoutsRan {
		return r
	}
	r.Holdouts = Holdouts{State: HoldoutsWithheld, Total: r.Holdouts.Total}
	r.Checks = slices.Clone(r.Checks)
	for i, c := range r.Checks {
		if c.Name == decide.HoldoutsCheck {
			r.Checks[i] = decide.WithoutFindings(c.Name, decide.CheckIncomplete)
		}
	}
	return r.WithGap(why)
}
