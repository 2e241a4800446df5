package history

import (
	"context"
	"slices"
	"strconv"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// maxLanded bounds an entry's size; it is GitHub's own limit on a pull request's commit list.
const maxLanded = 250

// landedWith returns the commits besides mergeCommit that merging head put on
// the branch, newest first: the head's own for a merge commit, their copies for
// a rebase, and none for a squash.
func landedWith(ctx context.Context, repo *gitrepo.Repo, mergeCommit, head string) ([]string, error) {
	limit := "--max-count=" + strconv.Itoa(maxLanded)
	own, err := repo.Log(ctx, []string{head, "^" + mergeCommit + "^1"}, limit)
	if err != nil {
		return nil, err
	}
	branch, err := repo.Log(ctx, []string{mergeCommit}, "--first-parent", "--max-count="+strconv.Itoa(len(own)+1))
	if err != nil || len(branch) == 0 {
		return nil, err
	}
	if len(branch[0].Parents) > 1 {
		return idsOf(own), nil
	}
	var landed []string
	// A rebase keeps each commit's subject; a squash adds the pull request's number to it.
	for _, c := range branch {
		original := slices.IndexFunc(own, func(o gitrepo.LogEntry) bool { return o.Subject() == c.Subject() })
		if original < 0 {
			break
		}
		own = slices.Delete(own, original, original+1)
		if c.ID != mergeCommit {
			landed = append(landed, c.ID)
		}
	}
	return landed, nil
}
