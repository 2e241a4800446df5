package side

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// A snapshot can put a folder back as it was, and copies only what has been touched since. It goes by each entry's inode and
// change time, which every write, link, rename, mode or attribute moves and no program can set. Nothing may run in the folder meanwhile.
//
// It makes no copy of a file that it can get again: one that export wrote, or that the cache has linked into saved. If
// anything is to run between that filling of the folder and save, call record first, so that save can tell what it changed.
type snapshot struct {
	folder, saved string
	// export is what filled the folder, if anything did. exported holds, with their times, the files that saved leaves to it.
	export   Export
	exported map[string]time.Time
	stamps
}

// save makes the folder, as it is now, the state to put back.
func (s *snapshot) save(ctx context.Context) error {
	filled := s.stamps
	if err := s.record(); err != nil {
		return err
	}
	if filled.root.entries == nil { // nothing has run
		filled = stamps{root: s.root, since: math.MaxInt64}
	}
	s.exported = map[string]time.Time{}
	var stale []string
	filled.eachFile(".", filled.root, s.root, func(name string, was stamp, intact bool) {
		switch {
		case intact && s.export != nil:
			s.exported[name] = time.Unix(0, was.modified)
		case !intact:
			stale = append(stale, name)
		}
	})
	// The copy would keep the cache's file where a build has changed one, and left its size and time as they were.
	for _, name := range stale {
		if err := os.Remove(filepath.Join(s.saved, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return cache.Copy(ctx, s.folder, s.saved, func(name string) bool { return !s.exported[name].IsZero() })
}

func (s *snapshot) record() (err error) {
	s.stamps, err = takeStamps(s.folder, nil)
	return err
}

func (s *snapshot) restore(ctx context.Context) error {
	p := pruning{folder: s.folder, stamps: s.stamps, untouched: map[string]stamp{}}
	kept, touched, err := p.prune(".", s.root)
	if err != nil || !touched {
		return err
	}
	if !kept {
		if err := os.RemoveAll(s.folder); err != nil {
			return err
		}
	}
	isUntouched := func(name string) bool {
		_, untouched := p.untouched[name]
		return untouched
	}
	if err := s.exportMissing(ctx, isUntouched); err != nil {
		return err
	}
	// What is left is as it was, so the copy only fills the gaps.
	if err := cache.Copy(ctx, s.saved, s.folder, isUntouched); err != nil {
		return err
	}
	s.stamps, err = takeStamps(s.folder, p.untouched)
	return err
}

// exportMissing adds to saved the exported files that the folder has lost, so that each is asked for only once.
func (s *snapshot) exportMissing(ctx context.Context, isUntouched func(name string) bool) error {
	missing := maps.Clone(s.exported)
	maps.DeleteFunc(missing, func(name string, _ time.Time) bool { return isUntouched(name) })
	if len(missing) == 0 {
		return nil
	}
	fresh, err := os.MkdirTemp(filepath.Dir(s.saved), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	if err := s.export(ctx, fresh, func(name string) bool { return !missing[name].IsZero() }); err != nil {
		return err
	}
	for name, modified := range missing {
		file := filepath.Join(fresh, name)
		if err := errors.Join(os.Chtimes(file, modified, modified), os.Rename(file, filepath.Join(s.saved, name))); err != nil {
			return err
		}
		delete(s.exported, name)
	}
	return nil
}
