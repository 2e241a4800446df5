package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// builtSlots is how many commits' builds are kept for one recipe. A new one takes the place of whichever shares its slot.
	builtSlots = 3
	// builtLife bounds how long an upgraded toolchain can go unnoticed.
	builtLife   = 24 * time.Hour
	builtPrefix = "built-"
)

// Built is all that one build of a trusted commit left behind.
type Built struct {
	Dir string
	// Recipe and Tree are all that the build depends on.
	Recipe, Tree string
	// Folders are where the build works.
	Folders []Target
}

func (b Built) slot() string {
	recipe, tree := sha256.Sum256([]byte(b.Recipe)), sha256.Sum256([]byte(b.Tree))
	return filepath.Join(b.Dir, fmt.Sprintf("%s%.8x-%d", builtPrefix, recipe, tree[0]%builtSlots))
}

// Restore makes the folders what they were after the build, if it is kept. In that case it first calls
// addHoldouts, since it leaves those as they are. After an error the folders are neither.
func (b Built) Restore(ctx context.Context, addHoldouts func() error) (found bool, _ error) {
	err := inSlot(ctx, b.slot(), (*flock.Flock).TryRLockContext, func() error {
		whole := filepath.Join(b.slot(), wholeName)
		tree, _ := os.ReadFile(whole)
		info, err := os.Stat(whole)
		found = err == nil && string(tree) == b.Tree && time.Since(info.ModTime()) < builtLife
		if !found {
			return nil
		}
		if err := addHoldouts(); err != nil {
			return err
		}
		return b.eachFolder(func(working Target, kept string) error { return working.fill(ctx, kept) })
	})
	return found, err
}

// Save keeps the folders. Nothing may be writing to them.
func (b Built) Save(ctx context.Context) error {
	// A build can give changed files their old times, so nothing of the last one may stay.
	replace := func(working Target, kept string) error {
		return errors.Join(os.RemoveAll(kept), cacheMirror().fromPath(ctx, working.Dir, kept))
	}
	return inSlot(ctx, b.slot(), (*flock.Flock).TryLockContext, func() error {
		return rewrite(b.slot(), b.Tree, func() error { return b.eachFolder(replace) })
	})
}

func (b Built) eachFolder(use func(working Target, kept string) error) (err error) {
	for i, folder := range b.Folders {
		err = errors.Join(err, use(folder, filepath.Join(b.slot(), fmt.Sprint(i))))
	}
	return err
}
