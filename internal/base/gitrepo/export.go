package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

const (
	lfsPointerPrefix  = "version https://git-lfs.github.com/spec/"
	maxLFSPointerSize = 1024
	maxSymlinkSize    = 4096
)

// Export writes a commit or tree into the empty folder dir exactly as it was
// committed: no attribute, filter or hook applies. A tree that cannot be written
// whole, because it has submodules or Git LFS files, is refused.
func (r *Repo) Export(ctx context.Context, treeish, dir string) error {
	entries, err := r.listTree(ctx, treeish, nil)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	// Links are made last, so that nothing is ever written through one.
	entries = slices.Concat(
		slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Mode == ModeSymlink }),
		slices.DeleteFunc(entries, func(e Entry) bool { return e.Mode != ModeSymlink }),
	)
	ids := make([]string, len(entries))
	made := map[string]bool{".": true}
	for i, e := range entries {
		if err := checkExportable(e); err != nil {
			return err
		}
		if parent := path.Dir(e.Path); !made[parent] {
			if err := root.MkdirAll(parent, 0o755); err != nil {
				return err
			}
			made[parent] = true
		}
		ids[i] = e.ID
	}
	w := exporter{root: root, buffer: make([]byte, 1<<16)}
	defer w.leave()
	if err := r.streamObjects(ctx, ids, func(i int, content *io.LimitedReader) error {
		entries[i].Size = content.N
		return w.write(entries[i], content)
	}); err != nil {
		return err
	}
	if w.usesLFS && w.lfsPointer != "" {
		return hint.With(fmt.Errorf("%q is stored in Git LFS, which the gate does not fetch", w.lfsPointer),
			"commit the file itself, or deploy both sides yourself and use the external backend")
	}
	return nil
}

func checkExportable(e Entry) error {
	if e.Mode == ModeSubmodule {
		return hint.With(fmt.Errorf("%q is a submodule, which the gate does not fetch", e.Path),
			"vendor its files, or deploy both sides yourself and use the external backend")
	}
	for part := range strings.SplitSeq(e.Path, "/") {
		if part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git") {
			return fmt.Errorf("the tree holds the unsafe path %q", e.Path)
		}
	}
	return nil
}

type exporter struct {
	root   *os.Root
	buffer []byte
	// folder is the one last written to, since root would walk each file's path afresh.
	folder     *os.Root
	folderPath string
	// A pointer alone may be a fixture; with the filter declared it is a missing file.
	usesLFS    bool
	lfsPointer string
}

func (w *exporter) leave() {
	if w.folder != nil {
		_ = w.folder.Close() // it was only searched
	}
}

func (w *exporter) create(name string, perm os.FileMode) (_ *os.File, err error) {
	if parent := path.Dir(name); parent != w.folderPath {
		w.leave()
		if w.folder, err = w.root.OpenRoot(parent); err != nil {
			return nil, err
		}
		w.folderPath = parent
	}
	return w.folder.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
}

func (w *exporter) write(e Entry, content io.Reader) error {
	n, err := io.ReadFull(content, w.buffer[:min(e.Size, int64(len(w.buffer)))])
	if err != nil {
		return fmt.Errorf("read %q: %w", e.Path, err)
	}
	start := w.buffer[:n]
	if e.Mode == ModeSymlink {
		if e.Size > maxSymlinkSize {
			return fmt.Errorf("the link %q has a target of %d bytes", e.Path, e.Size)
		}
		return w.root.Symlink(string(start), e.Path)
	}
	if e.Size < maxLFSPointerSize && bytes.HasPrefix(start, []byte(lfsPointerPrefix)) {
		w.lfsPointer = e.Path
	}
	if path.Base(e.Path) == ".gitattributes" && bytes.Contains(start, []byte("filter=lfs")) {
		w.usesLFS = true
	}
	perm := os.FileMode(0o644)
	if e.Mode == ModeExecutable {
		perm = 0o755
	}
	file, err := w.create(e.Path, perm)
	if err != nil {
		return err
	}
	if _, err = file.Write(start); err == nil && e.Size > int64(n) {
		_, err = io.Copy(file, content)
	}
	return errors.Join(err, file.Close())
}
