package history

import (
	"context"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// longestInQueue is GitHub's longest time-out, so a merge group was judged at most this long before it landed.
const longestInQueue = 6 * time.Hour

// SpanOf returns the whole change that a merge made to its branch, if its commits still exist.
func SpanOf(ctx context.Context, repo *gitrepo.Repo, merge ledger.Outcome) (gitrepo.Span, bool, error) {
	spans, err := spansOf(ctx, repo, []Landing{{Commit: merge.Commit, Others: merge.Landed}})
	if err != nil || len(spans) == 0 {
		return gitrepo.Span{}, false, err
	}
	return spans[0], true, nil
}

// mergeLog compares merges, oldest first, with what else the ledger holds of their time.
type mergeLog struct {
	view    *ledger.View
	service string
	// counted holds the commits that already stand for a pull request; clean, the trees that were judged to have no findings.
	counted, clean map[string]bool
}

// load must come before the other methods. It reads the ledger only once.
func (m *mergeLog) load(ctx context.Context, oldestMerge time.Time) error {
	if m.counted != nil {
		return nil
	}
	entries, err := m.view.Recent(ctx, m.service, oldestMerge.Add(-longestInQueue))
	m.counted, m.clean = map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		if o := e.Outcome; o != nil && o.Event == ledger.Merged && !o.Empty {
			m.counted[o.Commit] = true
		}
		if d := e.Decision; d != nil && d.Clean {
			m.clean[d.Tree] = true
		}
	}
	return err
}

// cameWithAnother reports whether the commit is another pull request's merge.
// GitHub calls every pull request merged whose head reaches the base, and one change is one sample.
func (m *mergeLog) cameWithAnother(ctx context.Context, repo *gitrepo.Repo, merge ledger.Outcome) (bool, error) {
	commits, err := repo.Log(ctx, []string{merge.Commit}, "--no-walk")
	if err != nil || len(commits) == 0 {
		return false, err
	}
	parents := commits[0].Parents
	mergesAnotherHead := len(parents) > 1 && merge.Commit != merge.Head && !slices.Contains(parents, merge.Head)
	if mergesAnotherHead || m.counted[merge.Commit] {
		return true, nil
	}
	m.counted[merge.Commit] = true
	return false, nil
}

// unjudged reports whether the tree that landed is neither the one that the pull request was last judged on,
// nor one that was found clean, as a merge group's is.
func (m *mergeLog) unjudged(ctx context.Context, repo *gitrepo.Repo, merge ledger.Outcome, known []ledger.Entry) (bool, error) {
	tree, err := repo.TreeOf(ctx, merge.Commit)
	if err != nil {
		return false, err
	}
	decision := LatestDecision(known, merge.Head, merge.Base)
	return !m.clean[tree] && (decision == nil || decision.Tree != tree), nil
}

// LatestDecision returns the last of a pull request's decisions on a head and a base, or nil.
func LatestDecision(entries []ledger.Entry, head, base string) *ledger.Decision {
	for _, e := range slices.Backward(entries) {
		if d := e.Decision; d != nil && d.Head == head && d.Base == base {
			return d
		}
	}
	return nil
}
