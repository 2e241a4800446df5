package runner

import (
	"context"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// mayLackState reports whether a scenario may fail on the baseline only because the extra runs of earlier ones have used
// something up, such as stock or a rate limit. That would excuse a regression.
func (t *trial) mayLackState(f chance.Failures) bool {
	if f.OnBaseline() < f.Runs || f.OnChange() == 0 || f.Costly || t.redoing || t.file.Unbuilt {
		return false
	}
	// Where it cannot be tried, it takes a sign that something did run out.
	return t.afterExtra && (t.job.Restartable || t.ranOut.Load())
}

// redo gives those scenarios their runs again, on fresh sides on which the others have had only the runs that they must.
func (p *phase) redo(ctx context.Context, first []*trial) {
	lacks := func(t *trial) bool { return t.doubts.settled == wire.UsedUp }
	for len(first) > 0 && !lacks(first[len(first)-1]) {
		first = first[:len(first)-1]
	}
	if len(first) == 0 || !p.job.Restartable {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, p.partOfBudget(ctx, replayShare))
	defer cancel()
	again := &phase{worker: p.worker, files: p.files, last: true, comparer: p.comparer, redoing: true}
	trials := make([]*trial, len(first))
	p.restart(wire.PR, wire.Baseline)
	p.each(ctx, len(trials), func(int) {}, func(i int) {
		t := &trial{phase: again, file: first[i].file}
		if trials[i] = t; !lacks(first[i]) {
			t.doubts.runs, t.doubts.background = min(first[i].doubts.runs, p.job.Runs), true
			t.replay(ctx, 0, 0)
		} else if result := t.run(ctx, 0); t.going(ctx) {
			p.parent.send(wire.Report{Redone: result})
		}
	})
	if ctx.Err() == nil {
		again.replay(ctx, trials)
	}
}
