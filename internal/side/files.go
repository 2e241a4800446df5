package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

func (s *processSide) Files(ctx context.Context, glob string) (map[string][]byte, error) {
	files, room := map[string][]byte{}, MaxBytes
	err := s.eachMatch(ctx, glob, func(tree treeFS, name string, entry fs.DirEntry) (err error) {
		if entry.Type().IsRegular() {
			files[name], err = tree.read(name, room-len(name))
			room -= len(name) + len(files[name])
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the %s side's files %q: %w", s.spec.Name, glob, err)
	}
	return files, nil
}

func (s *processSide) Remove(ctx context.Context, glob string) error {
	s.used.Store(true)
	err := s.eachMatch(ctx, glob, func(tree treeFS, name string, _ fs.DirEntry) error { return tree.root.Remove(name) })
	if err != nil {
		return fmt.Errorf("remove the %s side's files %q: %w", s.spec.Name, glob, err)
	}
	return nil
}

// eachMatch visits all that a glob matches in the tree, apart from folders.
func (s *processSide) eachMatch(ctx context.Context, glob string, visit func(tree treeFS, name string, entry fs.DirEntry) error) error {
	glob = path.Clean(glob)
	if !doublestar.ValidatePattern(glob) {
		return doublestar.ErrBadPattern
	}
	root, err := os.OpenRoot(s.spec.Tree)
	if err != nil {
		return err
	}
	defer root.Close()
	tree := treeFS{root}
	folder, _ := doublestar.SplitPattern(glob)
	tooDeep := func(dir string) bool {
		return !strings.Contains(glob, "**") && strings.Count(dir, "/") >= strings.Count(glob, "/")
	}
	return fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != folder && tooDeep(name) {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() && doublestar.MatchUnvalidated(glob, name) {
			err = visit(tree, name, entry)
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return cmp.Or(err, ctx.Err())
	})
}

// treeFS reads a tree that a running service may be changing, so that any name may have become a pipe.
type treeFS struct{ root *os.Root }

func (t treeFS) Open(name string) (fs.File, error) {
	return t.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (t treeFS) read(name string, room int) ([]byte, error) {
	file, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > int64(room) {
		return nil, ErrTooLarge
	}
	// Reading no more than the size bounds a file that still grows, and never waits for a pipe, whose size is 0.
	return io.ReadAll(io.LimitReader(file, info.Size()))
}
