package side

import (
	"context"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
)

// Probe records which lines a side's commands, and a process backend's service, run.
type Probe interface {
	// ChangesBuild reports whether the build needs the probe too, and so gives other files with it.
	ChangesBuild() bool
	// ID is the same for two probes that watch the same code in the same way.
	ID() string
	// Install writes the probe's files below Places.Home, and forgets what has run so far. It is called after
	// each build, and before one that it changes. The second time, the change's code may have left links anywhere there.
	Install(Places) error
	// Env returns a program's environment with what the probe needs.
	Env(env []string) []string
	// Collect takes in what programs have recorded, also from those that still run. It is
	// called after each command, and before a service is ended and its files are put back.
	Collect(context.Context) error
	// MayHaveCaused returns an error if measuring could be why a service ended with this status, which is then not held against it.
	MayHaveCaused(status int) error
}

// Places are a side's folders on this machine, and as its programs see them.
type Places struct{ Tree, Home, SeenTree, SeenHome string }

func (s *processSide) places() Places {
	if s.confined {
		return Places{s.spec.Tree, s.home, sandbox.TreePath, sandbox.HomePath}
	}
	return Places{s.spec.Tree, s.home, s.spec.Tree, s.home}
}

func (s *processSide) probedBuild() bool { return s.probe() != nil && s.probe().ChangesBuild() }

func (s *processSide) installProbe() error {
	if s.probe() == nil {
		return nil
	}
	if err := s.probe().Install(s.places()); err != nil {
		return fmt.Errorf("prepare to measure the %s side's coverage: %w", s.spec.Name, err)
	}
	return nil
}

func (s *processSide) withProbe(env []string) []string {
	if s.probe() == nil {
		return env
	}
	return s.probe().Env(env)
}

// exitFailure is the service's own, unless the probe could be to blame.
func (s *processSide) exitFailure(stage Stage, exit sandbox.Exit, next string) error {
	if s.probe() != nil {
		if err := s.probe().MayHaveCaused(exit.Status); err != nil {
			return err
		}
	}
	if exit.OutOfMemory {
		next = nextIfLarge
	}
	return s.failure(stage, "the service "+exit.How, next)
}

func (s *processSide) collect(ctx context.Context) error {
	if s.probe() == nil {
		return nil
	}
	if err := s.probe().Collect(ctx); err != nil {
		return fmt.Errorf("read the %s side's coverage: %w", s.spec.Name, err)
	}
	return nil
}
