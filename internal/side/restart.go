package side

import (
	"context"
	"fmt"
	"path/filepath"
)

func (s *processSide) Reset(ctx context.Context) error { return s.reset(ctx, s.stopService) }

func (s *containerSide) Reset(ctx context.Context) error { return s.files.reset(ctx, s.stopService) }

// prepareStart resets the side, and notes that a service is about to use it.
func (s *processSide) prepareStart(ctx context.Context, stopService func(context.Context) error) error {
	defer s.used.Store(true)
	if s.amendment != nil && !s.used.Load() {
		return nil // it was amended for this start
	}
	return s.reset(ctx, stopService)
}

// reset undoes all that was done since the build. It calls stopService before it touches a file.
func (s *processSide) reset(ctx context.Context, stopService func(context.Context) error) error {
	switch {
	case !s.built:
		return s.isNot("built")
	case !s.used.Load() && s.amendment == nil:
		return nil
	case !s.spec.Restartable:
		return fmt.Errorf("the %s side was already started or ran a command, and is not restartable", s.spec.Name)
	}
	if err := s.collect(ctx); err != nil {
		return err
	}
	if err := stopService(ctx); err != nil {
		return err
	}
	s.output.reset()
	s.used.Store(true) // so that no start takes a half-restored amendment for a whole one
	for _, folder := range s.snapshots {
		if err := folder.restore(ctx); err != nil {
			return fmt.Errorf("restore the %s side's build: %w", s.spec.Name, err)
		}
	}
	s.amendment = nil
	s.used.Store(false)
	return nil
}

// saveBuild copies all that the side can write. The copy is in Scratch, of which a sandbox shows only the home.
// It cannot overlap the first start, since a file that the service changed before its turn would be lost.
func (s *processSide) saveBuild(ctx context.Context) error {
	for i, folder := range []string{s.spec.Tree, s.home, s.temp} {
		taken, err := takeSnapshot(ctx, folder, filepath.Join(s.spec.Scratch, fmt.Sprint("built-", i)))
		if err != nil {
			return fmt.Errorf("copy the %s side's build: %w", s.spec.Name, err)
		}
		s.snapshots = append(s.snapshots, taken)
	}
	return nil
}
