package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// bringUp builds both sides, and starts them if that is wanted. Neither service starts until
// both builds have ended, because a build has the network.
//
// The baseline's build may come from the cache, and so succeed while a registry is down. The change is
// therefore blamed only if it fails both before and after a baseline that succeeds with no cache.
func (s *sides) bringUp(ctx context.Context, wanted check.Sides) error {
	s.build(ctx)
	if s.pr.err == nil && wanted == check.Started {
		s.start(ctx)
	}
	if failure := s.changeFailure(); failure != nil && !s.alone && (!s.external() || failure.Stage == side.StageBuild) {
		if err := s.tryFreshBaseline(ctx, failure); err != nil {
			return s.deployError(err, decide.BaselineDeployFailed)
		}
		if err := s.renew(ctx, failure.Stage); err != nil {
			return check.Transient{Err: err}
		}
		s.build(ctx)
		if wanted == check.Started {
			s.start(ctx)
		}
		if s.changeFailure() != nil {
			if err := s.root.CheckSpace(); err != nil {
				return check.Transient{Err: err}
			}
		}
	}
	switch {
	case s.baseline.err != nil:
		return s.deployError(s.baseline.err, decide.BaselineDeployFailed)
	case s.pr.err != nil:
		return s.deployError(s.pr.err, decide.PRDeployFailed)
	}
	return nil
}

func (s *sides) external() bool { return s.request.Service.Deploy.Backend == config.BackendExternal }

// changeFailure returns how the change's own code failed, unless the baseline failed too.
func (s *sides) changeFailure() *side.Failure {
	if failure, own := errors.AsType[*side.Failure](s.pr.err); own && s.baseline.err == nil {
		return failure
	}
	return nil
}

// build builds the sides that are not built yet.
func (s *sides) build(ctx context.Context) {
	switch {
	case s.external() && !s.pr.spec.Commands, s.pr.built:
		return
	case s.alone:
		s.host.Progress("building")
	case s.baseline.built:
		s.host.Progress("building the change again")
	default:
		s.host.Progress("building the change and its baseline")
	}
	s.each(func(d *deployment) error { return d.build(ctx) })
}

func (d *deployment) build(ctx context.Context) error {
	if d.built {
		return nil
	}
	err := d.side.Build(ctx)
	d.built = err == nil
	return err
}

func (s *sides) start(ctx context.Context) {
	switch {
	case s.baseline.err != nil:
		return
	case s.alone:
		s.host.Progress("waiting for it to become healthy")
	default:
		s.host.Progress("waiting for both sides to become healthy")
	}
	if m := s.shared.Measures.PR; m != nil && m.Probe != nil {
		m.Probe.TakeTrace() // what earlier checks have left is no part of the service's start
	}
	s.each(func(d *deployment) (err error) {
		d.side.Endpoint, err = d.side.Start(ctx)
		return err
	})
}

// tryFreshBaseline puts a second baseline in the failed change's place, so that it has the same
// room, and takes it as far as the stage that failed. It neither reads nor writes a cache.
func (s *sides) tryFreshBaseline(ctx context.Context, failure *side.Failure) (err error) {
	s.host.Progress(fmt.Sprintf("the change did not %s; building the baseline afresh, to rule out this machine", failure.Stage))
	if err := s.pr.discard(ctx, s.root); err != nil {
		return err
	}
	fresh, spec := &deployment{tree: s.baseline.tree}, s.baseline.spec
	spec.Afresh, spec.OtherBases, spec.Probe = true, failure.Bases, nil
	defer func() { err = errors.Join(err, fresh.discard(ctx, s.root)) }()
	if err = s.place(fresh, spec); err == nil {
		err = fresh.build(ctx)
	}
	if err == nil && failure.Stage == side.StageStart {
		_, err = fresh.side.Start(ctx)
	}
	return err
}

// renew prepares the change again, and the baseline too if it has been started.
func (s *sides) renew(ctx context.Context, failed side.Stage) error {
	if err := s.place(&s.pr, s.pr.spec); err != nil || failed == side.StageBuild {
		return err
	}
	if err := s.baseline.discard(ctx, s.root); err != nil {
		return err
	}
	return s.place(&s.baseline, s.baseline.spec)
}

// exportError tells a tree that can never be written, such as one with an unsafe path, from a failure of git or the disk.
func exportError(err error) error {
	_, git := errors.AsType[*gitrepo.Error](err)
	errno, system := errors.AsType[syscall.Errno](err)
	if err == nil || git || system && errno != syscall.ENAMETOOLONG && errno != syscall.EEXIST {
		return err
	}
	return decide.Gap{Code: decide.EvalIncomplete, Cause: err.Error(), Next: hint.Of(err)}
}

// deployError blames a side only for what its own code did.
func (s *sides) deployError(err error, code decide.Code) error {
	if errors.As(err, new(decide.Gap)) {
		return err
	}
	failure, own := errors.AsType[*side.Failure](err)
	if !own {
		return check.Transient{Err: err}
	}
	s.shared.Result.Output = failure.Output
	cause := fmt.Sprintf("the %s did not %s: %s", failure.Side, failure.Stage, failure.Cause)
	gap := decide.Gap{Code: code, Cause: cause, Next: failure.Hint()}
	if code == decide.PRDeployFailed {
		return gap
	}
	return check.Transient{Err: gap}
}

// buildAnother implements [check.Eval.BuildSide].
func (s *sides) buildAnother(ctx context.Context, tree string, measure *check.Measure) (_ side.Side, discard func(), err error) {
	another, spec := &deployment{tree: tree}, s.pr.spec
	spec.Probe = probeOf(measure)
	if err = s.place(another, spec); err == nil {
		err = another.build(ctx)
	}
	return another.side.Side, func() {
		if err := another.discard(ctx, s.root); err != nil {
			s.shared.Warn("teardown left something behind: %v", err)
		}
	}, err
}

// keptResults returns where checks keep what they find on the baseline.
func keptResults(host Host, request Request, baseline side.Spec) cache.Results {
	recipe, err := json.Marshal(struct {
		Evaluator  string
		Deploy     config.Deploy
		Templates  map[string][]byte
		Unconfined bool
	}{request.Blank.Provenance.Evaluator, baseline.Config, baseline.Files, baseline.Unconfined})
	if err != nil {
		return cache.Results{}
	}
	return cache.Results{Dir: host.CacheDir, Recipe: string(recipe), Writable: baseline.WriteCache}
}
