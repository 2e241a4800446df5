package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// folderLife is how long a folder is kept that no build saves, as when the config no longer lists it.
const folderLife = 30 * 24 * time.Hour

// Expire frees the space of all that is too old to be used, whichever config it was kept for.
// What is in use, or cannot be removed, is left for the next time.
func Expire(dir string) {
	slots, _ := os.ReadDir(dir)
	for _, entry := range slots {
		slot, life := filepath.Join(dir, entry.Name()), folderLife
		if strings.HasPrefix(entry.Name(), builtPrefix) {
			life = builtLife
		}
		// The lock stays, since another process may have opened it.
		lock := flock.New(filepath.Join(slot, lockName), flock.SetFlag(os.O_RDWR))
		if taken, _ := lock.TryLock(); !taken {
			continue
		}
		if info, err := os.Stat(filepath.Join(slot, wholeName)); err != nil || time.Since(info.ModTime()) >= life {
			emptySlot(slot)
		}
		_ = lock.Unlock()
	}
}

func emptySlot(slot string) {
	if os.RemoveAll(filepath.Join(slot, wholeName)) != nil {
		return
	}
	entries, _ := os.ReadDir(slot)
	for _, entry := range entries {
		if entry.Name() != lockName {
			_ = os.RemoveAll(filepath.Join(slot, entry.Name()))
		}
	}
}

// SizeOf returns the bytes of disk that the files below a folder take. One that cannot be read, or is gone, counts for nothing.
func SizeOf(root string) (size int64) {
	counted := map[inode]bool{}
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil && !counted[inodeOf(info)] {
			counted[inodeOf(info)] = true
			size += min(info.Size(), statOf(info).Blocks*blockSize)
		}
		return nil
	})
	return size
}
