package change

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	var edits strings.Builder
	for _, e := range present {
		fmt.Fprintf(&edits, "0 %s\t%s\x00", e.ID, e.Path) // mode 0 removes it
	}
	for _, e := range wanted {
		fmt.Fprintf(&edits, "%s %s\t%s\x00", e.Mode, e.ID, e.Path)
	}
	folder, err := os.MkdirTemp("", "sigil-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	staging := repo.With()
	staging.Env = append(slices.Clone(staging.Env), "GIT_INDEX_FILE="+filepath.Join(folder, "index"))
	if _, err := staging.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := staging.RunInput(ctx, strings.NewReader(edits.String()), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return staging.Run(ctx, "write-tree")
}
