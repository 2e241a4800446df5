package gate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// outcomePages bounds what one run spends on learning outcomes; a page is 50 pull requests.
const outcomePages = 10

// sweepPages lets a sweep catch up on more closed pull requests than a single run reads.
const sweepPages = 200

// closedList returns the pull requests that were closed between since and through. complete is false if it lacks some.
type closedList func(ctx context.Context, since time.Time) (_ []ghclient.PullSummary, through time.Time, complete bool, _ error)

// closedPages asks GitHub for at most so many pages.
func (s *Session) closedPages(pages int) closedList {
	return func(ctx context.Context, since time.Time) ([]ghclient.PullSummary, time.Time, bool, error) {
		through := s.judge.Now()
		closed, complete, err := s.gate.github.ClosedPulls(ctx, s.gate.repo, since, pages)
		return closed, through, complete, err
	}
}

// observer looks for outcomes among the closed pull requests, and the given open ones.
func (s *Session) observer(list closedList, open ...ghclient.PullSummary) record.Observer {
	return func(ctx context.Context, since time.Time) (history.Observed, error) {
		closed, through, complete, err := list(ctx, since)
		seen := history.Observed{Repository: s.gate.repo.String(), Through: through.UTC()}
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

// observation is what an observer saw, when asked about the time from since under the rules at one commit.
type observation struct {
	history.Observed
	since time.Time
	rules string
}

// observer is that of a new verdict. Outside auto mode trust decides nothing, so a sweep's verdicts share a recent observation.
func (r *pullRun) observer(service config.Service) record.Observer {
	s, survey := r.session, r.gate.survey
	observe := s.observer(s.closedPages(outcomePages), r.pull.PullSummary)
	if survey == nil || service.Policy.Mode == decide.ModeAuto {
		return observe
	}
	return func(ctx context.Context, since time.Time) (history.Observed, error) {
		if last := survey.observed; last.rules == s.judge.Rules.Commit && !last.since.After(since) && survey.isRecent(last.Through) {
			return last.Observed, nil
		}
		seen, err := observe(ctx, since)
		if err == nil {
			survey.observed = observation{seen, since, s.judge.Rules.Commit}
		}
		return seen, err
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
func (s *Session) RecordOutcomes(ctx context.Context) error {
	return s.recordOutcomes(ctx, s.observer(s.closedPages(sweepPages)))
}

func (s *Session) recordOutcomes(ctx context.Context, observer record.Observer) error {
	if s.gate.Options.DryRun || s.judge.Rules.Unconfigured != nil {
		return nil
	}
	view, err := s.judge.Ledger.RecordOutcomes(ctx, s.services, observer)
	if err == nil {
		_, err = s.judge.JudgeLandings(ctx, view, s.services)
	}
	return err
}
