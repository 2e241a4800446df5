package calibration

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

const (
	maxBars   = 48
	maxPoints = 150
)

// chart is drawn in a square of 100 by 100 from the top left, which the page
// stretches. Its labels are HTML, so they keep their size on a phone.
type chart struct {
	Title, Note string
	// Ticks label the y axis from the top, evenly; From and To the ends of the x axis.
	Ticks    []string
	From, To string
	Line     string
	// Limit is the height of a dashed line, or 0.
	Limit float64
	Bars  []bar
}

type bar struct {
	X, Y, Width, Height float64
	Class               trust.Class
	Title               string
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// charts returns none until there is a sample.
func (r Record) charts(h History) []chart {
	if len(h.Samples) == 0 {
		return nil
	}
	start := slices.MinFunc(h.Samples, func(a, b Sample) int { return a.Time.Compare(b.Time) }).Time
	span := max(r.Now.Sub(start), time.Second)
	x := func(t time.Time) float64 { return 100 * min(max(float64(t.Sub(start))/float64(span), 0), 1) }
	level, samples := levelChart(h, x), sampleChart(h.Samples, x, start, span)
	level.From, level.To, samples.From, samples.To = day(start), day(r.Now), day(start), day(r.Now)
	return []chart{level, samples, boundChart(h.Samples, r.Policy)}
}

func levelChart(h History, x func(time.Time) float64) chart {
	y := func(level decide.Level) float64 { return 100 - 100*float64(level)/float64(decide.TrustHigh) }
	ticks := []string{"HIGH", "MEDIUM", "LOW", "NONE"}
	c := chart{Title: "Trust level", Note: "ALLOW needs the dashed line.", Ticks: ticks, Line: "M0 100", Limit: y(decide.TrustMedium)}
	for _, e := range h.Events {
		var level decide.Level
		if level.UnmarshalText([]byte(e.Level)) == nil {
			c.Line += fmt.Sprintf("H%.2fV%.2f", x(e.Time), y(level))
		}
	}
	c.Line += fmt.Sprintf("H100V%.2f", y(h.Level))
	return c
}

func sampleChart(samples []Sample, x func(time.Time) float64, start time.Time, span time.Duration) chart {
	periods := min(maxBars, int(span/(24*time.Hour))+1)
	counts, totals := make([]map[trust.Class]int, periods), make([]int, periods)
	for _, s := range samples {
		i := min(int(x(s.Time)/100*float64(periods)), periods-1)
		if totals[i]++; counts[i] == nil {
			counts[i] = map[trust.Class]int{}
		}
		counts[i][s.Class]++
	}
	top, width := (slices.Max(totals)+1)/2*2, 100/float64(periods)
	c := chart{Title: "Samples", Ticks: []string{fmt.Sprint(top), fmt.Sprint(top / 2), "0"}}
	for i, period := range counts {
		y := 100.0
		for _, class := range []trust.Class{trust.Bad, trust.Disagreement, trust.Good} {
			if n := period[class]; n > 0 {
				height := 100 * float64(n) / float64(top)
				y -= height
				from := start.Add(span / time.Duration(periods) * time.Duration(i))
				label := fmt.Sprintf("%d %s from %s", n, class, day(from))
				c.Bars = append(c.Bars, bar{width * (float64(i) + 0.1), y, width * 0.8, height, class, label})
			}
		}
	}
	return c
}

// boundChart has a logarithmic scale: the bound falls from near 100% to near the limit.
func boundChart(samples []Sample, policy trust.Policy) chart {
	y := func(rate float64) float64 { return min(-100*math.Log10(rate)/3, 100) }
	c := chart{
		Title: "95% upper bound on the bad rate", Ticks: []string{"100%", "10%", "1%", "0.1%"}, Line: "M0 0", Limit: y(policy.MaxBadRate),
		Note: fmt.Sprintf("Over the latest %d samples at each point. The dashed line is max_bad_rate.", policy.LongestSpan()),
		From: "no samples", To: fmt.Sprint(len(samples)),
	}
	points := min(maxPoints, len(samples))
	for i := 1; i <= points; i++ {
		end, bad := i*len(samples)/points, 0
		window := samples[max(end-policy.LongestSpan(), 0):end]
		for _, s := range window {
			if s.Class == trust.Bad {
				bad++
			}
		}
		c.Line += fmt.Sprintf("L%.2f %.2f", 100*float64(end)/float64(len(samples)), y(trust.BadRateBound(bad, len(window))))
	}
	return c
}
