package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// FindInFolder is Find for a working tree. Roots are relative to dir.
func FindInFolder(dir string, roots []string) (*Set, error) {
	listed := map[string]bool{}
	var listing []Entry
	for _, root := range roots {
		entries, err := listFolder(dir, path.Clean(root))
		if err != nil {
			return nil, err
		}
		// Roots may overlap.
		listing = append(listing, slices.DeleteFunc(entries, func(e Entry) bool { return listed[e.Path] })...)
		for _, e := range listing {
			listed[e.Path] = true
		}
	}
	return Find(listing, roots, func(paths []string) (contents [][]byte, err error) {
		contents = make([][]byte, len(paths))
		for i, name := range paths {
			if contents[i], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
				return nil, err
			}
		}
		return contents, nil
	})
}

func listFolder(dir, root string) ([]Entry, error) {
	var listing []Entry
	top := filepath.Join(dir, root)
	err := filepath.WalkDir(top, func(name string, d fs.DirEntry, err error) error {
		if name == top && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(dir, name)
		listing = append(listing, Entry{Path: filepath.ToSlash(relative), Symlink: d.Type()&fs.ModeSymlink != 0, Size: info.Size()})
		return err
	})
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("list %s: %w", publicName(cause.Path), cause.Err)
	}
	return listing, err
}
