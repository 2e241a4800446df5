package runner

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/explore"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// explore does a job that has an exploration, and sends its result.
func (w *worker) explore() error {
	ctx, cancel := context.WithTimeout(context.Background(), w.job.Budget)
	defer cancel()
	explored, err := explore.Run(ctx, w.job, w.engine, exploredSides{w})
	if err != nil {
		return err
	}
	w.parent.send(wire.Report{Explored: &explored})
	return w.parent.sendErr
}

// exploredSides implements [explore.Sides].
type exploredSides struct{ *worker }

func (s exploredSides) Client(side int) *httpclient.Client { return s.sides[side].client }

func (s exploredSides) Stubs(side int) *stub.Address { return s.sides[side].stubs }

func (s exploredSides) Reset(ctx context.Context, side int) bool {
	_, ready := s.reset(ctx, s.Client(side), "")
	return ready
}

func (s exploredSides) Restart() { s.restart(wire.PR, wire.Baseline) }

func (s exploredSides) Ended(side int, patience time.Duration) bool {
	return s.parent.ask(wire.Report{Inspect: &wire.Inspection{Side: side, Patience: patience}}).Exit != ""
}
