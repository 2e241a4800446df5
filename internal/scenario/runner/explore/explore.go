// Package explore looks for changed replies where no scenario asks. It replays a scenario on both sides with one request varied,
// and has package diff compare the replies. Start at [Run].
//
// The search runs on sides that are in whatever state it has left them, and only raises suspicions. A difference is reported
// once it has come back on fresh sides that get nothing else, so that what an earlier difference left behind is never taken for one.
package explore

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Sides are the two services, by [wire.PR] and [wire.Baseline]. Client, Stubs and Reset are called for both at once.
type Sides interface {
	Client(side int) *httpclient.Client
	// Stubs is nil for a side that has none.
	Stubs(side int) *stub.Address
	// Reset sends the reset hooks, and reports whether they worked.
	Reset(ctx context.Context, side int) bool
	// Restart starts both afresh.
	Restart()
	// Ended reports whether a service is down, or goes down within patience.
	Ended(side int, patience time.Duration) bool
}

// explorer is one exploration.
type explorer struct {
	wire.Exploration
	seed     string
	sides    Sides
	comparer diff.Comparer

	began time.Time
	// confirming is the time that has gone into confirming, up to the start of the confirmation under way, if there is one.
	confirming      time.Duration
	confirmingSince time.Time
	// replays numbers them, for their seeds. starts counts the restarts, and used is true once the last has had a replay.
	replays, starts int
	used            bool

	// endpoints holds a step for each that a scenario calls, and expanded the others that a variation has found.
	endpoints map[string]*step
	expanded  map[string]bool
	// donors has a step of each user.
	donors []*step
	// featurePlans are the successes that the fulfilled scenarios plan for their stubs.
	featurePlans []outbound.Plan
	// known holds the differences that need no variation, and found those that have been reported.
	known, found map[identity]bool
	// random holds the fields with a word that differs in any run, such as an id. Knowing them spares most variations a second replay.
	random map[identity]bool
	// dismissed holds the differences that once did not come back on fresh sides.
	dismissed map[identity]bool
	// ignored remembers what the baseline makes of a name. costly counts the variations of a place that were slow or fatal.
	ignored map[site]bool
	costly  map[site]int
	result  wire.Explored
}

// Run does a job's exploration. Its sides must reach nothing but their own services.
func Run(ctx context.Context, job *wire.Job, e *engine.Engine, sides Sides) (wire.Explored, error) {
	comparer, err := e.Comparer()
	if err != nil {
		return wire.Explored{}, err
	}
	x := &explorer{
		Exploration: *job.Explore, seed: job.Seed, sides: sides, comparer: comparer,
		endpoints: map[string]*step{}, expanded: map[string]bool{},
		known: map[identity]bool{}, found: map[identity]bool{}, random: map[identity]bool{}, dismissed: map[identity]bool{},
		ignored: map[site]bool{}, costly: map[site]int{},
	}
	sides.Restart()
	x.began = time.Now()
	scripts := x.survey(ctx, e, job.Scenarios)
	x.result.Scenarios = len(scripts)
	for groups := x.plan(scripts); len(groups) > 0; groups = groups[1:] {
		if !x.searching(ctx) {
			x.result.OutOfTime = true
			break
		}
		groups = append(groups[:1:1], append(x.search(ctx, groups[0]), groups[1:]...)...)
	}
	return x.result, nil
}

// searching reports whether there is time to try another variation, and to confirm what it shows.
func (x *explorer) searching(ctx context.Context) bool {
	return time.Since(x.began)-x.confirming < x.Search && x.mayConfirm(ctx)
}

func (x *explorer) mayConfirm(ctx context.Context) bool {
	spent := x.confirming
	if !x.confirmingSince.IsZero() {
		spent += time.Since(x.confirmingSince)
	}
	return ctx.Err() == nil && spent < x.Confirm
}

// chargeConfirming puts the time until its result is called on the budget for confirming.
func (x *explorer) chargeConfirming() (stop func()) {
	if !x.confirmingSince.IsZero() {
		return func() {}
	}
	x.confirmingSince = time.Now()
	return func() { x.confirming, x.confirmingSince = x.confirming+time.Since(x.confirmingSince), time.Time{} }
}

// restart starts both sides afresh, unless they still are fresh.
func (x *explorer) restart() {
	if x.used {
		x.sides.Restart()
		x.starts, x.used = x.starts+1, false
	}
}
