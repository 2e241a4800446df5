// Package observer starts the runner process and checks that it did all its
// work. One Session serves one eval: Start, Visible, then Holdouts or
// SkipHoldouts, then Finish.
//
// Holdouts travel only over pipes. Every error and the evidence record are fit
// for the author to read; the results that Holdouts returns are not.
package observer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/memlimit"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/mask"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const defaultGrace = 15 * time.Second

// Options says how to start the runner.
type Options struct {
	// Args make this program the runner, and are [wire.Command] if empty.
	Args []string
	// Progress, if set, is called from Visible as each scenario finishes.
	Progress func(done, total int, result wire.FileResult)
	// Sides, if set, answers the runner's questions about the sides during the visible scenarios.
	Sides Sides
	// Ran, if set, is told which visible scenarios have been running since it was last called. No other begins until it returns.
	Ran func(ids []string)
	// Grace is how long past its budget the runner may live; 15 seconds if unset.
	Grace time.Duration
}

// Sides looks after the services for the runner. An error ends the run, and is not published.
type Sides interface {
	// Targets returns where the sides answer now.
	Targets() []wire.Target
	// Inspect returns how a side's service has ended, or "" if it is up.
	Inspect(context.Context, wire.Inspection) (exit string, _ error)
	// Restart starts some sides afresh.
	Restart(ctx context.Context, sides []int) error
}

type stage int

const (
	inVisible stage = iota
	betweenPhases
	ended
)

// Session is one runner process. Its methods are not for concurrent use; cancel
// the context to stop it from elsewhere.
type Session struct {
	job      wire.Job
	progress func(done, total int, result wire.FileResult)
	sides    Sides
	ran      func(ids []string)
	child    *child
	stage    stage
	record   evidence.Record
	// sentHoldouts is set once anything that the runner says may be hidden.
	sentHoldouts bool
}

// Start starts the runner on the job's visible scenarios. Unless it returns an
// error, the caller must call Finish.
func Start(ctx context.Context, opts Options, job wire.Job) (*Session, error) {
	if err := job.Validate(); err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find the runner: %w", err)
	}
	if len(opts.Args) == 0 {
		opts.Args = []string{wire.Command}
	}
	child, err := startChild(ctx, executable, opts.Args, job.Budget+cmp.Or(opts.Grace, defaultGrace))
	if err != nil {
		return nil, fmt.Errorf("start the runner: %w", err)
	}
	job.Watched, job.Traced = opts.Sides != nil, opts.Ran != nil
	s := &Session{job: job, progress: opts.Progress, sides: opts.Sides, ran: opts.Ran, child: child, record: evidence.Record{
		Plan:           job.Plan(),
		Reported:       map[string][]evidence.Count{},
		ExecutableHash: executableHasher(),
	}}
	go memlimit.Watch(child.ctx, child.cmd.Process.Pid, cmp.Or(job.MemoryLimit, wire.MaxMemory), func() { child.cancel(errMemory) })
	child.send(job)
	return s, nil
}

// Visible waits for the visible scenarios and returns their results in the
// job's order. An error means that the eval is incomplete and the runner is
// gone; the results are then those that did finish. A scenario that could not
// load is no error here: its result says why, and Finish reports it.
func (s *Session) Visible() ([]wire.FileResult, error) {
	if s.stage != inVisible {
		return nil, s.abandon("the visible scenarios were asked for twice")
	}
	results, err := s.collect(s.job.Scenarios, func(result wire.FileResult) {
		s.record.Reported[result.ID] = result.Counts()
		if s.progress != nil {
			s.progress(len(s.record.Reported), len(s.job.Scenarios), result)
		}
	})
	if err == nil {
		s.stage = betweenPhases
		s.child.pause()
	}
	return results, err
}

// Holdouts runs the decrypted holdouts, which must be as many as the job
// announced, with the decrypted sealed helpers. sides takes the place of
// Options.Sides, and is nil if that was. It returns as Visible does.
func (s *Session) Holdouts(files, helpers []scenario.File, sides Sides) ([]wire.FileResult, error) {
	if s.stage != betweenPhases {
		return nil, s.abandon("the holdouts were sent out of turn")
	}
	if len(files) != s.job.Holdouts {
		return nil, s.abandon(fmt.Sprintf("%d holdouts were announced, but %d were given", s.job.Holdouts, len(files)))
	}
	phase := &wire.HoldoutPhase{Scenarios: files, Helpers: helpers}
	if s.sides = sides; sides != nil {
		phase.Targets = sides.Targets()
	}
	s.sentHoldouts = true
	s.child.resume()
	s.child.send(wire.Input{Holdouts: phase})
	results, err := s.collect(files, func(result wire.FileResult) {
		if result.LoadError == nil {
			s.record.HoldoutsFinished++
		}
	})
	s.end()
	return results, err
}

// SkipHoldouts ends the run without the holdouts. The reason is published.
func (s *Session) SkipHoldouts(why string) {
	if s.stage != betweenPhases {
		return
	}
	if s.job.Holdouts > 0 {
		s.record.HoldoutsSkipped = cmp.Or(why, "no reason was given")
	}
	s.child.resume()
	s.child.send(wire.Input{Holdouts: &wire.HoldoutPhase{Skip: true}})
	s.end()
}

// Finish leaves no process behind and returns the evidence, which is never nil.
// The error is the record's Check: unless it is nil the eval is incomplete,
// whatever the results say. Finish may be called at any stage, and again.
func (s *Session) Finish() (*evidence.Record, error) {
	switch s.stage {
	case inVisible:
		return &s.record, s.abandon("the runner was stopped before it finished")
	case betweenPhases:
		s.SkipHoldouts("they were not asked for")
	case ended:
	}
	return &s.record, s.record.Check()
}

// abandon kills the runner and returns why the eval is incomplete.
func (s *Session) abandon(fault string) error {
	if s.stage != ended {
		s.child.kill()
		s.end()
	} else if err := s.record.Check(); err != nil {
		return err
	}
	s.record.Fault = cmp.Or(s.record.Fault, fault)
	return s.record.Check()
}

// end waits for the runner to exit, and records how it did.
func (s *Session) end() {
	if s.stage == ended {
		return
	}
	s.stage = ended
	stderr := s.child.wait(&s.record)
	if p := s.record.Process; s.record.Fault == "" && p.ExitStatus > 0 && !p.OutOfMemory && stderr != "" && !s.sentHoldouts {
		firstLine, _, _ := strings.Cut(mask.New(s.job.Secrets()).Hide(stderr), "\n")
		s.record.Fault = fmt.Sprintf("the runner exited with status %d: %.200s", p.ExitStatus, firstLine)
	}
}

// endedEarly explains a runner that stopped by itself in the middle of a phase.
func (s *Session) endedEarly() error {
	s.end()
	if s.record.Check() == nil {
		s.record.Fault = "the runner ended before it had reported everything"
	}
	return s.record.Check()
}
