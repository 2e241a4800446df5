// Package trust computes how far the gate has earned the right to merge on a
// service. The level is a pure function of the ledger's entries, the policy and
// the time: [Compute] is that function, and [Assess] gives the same answer from
// only the latest part of a ledger.
package trust

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Policy holds a service's thresholds.
type Policy struct {
	// Window is the span of LOW, in samples. Under 1, no level can be earned.
	Window                       int
	MaxBadRate, MaxHumanOverride float64
	// DecayDays is the number of days with no sample that cost a level; 0 for never.
	DecayDays int
	// Settle is how long a merge must go unreverted to be good.
	Settle time.Duration
}

// Standing is a service's level, with its grounds.
type Standing struct {
	// Level is Earned less Decay, and no higher than any of Caps.
	Level decide.Level `json:"level"`
	// Earned is the level that the samples alone give.
	Earned decide.Level `json:"earned"`
	Caps   []Cap        `json:"caps"`
	// Decay is the number of levels that time with no sample has cost.
	Decay int `json:"decay"`

	// Samples holds the latest samples, newest first, up to the span of HIGH.
	Samples []Sample `json:"samples"`
	Counts  Counts   `json:"counts"`
	// BadRateBound is the exact one-sided 95% upper bound on their bad rate.
	BadRateBound float64 `json:"bad_rate_bound"`
	// Settling counts the clean merges among them that are not yet samples.
	Settling int `json:"settling"`

	// Next is what the samples lack for the level above Level, or nil at HIGH.
	Next *Gap `json:"next"`
	// Missing is one sentence on all that stands in the way of that level.
	Missing string `json:"missing"`
}

// Cap is an incident that still limits the level.
type Cap struct {
	Incident string       `json:"incident"`
	Level    decide.Level `json:"level"`
	// It holds up to Until, and until GoodSamples more good samples are in.
	Until       time.Time `json:"until"`
	GoodSamples int       `json:"good_samples"`
}

// Gap is how far the latest samples are from a level. If they lack nothing, it is
// a cap or decay that withholds the level.
type Gap struct {
	Level decide.Level `json:"level"`
	// Span is how many samples the level looks at, and Samples how many of them are missing.
	Span    int `json:"span"`
	Samples int `json:"samples"`
	// These count the samples in the span beyond what the level allows.
	ExcessBad           int `json:"excess_bad"`
	ExcessDisagreements int `json:"excess_disagreements"`
}

// Assess returns a service's standing, and reads no more of the ledger than it needs.
func Assess(ctx context.Context, view *ledger.View, service string, policy Policy, now time.Time) (Standing, error) {
	state, err := view.State(ctx, service)
	if err != nil {
		return Standing{}, err
	}
	ev := &evidence{policy: policy, scan: state.Scan}
	for _, e := range state.Incidents {
		ev.incidents = append(ev.incidents, incident{Entry: e})
	}
	for ending, err := range view.Telling(ctx, service) {
		if err != nil {
			return Standing{}, err
		}
		ev.add(ending)
		if ev.enough(ending.Seq) {
			break
		}
	}
	return ev.standing(now), nil
}

// Compute returns the standing that all of one service's entries give. They must
// be in order and have their Seq and Time, as the ledger returns them.
func Compute(entries []ledger.Entry, policy Policy, now time.Time) Standing {
	return gather(entries, policy).standing(now)
}
