package runner

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/base/memlimit"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// worker takes a job through its two phases.
type worker struct {
	job     *wire.Job
	plan    evidence.Plan
	engine  *engine.Engine
	sides   []*httpclient.Client
	journal *evidence.Writer
	// diffing is true while replies are compared, which a holdout's never are.
	diffing  bool
	comparer diff.Comparer

	mu      sync.Mutex
	reports *json.Encoder
	sendErr error
}

func newWorker(job *wire.Job, memory memlimit.Limit, reports, journal io.Writer) (*worker, error) {
	w := &worker{job: job, plan: job.Plan(), engine: engine.New(job, memory.Reserve), reports: json.NewEncoder(reports)}
	w.sides = make([]*httpclient.Client, len(job.Targets))
	var err error
	if w.comparer, err = w.engine.Comparer(); err != nil {
		return nil, err
	}
	w.diffing = job.Diff && len(w.sides) == 2
	w.journal = evidence.NewWriter(journal, w.plan)
	return w, w.connect(job.Targets)
}

// connect points the first sides at targets.
func (w *worker) connect(targets []wire.Target) (err error) {
	for i, target := range targets {
		if w.sides[i], err = httpclient.NewClient(w.job.Reach(target)); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) visible(ctx context.Context) evidence.Stop {
	return w.phase(ctx, w.job.Scenarios,
		func(i int) { w.journal.StartFile(w.plan.Files[i]) },
		func(r *wire.FileResult) { w.journal.EndFile(evidence.File{ID: r.ID, Digest: r.Digest}, r.Counts()) })
}

func (w *worker) holdouts(ctx context.Context, phase wire.HoldoutPhase) evidence.Stop {
	if phase.Skip && w.job.Holdouts > 0 {
		return evidence.HoldoutsSkipped
	}
	if phase.Skip {
		return evidence.Finished
	}
	w.engine = w.engine.WithHelpers(phase.Helpers)
	w.diffing = false
	return w.phase(ctx, phase.Scenarios,
		func(int) { w.journal.StartHoldout() },
		func(r *wire.FileResult) {
			if r.LoadError == nil {
				w.journal.EndHoldout()
			}
		})
}

// phase starts the files in order, as many at once as the job allows, and sends
// each result when it is ready. A file that the budget cuts short has none.
func (w *worker) phase(ctx context.Context, files []scenario.File, started func(i int), ended func(*wire.FileResult)) evidence.Stop {
	var running sync.WaitGroup
	slots := make(chan struct{}, w.job.Concurrency)
	finished := make(chan struct{}, len(files))
	for i, file := range files {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		started(i)
		running.Go(func() {
			defer func() { <-slots }()
			if result := w.runFile(ctx, file); ctx.Err() == nil {
				ended(result)
				w.send(wire.Report{Result: result})
				finished <- struct{}{}
			}
		})
	}
	running.Wait()
	stop := evidence.Finished
	if len(finished) < len(files) {
		stop = evidence.OutOfBudget
	}
	w.send(wire.Report{PhaseEnd: stop})
	return stop
}

func (w *worker) send(report wire.Report) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sendErr == nil {
		w.sendErr = w.reports.Encode(report)
	}
}
