package change

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// WithHarness returns a tree whose harness is exactly that of the commit from.
func WithHarness(ctx context.Context, repo *gitrepo.Repo, d config.Deploy, tree, from string) (string, error) {
	return withFilesOf(ctx, repo, tree, from, d.InHarness)
}

// withFilesOf returns a tree in which the matching paths are exactly those of from.
func withFilesOf(ctx context.Context, repo *gitrepo.Repo, tree, from string, match func(path string) bool) (string, error) {
	matchesIn := func(tree string) ([]gitrepo.Entry, error) {
		entries, err := repo.ListTree(ctx, tree)
		return slices.DeleteFunc(entries, func(e gitrepo.Entry) bool { return !match(e.Path) }), err
	}
	wanted, err := matchesIn(from)
	if err != nil {
		return "", err
	}
	present, err := matchesIn(tree)
	if err != nil || slices.Equal(present, wanted) {
		return tree, err
	}
	return repo.EditTree(ctx, tree, present, wanted)
}
