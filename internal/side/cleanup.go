package side

import (
	"errors"
	"io/fs"
	"os"
)

// emptyFolder removes all that is in dir, whatever permissions a build left on it.
// The folder itself is the caller's, but a link that a program with no sandbox put in its place is removed.
func emptyFolder(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return os.RemoveAll(dir)
	}
	_ = os.Chmod(dir, 0o700) // if that was needed, what follows fails
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return emptyRoot(root)
}

func emptyRoot(root *os.Root) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		name := entry.Name()
		if root.RemoveAll(name) == nil {
			continue
		}
		// Go's module cache, for one, is made of read-only folders.
		if entry.IsDir() && root.Chmod(name, 0o700) == nil {
			if folder, openErr := root.OpenRoot(name); openErr == nil {
				err = errors.Join(err, emptyRoot(folder), folder.Close())
			}
		}
		err = errors.Join(err, root.Remove(name))
	}
	return err
}
