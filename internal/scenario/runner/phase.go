package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// phase is the visible scenarios, or the holdouts.
type phase struct {
	*worker
	files []scenario.File
	// last is false if another phase needs some of the budget.
	last bool
	// comparer is nil unless replies are compared, which a holdout's never are.
	comparer *diff.Comparer
	// searches are nil unless texts are sought in a side's replies, as they never are in a holdout's.
	searches [2]*sought.Search
	// traced is true if the parent is told which scenarios have run, as it never is of the holdouts.
	traced bool
	// apart is [wire.Job.Apart].
	apart int
	// redoing is true if the scenarios have all had their runs once.
	redoing bool

	// extraRuns counts the runs beyond those that each scenario must have, and ranOut is true once one has failed on both sides.
	extraRuns atomic.Int64
	ranOut    atomic.Bool
	// spareUsed is how much of the job's spare time is gone, and keptBytes how much the replies that wait for a fresh start hold.
	spareUsed, keptBytes atomic.Int64
}

// run gives each file its runs and sends its result when that is ready, then tries what is
// left in doubt on fresh sides. A file that the budget cuts short has no result.
func (p *phase) run(ctx context.Context, started func(i int), ended func(*wire.FileResult)) evidence.Stop {
	trials := make([]*trial, len(p.files))
	var finished atomic.Int64
	runRange := func(from, to int, apart bool) {
		var told *batches
		if p.traced {
			told = newBatches(p.parent, to-from)
		}
		p.each(ctx, to-from, func(i int) { started(from + i) }, func(i int) {
			t := p.newTrial(p.files[from+i], apart)
			trials[from+i] = t
			var result *wire.FileResult
			told.during(t.file.ID, func() { result = t.run(ctx, p.spareFor(from+i)) })
			if ctx.Err() == nil {
				ended(result)
				p.parent.send(wire.Report{Result: result})
				finished.Add(1)
			}
		})
		told.finish()
	}
	runRange(0, len(p.files)-p.apart, false)
	runRange(len(p.files)-p.apart, len(p.files), true)
	stop := evidence.Finished
	if int(finished.Load()) < len(p.files) {
		stop = evidence.OutOfBudget
	} else if len(p.files) > 0 {
		p.awaitLateExits()
		p.replay(ctx, trials)
		p.redo(ctx, trials)
	}
	p.parent.send(wire.Report{PhaseEnd: stop})
	return stop
}

func (p *phase) newTrial(file scenario.File, apart bool) *trial {
	t := &trial{phase: p, file: file, searches: p.searches}
	if apart {
		for i, texts := range p.job.Sought {
			t.searches[i] = sought.For(texts)
		}
	}
	return t
}

// each starts work for 0 to count-1 in order, as many at once as the job allows, until ctx ends.
func (p *phase) each(ctx context.Context, count int, started, work func(i int)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, p.job.Concurrency)
	for i := range count {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		started(i)
		running.Go(func() {
			defer func() { <-slots }()
			work(i)
		})
	}
	running.Wait()
}

// spareFor returns the spare time that a file may use: up to three times an even share, as most files need far less than one.
func (p *phase) spareFor(file int) time.Duration {
	left := p.job.Spare*time.Duration(p.job.Concurrency) - time.Duration(p.spareUsed.Load())
	return min(3*left/time.Duration(len(p.files)-file), left/time.Duration(p.job.Concurrency))
}

// partOfBudget returns a part of the time that is left. If holdouts follow, it is a part of half that.
func (p *phase) partOfBudget(ctx context.Context, part float64) time.Duration {
	deadline, _ := ctx.Deadline()
	if !p.last {
		part /= 2
	}
	return time.Duration(part * float64(time.Until(deadline)))
}
