package side

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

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
