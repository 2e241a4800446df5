package tenant

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// folder is one repository's files.
type folder struct {
	id   int64
	path string
	used time.Time
}

// Tidy packs the clones, and keeps the repositories' files within limit bytes. It
// gives up build caches before clones, the least recently used first, and leaves
// alone what is in use. It returns the bytes that remain.
func (h *Host) Tidy(ctx context.Context, limit int64) (total int64, err error) {
	folders := h.listFolders()
	for _, f := range folders {
		err = errors.Join(err, h.ifIdle(f, func() error { return pack(ctx, filepath.Join(f.path, cloneDir)) }))
		cache.Expire(filepath.Join(f.path, cacheDir))
		total += cache.SizeOf(f.path)
	}
	// A clone goes last, as it remembers the latest tip of its ledger.
	for _, part := range []string{cacheDir, ""} {
		for _, f := range folders {
			if total <= limit {
				return total, err
			}
			err = errors.Join(err, h.ifIdle(f, func() error {
				path := filepath.Join(f.path, part)
				total -= cache.SizeOf(path)
				return h.discard(path)
			}))
		}
	}
	return total, err
}

func (h *Host) listFolders() (folders []folder) {
	entries, _ := os.ReadDir(h.Dir) // there is none before the first job
	for _, entry := range entries {
		path := filepath.Join(h.Dir, entry.Name())
		id, notID := strconv.ParseInt(entry.Name(), 10, 64)
		if info, err := entry.Info(); notID == nil && err == nil {
			folders = append(folders, folder{id, path, info.ModTime()})
		} else if entry.Name() == trashDir {
			_ = os.RemoveAll(path) // a killed process left it, and the next discard says if it stays
		}
	}
	slices.SortFunc(folders, func(a, b folder) int { return a.used.Compare(b.used) })
	return folders
}

func (h *Host) ifIdle(f folder, work func() error) error {
	lock := h.lockOf(f.id)
	if !lock.TryLock() {
		return nil
	}
	defer lock.Unlock()
	return work()
}

// discard moves a folder aside first, so that a kill leaves no half of a clone.
func (h *Host) discard(path string) error {
	trash := filepath.Join(h.Dir, trashDir)
	if err := os.Rename(path, trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(trash)
}

// pack lets git collect a clone once that is worth it. Old pull requests' objects have no ref, and go.
func pack(ctx context.Context, clone string) error {
	if _, err := os.Stat(clone); err != nil {
		return nil
	}
	repo := &gitrepo.Repo{Dir: clone, Config: []gitrepo.Setting{{Key: "gc.auto", Value: "6700"}, {Key: "gc.autoDetach", Value: "false"}}}
	_, err := repo.Run(ctx, "gc", "--auto", "--quiet", "--prune=now")
	return err
}
