package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/ledger"
)

// reverts returns an entry for each watched merge that has been undone since the last scan.
func (r Recorder) reverts(ctx context.Context, view *ledger.View, state ledger.State, seen Observed) ([]ledger.Entry, error) {
	var searched map[string]string
	if state.Scan != nil {
		searched = state.Scan.Scan.Tips
	}
	if maps.Equal(searched, seen.Tips) && len(seen.Pulls) == 0 {
		return nil, nil
	}
	watched, err := r.watchedMerges(ctx, view)
	if err != nil {
		return nil, err
	}
	var entries []ledger.Entry
	for _, branch := range slices.Sorted(maps.Keys(seen.Tips)) {
		landings := watched[branch]
		if len(landings) == 0 {
			continue
		}
		since := cmp.Or(searched[branch], landings[len(landings)-1].Commit)
		found, err := FindReverts(ctx, r.Repo, seen.Repository, landings, since, seen.Tips[branch])
		if err != nil {
			return nil, err
		}
		if err := r.addClaimedByPulls(ctx, found, landings, branch, seen); err != nil {
			return nil, err
		}
		for _, l := range slices.Backward(landings) {
			if revert, ok := found[l.Commit]; ok {
				entries = append(entries, r.entry(l.PR, ledger.Outcome{Event: ledger.Reverted, At: revert.At, Commit: revert.Commit}))
			}
		}
	}
	return entries, nil
}

// addClaimedByPulls adds the reverts that a pull request's body or branch names, as
// those from GitHub's button do. Their commits need not say so once squashed.
func (r Recorder) addClaimedByPulls(ctx context.Context, found map[string]Revert, landings []Landing, branch string, seen Observed) error {
	for _, p := range seen.Pulls {
		if p.Ending != ledger.Merged || p.Base != branch {
			continue
		}
		for _, text := range []string{p.Branch, p.Body} {
			named, err := claimed(ctx, r.Repo, text, seen.Repository, landings)
			if err != nil {
				return err
			}
			for _, l := range named {
				if l.PR != p.Number {
					found[l.Commit] = Revert{p.MergeCommit, p.EndedAt}
				}
			}
		}
	}
	return nil
}

// watchedMerges returns the latest merges that still stand, by branch, newest first.
func (r Recorder) watchedMerges(ctx context.Context, view *ledger.View) (map[string][]Landing, error) {
	watched, count := map[string][]Landing{}, 0
	for ending, err := range view.Finished(ctx, r.Service) {
		if err != nil {
			return nil, err
		}
		if ending.Event != ledger.Merged || ending.Reverted || ending.Commit == "" {
			continue
		}
		watched[ending.Base] = append(watched[ending.Base], Landing{ending.PR, ending.Commit, ending.Landed})
		// Only those that can be samples use up the allowance, or a run of
		// documentation changes would hide an older merge that still counts.
		if ending.Clean && ending.Risk > 0 {
			if count++; count >= r.Watched {
				break
			}
		}
	}
	return watched, nil
}
