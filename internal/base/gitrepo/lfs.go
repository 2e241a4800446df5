package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

const maxPointerSize = 1024

var pointerID = lazyregexp.New(`(?m)^oid sha256:([0-9a-f]{64})\s*$`)

// Pointer is a file that stands for an object of Git LFS.
type Pointer struct {
	Path string
	// ID is the object's SHA-256.
	ID string
}

// ParsePointer returns the id of the object that a file's content points to, or "" if it is no pointer.
func ParsePointer(content []byte) (id string) {
	if len(content) >= maxPointerSize || !bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) {
		return ""
	}
	if m := pointerID.FindSubmatch(content); m != nil {
		return string(m[1])
	}
	return ""
}

// FillPointers replaces the pointers of a tree that was exported to dir with their objects, and fetches those that the clone lacks.
// Dir must be the git folder.
func (r *Repo) FillPointers(ctx context.Context, remote, treeish, dir string, pointers []Pointer) error {
	pointers, err := r.filteredByLFS(ctx, treeish, pointers)
	if err != nil {
		return err
	}
	var fetchErr error
	if slices.ContainsFunc(pointers, func(p Pointer) bool { return !exists(r.Dir, p.object()) }) {
		// It also fails for a pointer that is only a test's fixture, so its error counts only if an object stays missing.
		fetchErr = r.fetchLFS(ctx, remote, treeish)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, p := range pointers {
		if err := p.fill(r.Dir, root); err != nil {
			return hint.With(fmt.Errorf("get %q from Git LFS: %w", p.Path, cmp.Or(fetchErr, err)),
				"install git-lfs where the gate runs, and push the file's object; or set lfs = false under [deploy]")
		}
	}
	return nil
}

// filteredByLFS keeps the pointers that the tree's own attributes give to Git LFS.
func (r *Repo) filteredByLFS(ctx context.Context, treeish string, pointers []Pointer) ([]Pointer, error) {
	staging, remove, err := r.withIndexOf(ctx, treeish)
	if err != nil {
		return nil, err
	}
	defer remove()
	var paths strings.Builder
	for _, p := range pointers {
		paths.WriteString(p.Path + "\x00")
	}
	// Unless the repository is bare, git wants a working tree, though it reads only the index.
	staging = staging.WithEnv("GIT_WORK_TREE=.")
	out, err := staging.RunInput(ctx, strings.NewReader(paths.String()), "check-attr", "--cached", "-z", "--stdin", "filter")
	filters := map[string]string{}
	for answer := range slices.Chunk(splitNUL(string(out)), 3) { // the path, the attribute and its value
		filters[answer[0]] = answer[len(answer)-1]
	}
	return slices.DeleteFunc(slices.Clone(pointers), func(p Pointer) bool { return filters[p.Path] != "lfs" }), err
}

func (r *Repo) fetchLFS(ctx context.Context, remote, treeish string) error {
	server, err := r.RemoteURL(ctx, remote)
	if err != nil {
		return err
	}
	if strings.HasPrefix(server, "http") {
		server = strings.TrimSuffix(strings.TrimSuffix(server, "/"), ".git") + ".git/info/lfs"
	}
	// The server is named, so that no .lfsconfig of a change can send the gate elsewhere.
	_, err = r.With(Setting{"lfs.url", server}, Setting{"lfs.storage", filepath.Join(r.Dir, "lfs")}).
		Run(ctx, "lfs", "fetch", "--include=", "--exclude=", remote, treeish)
	return err
}

// object is where a git folder keeps the file.
func (p Pointer) object() string { return filepath.Join("lfs", "objects", p.ID[:2], p.ID[2:4], p.ID) }

func (p Pointer) fill(gitFolder string, tree *os.Root) error {
	object, err := os.Open(filepath.Join(gitFolder, p.object()))
	if err != nil {
		return err
	}
	defer object.Close()
	file, err := tree.OpenFile(p.Path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err = io.Copy(io.MultiWriter(file, hash), object); err == nil && fmt.Sprintf("%x", hash.Sum(nil)) != p.ID {
		err = fmt.Errorf("%s is damaged", object.Name())
	}
	return errors.Join(err, file.Close())
}
