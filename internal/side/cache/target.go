package cache

import (
	"context"
	"os"
	"path/filepath"
)

// Target is a folder that a cache fills.
type Target struct {
	Dir string
	// Links, if set, is a second folder, which gets hard links to the stored files, as far as the file system allows. They keep what
	// Dir was given, whatever is saved later, at a fraction of a copy's cost. No program may be given that folder.
	Links string
}

// below returns the target for one of t's folders.
func (t Target) below(folder string) Target {
	t.Dir = filepath.Join(t.Dir, folder)
	if t.Links != "" {
		t.Links = filepath.Join(t.Links, folder)
	}
	return t
}

// fill copies a stored folder, whose lock must be held.
func (t Target) fill(ctx context.Context, stored string) error {
	err := cacheMirror().fromPath(ctx, stored, t.Dir)
	if err == nil && t.Links != "" {
		_ = linkFiles(stored, t.Links) // it fails between file systems, and whoever needs the files then copies them
	}
	return err
}

// linkFiles links the ordinary files below a folder, and follows no symbolic link.
func linkFiles(from, to string) error {
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.MkdirAll(to, 0o700)
	}
	for _, entry := range entries {
		switch source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()); {
		case err != nil:
			return err
		case entry.IsDir():
			err = linkFiles(source, target)
		case entry.Type().IsRegular():
			err = os.Link(source, target)
		}
	}
	return err
}
