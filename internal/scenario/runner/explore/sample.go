package explore

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// sample is what the sides made of one variation in one replay.
type sample struct {
	was, now diff.Exchange
	// request is the baseline's, whole.
	request diff.Request
	// wasLater and nowLater are the scenario's later exchanges. They count if complete, which is false if another variation
	// has changed something since.
	wasLater, nowLater []diff.Exchange
	complete           bool
	// start and number place it among the runs of a confirmation.
	start, number int
}

// direct returns the varied exchanges, and later those that followed, as far as they were for the same steps.
func (s sample) direct() (was, now []diff.Exchange) {
	return []diff.Exchange{s.was}, []diff.Exchange{s.now}
}

func (s sample) later() (was, now []diff.Exchange) {
	for i := range min(len(s.wasLater), len(s.nowLater)) {
		before, after := s.wasLater[i], s.nowLater[i]
		if before.Site != after.Site {
			break
		}
		if !before.Failed() || !after.Failed() {
			before.Site, after.Site = fmt.Sprint(i), fmt.Sprint(i)
			was, now = append(was, before), append(now, after)
		}
	}
	return was, now
}

func (s sample) outcomesDiffer() bool { return s.was.Outcome() != s.now.Outcome() }

func (s sample) isLimited() bool {
	limited := func(e diff.Exchange) bool { return e.Reply.Status == http.StatusTooManyRequests }
	return slices.ContainsFunc(slices.Concat(s.wasLater, s.nowLater, []diff.Exchange{s.was, s.now}), limited)
}

// rigour is how samples are weighed.
type rigour bool

// roughly takes whatever all of a few samples show. strictly asks for the runs and the starts that the response diff does.
const roughly, strictly rigour = false, true

func (x *explorer) weigh(samples []sample, how rigour, part func(sample) (was, now []diff.Exchange)) ([]diff.Change, diff.Evidence) {
	const leastRuns = 3
	if how == roughly && len(samples) < leastRuns {
		samples = slices.Repeat(samples, leastRuns)
	}
	var baseline, change []diff.Run
	for i, s := range samples {
		if how == roughly {
			s.start, s.number = 0, i+1
		}
		was, now := part(s)
		baseline = append(baseline, diff.Run{Start: s.start, Number: s.number, Exchanges: was})
		change = append(change, diff.Run{Start: s.start, Number: s.number, Exchanges: now})
	}
	comparer := x.comparer
	comparer.Restartable = how == strictly
	return comparer.Weigh(baseline, change)
}

// lateExit is how long after its reply a request may end a service, and still be blamed.
const lateExit = 100 * time.Millisecond

// sample replays a step with a batch of variations, and returns a sample for each of the first that both sides got. It leaves the
// sides up. watched says to look for an exit even if every request was answered.
func (x *explorer) sample(ctx context.Context, s *step, batch []variation, sides order, watched bool) (samples []sample, ended bool) {
	both := x.replay(ctx, s.script, s, batch, sides)
	pr, baseline := both[wire.PR], both[wire.Baseline]
	down := x.restartIfEnded(both)
	if watched && x.used && x.sides.Ended(wire.PR, lateExit) {
		down = [2]bool{wire.PR: true, wire.Baseline: x.sides.Ended(wire.Baseline, lateExit)}
		x.restart()
	}
	if ctx.Err() != nil {
		return nil, false
	}
	count := min(len(pr.varied), len(baseline.varied))
	for i := range count {
		samples = append(samples, sample{was: baseline.varied[i], now: pr.varied[i], request: baseline.sent[i]})
	}
	for i := range samples {
		got, last := &samples[i], &samples[count-1]
		if watched && down[wire.PR] {
			got.now.NoReply = httpclient.Disconnected
		}
		if watched && down[wire.Baseline] {
			got.was.NoReply = httpclient.Disconnected
		}
		got.was.Denied = batch[i].isDenied(s, &got.was)
		quiet := !last.was.Succeeded() && !last.now.Succeeded() || !writes(last.request.Method)
		got.complete = !writes(got.request.Method) || len(pr.varied) == len(baseline.varied) && (got == last || quiet)
		if got.complete && writes(got.request.Method) && !down[wire.PR] && !down[wire.Baseline] {
			got.wasLater, got.nowLater = baseline.later(), pr.later()
		}
	}
	return samples, down[wire.PR]
}
