package side

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// Amendment is a passing change to a built side. Nothing of it is saved to any cache.
type Amendment struct {
	// Files are written into the tree, by their paths there. A nil content removes the file.
	Files map[string][]byte
	// Probe takes the place of Spec.Probe. It may be nil.
	Probe Probe
	// Build, if set, is a line to run then, as the side's own build line was run.
	Build string
	// Keep, if set, says which files stay in the tree. The others are removed first, so that Build finds none of its own.
	Keep func(path string) bool
}

func (s *processSide) Amend(ctx context.Context, a Amendment) error {
	return s.amend(ctx, a, s.stopService)
}

func (s *containerSide) Amend(ctx context.Context, a Amendment) error {
	return s.files.amend(ctx, a, s.stopService)
}

func (s *externalSide) Amend(context.Context, Amendment) error { return errExternal }

func (s *processSide) amend(ctx context.Context, a Amendment, stopService func(context.Context) error) error {
	if !s.spec.Restartable {
		return s.isNot("restartable")
	}
	if err := s.reset(ctx, stopService); err != nil {
		return err
	}
	s.amendment = &a
	// Until it is whole, a start has to undo it.
	s.used.Store(true)
	if err := a.writeTo(s.spec.Tree); err != nil {
		return fmt.Errorf("amend the %s side: %w", s.spec.Name, err)
	}
	if a.Build != "" {
		if err := s.runBuild(ctx, a.Build); err != nil {
			return err
		}
	}
	err := s.installProbe()
	s.used.Store(err != nil)
	return err
}

func (a Amendment) writeTo(tree string) error {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	if a.Keep != nil {
		if _, err := removeOthers(root, ".", a.Keep); err != nil {
			return err
		}
	}
	for name, content := range a.Files {
		mode := fs.FileMode(0o644)
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
			mode = info.Mode().Perm()
		}
		// The file is made anew, as the build may have linked it to another.
		if err = errors.Join(err, root.RemoveAll(name)); content != nil {
			err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, mode))
		}
	}
	return err
}

// removeOthers removes all below a folder that is not to be kept, and reports whether anything is left.
func removeOthers(root *os.Root, folder string, keep func(path string) bool) (left bool, _ error) {
	entries, err := fs.ReadDir(root.FS(), folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		stays := keep(name)
		if err == nil && !stays && entry.IsDir() {
			stays, err = removeOthers(root, name, keep)
		}
		if err == nil && !stays {
			err = root.RemoveAll(name)
		}
		left = left || stays
	}
	return left, err
}

// probe returns the one that is in force, or nil.
func (s *processSide) probe() Probe {
	if s.amendment != nil {
		return s.amendment.Probe
	}
	return s.spec.Probe
}
