// Package trust computes a service's trust level from the ledger.
package trust

import (
	"context"
	"errors"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger"
)

type Policy struct {
	Window                       int
	MaxBadRate, MaxHumanOverride float64
	DecayDays                    int
	Settle                       time.Duration
}

type Class string

const (
	Good         Class = "good"
	Bad          Class = "bad"
	Disagreement Class = "disagreement"
)

type Action string

type Sample struct {
	PR      int
	Class   Class
	Verdict ledger.Verdict
	Clean   bool
	People  Action
	Time    time.Time
}

type Counts struct{ Samples, Good, Bad, Disagreements int }

type Gap struct {
	Level                                         decide.Level
	Span, Samples, ExcessBad, ExcessDisagreements int
}

type Cap struct {
	Incident    string
	Level       decide.Level
	Until       time.Time
	GoodSamples int
}

type Standing struct {
	Level, Earned decide.Level
	Caps          []Cap
	Decay         int
	Counts        Counts
	Settling      int
	Next          *Gap
	Missing       string // one plain sentence
	BadRateBound  float64
	Samples       []Sample
}

func Assess(ctx context.Context, view *ledger.View, service string, policy Policy, now time.Time) (Standing, error) {
	return Standing{}, errors.New("not written yet")
}
func Compute(entries []ledger.Entry, policy Policy, now time.Time) Standing { return Standing{} }
func Samples(entries []ledger.Entry, policy Policy) []Sample                { return nil }
