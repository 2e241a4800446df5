package eval

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// start builds and starts both sides. Neither service starts until both builds
// have ended, because a build has the network.
//
// The baseline's build may come from the cache, and so succeed while a registry is down. The change is
// therefore blamed only if it fails both before and after a baseline that succeeds with no cache.
func (e *evaluation) start(ctx context.Context, s *sides) ([]wire.Target, error) {
	blameAtOnce := s.solo || e.Service.Deploy.Backend == config.BackendExternal
	e.build(ctx, s)
	if s.pr.err == nil {
		e.launch(ctx, s)
	}
	if failure := s.changeFailure(); failure != nil && !blameAtOnce {
		if err := e.tryFreshBaseline(ctx, s, failure); err != nil {
			return nil, e.deployError(err, decide.BaselineDeployFailed)
		}
		if err := s.renew(ctx, failure.Stage); err != nil {
			return nil, transientError{err}
		}
		e.build(ctx, s)
		e.launch(ctx, s)
		if s.changeFailure() != nil {
			if err := s.root.CheckSpace(); err != nil {
				return nil, transientError{err}
			}
		}
	}
	switch {
	case s.baseline.err != nil:
		return nil, e.deployError(s.baseline.err, decide.BaselineDeployFailed)
	case s.pr.err != nil:
		return nil, e.deployError(s.pr.err, decide.PRDeployFailed)
	case s.solo:
		return []wire.Target{wire.Target(s.pr.endpoint)}, nil
	}
	return []wire.Target{wire.PR: wire.Target(s.pr.endpoint), wire.Baseline: wire.Target(s.baseline.endpoint)}, nil
}

// changeFailure returns how the change's own code failed, unless the baseline failed too.
func (s *sides) changeFailure() *side.Failure {
	if failure, own := errors.AsType[*side.Failure](s.pr.err); own && s.baseline.err == nil {
		return failure
	}
	return nil
}

// build builds the sides that are not built yet.
func (e *evaluation) build(ctx context.Context, s *sides) {
	switch {
	case e.Service.Deploy.Backend == config.BackendExternal:
		return
	case s.solo:
		e.Progress("building")
	case s.baseline.built:
		e.Progress("building the change again")
	default:
		e.Progress("building the change and its baseline")
	}
	s.each(func(one *version) error { return e.buildSide(ctx, one) })
}

func (e *evaluation) buildSide(ctx context.Context, one *version) error {
	if one.built {
		return nil
	}
	if err := e.Export(ctx, one.tree, one.dir); err != nil {
		return exportError(err)
	}
	err := one.Build(ctx)
	one.built = err == nil
	return err
}

func (e *evaluation) launch(ctx context.Context, s *sides) {
	switch {
	case s.baseline.err != nil:
		return
	case s.solo:
		e.Progress("waiting for it to become healthy")
	default:
		e.Progress("waiting for both sides to become healthy")
	}
	s.each(func(one *version) (err error) {
		one.endpoint, err = one.Start(ctx)
		return err
	})
}

// tryFreshBaseline puts a second baseline in the failed change's place, so that it has the same
// room, and takes it as far as the stage that failed. It neither reads nor writes a cache.
func (e *evaluation) tryFreshBaseline(ctx context.Context, s *sides, failure *side.Failure) (err error) {
	e.Progress(fmt.Sprintf("the change did not %s; building the baseline afresh, to rule out this machine", failure.Stage))
	if err := s.pr.discard(ctx, s.root); err != nil {
		return err
	}
	fresh, spec := version{tree: s.baseline.tree}, s.baseline.spec
	spec.Afresh, spec.OtherBases = true, failure.Bases
	defer func() { err = errors.Join(err, fresh.discard(ctx, s.root)) }()
	if err = fresh.prepare(s.root.Path, spec); err == nil {
		err = e.buildSide(ctx, &fresh)
	}
	if err == nil && failure.Stage == side.StageStart {
		_, err = fresh.Start(ctx)
	}
	return err
}

// renew prepares the change again, and the baseline too if it has been started.
func (s *sides) renew(ctx context.Context, failed side.Stage) error {
	if err := s.pr.prepare(s.root.Path, s.pr.spec); err != nil || failed == side.StageBuild {
		return err
	}
	if err := s.baseline.discard(ctx, s.root); err != nil {
		return err
	}
	return s.baseline.prepare(s.root.Path, s.baseline.spec)
}

// exportError tells a tree that can never be written, such as one with a submodule, from a failure of git or the disk.
func exportError(err error) error {
	_, git := errors.AsType[*gitrepo.Error](err)
	if errno, system := errors.AsType[syscall.Errno](err); git || system && errno != syscall.ENAMETOOLONG && errno != syscall.EEXIST {
		return err
	}
	return gapError{Code: decide.EvalIncomplete, Cause: err.Error(), Next: hint.Of(err)}
}

// deployError blames a side only for what its own code did.
func (e *evaluation) deployError(err error, code decide.Code) error {
	if errors.As(err, new(gapError)) {
		return err
	}
	failure, own := errors.AsType[*side.Failure](err)
	if !own {
		return transientError{err}
	}
	e.Result.Output = failure.Output
	gap := gapError{Code: code, Cause: fmt.Sprintf("the %s did not %s: %s", failure.Side, failure.Stage, failure.Cause), Next: failure.Hint()}
	if code == decide.PRDeployFailed {
		return gap
	}
	return transientError{gap}
}
