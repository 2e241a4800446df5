package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

const maxSymlinkSize = 4096

// Unfetched is what an exported tree only points to.
type Unfetched struct {
	// Submodules are empty folders.
	Submodules []Entry
	// Pointers are the files that read as pointers of Git LFS.
	Pointers []Pointer
}

// Export writes a commit or tree into the empty folder dir exactly as it was committed: no attribute, filter or hook applies.
// If only is set, it writes just the files that only picks, and the folders of the submodules.
func (r *Repo) Export(ctx context.Context, treeish, dir string, only func(path string) bool) (left Unfetched, _ error) {
	entries, err := r.listTree(ctx, treeish, nil)
	if err != nil {
		return left, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return left, err
	}
	defer func() { _ = root.Close() }()

	var files, links []Entry
	made := map[string]bool{".": true}
	for _, e := range entries {
		if err := checkExportable(e); err != nil {
			return left, err
		}
		folder := path.Dir(e.Path)
		switch {
		case e.Mode == ModeSubmodule:
			folder, left.Submodules = e.Path, append(left.Submodules, e)
		case only != nil && !only(e.Path):
			continue
		case e.Mode == ModeSymlink:
			links = append(links, e)
		default:
			files = append(files, e)
		}
		if !made[folder] {
			if err := root.MkdirAll(folder, 0o755); err != nil {
				return left, err
			}
			made[folder] = true
		}
	}
	// Links are made last, so that nothing is ever written through one.
	entries = slices.Concat(files, links)
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	w := exporter{root: root, buffer: make([]byte, 1<<16)}
	defer w.leave()
	err = r.streamObjects(ctx, ids, func(i int, content *io.LimitedReader) error {
		entries[i].Size = content.N
		return w.write(entries[i], content)
	})
	left.Pointers = w.pointers
	return left, err
}

func checkExportable(e Entry) error {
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
	pointers   []Pointer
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
	// O_NONBLOCK means nothing to an ordinary file, and spares Go four system calls to set and clear it.
	return w.folder.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, perm)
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
	if id := ParsePointer(start); id != "" {
		w.pointers = append(w.pointers, Pointer{e.Path, id})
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
