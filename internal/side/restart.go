package side

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// folders lists all that the side can write.
func (s *processSide) folders() []string { return []string{s.spec.Tree, s.home, s.temp} }

// copies lists where each of folders is kept as the build left it. Of Scratch, a sandbox shows only the home.
func (s *processSide) copies() []string {
	prefix := filepath.Join(s.spec.Scratch, "built-")
	return []string{prefix + "tree", prefix + "home", prefix + "tmp"}
}

// prepareStart undoes all that was done since the build. It calls stopService before it touches a file.
func (s *processSide) prepareStart(ctx context.Context, stopService func(context.Context) error) error {
	switch {
	case !s.built:
		return s.isNot("built")
	case !s.used.Swap(true):
		return nil
	case !s.spec.Restartable:
		return fmt.Errorf("the %s side was already started or ran a command, and is not restartable", s.spec.Name)
	}
	if err := stopService(ctx); err != nil {
		return err
	}
	s.output.reset()
	return s.copyFolders(ctx, s.copies(), s.folders())
}

// copyFolders keeps nothing of the targets, since a program can give a changed file its old size and time.
func (s *processSide) copyFolders(ctx context.Context, sources, targets []string) error {
	for i, target := range targets {
		err := emptyFolder(target)
		if err == nil {
			err = cache.Copy(ctx, sources[i], target)
		}
		if err != nil {
			return fmt.Errorf("copy the %s side's build: %w", s.spec.Name, err)
		}
	}
	return nil
}
