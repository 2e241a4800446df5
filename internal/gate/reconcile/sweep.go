// Package reconcile decides what work is due. [Sweep] does all of it, from
// GitHub's present state; an event is only a hint to do a part sooner, so a
// lost, doubled or late one changes nothing in the end.
package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate"
)

const (
	// maxGroupsPerSweep ends a sweep of a queue that others keep filling.
	maxGroupsPerSweep = 100
	// groupsEvery is how often a long sweep turns from the pull requests to the merge queue.
	groupsEvery = time.Minute
)

// sweep is one pass over a repository.
type sweep struct {
	gate   *gate.Gate
	survey *gate.Survey
	done   Done
	// judged holds the groups that have had their turn, and lookedAt says when the queue was last read.
	judged   []gate.QueuedGroup
	lookedAt time.Time
	// queueLeft is true if there was no quota for that.
	queueLeft bool
}

// Sweep records outcomes, judges the merge groups and brings every open pull request up to date.
// One that fails does not keep the others waiting. It stops when GitHub's quota is nearly used up.
func Sweep(ctx context.Context, g *gate.Gate) (Done, error) {
	survey, err := g.Survey(ctx)
	if err != nil {
		return Done{}, err
	}
	// Outcomes come first, so that a revert costs its trust before anything merges.
	if err = survey.RecordOutcomes(ctx); err != nil {
		g.Options.AutoMerge = new(false)
	}
	plan := survey.Plan(ctx)
	s := &sweep{gate: g, survey: survey, lookedAt: g.Now(), done: Done{Pulls: survey.Open() - len(plan.Queued) - len(plan.Due)}}
	for _, held := range plan.Held {
		s.done.addMerge(g, held.Number, held.Merge)
	}
	err = errors.Join(err, s.serve(ctx, plan))
	return s.done, err
}

func (s *sweep) serve(ctx context.Context, plan gate.Plan) (err error) {
	if len(plan.Queued)+len(plan.Due) > 0 {
		s.gate.LearnQuotas(ctx)
	}
	if len(plan.Queued) > 0 {
		// These are part of their groups' turn, as a command on one must count before its group lands.
		err = errors.Join(s.refreshAll(ctx, plan.Queued, JudgeGroup), s.judgeGroups(ctx))
	}
	if len(plan.Due) > 0 {
		err = errors.Join(err, s.refreshAll(ctx, plan.Due, RefreshPull))
	}
	if ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	if len(plan.Due) > 0 {
		err = errors.Join(err, s.survey.Confirm(ctx), s.judgeGroups(ctx))
	}
	switch left := s.survey.Open() - s.done.Pulls; {
	case left > 0:
		return errors.Join(err, outOfQuota(decide.Count(left, "pull request"), QuotaWait(s.gate.Quotas(), RefreshPull)))
	case s.queueLeft:
		return errors.Join(err, outOfQuota("the merge queue", QuotaWait(s.gate.Quotas(), JudgeGroup)))
	}
	return err
}

// refreshAll serves pull requests for as long as there is quota for work of the given kind.
func (s *sweep) refreshAll(ctx context.Context, due []ghclient.PullSummary, kind Kind) (err error) {
	for ; len(due) > 0 && ctx.Err() == nil && QuotaWait(s.gate.Quotas(), kind) == 0; due = due[1:] {
		got, refreshErr := s.survey.Refresh(ctx, due)
		err = errors.Join(err, s.done.addPull(s.gate, due[0].Number, got, refreshErr))
		if kind != JudgeGroup && len(due) > 1 && s.gate.Now().Sub(s.lookedAt) >= groupsEvery {
			err = errors.Join(err, s.judgeGroups(ctx))
		}
	}
	return err
}

// judgeGroups reads the queue again after each group, since a red one rebuilds those behind it.
func (s *sweep) judgeGroups(ctx context.Context) (err error) {
	defer func() { s.lookedAt = s.gate.Now() }()
	for s.survey.HasQueue() && len(s.judged) < maxGroupsPerSweep && ctx.Err() == nil {
		s.queueLeft = QuotaWait(s.gate.Quotas(), JudgeGroup) > 0
		if s.queueLeft {
			return err
		}
		groups, listErr := s.survey.Groups(ctx)
		next := slices.IndexFunc(groups, func(group gate.QueuedGroup) bool { return !slices.Contains(s.judged, group) })
		if listErr != nil || next < 0 {
			return errors.Join(err, listErr)
		}
		s.judged = append(s.judged, groups[next])
		err = errors.Join(err, s.done.group(ctx, s.gate, groupWork(groups[next])))
	}
	return err
}

func groupWork(group gate.QueuedGroup) Work {
	return Work{Kind: JudgeGroup, Base: group.Base, Commit: group.Commit}
}

// Split turns compound work into parts that are each about one pull request or
// group, and can be done side by side. Parts can come with an error.
func Split(ctx context.Context, g *gate.Gate, w Work) (parts []Work, _ error) {
	if w.Kind != SweepAll {
		return splitCommit(ctx, g, w)
	}
	survey, err := g.Survey(ctx)
	if errors.Is(err, control.ErrNoConfig) {
		return nil, nil // the repository does not use the gate
	}
	if survey == nil {
		return nil, err
	}
	// A broken config is no error here: each part's verdict says so.
	err = survey.RecordOutcomes(ctx)
	plan := survey.Plan(ctx)
	for _, pull := range slices.Concat(plan.Queued, plan.Due) {
		parts = append(parts, Work{Kind: RefreshPull, Pull: pull.Number})
	}
	if len(plan.Queued) == 0 {
		return parts, err
	}
	groups, listErr := survey.Groups(ctx)
	for _, group := range groups {
		parts = append(parts, groupWork(group))
	}
	return parts, errors.Join(err, listErr)
}
