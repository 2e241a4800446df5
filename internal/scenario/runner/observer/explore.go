package observer

import (
	"context"
	"errors"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Explore does a job that has an exploration in a runner of its own, so that none of it is in the scenarios' journal.
func Explore(ctx context.Context, opts Options, job wire.Job) (wire.Explored, error) {
	s, err := Start(ctx, opts, job)
	if err != nil {
		return wire.Explored{}, err
	}
	for {
		report, err := s.child.receive()
		if err == nil && report.Explored != nil {
			s.end()
			return *report.Explored, nil
		}
		if err != nil || report.Inspect == nil && report.Restart == nil {
			s.end()
			return wire.Explored{}, s.whyUnexplored()
		}
		if err := s.answer(report); err != nil {
			s.child.kill()
			s.end()
			return wire.Explored{}, fmt.Errorf("keep the sides up for the exploration: %w", err)
		}
	}
}

func (s *Session) whyUnexplored() error {
	const opening = "the exploration did not finish: "
	switch p := s.record.Process; {
	case p.TimedOut:
		return errors.New(opening + errOverdue.Error())
	case p.OutOfMemory:
		return errors.New(opening + errMemory.Error())
	case s.record.Fault != "":
		return errors.New(opening + s.record.Fault)
	}
	return errors.New(opening + "the runner ended without a result")
}
