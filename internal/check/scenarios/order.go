package scenarios

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// The turns in which scenarios run. One that is unbuilt or replaced may rightly fail half-way on either side, and what it leaves behind
// must neither break the others nor make their replies differ.
const (
	ordinary = iota
	mayBeReplaced
	unbuilt
	// unbuiltHere is a holdout whose feature the change does not build either, so that nothing depends on it.
	unbuiltHere
)

// InTurn marks the job's scenarios that are unbuilt, puts them in the order in which to run them, and sets apart all but the ordinary
// ones. The baseline must be fresh, and is again afterwards. An error may name a scenario.
func (c Check) InTurn(ctx context.Context, e *check.Eval, job wire.Job, hidden bool) (wire.Job, error) {
	mentionsAwaiting := func(file scenario.File) bool { return bytes.Contains(file.Source, []byte("awaiting")) }
	job.Targets, job.Scenarios = []wire.Target{wire.Target(e.Baseline.Endpoint)}, slices.Clone(job.Scenarios)
	var declared map[string]wire.Meta
	var err error
	if slices.ContainsFunc(job.Scenarios, mentionsAwaiting) || slices.ContainsFunc(job.Helpers, mentionsAwaiting) {
		if declared, err = observer.Declared(ctx, job); err != nil {
			return job, err
		}
		err = c.markUnbuilt(ctx, e, job, declared)
	}
	turns := map[string]int{}
	for id := range e.Features.Replaced {
		turns[id] = mayBeReplaced
	}
	for _, meta := range declared {
		for _, id := range meta.Replaces {
			turns[id] = mayBeReplaced
		}
	}
	for _, file := range job.Scenarios {
		if file.Unbuilt && hidden && !slices.Contains(e.Features.Built, declared[file.ID].Awaiting) {
			turns[file.ID] = unbuiltHere
		} else if file.Unbuilt {
			turns[file.ID] = unbuilt
		}
		if turns[file.ID] != ordinary {
			job.Apart++
		}
	}
	slices.SortStableFunc(job.Scenarios, func(a, b scenario.File) int { return cmp.Compare(turns[a.ID], turns[b.ID]) })
	return job, err
}

// markUnbuilt tries each scenario that awaits a feature on the baseline alone. A failure shows a feature to be unbuilt only on a
// fresh one: otherwise an earlier scenario may have used up or removed what it needs, and a built one would stop guarding.
func (c Check) markUnbuilt(ctx context.Context, e *check.Eval, job wire.Job, declared map[string]wire.Meta) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Eval.Budget, errNoTimeForAwaiting)
	defer cancel()
	baseline := trialSide{side: &e.Baseline, job: job, fresh: true}
	if m := e.Measures.Baseline; m != nil && m.Probe != nil {
		err = m.Probe.Collect(ctx)
		defer m.Probe.Checkpoint()() // these runs count for nothing
	}
	for i, file := range job.Scenarios {
		switch {
		case declared[file.ID].Awaiting == "" || err != nil:
		case !c.Restartable:
			job.Scenarios[i].Unbuilt = true // its runs on the baseline have to tell
		default:
			job.Scenarios[i].Unbuilt, err = baseline.failsAfresh(ctx, file)
		}
	}
	if err == nil {
		err = baseline.startAfresh(ctx)
	}
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, errNoTimeForAwaiting) {
		return cause
	}
	return err
}
