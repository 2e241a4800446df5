package scenarios

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

const (
	// exitDelay is how long an exit may take to show once the service has stopped answering.
	exitDelay = time.Second
	exitPoll  = 20 * time.Millisecond
)

// Keeper keeps the sides up for one phase of the runner, and remembers what befell them.
// In the holdouts' phase, nothing that it knows may be published.
type Keeper struct {
	// sides are indexed as the job's targets.
	sides []*keptSide
	// Progress, if set, is told of each restart.
	Progress func(line string)
}

// keptSide is a side with its troubles.
type keptSide struct {
	*check.Side
	exits []exit
	// down is true from its last exit until it is started again.
	down bool
	// lost is why it could not be inspected or started again, if it could not.
	lost error
	// unseenRestart is true if it dropped a connection, and may have been restarted by someone else since.
	unseenRestart bool
	// traces are the stack traces that it had printed by the end of each scenario that got a 500; under "", before any ran.
	traces map[string][]string
	// output is what it had printed at its first exit, or else at its first new trace, or else before its first restart.
	output struct{ atExit, atTrace, atRestart string }
}

// exit is one end of a service.
type exit struct {
	how string
	// during lists the scenarios that ran into it, in that order. "" stands for the time after them all.
	during []string
}

// NewKeeper takes the change, and then its baseline if there is one. They must have been started.
func NewKeeper(sides ...*check.Side) *Keeper {
	k := &Keeper{}
	for _, s := range sides {
		k.sides = append(k.sides, &keptSide{Side: s, traces: map[string][]string{"": side.StackTraces(s.Output())}})
	}
	return k
}

// Targets implements [observer.Sides].
func (k *Keeper) Targets() (targets []wire.Target) {
	for _, s := range k.sides {
		targets = append(targets, wire.Target(s.Endpoint))
	}
	return targets
}

// Inspect implements [observer.Sides].
func (k *Keeper) Inspect(ctx context.Context, asked wire.Inspection) (string, error) {
	s := k.sides[asked.Side]
	if asked.OnlyOutput {
		s.noteTraces(asked.Scenario)
		return "", nil
	}
	if s.down {
		last := &s.exits[len(s.exits)-1]
		last.during = append(last.during, asked.Scenario)
		return last.how, nil
	}
	how, err := s.howEnded(ctx, asked)
	switch {
	case err != nil || ctx.Err() != nil:
		s.lost = cmp.Or(ctx.Err(), err)
		return "", s.lost
	case how != "":
		s.down = true
		if s.exits = append(s.exits, exit{how, []string{asked.Scenario}}); len(s.exits) == 1 {
			s.output.atExit = s.Output()
		}
	case asked.ServerError || asked.Disconnected:
		s.noteTraces(asked.Scenario)
	}
	return how, nil
}

func (s *keptSide) noteTraces(scenario string) {
	output := s.Output()
	s.traces[scenario] = append(s.traces[scenario], side.StackTraces(output)...)
	if s.output.atTrace == "" && hasOther(s.traces[scenario], s.traces[""]) {
		s.output.atTrace = output
	}
}

func hasOther(traces, known []string) bool {
	return slices.ContainsFunc(traces, func(trace string) bool { return !slices.Contains(known, trace) })
}

// howEnded returns "" if the service is up. One that no longer answers has ended too, even if its wrapper lives on.
func (s *keptSide) howEnded(ctx context.Context, asked wire.Inspection) (string, error) {
	if how, err := s.awaitExit(ctx, asked.Patience); how != "" || err != nil {
		return how, err
	}
	sameServer, err := s.Answering(ctx)
	silent, own := errors.AsType[*side.Failure](err)
	if !own {
		s.unseenRestart = s.unseenRestart || asked.Disconnected && !sameServer
		return "", err
	}
	how, err := s.awaitExit(ctx, exitDelay)
	return cmp.Or(how, "the service stopped answering ("+silent.Cause+")"), err
}

func (s *keptSide) awaitExit(ctx context.Context, patience time.Duration) (string, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(exitPoll) {
		err := s.Running(ctx)
		if failure, own := errors.AsType[*side.Failure](err); own {
			return failure.Cause, nil
		}
		if err != nil || ctx.Err() != nil || !time.Now().Before(deadline) {
			return "", err
		}
	}
}

// Restart implements [observer.Sides].
func (k *Keeper) Restart(ctx context.Context, sides []int) error {
	if k.Progress != nil && len(sides) > 1 {
		k.Progress("starting both sides afresh, to tell a difference from chance")
	} else if k.Progress != nil {
		k.Progress("starting " + sideNames[sides[0]] + " again, as its service has ended")
	}
	var restarts sync.WaitGroup
	for _, i := range sides {
		s := k.sides[i]
		restarts.Go(func() {
			if s.output.atRestart == "" {
				s.output.atRestart = s.Output()
			}
			s.Endpoint, s.lost = s.Start(ctx)
			s.down = false
		})
	}
	restarts.Wait()
	for _, s := range k.sides {
		if s.lost != nil {
			return s.lost
		}
	}
	return nil
}

var sideNames = []string{wire.PR: "the change", wire.Baseline: "the baseline"}

// Output returns the output of a side that best explains its failures.
func (k *Keeper) Output(index int) string {
	s := k.sides[index]
	if failure, own := errors.AsType[*side.Failure](s.lost); own && len(s.exits) == 0 {
		return failure.Output
	}
	if kept := cmp.Or(s.output.atExit, s.output.atTrace, s.output.atRestart); kept != "" {
		return kept
	}
	return s.Output()
}
