package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
)

// Survey opens a session over all the open pull requests, and returns them, oldest first.
func (g *Gate) Survey(ctx context.Context) (*Session, []ghclient.PullSummary, error) {
	g.Options.EveryService = true // a sweep is the last resort of every status
	pulls, err := g.github.OpenPulls(ctx, g.repo)
	if err != nil {
		return nil, nil, err
	}
	var refs []string
	byHead := map[string][]ghclient.PullBase{}
	for _, pull := range pulls {
		refs = append(refs, control.PullRef(pull.Number), control.BranchRef(pull.BaseBranch))
		byHead[pull.HeadSHA] = append(byHead[pull.HeadSHA], ghclient.PullBase{Number: pull.Number, BaseBranch: pull.BaseBranch})
	}
	s, err := g.Open(ctx, slices.Compact(slices.Sorted(slices.Values(refs)))...)
	if err != nil {
		return nil, nil, err
	}
	s.openPulls = byHead
	if s.judge.Identity == nil && !s.gate.Options.DryRun {
		return nil, nil, s.judge.NoIdentity
	}
	return s, pulls, s.judge.Rules.Unconfigured
}

// QueuedGroup is a merge group's commit and the branch that it is headed for.
type QueuedGroup struct{ Base, Commit string }

// Groups lists the merge groups that no other run is at work on, the next to land first.
func (s *Session) Groups(ctx context.Context) (groups []QueuedGroup, _ error) {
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
				if progress, _ := s.progress(statuses, service, base); progress != status.InProgress {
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
