package side

import (
	"errors"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A pruning removes from a folder all that was touched since its stamps were taken. It follows no link.
type pruning struct {
	folder string
	stamps
	// untouched holds, by path, what is as it was and needs no second look. A file with
	// several names is left out, since another of them may have to be linked to it again.
	untouched map[string]stamp
}

// prune takes a path in the folder. Unless kept, the caller must remove that itself.
func (p pruning) prune(at string, was stamp) (kept, touched bool, err error) {
	name := filepath.Join(p.folder, at)
	var now unix.Stat_t
	if unix.Lstat(name, &now) != nil {
		return false, true, nil
	}
	intact := p.intact(was, stampOf(&now))
	if was.entries == nil || now.Mode&unix.S_IFMT != unix.S_IFDIR {
		kept, touched = intact, !intact
	} else {
		kept = true
		touched, err = p.pruneFolder(at, was, intact, now.Mode&0o700 != 0o700)
	}
	if !touched && !was.linked {
		p.untouched[at] = was
	}
	return kept, touched, err
}

func (p pruning) pruneFolder(at string, was stamp, intact, locked bool) (touched bool, _ error) {
	folder := filepath.Join(p.folder, at)
	if touched = locked; locked {
		if err := os.Chmod(folder, 0o700); err != nil {
			return true, err
		}
	}
	var keep []string
	for name, entry := range was.entries {
		entryKept, entryTouched, err := p.prune(path.Join(at, name), entry)
		if err != nil {
			return true, err
		}
		if touched = touched || entryTouched; entryKept {
			keep = append(keep, name)
		}
	}
	if intact && len(keep) == len(was.entries) {
		return touched, nil
	}
	return true, renewFolder(folder, keep)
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
