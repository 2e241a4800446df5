// Package reconcile decides what work is due. [Sweep] does all of it, from
// GitHub's present state; an event is only a hint to do a part sooner, so a
// lost, doubled or late one changes nothing in the end.
package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate"
)

// maxGroupsPerSweep ends a sweep of a queue that others keep filling.
const maxGroupsPerSweep = 100

// sweep is the start that [Sweep] and [Split] share.
type sweep struct {
	session *gate.Session
	pulls   []Work
	// outcomesErr is why the outcomes could not be recorded.
	outcomesErr error
}

// startSweep lists the open pull requests and records outcomes, first, so that a revert costs its
// trust before anything merges. If only the config is at fault, the sweep comes with the error.
func startSweep(ctx context.Context, g *gate.Gate) (*sweep, error) {
	session, pulls, err := g.Survey(ctx)
	if session == nil {
		return nil, err
	}
	s := &sweep{session: session, outcomesErr: session.RecordOutcomes(ctx, pulls)}
	for _, pull := range pulls {
		s.pulls = append(s.pulls, Work{Kind: RefreshPull, Pull: pull.Number})
	}
	return s, err
}

func (s *sweep) groups(ctx context.Context) (parts []Work, _ error) {
	groups, err := s.session.Groups(ctx)
	for _, group := range groups {
		parts = append(parts, Work{Kind: JudgeGroup, Base: group.Base, Commit: group.Commit})
	}
	return parts, err
}

// Sweep records outcomes, brings every open pull request up to date, and judges
// the merge groups. One that fails does not keep the others waiting.
func Sweep(ctx context.Context, g *gate.Gate) (done Done, err error) {
	s, err := startSweep(ctx, g)
	if err != nil {
		return done, err
	}
	if err = s.outcomesErr; err != nil {
		g.Options.AutoMerge = new(false)
	}
	for _, w := range s.pulls {
		if ctx.Err() != nil {
			return done, errors.Join(err, context.Cause(ctx))
		}
		err = errors.Join(err, done.pull(ctx, g, s.session, w))
	}
	// The queue is read again after each group, since a red one rebuilds those behind it.
	var seen []Work
	for len(seen) < maxGroupsPerSweep {
		groups, listErr := s.groups(ctx)
		next := slices.IndexFunc(groups, func(w Work) bool { return !slices.Contains(seen, w) })
		if listErr != nil || next < 0 {
			return done, errors.Join(err, listErr)
		}
		seen = append(seen, groups[next])
		err = errors.Join(err, done.group(ctx, g, groups[next]))
	}
	return done, err
}

// Split turns compound work into parts that are each about one pull request or
// group, and can be done side by side. Parts can come with an error.
func Split(ctx context.Context, g *gate.Gate, w Work) ([]Work, error) {
	if w.Kind != SweepAll {
		return splitCommit(ctx, g, w)
	}
	s, err := startSweep(ctx, g)
	if errors.Is(err, control.ErrNoConfig) {
		return nil, nil // the repository does not use the gate
	}
	if s == nil {
		return nil, err
	}
	// A broken config is no error here: each part's verdict says so.
	groups, listErr := s.groups(ctx)
	return append(s.pulls, groups...), errors.Join(s.outcomesErr, listErr)
}
