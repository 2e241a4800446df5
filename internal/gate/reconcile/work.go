package reconcile

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/sigil-ci/sigil-ci/internal/gate"
)

// Kind is a kind of work.
type Kind string

// To judge is to give a verdict, and run an eval unless one already stands. To
// refresh is to judge only what has no current verdict.
const (
	Nothing        Kind = ""
	JudgePull      Kind = "judge_pull"
	RefreshPull    Kind = "refresh_pull"
	JudgeCommit    Kind = "judge_commit"
	RefreshCommit  Kind = "refresh_commit"
	JudgeGroup     Kind = "judge_group"
	RecordOutcomes Kind = "record_outcomes"
	SweepAll       Kind = "sweep"
)

// Work is something that may be due in one repository. Doing it twice, or late, is harmless.
type Work struct {
	Kind Kind `json:"kind"`
	Pull int  `json:"pull,omitempty"`
	// Commit is a merge group's, or the head of the pull requests to look at.
	Commit string `json:"commit,omitempty"`
	// Base is a merge group's target branch.
	Base string `json:"base,omitempty"`
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

func (w Work) validate() error {
	switch w.Kind {
	case JudgePull, RefreshPull:
		if w.Pull <= 0 {
			return errors.New("the event names no pull request")
		}
	case JudgeCommit, RefreshCommit, JudgeGroup:
		if !commitID.MatchString(w.Commit) || w.Kind == JudgeGroup && w.Base == "" {
			return errors.New("the event names no commit")
		}
	case Nothing, RecordOutcomes, SweepAll:
	}
	return nil
}

// Do does the work. A pull request that has ended meanwhile is no error.
func Do(ctx context.Context, g *gate.Gate, w Work) (done Done, err error) {
	// default_service says whose verdict is meant. Work that asks for no verdict is about them all.
	g.EveryService = g.EveryService || w.Kind == RefreshPull || w.Kind == RefreshCommit || w.Kind == RecordOutcomes
	switch w.Kind {
	case Nothing:
	case SweepAll:
		return Sweep(ctx, g)
	case RecordOutcomes:
		session, err := g.Open(ctx)
		if err != nil {
			return done, err
		}
		return done, session.RecordOutcomes(ctx, nil)
	case JudgeGroup:
		done.Groups = 1
		done.Verdicts, err = g.Group(ctx, w.Base, w.Commit)
	case JudgePull, RefreshPull:
		err = done.pull(ctx, g, w.Pull, w.Kind == JudgePull)
	case JudgeCommit, RefreshCommit:
		parts, listErr := Split(ctx, g, w)
		for _, part := range parts {
			err = errors.Join(err, done.pull(ctx, g, part.Pull, part.Kind == JudgePull))
		}
		err = errors.Join(listErr, err)
	default:
		err = fmt.Errorf("unknown work %q", w.Kind)
	}
	return done, err
}

func (d *Done) pull(ctx context.Context, g *gate.Gate, number int, judge bool) error {
	if !judge {
		refreshed, err := g.Refresh(ctx, number)
		return d.add(g.Name(number), refreshed, err)
	}
	verdicts, err := g.Pull(ctx, number)
	if errors.Is(err, gate.ErrNotOpen) {
		return nil
	}
	return d.add(g.Name(number), gate.Refreshed{Verdicts: verdicts}, err)
}
