package side

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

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
	return s.copyBuild(ctx, true)
}

// copyBuild saves or restores all that the side can write. The copy is in Scratch, of which a sandbox shows only the home.
func (s *processSide) copyBuild(ctx context.Context, restore bool) error {
	for i, folder := range []string{s.spec.Tree, s.home, s.temp} {
		source, target := folder, filepath.Join(s.spec.Scratch, fmt.Sprint("built-", i))
		if restore {
			source, target = target, source
		}
		// Nothing of the target may stay, since a program can give a changed file its old size and time.
		err := emptyFolder(target)
		if err == nil {
			err = cache.Copy(ctx, source, target)
		}
		if err != nil {
			return fmt.Errorf("copy the %s side's build: %w", s.spec.Name, err)
		}
	}
	return nil
}
