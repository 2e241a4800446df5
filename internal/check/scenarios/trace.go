package scenarios

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// A tracer fills in a measure's Scenarios. It stands before the sides, to tell what a restart reaches from what scenarios do.
type tracer struct {
	observer.Sides
	side    int
	measure *check.Measure
	// untold was reached by scenarios that the runner has yet to name.
	untold probe.Reached
}

// traced returns options with which the runner's visible scenarios are traced on one more side. Its service must have just been started.
func traced(ctx context.Context, options observer.Options, side int, measure *check.Measure) observer.Options {
	if measure == nil || measure.Probe == nil {
		return options
	}
	t := &tracer{Sides: options.Sides, side: side, measure: measure, untold: probe.Reached{}}
	started := t.take(ctx)
	if measure.Scenarios == nil {
		measure.Scenarios, measure.BeforeScenarios = map[string]probe.Reached{}, measure.Probe.Profile()
	}
	t.credit(started, "")
	others := options.Ran
	options.Sides = t
	options.Ran = func(ids []string) {
		t.untold.Add(t.take(ctx))
		t.credit(t.untold, ids...)
		clear(t.untold)
		if others != nil {
			others(ids)
		}
	}
	return options
}

// discount notes the scenarios whose lines and texts do not count as run. A replaced one has rightly run the baseline's.
func discount(measures check.Measures, scenarios []result.Scenario) {
	for side, m := range bySide(measures) {
		if m == nil {
			continue
		}
		for _, s := range scenarios {
			m.Discounted[s.ID] = s.Outcome == decide.Awaiting || s.Outcome == decide.Replaced && side == wire.PR
		}
	}
}

func (t *tracer) take(ctx context.Context) probe.Reached {
	_ = t.measure.Probe.Collect(ctx) // it fails only with ctx, which ends the runner too
	return t.measure.Probe.TakeTrace().All()
}

func (t *tracer) credit(reached probe.Reached, ids ...string) {
	if len(reached) == 0 {
		return
	}
	for _, id := range ids {
		if t.measure.Scenarios[id] == nil {
			t.measure.Scenarios[id] = probe.Reached{}
		}
		t.measure.Scenarios[id].Add(reached)
	}
}

// Restart implements [observer.Sides].
func (t *tracer) Restart(ctx context.Context, sides []int) error {
	if !slices.Contains(sides, t.side) {
		return t.Sides.Restart(ctx, sides)
	}
	t.untold.Add(t.take(ctx))
	err := t.Sides.Restart(ctx, sides)
	t.credit(t.take(ctx), "")
	return err
}
