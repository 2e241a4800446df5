package trust_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

func TestForecast(t *testing.T) {
	const day = 24 * time.Hour
	policy := trust.Policy{Window: 10, MaxBadRate: 0.02, MaxHumanOverride: 0.1, DecayDays: 7, Settle: day}
	// every gives 20 good samples, in bursts of some size.
	every := func(gap time.Duration, burst int) (samples []trust.Sample) {
		for i := range 20 {
			at := time.Unix(1e9, 0).Add(time.Duration(i/burst)*gap + time.Duration(i%burst)*time.Hour)
			samples = append(samples, trust.Sample{Class: trust.Good, Time: at})
		}
		return samples
	}
	outlook := func(window, decay, medium, high, idle int) *trust.Outlook {
		return &trust.Outlook{
			Window: window, DecayDays: decay, DaysToMedium: medium, DaysToHigh: high, AfterIdle: idle,
			Samples: 5 * window, BadRateBound: 1 - math.Pow(0.05, 1/float64(5*window)),
		}
	}
	for _, c := range []struct {
		behaviour             string
		samples               []trust.Sample
		period                time.Duration
		configured, suggested *trust.Outlook
	}{
		{"a busy service needs no other settings", every(day, 1), 20 * day, outlook(10, 7, 51, 301, 0), nil},
		{"a slower one gets a window that it can fill", every(4*day, 1), 80 * day, outlook(10, 7, 201, 1201, 0), outlook(4, 7, 81, 481, 0)},
		{"pauses lengthen the decay", every(20*day, 1), 400 * day, outlook(10, 7, 1001, 6001, 19), outlook(2, 30, 201, 1201, 0)},
		{"only a settled merge ends a pause", every(10*day, 10), 20 * day, outlook(10, 7, 51, 301, 10), outlook(10, 14, 51, 301, 0)},
		{"no sample shows no pace", nil, 20 * day, nil, nil},
		{"nor does an hour", every(time.Minute, 1), time.Hour, nil, nil},
	} {
		f := policy.Forecast(c.samples, c.period)
		want, got := []*trust.Outlook{c.configured, c.suggested}, []*trust.Outlook{f.Configured, f.Suggested}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" || f.TooManyBad || f.TooManyDisagreements {
			t.Errorf("%s: %+v\n%s", c.behaviour, f, diff)
		}
	}
	samples := every(day, 1)
	samples[0].Class, samples[1].Class, samples[2].Class = trust.Bad, trust.Disagreement, trust.Disagreement
	if f := policy.Forecast(samples, 20*day); !f.TooManyBad || f.TooManyDisagreements {
		t.Errorf("with 5%% bad and 10%% disagreements: %+v", f)
	}
	if f := policy.Forecast(samples[1:], 20*day); f.TooManyBad || !f.TooManyDisagreements {
		t.Errorf("with none bad and 11%% disagreements: %+v", f)
	}
}
