package gate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// outcomePages bounds what one run spends on learning outcomes; a page is 50 pull requests.
const outcomePages = 10

// sweepPages lets a sweep catch up on more closed pull requests than a single run reads.
const sweepPages = 200

// observer looks for outcomes among some pages of closed pull requests, and the given open ones.
func (s *Session) observer(pages int, open ...ghclient.PullSummary) record.Observer {
	return func(ctx context.Context, since time.Time) (history.Observed, error) {
		seen := history.Observed{Repository: s.gate.repo.String(), Through: s.judge.Now().UTC()}
		closed, complete, err := s.gate.github.ClosedPulls(ctx, s.gate.repo, since, pages)
		if err != nil {
			return seen, err
		}
		// The tips are read after the list, so that they hold every merge on it.
		if seen.Tips, err = s.tips(ctx, s.judge.Rules.GatedBranches()...); err != nil {
			return seen, err
		}
		seen.Complete = complete
		commits := slices.Collect(maps.Values(seen.Tips))
		for _, pull := range slices.Concat(closed, open) {
			observed, err := s.observed(ctx, pull)
			if err != nil {
				return seen, err
			}
			if observed.Ending == "" && len(observed.Objections) == 0 {
				continue
			}
			if _, gated := seen.Tips[pull.BaseBranch]; gated && observed.Ending == ledger.Merged {
				commits = append(commits, pull.HeadSHA)
			}
			seen.Pulls = append(seen.Pulls, observed)
		}
		if len(commits) == 0 {
			return seen, nil
		}
		return seen, s.judge.Clone.Fetch(ctx, commits...)
	}
}

// tips returns where the branches that exist are now.
func (s *Session) tips(ctx context.Context, branches ...string) (map[string]string, error) {
	var refs []string
	for _, branch := range branches {
		refs = append(refs, control.BranchRef(branch))
	}
	listed, err := s.judge.Clone.ListOrigin(ctx, refs...)
	tips := map[string]string{}
	for _, branch := range branches {
		if tip, ok := listed.Commits[control.BranchRef(branch)]; ok {
			tips[branch] = tip
		}
	}
	return tips, err
}

func (s *Session) observed(ctx context.Context, pull ghclient.PullSummary) (history.Pull, error) {
	p := history.Pull{Number: pull.Number, Head: pull.HeadSHA, Base: pull.BaseBranch, Branch: pull.HeadBranch, Body: pull.Body}
	switch pull.State {
	case ghclient.PullMerged:
		p.Ending, p.EndedAt, p.MergedBy, p.MergeCommit = ledger.Merged, pull.MergedAt, pull.MergedBy.Login, pull.MergeCommit
	case ghclient.PullClosed:
		p.Ending, p.EndedAt = ledger.Closed, pull.ClosedAt
	case ghclient.PullOpen:
	}
	noObjection := func(r ghclient.Review) bool { return r.State != ghclient.ReviewChangesRequested }
	pull.Reviews = slices.DeleteFunc(slices.Clone(pull.Reviews), noObjection)
	objections, err := s.approversReviews(ctx, pull)
	for _, review := range objections {
		p.Objections = append(p.Objections, history.Objection{By: review.Author.Login, Head: review.CommitSHA, At: review.SubmittedAt})
	}
	return p, err
}

// RecordOutcomes brings the ledger up to date with what people have done, and judges what landed unjudged.
func (s *Session) RecordOutcomes(ctx context.Context, open []ghclient.PullSummary) error {
	if s.gate.Options.DryRun || s.judge.Rules.Unconfigured != nil {
		return nil
	}
	view, err := s.judge.Ledger.RecordOutcomes(ctx, s.services, s.observer(sweepPages, open...))
	if err == nil {
		_, err = s.judge.JudgeLandings(ctx, view, s.services)
	}
	return err
}
