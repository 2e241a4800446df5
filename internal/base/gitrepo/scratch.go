package gitrepo

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// Scratch commits the working tree that contains dir, with all that `git add --all`
// would take. The commit exists only in the returned view of r, until remove is
// called: the user's index and objects stay as they are.
func (r *Repo) Scratch(ctx context.Context, dir string) (view *Repo, commit string, remove func(), err error) {
	top, err := WorkTree(ctx, dir)
	if err != nil {
		return nil, "", nil, err
	}
	folder, err := os.MkdirTemp("", "sigil-scratch-")
	if err != nil {
		return nil, "", nil, err
	}
	remove = func() { _ = os.RemoveAll(folder) }
	objects := "GIT_OBJECT_DIRECTORY=" + folder
	alternates := "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(filepath.Join(r.Dir, "objects"))
	view = r.WithEnv(objects, alternates)
	// Git must find the working tree's own git folder, which for a linked one is not r.Dir.
	staging := r.With()
	staging.Dir, staging.Env = top, nil
	forced, err := staging.RunInput(ctx, nil, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	if err == nil {
		staging.Env = []string{objects, alternates, "GIT_INDEX_FILE=" + filepath.Join(folder, "index")}
		commit, err = staging.commitAll(ctx, forced)
	}
	if err != nil {
		remove()
		return nil, "", nil, err
	}
	return view, commit, remove, nil
}

// commitAll also takes forced, a list of ignored files that the user has added all the same.
func (r *Repo) commitAll(ctx context.Context, forced []byte) (string, error) {
	c := Commit{Message: "The working tree", Name: "sigil-ci", Email: "scratch@sigil-ci.invalid", When: time.Now()}
	// Starting from HEAD keeps the files that are tracked and also ignored.
	if head, err := r.Resolve(ctx, "HEAD"); err == nil {
		c.Parents = []string{head}
		if _, err := r.Run(ctx, "read-tree", head); err != nil {
			return "", err
		}
	}
	_, err := r.Run(ctx, "add", "--all")
	if err == nil && len(forced) > 0 {
		_, err = r.RunInput(ctx, bytes.NewReader(forced), "update-index", "--add", "--remove", "-z", "--stdin")
	}
	if err == nil {
		c.Tree, err = r.Run(ctx, "write-tree")
	}
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, c)
}
