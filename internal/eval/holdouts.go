package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// hiddenFiles are decrypted, and exist only in memory.
type hiddenFiles struct{ scenarios, helpers []scenario.File }

// openHoldouts returns the holdouts that are to run, or nil. If there are some
// that cannot, it records the gap.
func (e *evaluation) openHoldouts() *hiddenFiles {
	if len(e.Set.Holdouts) == 0 {
		return nil
	}
	gap := e.HoldoutsBarred
	if e.Identity == nil {
		gap = &decide.Gap{Code: decide.HoldoutsUnavailable, Cause: "there is no key to open the holdouts with"}
	}
	if gap == nil {
		scenarios, scenariosErr := OpenAll(e.Identity, e.Set.Holdouts)
		helpers, helpersErr := OpenAll(e.Identity, e.Set.SealedHelpers)
		err := cmp.Or(scenariosErr, helpersErr)
		if err == nil {
			return &hiddenFiles{scenarios, helpers}
		}
		gap = &decide.Gap{Code: decide.HoldoutsUnavailable, Cause: "a holdout cannot be opened: " + err.Error()}
		if !errors.Is(err, keys.ErrNotARecipient) {
			gap.Next = "ask a key holder to seal the holdout again"
		}
	}
	e.Result = e.Result.WithGap(*gap)
	e.Result.Holdouts.State = result.HoldoutsUnavailable
	if gap.Code == decide.AttemptsExhausted {
		e.Result.Holdouts.State = result.HoldoutsExhausted
	}
	return nil
}

// OpenAll decrypts sealed files, in memory.
func OpenAll(id *keys.Identity, sealed []scenario.File) ([]scenario.File, error) {
	opened := make([]scenario.File, len(sealed))
	for i, file := range sealed {
		plain, err := id.Open(file.Source)
		if err != nil {
			return nil, err
		}
		if opened[i], err = file.Opened(plain); err != nil {
			return nil, err
		}
	}
	return opened, nil
}

func (e *evaluation) runHoldouts(ctx context.Context, session *observer.Session, hidden *hiddenFiles, sides *sides) error {
	e.Progress("running the holdouts")
	e.Result.Holdouts.State = result.HoldoutsWithheld
	files, runErr := session.Holdouts(hidden.scenarios, hidden.helpers)
	_, finishErr := session.Finish()
	const askKeyHolder = "ask a key holder to open the sealed report"
	if lost := e.checkBaseline(ctx, sides.baseline.Side, phase{files: files, cutShort: runErr != nil, hidden: true}); lost != nil {
		// How and where it ended could tell what a holdout sent.
		e.full.Holdouts = &HoldoutDetail{Error: lost.Error(), Output: sides.baseline.Output()}
		return transientError{gapError{
			Code: decide.EvalIncomplete, Cause: baselineLost + " during the holdouts", Next: "run the check again, or " + askKeyHolder,
		}}
	}
	detail := &HoldoutDetail{Output: sides.pr.Output()}

	// Labels follow a keyed order, so that they do not map to the files' names.
	order := map[string][]byte{}
	for _, file := range files {
		order[file.ID] = e.Identity.Hash("holdout label", file.ID)
	}
	slices.SortFunc(files, func(a, b wire.FileResult) int { return bytes.Compare(order[a.ID], order[b.ID]) })
	public := result.Holdouts{State: result.HoldoutsRan, Total: len(hidden.scenarios)}
	for i, file := range files {
		label := fmt.Sprintf("holdout_%03d", i+1)
		if file.LoadError != nil {
			detail.Scenarios = append(detail.Scenarios, FullScenario{Label: label, Scenario: result.Scenario{ID: file.ID, File: file.Path, Failure: file.LoadError.Text()}})
			continue
		}
		s := e.compare(file)
		if s.Outcome != decide.Passed {
			detail.Scenarios = append(detail.Scenarios, FullScenario{Label: label, Scenario: s, Logs: firstFailed(file.Runs[wire.PR]).Lines()})
		}
		if s.Quarantined {
			continue
		}
		before := public.Failed()
		public.Add(s.Outcome, s.Intended)
		if public.Failed() > before && e.Config.Holdout.Feedback == config.FeedbackSteps {
			public.Steps = append(public.Steps, result.HoldoutSteps{Label: label, Steps: stepsOf(firstFailed(file.Runs[wire.PR]))})
		}
	}
	if err := cmp.Or(runErr, finishErr); err != nil {
		// How and where it stopped is the service's to choose, so it stays sealed.
		detail.Error, e.full.Holdouts = err.Error(), detail
		return gapError{Code: decide.EvalIncomplete, Cause: "the holdouts did not all finish", Next: askKeyHolder}
	}
	if e.Result.Holdouts = public; public.Failed() > 0 {
		e.full.Holdouts = detail
	}
	return nil
}

// stepsOf shows a failed run's steps by number alone.
func stepsOf(run wire.Run) []string {
	var steps []string
	for _, step := range run.Steps {
		if step.Passed {
			steps = append(steps, fmt.Sprintf("step_%d: pass", len(steps)+1))
		}
	}
	return append(steps, fmt.Sprintf("step_%d: fail", len(steps)+1))
}
