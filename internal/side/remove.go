package side

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"
)

// removers bounds how many folders are emptied at once. There are more than most machines have cores, as each also waits for the disk.
var removers = make(chan struct{}, 8)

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
	dir, err := root.Open(".")
	if err != nil {
		return err
	}
	names, err := dir.Readdirnames(-1)
	err = errors.Join(err, dir.Close())
	var others errgroup.Group
	for _, name := range names {
		if root.Remove(name) == nil {
			continue
		}
		select {
		case removers <- struct{}{}:
			others.Go(func() error {
				defer func() { <-removers }()
				return removeFolder(root, name)
			})
		default:
			err = errors.Join(err, removeFolder(root, name))
		}
	}
	return errors.Join(err, others.Wait())
}

// removeFolder removes an entry that is probably a folder with something in it.
func removeFolder(parent *os.Root, name string) error {
	info, err := parent.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.IsDir() {
		if info.Mode().Perm()&0o700 != 0o700 {
			_ = parent.Chmod(name, 0o700) // Go's module cache, for one, is made of read-only folders
		}
		var folder *os.Root
		if folder, err = parent.OpenRoot(name); err == nil {
			err = errors.Join(emptyRoot(folder), folder.Close())
		}
	}
	return errors.Join(err, parent.Remove(name))
}
