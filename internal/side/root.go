package side

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// lockName marks a folder as a Root. The kernel drops the lock when its holder
// dies, so a lock that can be taken means that the folder was abandoned.
const lockName = "sigil-ci.lock"

// A Root is a private temporary folder that a later run removes if this one is killed.
type Root struct {
	Path string
	lock *flock.Flock
}

// NewRoot makes a Root in the temporary folder, after removing those that this
// user's killed runs left there.
func NewRoot() (*Root, error) { return sweepAndMakeRoot(os.TempDir(), "sigil-run-") }

func sweepAndMakeRoot(parent, prefix string) (*Root, error) {
	for _, root := range abandonedRoots(parent, prefix) {
		_ = root.Remove() // the next run tries again
	}
	return newRoot(parent, prefix)
}

func newRoot(parent, prefix string) (*Root, error) {
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	// The lock gets its name only once it is held, or another run could take it first.
	lock := flock.New(filepath.Join(path, "new"))
	if err = lock.Lock(); err == nil {
		err = os.Rename(lock.Path(), filepath.Join(path, lockName))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close(), os.RemoveAll(path))
	}
	return &Root{Path: path, lock: lock}, nil
}

// abandonedRoots takes over this user's roots whose maker is gone.
func abandonedRoots(parent, prefix string) (roots []*Root) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))
		if taken, _ := lock.TryLock(); taken {
			roots = append(roots, &Root{Path: path, lock: lock})
		}
	}
	return roots
}

// Remove deletes the folder, or else leaves it for a later run. A nil Root has nothing to remove.
func (r *Root) Remove() error {
	if r == nil {
		return nil
	}
	defer r.unlock()
	// The lock goes last, so that a removal that is cut short can be finished.
	entries, _ := os.ReadDir(r.Path)
	var folders errgroup.Group
	for _, entry := range entries {
		if entry.IsDir() {
			folders.Go(func() error { return emptyFolder(filepath.Join(r.Path, entry.Name())) })
		}
	}
	if err := folders.Wait(); err != nil {
		return err
	}
	return os.RemoveAll(r.Path)
}

// Below either of these, a disk counts as full. Some file systems refuse a write a little before zero.
const (
	leastFreeBytes = 1 << 20
	leastFreeFiles = 16
)

// CheckSpace returns an error if the disk that holds the sides is full.
func (r *Root) CheckSpace() error {
	var disk unix.Statfs_t
	if err := unix.Statfs(r.Path, &disk); err != nil {
		return fmt.Errorf("measure the disk: %w", err)
	}
	// A total of 0 means that the file system has no such limit.
	if disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastFreeBytes || disk.Files > 0 && disk.Ffree < leastFreeFiles {
		return hint.With(fmt.Errorf("the disk is full at %s", filepath.Dir(r.Path)), "free some space, or point TMPDIR to a larger disk")
	}
	return nil
}

// Discard frees the space of one of the root's folders ahead of the rest.
func (r *Root) Discard(folder string) error {
	if err := emptyFolder(folder); err != nil {
		return err
	}
	return os.Remove(folder)
}

func (r *Root) unlock() { _ = r.lock.Close() }
