package runner

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// replayShare is how much of the remaining budget the fresh starts may take.
	replayShare = 0.8
	// sharedAfter is how often both sides must fail in the same run for the baseline's failures not to be chance.
	sharedAfter = 4
)

// doubts is what a scenario's first runs left for fresh starts to settle.
type doubts struct {
	// runs is how many of them are made again. They change the service's state, so they are even if nothing is in doubt.
	runs int
	// failures are those of the first start, and replayed those of the others.
	failures, replayed chance.Failures
	suspects           []suspect
	// settled is the worst that has become of a suspect.
	settled wire.FreshStart
	changes []diff.Change
	// background is true if its runs are made only for their effect on the service, and its result stands.
	background bool
}

// suspect is a run that failed on the change, and may have done so only because the service was new.
type suspect struct {
	number int
	// returns counts the fresh starts after which it failed on the change alone, and shared all in which it failed on both sides.
	returns, shared int
}

// noteDoubts picks, among the first runs, the failures that would otherwise pass for flakes.
func (t *trial) noteDoubts(result *wire.FileResult, first int) {
	f, pr, baseline := result.Failures(), result.Runs[wire.PR], result.Runs[wire.Baseline]
	t.doubts = doubts{runs: first, failures: f, changes: result.Changes}
	t.releaseReplies()
	steady := f.OnBaseline() == f.Runs || f.OnChange() == f.Runs && f.Worse(len(t.files))
	if f.Costly && (steady || t.trouble.exits.Load()) {
		t.doubts.runs = 0 // it would take long, or end the service again
	}
	if !t.job.Restartable && !pr[0].Passed && baseline[0].Passed {
		t.doubts.settled = wire.Doubtful
	}
	if t.mayLackState(f) {
		t.doubts.settled = wire.UsedUp
	}
	for number := range t.doubts.runs {
		switch {
		case steady || !t.job.Restartable || pr[number].Passed:
		case baseline[number].Passed:
			t.doubts.suspects = append(t.doubts.suspects, suspect{number: number})
		case 2*f.OnBaseline() < f.Runs: // the baseline's failure may be a coincidence
			t.doubts.suspects = append(t.doubts.suspects, suspect{number: number, shared: 1})
		}
	}
	result.Provisional = t.doubts.provisional()
}

func (d *doubts) provisional() wire.Provisional {
	sofar := wire.Provisional{FreshStart: d.settled, Replayed: d.replayed, Changes: d.changes}
	if len(d.suspects) > 0 {
		sofar.FreshStart = wire.Pending
	}
	return sofar
}

func (t *trial) inDoubt() bool {
	return t.doubts.runs > 0 && (len(t.doubts.suspects) > 0 || t.replies.wanted != diff.Enough)
}

// replay starts both sides afresh and makes the same runs in the same order, up to the last
// scenario that is in doubt, for as long as one is. One start serves all doubts, as starts can be slow.
func (p *phase) replay(ctx context.Context, trials []*trial) {
	ctx, cancel := context.WithTimeout(ctx, p.partOfBudget(ctx, replayShare))
	defer cancel()
	suspects := 0
	for _, t := range trials {
		suspects += len(t.doubts.suspects)
	}
	count := p.toLastDoubt(trials)
	for start := 1; start < diff.MaxStarts && count > 0 && ctx.Err() == nil; start++ {
		before, _ := failedAlone(trials)
		p.restart(wire.PR, wire.Baseline)
		p.each(ctx, count, func(int) {}, func(i int) { trials[i].replay(ctx, start, suspects) })
		// A fault can come back in another run, as when concurrent scenarios race to be first. With a quiet baseline, that is followed up.
		if change, baseline := failedAlone(trials); change <= before || baseline > 0 || chance.WorseInAll(change, baseline) {
			count = p.toLastDoubt(trials)
		}
	}
}

// toLastDoubt counts the scenarios up to the last that is in doubt, and those that may have run beside it.
func (p *phase) toLastDoubt(trials []*trial) int {
	for i, t := range slices.Backward(trials) {
		if t.inDoubt() {
			return min(i+p.job.Concurrency, len(trials))
		}
	}
	return 0
}

// failedAlone counts the runs that failed on one side alone, in the scenarios that could still be flakes.
func failedAlone(trials []*trial) (change, baseline int) {
	for _, t := range trials {
		first, again := t.doubts.failures, t.doubts.replayed
		if max(first.OnChange(), first.OnBaseline()) < first.Runs && t.doubts.settled != wire.Repeated {
			change, baseline = change+first.Change+again.Change, baseline+first.Baseline+again.Baseline
		}
	}
	return change, baseline
}

// replay makes the scenario's first runs again, and reports what that has shown.
func (t *trial) replay(ctx context.Context, start, suspects int) {
	if t.doubts.runs == 0 {
		return
	}
	t.loaded, t.problem = t.engine.Load(ctx, t.file)
	defer func() { t.loaded = nil }()
	t.trouble.inspected = [2]bool{} // so that the sides get the same requests as at first
	for number := 0; number < t.doubts.runs && t.going(ctx); number++ {
		if runs := t.together(ctx, number); t.going(ctx) {
			t.doubts.observe(number, runs, suspects)
			t.keepReplies(runs, start, number)
		}
	}
	if t.replies.wanted != diff.Enough {
		t.doubts.changes = t.weighReplies()
		t.releaseReplies()
	}
	if !t.doubts.background {
		t.parent.send(wire.Report{Recheck: &wire.Recheck{ID: t.file.ID, Provisional: t.doubts.provisional()}})
	}
}

// observe takes in a run that was made again. suspects counts those of the whole phase.
func (d *doubts) observe(number int, runs round, suspects int) {
	d.replayed.Add(!runs[wire.PR].Passed, !runs[wire.Baseline].Passed)
	i := slices.IndexFunc(d.suspects, func(s suspect) bool { return s.number == number })
	if i < 0 {
		return
	}
	switch s := &d.suspects[i]; {
	case runs[wire.PR].Passed:
		if s.returns > 0 {
			d.settled = wire.Doubtful
		}
		d.suspects = slices.Delete(d.suspects, i, i+1)
	case runs[wire.Baseline].Passed:
		if s.returns++; s.returns >= d.failures.ReturnsToConfirm(suspects) {
			d.settled, d.suspects = wire.Repeated, nil
		}
	default:
		if s.shared++; s.shared >= sharedAfter && s.returns == 0 {
			d.suspects = slices.Delete(d.suspects, i, i+1)
		}
	}
}
