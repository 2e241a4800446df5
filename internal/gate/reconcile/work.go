package reconcile

import (
	"context"
	"errors"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/report"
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

// Subject names what the work is about. Two runs on one subject would only repeat each other.
func (w Work) Subject() string {
	switch w.Kind {
	case JudgePull, RefreshPull:
		return fmt.Sprint("pull/", w.Pull)
	case JudgeGroup:
		return "group/" + w.Commit
	default:
		return string(w.Kind) + "/" + w.Commit
	}
}

// Compound reports whether the work can cover many pull requests or groups, and so can be [Split].
func (w Work) Compound() bool {
	return w.Kind == SweepAll || w.Kind == JudgeCommit || w.Kind == RefreshCommit
}

var commitID = lazyregexp.New(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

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

// Done is what some work came to.
type Done struct {
	// Verdicts are those that were given, on pull requests and merge groups.
	Verdicts []report.Report
	// Pulls and Groups count those that were looked at.
	Pulls, Groups int
	// Merges lists what was merged or enqueued without a new verdict.
	Merges []Merged
}

// Merged is a waiting merge that was taken further.
type Merged struct {
	Pull string `json:"pull"`
	report.Merge
}

// Do does the work. A pull request that has ended meanwhile is no error.
func Do(ctx context.Context, g *gate.Gate, w Work) (done Done, err error) {
	// default_service says whose verdict is meant. Work that asks for no verdict is about them all.
	g.Options.EveryService = g.Options.EveryService || w.Kind == RefreshPull || w.Kind == RefreshCommit || w.Kind == RecordOutcomes
	switch w.Kind {
	case Nothing:
	case SweepAll:
		return Sweep(ctx, g)
	case RecordOutcomes:
		session, err := g.Open(ctx)
		if err != nil {
			return done, err
		}
		return done, session.RecordOutcomes(ctx)
	case JudgeGroup:
		err = done.group(ctx, g, w)
	case JudgePull, RefreshPull:
		err = done.pull(ctx, g, w)
	case JudgeCommit, RefreshCommit:
		parts, listErr := splitCommit(ctx, g, w)
		for _, part := range parts {
			err = errors.Join(err, done.pull(ctx, g, part))
		}
		err = errors.Join(listErr, err)
	default:
		err = fmt.Errorf("unknown work %q", w.Kind)
	}
	return done, err
}

// splitCommit returns the same work for each pull request whose head is the commit.
func splitCommit(ctx context.Context, g *gate.Gate, w Work) (parts []Work, _ error) {
	kind := RefreshPull
	if w.Kind == JudgeCommit {
		kind = JudgePull
	}
	pulls, err := g.PullsAt(ctx, w.Commit)
	for _, pull := range pulls {
		parts = append(parts, Work{Kind: kind, Pull: pull.Number})
	}
	return parts, err
}

// pull does the work on one pull request.
func (d *Done) pull(ctx context.Context, g *gate.Gate, w Work) (err error) {
	var got gate.Refreshed
	if w.Kind == RefreshPull {
		got, err = g.Refresh(ctx, w.Pull)
	} else if got.Verdicts, err = g.Pull(ctx, w.Pull); errors.Is(err, gate.ErrNotOpen) {
		return nil
	}
	return d.addPull(g, w.Pull, got, err)
}

// addPull counts what a pull request came to, and returns its error with its name.
func (d *Done) addPull(g *gate.Gate, number int, got gate.Refreshed, err error) error {
	d.Pulls++
	d.Verdicts = append(d.Verdicts, got.Verdicts...)
	d.addMerge(g, number, got.Merge)
	if err != nil {
		return fmt.Errorf("%s: %w", g.Name(number), err)
	}
	return nil
}

func (d *Done) addMerge(g *gate.Gate, number int, m report.Merge) {
	if m.Action != "" && m.Action != report.MergeNone {
		d.Merges = append(d.Merges, Merged{g.Name(number), m})
	}
}

func (d *Done) group(ctx context.Context, g *gate.Gate, w Work) error {
	verdicts, err := g.Group(ctx, w.Base, w.Commit)
	d.Groups++
	d.Verdicts = append(d.Verdicts, verdicts...)
	return err
}
