package trust

import (
	"math"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

const (
	// A suggested window earns MEDIUM in about timeToMedium, but is never under leastWindow, below which the bound is useless.
	timeToMedium = 90 * day
	leastWindow  = 2
	// tolerableIdle is the share of clean changes that suggested settings may leave to a person after a pause.
	tolerableIdle = 0.1
)

// Forecast says how trust would grow if a service went on as it has.
type Forecast struct {
	// Days is the length of the history, and Counts are the samples in it.
	Days   float64 `json:"days"`
	Counts Counts  `json:"counts"`
	// TooManyBad and TooManyDisagreements are true if, at this history's rates, MEDIUM would not hold.
	TooManyBad           bool `json:"too_many_bad"`
	TooManyDisagreements bool `json:"too_many_disagreements"`
	// Configured is nil if there is no pace to go by: no sample, or less than a day of history.
	Configured *Outlook `json:"configured"`
	// Suggested is nil unless other settings would suit the pace better.
	Suggested *Outlook `json:"suggested"`
}

// Outlook is what some settings give at a service's pace.
type Outlook struct {
	Window    int `json:"window"`
	DecayDays int `json:"trust_decay_days"`
	// Samples is the span of MEDIUM, and BadRateBound the bound that it gives if none of them is bad.
	Samples      int     `json:"samples_for_medium"`
	BadRateBound float64 `json:"bad_rate_bound"`
	DaysToMedium int     `json:"days_to_medium"`
	DaysToHigh   int     `json:"days_to_high"`
	// AfterIdle counts the clean samples that came when a pause had cost a level.
	AfterIdle int `json:"after_idle"`
}

// Forecast takes the samples that a period of history would have given, in any order.
func (p Policy) Forecast(samples []Sample, period time.Duration) Forecast {
	counts := count(samples)
	f := Forecast{
		Days: period.Hours() / 24, Counts: counts,
		TooManyBad:           counts.Bad > allowed(p.MaxBadRate, counts.Samples),
		TooManyDisagreements: counts.Disagreements > allowed(p.MaxHumanOverride, counts.Samples),
	}
	if len(samples) == 0 || period < day {
		return f
	}
	daysEach := f.Days / float64(len(samples))
	f.Configured = p.outlook(samples, daysEach)

	suited := p
	affordable := int(float64(timeToMedium/day) / daysEach / float64(rows[decide.TrustMedium].windows))
	suited.Window = min(p.Window, max(affordable, leastWindow))
	for _, days := range []int{14, 30, 60, 90, 180, 365} {
		if float64(suited.afterIdle(samples)) > tolerableIdle*float64(counts.Good+counts.Bad) {
			suited.DecayDays = max(suited.DecayDays, days)
		}
	}
	if suited != p {
		f.Suggested = suited.outlook(samples, daysEach)
	}
	return f
}

func (p Policy) outlook(samples []Sample, daysEach float64) *Outlook {
	daysFor := func(span int) int { return int(math.Round(float64(span)*daysEach + p.Settle.Hours()/24)) }
	span := rows[decide.TrustMedium].windows * p.Window
	return &Outlook{
		Window: p.Window, DecayDays: p.DecayDays, Samples: span, BadRateBound: BadRateBound(0, span),
		DaysToMedium: daysFor(span), DaysToHigh: daysFor(p.LongestSpan()), AfterIdle: p.afterIdle(samples),
	}
}

func (p Policy) afterIdle(samples []Sample) (n int) {
	for _, s := range samples {
		known := slices.DeleteFunc(slices.Clone(samples), func(other Sample) bool {
			return !other.Time.Before(s.Time) || other.Class == Good && other.Time.Add(p.Settle).After(s.Time)
		})
		if s.Class != Disagreement && len(known) > 0 && p.idlePeriods(known, s.Time) > 0 {
			n++
		}
	}
	return n
}
