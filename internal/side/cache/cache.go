// Package cache keeps folders of a build's home between builds, and whole builds of baselines.
//
// No build ever touches the stored folders. Each works on a copy of its own, and
// the copy of a trusted build is mirrored back when it has ended. Links are copied
// as links and never followed.
package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockRetry = 25 * time.Millisecond

	// Each folder has a slot that holds these three.
	lockName  = "lock"
	filesName = "files"
	// wholeName is absent while the files are written, so a save that was cut short is never restored.
	wholeName = "whole"
)

// Store is the shared cache. Any number of processes may use one at once.
type Store struct {
	// Dir is where it is kept. If "", nothing is.
	Dir string
	// Folders are clean, slash-separated paths below a home.
	Folders []string
}

// Restore copies the stored folders into a new home.
func (s Store) Restore(ctx context.Context, home Target) error {
	return s.eachSlot(ctx, (*flock.Flock).TryRLockContext, func(slot, folder string) error {
		if _, err := os.Stat(filepath.Join(slot, wholeName)); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return home.below(folder).fill(ctx, filepath.Join(slot, filesName))
	})
}

// Save makes the stored folders equal to those in home, copying only what has
// changed. Nothing may be writing to home.
func (s Store) Save(ctx context.Context, home string) error {
	return s.eachSlot(ctx, (*flock.Flock).TryLockContext, func(slot, folder string) error {
		from, err := openWithoutLinks(home, folder)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer from.Close()
		return rewrite(slot, "", func() error { return cacheMirror().fromRoot(ctx, from, filepath.Join(slot, filesName)) })
	})
}

// rewrite marks a slot as whole, with the given text, only once write has succeeded.
func rewrite(slot, text string, write func() error) error {
	whole := filepath.Join(slot, wholeName)
	if err := os.RemoveAll(whole); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return os.WriteFile(whole, []byte(text), 0o600)
}

type lockFunc func(*flock.Flock, context.Context, time.Duration) (bool, error)

func (s Store) eachSlot(ctx context.Context, acquire lockFunc, use func(slot, folder string) error) error {
	if s.Dir == "" {
		return nil
	}
	var errs []error
	for _, folder := range s.Folders {
		slot := filepath.Join(s.Dir, fmt.Sprintf("%.40s-%.8x", path.Base(folder), sha256.Sum256([]byte(folder))))
		if err := inSlot(ctx, slot, acquire, func() error { return use(slot, folder) }); err != nil {
			errs = append(errs, fmt.Errorf("~/%s: %w", folder, err))
		}
	}
	return errors.Join(errs...)
}

func inSlot(ctx context.Context, slot string, acquire lockFunc, use func() error) error {
	if err := os.MkdirAll(slot, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(slot, lockName))
	if _, err := acquire(lock, ctx, lockRetry); err != nil {
		return err
	}
	return errors.Join(use(), lock.Unlock())
}

func openWithoutLinks(home, folder string) (*os.Root, error) {
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	walked := ""
	for part := range strings.SplitSeq(folder, "/") {
		walked = path.Join(walked, part)
		info, err := root.Lstat(walked)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("~/%s is a link or a file, not a folder", walked)
		}
	}
	return root.OpenRoot(folder)
}
