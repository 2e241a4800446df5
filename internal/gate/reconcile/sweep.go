// Package reconcile decides what work is due. [Sweep] does all of it, from
// GitHub's present state; an event is only a hint to do a part sooner, so a
// lost, doubled or late one changes nothing in the end.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// maxGroupsPerSweep ends a sweep of a queue that others keep filling.
const maxGroupsPerSweep = 100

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

// Sweep records outcomes, brings every open pull request up to date, and judges
// the merge groups. One that fails does not keep the others waiting.
func Sweep(ctx context.Context, g *gate.Gate) (done Done, err error) {
	session, pulls, err := g.Survey(ctx)
	if err != nil {
		return done, err
	}
	// Outcomes come first, so that a revert costs its trust before anything merges.
	if err = session.RecordOutcomes(ctx, pulls); err != nil {
		g.AutoMerge = new(false)
	}
	for _, pull := range pulls {
		if ctx.Err() != nil {
			return done, errors.Join(err, context.Cause(ctx))
		}
		refreshed, refreshErr := session.Refresh(ctx, pull.Number)
		err = errors.Join(err, done.add(g.Name(pull.Number), refreshed, refreshErr))
	}
	return done, errors.Join(err, done.judgeGroups(ctx, session))
}

func (d *Done) add(pull string, refreshed gate.Refreshed, err error) error {
	d.Pulls++
	d.Verdicts = append(d.Verdicts, refreshed.Verdicts...)
	if action := refreshed.Merge.Action; len(refreshed.Verdicts) == 0 && action != "" && action != report.MergeNone {
		d.Merges = append(d.Merges, Merged{pull, refreshed.Merge})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", pull, err)
	}
	return nil
}

// judgeGroups reads the queue again after each group, since a red one rebuilds those behind it.
func (d *Done) judgeGroups(ctx context.Context, session *gate.Session) (err error) {
	var seen []gate.QueuedGroup
	for len(seen) < maxGroupsPerSweep {
		groups, listErr := session.Groups(ctx)
		next := slices.IndexFunc(groups, func(group gate.QueuedGroup) bool { return !slices.Contains(seen, group) })
		if listErr != nil || next < 0 {
			return errors.Join(err, listErr)
		}
		seen = append(seen, groups[next])
		verdicts, groupErr := session.Group(ctx, groups[next].Base, groups[next].Commit)
		d.Groups++
		d.Verdicts, err = append(d.Verdicts, verdicts...), errors.Join(err, groupErr)
	}
	return err
}
