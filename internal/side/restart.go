package side

import (
	"context"
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"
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
	if err := s.eachSnapshot(func(folder *snapshot) error { return folder.restore(ctx) }); err != nil {
		return fmt.Errorf("restore the %s side's build: %w", s.spec.Name, err)
	}
	s.amendment = nil
	s.used.Store(false)
	return nil
}

// snapshotOf returns that of one of the side's folders, or nil if the side is not restartable.
func (s *processSide) snapshotOf(folder string) *snapshot {
	for _, snapshot := range s.snapshots {
		if snapshot.folder == folder {
			return snapshot
		}
	}
	return nil
}

// newSnapshots returns one for each folder that the side can write. They are in Scratch, of which a sandbox shows only the home.
func (s *processSide) newSnapshots() (snapshots []*snapshot) {
	for i, folder := range []string{s.spec.Tree, s.home, s.temp} {
		snapshots = append(snapshots, &snapshot{folder: folder, saved: filepath.Join(s.spec.Scratch, fmt.Sprint("built-", i))})
	}
	return snapshots
}

// eachSnapshot works on them all at once, since each waits for a tick of the file system's clock.
func (s *processSide) eachSnapshot(work func(*snapshot) error) error {
	var all errgroup.Group
	for _, snapshot := range s.snapshots {
		all.Go(func() error { return work(snapshot) })
	}
	return all.Wait()
}
