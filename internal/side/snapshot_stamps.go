package side

import (
	"io/fs"
	"os"
	"path"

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
	// linked is true for a file with several names, and for a folder with one below it.
	linked bool
	// entries is nil unless it is a folder.
	entries map[string]stamp
}

// takeStamps does not look again into the folders that untouched has, by their paths.
func takeStamps(folder string, untouched map[string]stamp) (s stamps, _ error) {
	clock, err := openChangeClock(folder)
	if err != nil {
		return s, err
	}
	defer clock.close()
	if s.root, err = stampAt(unix.AT_FDCWD, folder, ".", untouched); err == nil {
		s.since, err = clock.nextTick()
	}
	return s, err
}

// stampAt takes a name in an open folder, which spares the kernel a walk of each file's whole path.
func stampAt(parent int, name, at string, untouched map[string]stamp) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	s := stampOf(&stat)
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		s.linked = stat.Nlink > 1
		return s, nil
	}
	if s.entries = untouched[at].entries; s.entries != nil {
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
			s.entries[name], err = stampAt(fd, name, path.Join(at, name), untouched)
			s.linked = s.linked || s.entries[name].linked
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
