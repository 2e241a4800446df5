package side

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// stamps say what a folder held at one time.
type stamps struct {
	root stamp
	// since is the file system's time after the stamps were taken. A later change may leave a stamp as it is unless that is
	// older, as the clock moves in ticks. It is 0 where change times cannot be relied on, so that all counts as touched.
	since int64
}

// A stamp is what one entry was.
type stamp struct {
	inode             uint64
	changed, modified int64
	isFile            bool
	// entries is nil unless it is a folder.
	entries map[string]stamp
}

func takeStamps(folder string) (s stamps, _ error) {
	clock, err := openChangeClock(folder)
	if err != nil {
		return s, err
	}
	defer clock.close()
	if s.root, err = stampAt(unix.AT_FDCWD, folder); err == nil {
		s.since, err = clock.nextTick()
	}
	return s, err
}

// stampAt takes a name in an open folder, which spares the kernel a walk of each file's whole path.
func stampAt(parent int, name string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	s := stampOf(&stat)
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return s, nil
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return s, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	s.entries = make(map[string]stamp, len(names))
	for _, name := range names {
		if err == nil {
			s.entries[name], err = stampAt(fd, name)
		}
	}
	return s, err
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{inode: stat.Ino, changed: stat.Ctim.Nano(), modified: stat.Mtim.Nano(), isFile: stat.Mode&unix.S_IFMT == unix.S_IFREG}
}

// intact reports whether nothing has touched the entry that had one of these stamps.
func (s stamps) intact(was, now stamp) bool {
	return now.inode == was.inode && now.changed == was.changed && was.changed < s.since
}

// eachFile visits each ordinary file that was at or below a path, and says whether it is still there, untouched.
func (s stamps) eachFile(name string, was, now stamp, visit func(name string, was stamp, intact bool)) {
	if was.isFile {
		visit(name, was, s.intact(was, now))
	}
	for entry := range was.entries {
		s.eachFile(path.Join(name, entry), was.entries[entry], now.entries[entry], visit)
	}
}

// prune removes from a folder all that was touched. Unless kept, the caller must remove name itself. It follows no link.
func (s stamps) prune(name string, was stamp) (kept, touched bool, _ error) {
	var now unix.Stat_t
	if unix.Lstat(name, &now) != nil {
		return false, true, nil
	}
	intact := s.intact(was, stampOf(&now))
	if was.entries == nil || now.Mode&unix.S_IFMT != unix.S_IFDIR {
		return intact, !intact, nil
	}
	if touched = now.Mode&0o700 != 0o700; touched {
		if err := os.Chmod(name, 0o700); err != nil {
			return false, true, err
		}
	}
	var keep []string
	for entryName, entry := range was.entries {
		entryKept, entryTouched, err := s.prune(filepath.Join(name, entryName), entry)
		if err != nil {
			return false, true, err
		}
		if touched = touched || entryTouched; entryKept {
			keep = append(keep, entryName)
		}
	}
	if intact && len(keep) == len(was.entries) {
		return true, touched, nil
	}
	return true, true, renewFolder(name, keep)
}

// renewFolder puts a new folder with only the named entries in a folder's place. That also drops the old one's attributes and flags.
func renewFolder(folder string, keep []string) error {
	fresh, err := os.MkdirTemp(filepath.Dir(folder), "")
	if err != nil {
		return err
	}
	for _, name := range keep {
		err = errors.Join(err, os.Rename(filepath.Join(folder, name), filepath.Join(fresh, name)))
	}
	return errors.Join(err, emptyFolder(folder), os.Remove(folder), os.Rename(fresh, folder))
}
