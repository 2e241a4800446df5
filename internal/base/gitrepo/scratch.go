package gitrepo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Scratch commits the working tree that contains dir, with all that `git add --all`
// would take, and the edits that the index is told to overlook. The commit exists only in
// the returned view of r, until remove is called: the user's index and objects stay as they are.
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
	// Git must find the working tree's own git folder, which for a linked one is not r.Dir. It would write a split index there.
	staging := r.With(Setting{"core.splitIndex", "false"})
	staging.Dir, staging.Env = top, nil
	index := filepath.Join(folder, "index")
	if err = staging.copyIndex(ctx, index); err == nil {
		commit, err = staging.WithEnv(objects, alternates, "GIT_INDEX_FILE="+index).commitAll(ctx)
	}
	if err != nil {
		remove()
		return nil, "", nil, err
	}
	return r.WithEnv(objects, alternates), commit, remove, nil
}

// copyIndex copies the user's, if there is one. It says which ignored files are tracked, and spares git reading unchanged ones.
func (r *Repo) copyIndex(ctx context.Context, to string) error {
	path, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return err
	}
	index, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer index.Close()
	info, statErr := index.Stat()
	data, err := io.ReadAll(index)
	if err = errors.Join(statErr, err); err != nil {
		return err
	}
	// Git goes by the index's own time to tell which files may have been edited just as it was written.
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// unmarkFiles takes off the marks for which git would overlook an edit. A file
// that is marked skip-worktree and is absent, as in a sparse checkout, keeps that mark.
func (r *Repo) unmarkFiles(ctx context.Context) error {
	listed, err := r.Run(ctx, "ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	byOption := map[string][]string{}
	for _, entry := range splitNUL(listed) {
		tag, path, _ := strings.Cut(entry, " ")
		if tag == "h" || tag == "s" {
			byOption["--no-assume-unchanged"] = append(byOption["--no-assume-unchanged"], path)
		}
		if tag == "S" || tag == "s" {
			if _, err := os.Lstat(filepath.Join(r.Dir, path)); err == nil {
				byOption["--no-skip-worktree"] = append(byOption["--no-skip-worktree"], path)
			}
		}
	}
	for option, paths := range byOption {
		if _, err := r.RunInput(ctx, strings.NewReader(strings.Join(paths, "\x00")), "update-index", option, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) commitAll(ctx context.Context) (string, error) {
	c := Commit{Message: "The working tree", Name: "sigil-ci", Email: "scratch@sigil-ci.invalid", When: time.Now()}
	if head, err := r.Resolve(ctx, "HEAD"); err == nil {
		c.Parents = []string{head}
	}
	err := r.unmarkFiles(ctx)
	if err == nil {
		_, err = r.Run(ctx, "add", "--all")
	}
	if err == nil {
		c.Tree, err = r.Run(ctx, "write-tree")
	}
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, c)
}
