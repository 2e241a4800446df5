// Package change asks git what a change is: its baseline, the tree to judge and the paths that it touches. Start at [Compare].
package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Comparison is what is to be compared with what.
type Comparison struct {
	// Baseline is a commit. SubjectTree is the tree to judge: the head's, or the merge result.
	Baseline, BaselineTree, HeadTree, SubjectTree string
	// Edited holds the paths that differ between the baseline and the subject.
	Edited map[string]bool
	// Paths lists, in order, every path that the head or its merge would change.
	Paths []string
}

// Compare compares a head with its merge-base or, if merged, its merge result with the base's tip. Only
// the latter can give [gitrepo.ErrConflict], and the Paths are then still known. An error leaves what was found before it.
func Compare(ctx context.Context, repo *gitrepo.Repo, base, baseTip, head string, merged bool) (c Comparison, err error) {
	if c.Baseline, err = repo.MergeBase(ctx, baseTip, head); err != nil {
		return c, hint.With(fmt.Errorf("find the merge-base with %s: %w", base, err), "branch from the base branch")
	}
	if c.HeadTree, err = repo.TreeOf(ctx, head); err != nil {
		return c, err
	}
	if c.Edited, err = Paths(ctx, repo, c.Baseline, head); err != nil {
		return c, err
	}
	c.SubjectTree = c.HeadTree
	all := maps.Clone(c.Edited)
	var conflict error
	if c.Baseline != baseTip {
		// With several merge-bases, or a renamed folder, a merge can change paths that the head's own diff does not show.
		var landing map[string]bool
		tree, err := repo.MergeTree(ctx, baseTip, head)
		if err == nil {
			landing, err = Paths(ctx, repo, baseTip, tree)
		}
		if err != nil && !errors.Is(err, gitrepo.ErrConflict) {
			return c, err
		}
		maps.Copy(all, landing)
		if merged {
			c.Baseline, c.SubjectTree, c.Edited, conflict = baseTip, tree, landing, err
		}
	}
	c.Paths = slices.Sorted(maps.Keys(all))
	c.BaselineTree, err = repo.TreeOf(ctx, c.Baseline)
	return c, cmp.Or(err, conflict)
}

// Paths returns the set of paths that differ between two commits or trees.
func Paths(ctx context.Context, repo *gitrepo.Repo, from, to string) (map[string]bool, error) {
	paths, err := repo.ChangedPaths(ctx, from, to)
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set, err
}

// IsEmpty reports whether merging a head would leave its base's tree as it is.
func IsEmpty(ctx context.Context, repo *gitrepo.Repo, baseTip, head string) (bool, error) {
	merged, err := repo.MergeTree(ctx, baseTip, head)
	if errors.Is(err, gitrepo.ErrConflict) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("work out the merge result: %w", err)
	}
	base, err := repo.TreeOf(ctx, baseTip)
	return merged == base, err
}
