package runner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// lateExit is how long after a reply an exit is still put down to its request.
const lateExit = 500 * time.Millisecond

// side is one of the job's targets.
type side struct {
	index int
	// inUse is shared by ordinary runs. A restart, and a run that may end the service, have it to themselves.
	inUse  sync.RWMutex
	client *httpclient.Client
	stubs  *stub.Address
	// down is true from when an exit is noticed until the restart.
	down atomic.Bool
}

// connect points the side at a target.
func (s *side) connect(job *wire.Job, target wire.Target) (err error) {
	s.stubs = target.Stubs
	s.client, err = httpclient.NewClient(job.Reach(target))
	return err
}

// trouble is what a scenario has done to the services so far.
type trouble struct {
	// exits is true once it has ended either side's. Both are then watched alike, so that their exits can be compared.
	exits atomic.Bool
	// exitsLate is true for a side that it ends only after the last reply, and inspected for one on which it has failed.
	exitsLate, inspected [2]bool
}

// runOn makes one run on one side, and leaves that side up. An exit may be the work of an earlier
// or a concurrent scenario, so the run fails for it only if it also ends a fresh service that it has to itself.
func (t *trial) runOn(ctx context.Context, s *side, number int) (run wire.Run, problem *wire.Failure) {
	if !t.trouble.exits.Load() {
		s.inUse.RLock()
		run, problem = t.once(ctx, s, number)
		down := problem == nil && t.isSuspicious(ctx, s, run) && t.inspect(s, run, 0) != ""
		s.inUse.RUnlock()
		if !down {
			return run, problem
		}
	}

	s.inUse.Lock()
	defer s.inUse.Unlock()
	t.restartIfDown(s)
	if run, problem = t.once(ctx, s, number); problem != nil || ctx.Err() != nil {
		return run, problem
	}
	var patience time.Duration
	if !t.trouble.exits.Load() || t.trouble.exitsLate[s.index] {
		patience = lateExit
	}
	if run.Exit = t.inspect(s, run, patience); run.Exit == "" {
		return run, nil
	}
	t.trouble.exits.Store(true)
	t.trouble.exitsLate[s.index] = !run.Disconnected()
	t.restartIfDown(s)
	if run.Passed {
		run.Passed, run.Failure = false, t.engine.Failure(wire.Crash, t.file.Path+": "+run.Exit+" after its last reply")
	} else {
		run.Failure.Message += "; " + run.Exit
	}
	return run, nil
}

// isSuspicious reports whether a run gives cause to ask if its side is up. Not every
// failure does, as asking sends a request: behind a proxy, the first is the one that would show it.
func (t *trial) isSuspicious(ctx context.Context, s *side, run wire.Run) bool {
	failed := !run.Passed && (run.Unanswered() || !t.trouble.inspected[s.index])
	return t.job.Watched && ctx.Err() == nil && (failed || run.Disconnected())
}

// inspect returns how the side's service has ended, or "" if it is up.
func (t *trial) inspect(s *side, run wire.Run, patience time.Duration) string {
	t.trouble.inspected[s.index] = t.trouble.inspected[s.index] || !run.Passed
	answer := t.parent.ask(wire.Report{Inspect: &wire.Inspection{
		Side: s.index, Scenario: t.file.ID, Patience: patience, Disconnected: run.Disconnected(), ServerError: run.ServerError,
	}})
	if answer.Exit != "" {
		s.down.Store(true)
	}
	return answer.Exit
}

// showLateTraces lets the parent read the output again after the last run, as some servers print a trace only after their 500.
func (t *trial) showLateTraces(ctx context.Context, result *wire.FileResult) {
	for side, runs := range result.Runs {
		if t.job.Watched && ctx.Err() == nil && slices.ContainsFunc(runs, wire.Run.FailedWith500) {
			t.parent.ask(wire.Report{Inspect: &wire.Inspection{Side: side, Scenario: t.file.ID, OnlyOutput: true}})
		}
	}
}

// awaitLateExits lets the parent see an exit that follows the last reply. The sides are started afresh before any further use.
func (w *worker) awaitLateExits() {
	if !w.job.Watched {
		return
	}
	patience := lateExit
	for _, s := range w.sides {
		w.parent.ask(wire.Report{Inspect: &wire.Inspection{Side: s.index, Patience: patience}})
		patience = 0 // the wait was for all of them
	}
}

func (w *worker) restartIfDown(s *side) {
	if s.down.Load() {
		w.restart(s.index)
	}
}

// restart starts sides afresh. No run may be using them.
func (w *worker) restart(sides ...int) {
	targets := w.parent.ask(wire.Report{Restart: sides}).Targets
	for _, i := range sides {
		if err := w.sides[i].connect(w.job, targets[i]); err != nil {
			panic(err) // the gate made the address, and the rest of the job was validated
		}
		w.sides[i].down.Store(false)
	}
}
