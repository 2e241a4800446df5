package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// withIndexOf returns r with an index of its own that holds a commit or tree, until remove is called.
func (r *Repo) withIndexOf(ctx context.Context, treeish string) (staging *Repo, remove func(), _ error) {
	folder, err := os.MkdirTemp("", "sigil-index-")
	if err != nil {
		return nil, nil, err
	}
	remove = func() { _ = os.RemoveAll(folder) }
	staging = r.WithEnv("GIT_INDEX_FILE=" + filepath.Join(folder, "index"))
	if _, err := staging.Run(ctx, "read-tree", treeish); err != nil {
		remove()
		return nil, nil, err
	}
	return staging, remove, nil
}

// EditTree writes the tree that results from taking some files out of one, and then putting others in.
func (r *Repo) EditTree(ctx context.Context, tree string, out, in []Entry) (string, error) {
	var edits strings.Builder
	for _, e := range out {
		fmt.Fprintf(&edits, "0 %s\t%s\x00", e.ID, e.Path) // mode 0 removes it
	}
	for _, e := range in {
		fmt.Fprintf(&edits, "%s %s\t%s\x00", e.Mode, e.ID, e.Path)
	}
	staging, remove, err := r.withIndexOf(ctx, tree)
	if err != nil {
		return "", err
	}
	defer remove()
	if _, err := staging.RunInput(ctx, strings.NewReader(edits.String()), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return staging.Run(ctx, "write-tree")
}
