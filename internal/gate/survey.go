package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
)

// recent is how long a sweep goes by what it has read, where a later reading puts any mistake right.
const recent = time.Minute

// Survey is a sweep's reading of all the open pull requests, with the rules of that time.
type Survey struct {
	session *Session
	listed  ghclient.Survey
	// at is just before the reading, and outcomesRecorded says that the ledger has all that happened until then.
	at               time.Time
	outcomesRecorded bool
	heads            ghclient.Heads
	// observed is the last that a verdict of the sweep saw of outcomes.
	observed observation
	batch    *batch
	// unbatched is true once a batch could not be read.
	unbatched bool
}

// Survey starts a sweep. If only the config is at fault, the survey comes with the error.
func (g *Gate) Survey(ctx context.Context) (*Survey, error) {
	g.Options.EveryService = true // a sweep is the last resort of every status
	v := &Survey{heads: ghclient.Heads{}}
	began := time.Now()
	var err error
	if v.listed, err = g.github.Survey(ctx, g.repo, g.scope()); err == nil {
		err = g.follow(v.listed.Repository)
	}
	if err != nil {
		return nil, err
	}
	v.at = g.workspace.Now().Add(-time.Since(began)) // only a reply shows what GitHub's clock says
	var refs []string
	for _, pull := range v.listed.Open {
		refs = append(refs, control.PullRef(pull.Number), control.BranchRef(pull.BaseBranch))
		v.heads[pull.HeadSHA] = append(v.heads[pull.HeadSHA], ghclient.PullBase{Number: pull.Number, BaseBranch: pull.BaseBranch})
	}
	if v.session, err = g.Open(ctx, slices.Compact(slices.Sorted(slices.Values(refs)))...); err != nil {
		return nil, err
	}
	if v.session.judge.Identity == nil && !g.Options.DryRun {
		return nil, v.session.judge.NoIdentity
	}
	g.survey, v.batch = v, newBatch(v.listed.Open, v.at)
	return v, v.session.judge.Rules.Unconfigured
}

// Open counts the open pull requests.
func (v *Survey) Open() int { return len(v.listed.Open) }

// HasQueue reports whether any of them is headed for a merge queue.
func (v *Survey) HasQueue() bool {
	return slices.ContainsFunc(v.listed.Open, func(pull ghclient.Pull) bool { return pull.QueueEnabled })
}

func (v *Survey) isRecent(t time.Time) bool { return v.session.judge.Now().Sub(t) < recent }

// recordedOutcomesLately is false outside a sweep.
func (v *Survey) recordedOutcomesLately() bool {
	return v != nil && v.outcomesRecorded && v.isRecent(v.at)
}

// RecordOutcomes is [Session.RecordOutcomes], with the objections to open pull requests too.
func (v *Survey) RecordOutcomes(ctx context.Context) error {
	var open []ghclient.PullSummary
	for _, pull := range v.listed.Open {
		open = append(open, pull.PullSummary)
	}
	list := func(ctx context.Context, since time.Time) ([]ghclient.PullSummary, time.Time, bool, error) {
		if closed, reached := v.listed.ClosedSince(since); reached {
			return closed, v.at, true, nil
		}
		return v.session.closedPages(sweepPages)(ctx, since)
	}
	defer v.assumeWriters()()
	err := v.session.recordOutcomes(ctx, v.session.observer(list, open...))
	v.outcomesRecorded = err == nil
	return err
}

// assumeWriters saves asking about the reviewers whom the survey names as writers, until forget is called.
// Nothing may turn green or merge on that alone.
func (v *Survey) assumeWriters() (forget func()) {
	writers := v.session.gate.writers
	var assumed []string
	for _, pull := range v.listed.Open {
		for _, review := range pull.Reviews {
			if _, known := writers[review.Author.Login]; review.ByWriter && !known {
				writers[review.Author.Login], assumed = true, append(assumed, review.Author.Login)
			}
		}
	}
	return func() {
		for _, login := range assumed {
			delete(writers, login)
		}
	}
}

// QueuedGroup is a merge group's commit and the branch that it is headed for.
type QueuedGroup struct{ Base, Commit string }

// Groups lists the merge groups that no other run is at work on, the next to land first.
func (v *Survey) Groups(ctx context.Context) (groups []QueuedGroup, _ error) {
	s := v.session
	for _, base := range s.judge.Rules.GatedBranches() {
		queue, err := s.gate.github.Queue(ctx, s.gate.repo, base)
		if err != nil && !errors.Is(err, ghclient.ErrNoQueue) {
			return groups, err
		}
		for _, entry := range queue {
			if entry.GroupHeadSHA == "" {
				continue
			}
			statuses, err := s.gate.statusesOf(ctx, entry.GroupHeadSHA)
			if err != nil {
				return groups, err
			}
			for _, service := range s.services {
				if progress, _, err := s.progress(ctx, statuses, service, base); err != nil {
					return groups, err
				} else if progress != status.InProgress {
					groups = append(groups, QueuedGroup{base, entry.GroupHeadSHA})
					break
				}
			}
		}
	}
	return groups, nil
}

// PullsAt returns the open pull requests whose head is a commit.
func (g *Gate) PullsAt(ctx context.Context, commit string) ([]ghclient.PullBase, error) {
	return g.github.PullsWithHead(ctx, g.repo, commit)
}
