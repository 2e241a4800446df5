package change

import (
	"context"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// Tree is the files of one side, as git has them.
type Tree struct {
	ID   string
	repo *gitrepo.Repo
	// files is nil until it is first needed.
	files map[string]gitrepo.Entry
}

// Trees are the two sides of a change.
type Trees struct{ PR, Baseline *Tree }

// TreesOf reads nothing yet.
func TreesOf(repo *gitrepo.Repo, pr, baseline string) Trees {
	return Trees{&Tree{ID: pr, repo: repo}, &Tree{ID: baseline, repo: repo}}
}

// Files lists the tree by path, and asks git only the first time.
func (t *Tree) Files(ctx context.Context) (map[string]gitrepo.Entry, error) {
	if t.files == nil {
		entries, err := t.repo.ListTree(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		t.files = make(map[string]gitrepo.Entry, len(entries))
		for _, e := range entries {
			t.files[e.Path] = e
		}
	}
	return t.files, nil
}

// Read returns the contents of those paths that are ordinary files of at most limit bytes.
func (t *Tree) Read(ctx context.Context, paths []string, limit int64) (map[string][]byte, error) {
	files, err := t.Files(ctx)
	if err != nil {
		return nil, err
	}
	var found, ids []string
	for _, path := range paths {
		if e := files[path]; (e.Mode == gitrepo.ModeFile || e.Mode == gitrepo.ModeExecutable) && e.Size <= limit {
			found, ids = append(found, path), append(ids, e.ID)
		}
	}
	blobs, err := t.repo.ReadBlobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	contents := make(map[string][]byte, len(found))
	for i, path := range found {
		contents[path] = blobs[i]
	}
	return contents, nil
}

// Changed lists, in order, the paths that differ between the two trees. A rename has both its ends there.
func (t Trees) Changed(ctx context.Context) ([]string, error) {
	paths, err := Paths(ctx, t.PR.repo, t.Baseline.ID, t.PR.ID)
	return slices.Sorted(maps.Keys(paths)), err
}

// WithBaseline returns a tree that is the change's, but for the matching paths, which are exactly as on the baseline.
func (t Trees) WithBaseline(ctx context.Context, match func(path string) bool) (*Tree, error) {
	id, err := withFilesOf(ctx, t.PR.repo, t.PR.ID, t.Baseline.ID, match)
	return &Tree{ID: id, repo: t.PR.repo}, err
}
