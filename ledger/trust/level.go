package trust

import (
	"math"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

const (
	day        = 24 * time.Hour
	capHolds   = day
	confidence = 0.95
)

// rows gives each level's span in windows, and its limits as multiples of the policy's.
var rows = [...]struct {
	windows            int
	bad, disagreements float64
}{
	decide.TrustLow:    {1, 1, 2},
	decide.TrustMedium: {5, 1, 1},
	decide.TrustHigh:   {30, 0.25, 1},
}

// LongestSpan returns the number of samples that HIGH rests on.
func (p Policy) LongestSpan() int { return rows[decide.TrustHigh].windows * max(p.Window, 0) }

func (ev *evidence) standing(now time.Time) Standing {
	latest := ev.samples[:min(len(ev.samples), ev.policy.LongestSpan())]
	s := Standing{Samples: append([]Sample{}, latest...), Counts: count(latest), Settling: ev.settling, Caps: ev.caps(now)}
	s.BadRateBound = BadRateBound(s.Counts.Bad, s.Counts.Samples)
	for level := decide.TrustLow; level <= decide.TrustHigh; level++ {
		if ev.policy.gap(level, latest).closed() {
			s.Earned = level
		}
	}
	s.Decay = min(ev.policy.idlePeriods(latest, now), int(s.Earned))
	s.Level = s.Earned - decide.Level(s.Decay)
	for _, c := range s.Caps {
		s.Level = min(s.Level, c.Level)
	}
	if s.Level < decide.TrustHigh {
		s.Next = new(ev.policy.gap(s.Level+1, latest))
		if s.Earned > s.Level {
			// A higher row can hold where a lower one does not, and then stands for it.
			s.Next.ExcessBad, s.Next.ExcessDisagreements = 0, 0
		}
	}
	s.Missing = s.missing(now)
	return s
}

func (p Policy) gap(level decide.Level, samples []Sample) Gap {
	row := rows[level]
	span := row.windows * max(p.Window, 0)
	counts := count(samples[:min(len(samples), span)])
	return Gap{
		Level: level, Span: span, Samples: span - counts.Samples,
		ExcessBad:           max(counts.Bad-allowed(p.MaxBadRate*row.bad, span), 0),
		ExcessDisagreements: max(counts.Disagreements-allowed(p.MaxHumanOverride*row.disagreements, span), 0),
	}
}

func (g Gap) closed() bool {
	return g.Span > 0 && g.Samples == 0 && g.ExcessBad == 0 && g.ExcessDisagreements == 0
}

// allowed returns the most samples in a span that stay within a share of it.
func allowed(share float64, span int) int {
	if math.IsNaN(share) || share < 0 {
		return 0
	}
	// In binary, 0.29 × 100 falls just short of 29.
	return int(min(share, 1)*float64(span) + 1e-9)
}

// idlePeriods counts the whole decay periods since a pull request last became a
// sample. That follows from when it ended, so no later entry about it moves it.
func (p Policy) idlePeriods(samples []Sample, now time.Time) int {
	if p.DecayDays <= 0 {
		return 0
	}
	var last time.Time
	for _, s := range samples {
		since := s.Time
		if s.Class == Good {
			since = since.Add(p.Settle)
		}
		if since.After(last) {
			last = since
		}
	}
	return max(int(now.Sub(last)/day), 0) / p.DecayDays
}

func (ev *evidence) caps(now time.Time) []Cap {
	caps := []Cap{}
	for _, in := range ev.incidents {
		c := Cap{Incident: in.Incident.ID, Until: in.Time.Add(capHolds), GoodSamples: ev.policy.Window - in.further}
		if c.Level.UnmarshalText([]byte(in.Incident.Cap)) != nil {
			c.Level = decide.TrustNone
		}
		if now.Before(c.Until) || c.GoodSamples > 0 {
			caps = append(caps, c)
		}
	}
	return caps
}

// BadRateBound returns the exact one-sided 95% (Clopper-Pearson) bound: the rate at which so few bad
// samples would turn up only 5% of the time.
func BadRateBound(bad, samples int) float64 {
	if bad == samples {
		return 1
	}
	low, high := 0.0, 1.0
	for range 50 {
		if rate := (low + high) / 2; chanceOfAtMost(bad, samples, rate) > 1-confidence {
			low = rate
		} else {
			high = rate
		}
	}
	return high
}

// chanceOfAtMost is the binomial distribution function, in logarithms so that no term underflows early.
func chanceOfAtMost(k, n int, rate float64) float64 {
	term, odds := float64(n)*math.Log1p(-rate), math.Log(rate)-math.Log1p(-rate)
	sum := 0.0
	for i := range k + 1 {
		sum += math.Exp(term)
		term += math.Log(float64(n-i)/float64(i+1)) + odds
	}
	return sum
}
