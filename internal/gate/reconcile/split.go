package reconcile

import (
	"context"
	"errors"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate"
)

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

// Split turns compound work into parts that are each about one pull request or
// group, and can be done side by side. Parts can come with an error.
func Split(ctx context.Context, g *gate.Gate, w Work) (parts []Work, _ error) {
	if w.Kind != SweepAll {
		kind := map[Kind]Kind{JudgeCommit: JudgePull, RefreshCommit: RefreshPull}[w.Kind]
		pulls, err := g.PullsAt(ctx, w.Commit)
		for _, pull := range pulls {
			parts = append(parts, Work{Kind: kind, Pull: pull.Number})
		}
		return parts, err
	}
	session, pulls, err := g.Survey(ctx)
	if errors.Is(err, control.ErrNoConfig) {
		return nil, nil // the repository does not use the gate
	}
	for _, pull := range pulls {
		parts = append(parts, Work{Kind: RefreshPull, Pull: pull.Number})
	}
	if session == nil {
		return parts, err
	}
	// A broken config is no error here: each part's verdict says so.
	err = session.RecordOutcomes(ctx, pulls)
	groups, listErr := session.Groups(ctx)
	for _, group := range groups {
		parts = append(parts, Work{Kind: JudgeGroup, Base: group.Base, Commit: group.Commit})
	}
	return parts, errors.Join(err, listErr)
}
