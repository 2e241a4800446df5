package runner

import (
	"context"
	"io"

	"github.com/sigil-ci/sigil-ci/internal/base/memlimit"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// worker takes a job through its two phases.
type worker struct {
	job     *wire.Job
	plan    evidence.Plan
	engine  *engine.Engine
	sides   []*side
	parent  *parent
	journal *evidence.Writer
}

func newWorker(job *wire.Job, memory memlimit.Limit, parent *parent, journal io.Writer) (*worker, error) {
	w := &worker{job: job, plan: job.Plan(), engine: engine.New(job, memory.Reserve), parent: parent}
	for i := range job.Targets {
		w.sides = append(w.sides, &side{index: i})
	}
	w.journal = evidence.NewWriter(journal, w.plan)
	return w, w.connect(job.Targets)
}

// connect points the first sides at targets.
func (w *worker) connect(targets []wire.Target) error {
	for i, target := range targets {
		if err := w.sides[i].connect(w.job, target); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) visible(ctx context.Context) (evidence.Stop, error) {
	p := &phase{worker: w, files: w.job.Scenarios, last: w.job.Holdouts == 0, apart: w.job.Apart}
	for i, texts := range w.job.Sought {
		p.searches[i] = sought.For(texts)
	}
	p.traced = w.job.Traced
	if w.job.Diff && len(w.sides) == 2 {
		comparer, err := w.engine.Comparer()
		if err != nil {
			return "", err
		}
		comparer.Restartable = w.job.Restartable
		p.comparer = &comparer
	}
	return p.run(ctx,
		func(i int) { w.journal.StartFile(w.plan.Files[i]) },
		func(r *wire.FileResult) { w.journal.EndFile(evidence.File{ID: r.ID, Digest: r.Digest}, r.Counts()) }), nil
}

func (w *worker) holdouts(ctx context.Context, given wire.HoldoutPhase) evidence.Stop {
	if given.Skip && w.job.Holdouts > 0 {
		return evidence.HoldoutsSkipped
	}
	if given.Skip {
		return evidence.Finished
	}
	w.engine = w.engine.WithHelpers(given.Helpers)
	p := &phase{worker: w, files: given.Scenarios, last: true}
	return p.run(ctx,
		func(int) { w.journal.StartHoldout() },
		func(r *wire.FileResult) {
			if r.LoadError == nil {
				w.journal.EndHoldout()
			}
		})
}

// declare does a job that only loads its scenarios. One that cannot load is left out, and says why when it is run.
func (w *worker) declare() error {
	ctx, cancel := context.WithTimeout(context.Background(), w.job.Budget)
	defer cancel()
	declared := wire.Declared{Scenarios: map[string]wire.Meta{}}
	for _, file := range w.job.Scenarios {
		if loaded, problem := w.engine.Load(ctx, file); problem == nil {
			declared.Scenarios[file.ID] = loaded.Meta
		}
	}
	w.parent.send(wire.Report{Declared: &declared})
	return w.parent.sendErr
}
