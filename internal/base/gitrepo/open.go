package gitrepo

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Open finds the repository that contains dir. Dir of the result is its git
// folder, the one that linked working trees share.
func Open(ctx context.Context, dir string) (*Repo, error) {
	gitDir, err := (&Repo{Dir: dir}).Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if _, ran := errors.AsType[*Error](err); ran {
		return nil, hint.With(err, "run this inside a clone of the repository")
	}
	if err != nil {
		return nil, err
	}
	r, err := atGitFolder(gitDir)
	if err != nil {
		return nil, err
	}
	r.shared.promisor, err = r.findPromisor(ctx)
	return r, err
}

// WorkTree returns the top of the working tree that contains dir.
func WorkTree(ctx context.Context, dir string) (string, error) {
	top, err := (&Repo{Dir: dir}).Run(ctx, "rev-parse", "--show-toplevel")
	return top, hint.With(err, "run this inside a working tree of the repository")
}

// InitBare creates a bare repository at dir, or opens the one that is there.
// While it is empty, it takes the object format of what it first fetches.
func InitBare(ctx context.Context, dir string) (*Repo, error) {
	r, err := atGitFolder(dir)
	if err != nil {
		return nil, err
	}
	r.shared.own = true
	if isGitFolder(dir) {
		return r, nil
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	_, err = r.Run(ctx, "init", "--quiet", "--bare", "--template=")
	return r, err
}

// atGitFolder names the folder to git, which from version 3 on does not look for a bare repository.
func atGitFolder(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	// Git would otherwise take the folder that it runs in for the working tree.
	return &Repo{Dir: dir, Env: []string{"GIT_DIR=" + dir, "GIT_IMPLICIT_WORK_TREE=0"}, shared: new(shared)}, err
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

func isGitFolder(dir string) bool { return exists(dir, "objects") && exists(dir, "HEAD") }

// isStandaloneGitFolder is false inside a working tree, where a commit's author may
// have planted such a folder. Those are what safe.bareRepository guards against.
func isStandaloneGitFolder(dir string) bool {
	if !isGitFolder(dir) {
		return false
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for ; err == nil && !exists(dir, ".git"); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return true
		}
	}
	return false
}

var formatByIDLength = map[int]string{40: "sha1", 64: "sha256"}

// adoptFormatOf gives an empty repository from [InitBare] the object format of an id,
// as git clone does to a new one, and reports whether that changed it.
func (r *Repo) adoptFormatOf(ctx context.Context, id string) bool {
	format := formatByIDLength[len(id)]
	if _, err := hex.DecodeString(id); err != nil || format == "" || r.shared == nil || !r.shared.own {
		return false
	}
	if current, err := r.Run(ctx, "rev-parse", "--show-object-format"); err != nil || current == format {
		return false
	}
	if objects, err := r.Run(ctx, "cat-file", "--batch-all-objects", "--batch-check"); err != nil || objects != "" {
		return false
	}
	_, err := r.Run(ctx, "config", "core.repositoryFormatVersion", "1")
	if err == nil {
		_, err = r.Run(ctx, "config", "extensions.objectFormat", format)
	}
	return err == nil
}
