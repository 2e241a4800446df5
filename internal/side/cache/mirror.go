package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
)

// IsHoldout reports whether a file is left out of every cache, so that none holds a holdout or its name, and a checkout keeps its own.
// A folder with such a name is left out with all that is in it.
func IsHoldout(path string) bool { return strings.Contains(path+"/", keys.HoldoutSuffix+"/") }

// Copy makes dir equal to source, apart from the paths that skip picks, which it neither copies nor removes.
// It is for a side's own use and no cache, so holdouts are copied too.
func Copy(ctx context.Context, source, dir string, skip func(path string) bool) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	m := mirror{skip: skip}
	return errors.Join(m.fromPath(ctx, source, dir), os.Chmod(dir, info.Mode().Perm()|0o700))
}

// A mirror makes one folder equal to another. It leaves out sockets, pipes and devices. Its
// folders are always writable by their owner, so that they can be updated and removed. It never
// writes to a file that is there, but replaces it, so that a hard link to one keeps what it held.
type mirror struct {
	skip    func(path string) bool
	workers errgroup.Group

	mu sync.Mutex
	// linked holds the names of each file that has several. They are made last, from one copy.
	linked map[inode][]hardLink
}

// cacheMirror returns a mirror into or out of a cache.
func cacheMirror() *mirror { return &mirror{skip: IsHoldout} }

func (m *mirror) fromPath(ctx context.Context, source, dir string) error {
	from, err := os.OpenRoot(source)
	if err != nil {
		return err
	}
	defer from.Close()
	return m.fromRoot(ctx, from, dir)
}

func (m *mirror) fromRoot(ctx context.Context, from *os.Root, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	m.workers.SetLimit(runtime.GOMAXPROCS(0))
	if err := errors.Join(m.contents(ctx, from, to, "."), m.workers.Wait()); err != nil {
		return err
	}
	return m.makeLinked(from, to)
}

// contents mirrors one folder, which has the given path in the whole.
func (m *mirror) contents(ctx context.Context, from, to *os.Root, folder string) error {
	wanted, err := m.list(from, folder)
	if err != nil {
		return err
	}
	present, err := m.list(to, folder)
	if err != nil {
		return err
	}
	for name, old := range present {
		if !unchanged(wanted[name], old) {
			if err := to.RemoveAll(name); err != nil {
				return err
			}
			delete(present, name)
		}
	}
	for name, info := range wanted {
		switch _, kept := present[name]; {
		case ctx.Err() != nil:
			return ctx.Err()
		case info.IsDir():
			err = m.subfolder(ctx, from, to, info, path.Join(folder, name))
		case info.Mode().IsRegular() && statOf(info).Nlink > 1:
			m.noteLinked(path.Join(folder, name), info, kept)
		case kept:
		case info.Mode().IsRegular():
			err = copyFile(from, to, name, info)
		case info.Mode().Type() == fs.ModeSymlink:
			err = copyLink(from, to, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) list(root *os.Root, folder string) (map[string]fs.FileInfo, error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	infos := make(map[string]fs.FileInfo, len(names))
	for _, name := range names {
		if m.skip(path.Join(folder, name)) {
			continue
		}
		if infos[name], err = root.Lstat(name); err != nil {
			return nil, err
		}
	}
	return infos, nil
}

// unchanged judges files by size, time and permissions. Links are always made anew.
func unchanged(wanted, old fs.FileInfo) bool {
	switch {
	case wanted == nil:
		return false
	case wanted.IsDir():
		return old.IsDir()
	}
	return old.Mode().IsRegular() && wanted.Mode() == old.Mode() && wanted.Size() == old.Size() && wanted.ModTime().Equal(old.ModTime())
}

// subfolder hands the folder to an idle worker, or else does it itself.
func (m *mirror) subfolder(ctx context.Context, fromParent, toParent *os.Root, info fs.FileInfo, folder string) error {
	name := info.Name()
	if err := toParent.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := toParent.Chmod(name, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	from, err := fromParent.OpenRoot(name)
	if err != nil {
		return err
	}
	to, err := toParent.OpenRoot(name)
	if err != nil {
		return errors.Join(err, from.Close())
	}
	work := func() error { return errors.Join(m.contents(ctx, from, to, folder), from.Close(), to.Close()) }
	if m.workers.TryGo(work) {
		return nil
	}
	return work()
}
