package side

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// A snapshot can put a folder back as it was, and copies only what has been touched since. It goes by each entry's inode and
// change time, which every write, link, rename, mode or attribute moves and no program can set. Nothing may run in the folder meanwhile.
type snapshot struct {
	folder, saved string
	root          stamp
	// since is the file system's time after the stamps were taken. A later change may leave a stamp as it is unless that is
	// older, as the clock moves in ticks. It is 0 where change times cannot be relied on, so that all is copied.
	since int64
}

// A stamp is what an entry was when it last equalled its copy.
type stamp struct {
	inode   uint64
	changed int64
	// entries is nil unless it is a folder.
	entries map[string]stamp
}

func takeSnapshot(ctx context.Context, folder, saved string) (*snapshot, error) {
	if err := cache.Copy(ctx, folder, saved); err != nil {
		return nil, err
	}
	s := &snapshot{folder: folder, saved: saved}
	return s, s.record()
}

func (s *snapshot) restore(ctx context.Context) error {
	kept, touched, err := s.prune(s.folder, s.root)
	if err != nil || !touched {
		return err
	}
	if !kept {
		if err := os.RemoveAll(s.folder); err != nil {
			return err
		}
	}
	// What is left is as it was, so the copy only fills the gaps.
	if err := cache.Copy(ctx, s.saved, s.folder); err != nil {
		return err
	}
	return s.record()
}

func (s *snapshot) record() error {
	s.since = 0
	clock, err := openChangeClock(s.folder)
	if err != nil {
		return err
	}
	defer clock.close()
	if s.root, err = stampOf(s.folder); err == nil {
		s.since, err = clock.nextTick()
	}
	return err
}

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	s := stamp{inode: stat.Ino, changed: stat.Ctim.Nano()}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return s, nil
	}
	entries, err := os.ReadDir(path)
	s.entries = make(map[string]stamp, len(entries))
	for _, entry := range entries {
		if err == nil {
			s.entries[entry.Name()], err = stampOf(filepath.Join(path, entry.Name()))
		}
	}
	return s, err
}

// prune removes from a folder all that was touched. Unless kept, the caller must remove path itself. It follows no link.
func (s *snapshot) prune(path string, was stamp) (kept, touched bool, _ error) {
	var now unix.Stat_t
	if unix.Lstat(path, &now) != nil {
		return false, true, nil
	}
	intact := now.Ino == was.inode && now.Ctim.Nano() == was.changed && was.changed < s.since
	if was.entries == nil || now.Mode&unix.S_IFMT != unix.S_IFDIR {
		return intact, !intact, nil
	}
	if touched = now.Mode&0o700 != 0o700; touched {
		if err := os.Chmod(path, 0o700); err != nil {
			return false, true, err
		}
	}
	var keep []string
	for name, entry := range was.entries {
		entryKept, entryTouched, err := s.prune(filepath.Join(path, name), entry)
		if err != nil {
			return false, true, err
		}
		if touched = touched || entryTouched; entryKept {
			keep = append(keep, name)
		}
	}
	if intact && len(keep) == len(was.entries) {
		return true, touched, nil
	}
	return true, true, renewFolder(path, keep)
}

// renewFolder puts a new folder with only the named entries in a folder's place. That also drops the old one's attributes and flags.
func renewFolder(path string, keep []string) error {
	fresh, err := os.MkdirTemp(filepath.Dir(path), "")
	if err != nil {
		return err
	}
	for _, name := range keep {
		err = errors.Join(err, os.Rename(filepath.Join(path, name), filepath.Join(fresh, name)))
	}
	return errors.Join(err, emptyFolder(path), os.Remove(path), os.Rename(fresh, path))
}
