package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// attemptPeriod is the time over which an author's attempts are counted.
const attemptPeriod = 24 * time.Hour

// priorEntries is what the ledger holds that bears on a case.
type priorEntries struct {
	view *ledger.View
	// own are the entries about this pull request; recent, the service's of the attempt period.
	own, recent []ledger.Entry
}

func (c *Case) priorEntries(ctx context.Context, view *ledger.View) (prior priorEntries, err error) {
	prior.view = view
	var pulls []int
	if c.Change.PR != 0 {
		pulls = []int{c.Change.PR}
	}
	if err := view.Prefetch(ctx, []string{c.Service.Name}, pulls); err != nil {
		return prior, err
	}
	if c.Change.PR != 0 {
		if prior.own, err = view.Pull(ctx, c.Service.Name, c.Change.PR); err != nil {
			return prior, err
		}
	}
	prior.recent, err = view.Recent(ctx, c.Service.Name, c.Judge.Now().Add(-attemptPeriod))
	return prior, err
}

// RerunGranted reports whether an approver has asked for a new eval of head, and none has run since.
func RerunGranted(entries []ledger.Entry, head string) bool {
	retrying := len(transientRun(entries)) < quickTries
	e, found := record.Last(entries, func(e ledger.Entry) bool {
		return e.Eval != nil && (!retrying || !e.Eval.Transient) || e.Override != nil && e.Override.To == ledger.RuleRerun
	})
	return found && e.Override != nil && e.Override.Head == head
}

// attemptsSpent returns the gap that bars the holdouts, if the author has no attempt left.
func (c *Case) attemptsSpent(prior priorEntries) *decide.Gap {
	if c.Change.PR == 0 || RerunGranted(prior.own, c.Change.Head) {
		return nil
	}
	spent := func(entries []ledger.Entry, author string) (n int) {
		for _, e := range entries {
			if e.Eval != nil && e.Eval.SpentAttempt && e.Eval.Author == author {
				n++
			}
		}
		return n
	}
	gap := &decide.Gap{Code: decide.AttemptsExhausted}
	switch limits := c.Judge.Rules.Config.Holdout; {
	case spent(prior.own, c.Change.Author) >= limits.MaxAttempts:
		gap.Cause = fmt.Sprintf("this pull request has used its %d attempts at the holdouts", limits.MaxAttempts)
	case spent(prior.recent, c.Change.Author) >= limits.MaxAttemptsPerAuthor:
		gap.Cause = fmt.Sprintf("its author has used %d attempts at the holdouts in 24 hours", limits.MaxAttemptsPerAuthor)
	default:
		return nil
	}
	return gap
}

// keptFailure returns the earlier failure with these inputs, which no re-run or empty commit undoes.
func (c *Case) keptFailure(ctx context.Context, prior priorEntries) (*eval.Outcome, error) {
	if c.gap != nil || RerunGranted(prior.own, c.Change.Head) {
		return nil, nil
	}
	failed, found, err := prior.view.FailedExam(ctx, c.Service.Name, c.inputHash)
	if err != nil || !found {
		return nil, err
	}
	return c.loadEarlier(ctx, prior, failed)
}

// reusableEval returns the outcome of an earlier eval of these inputs, if it still holds.
func (c *Case) reusableEval(ctx context.Context, prior priorEntries) (*eval.Outcome, error) {
	if kept, err := c.keptFailure(ctx, prior); kept != nil || err != nil {
		return kept, err
	}
	// What answers at an external endpoint is not determined by any tree.
	if c.gap != nil || RerunGranted(prior.own, c.Change.Head) || c.Service.Deploy.Backend == config.BackendExternal {
		return nil, nil
	}
	known := slices.Concat(prior.own, prior.recent)
	slices.SortFunc(known, func(a, b ledger.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	earlier, found := record.Last(known, c.sameInputs)
	if !found || !earlier.Eval.Complete {
		return nil, nil
	}
	outcome, err := c.loadEarlier(ctx, prior, earlier)
	if err != nil || c.Judge.Now().Sub(outcome.Result.FinishedAt) > c.Service.MaxEvalAge {
		return nil, err
	}
	// The base branch may have gained the feature since.
	if was, tip := outcome.Result.FulfilledOn, c.Change.BaseTip; was != "" && was != tip && c.provenance.Baseline != tip {
		return nil, nil
	}
	return outcome, nil
}

func (c *Case) sameInputs(e ledger.Entry) bool { return e.Eval != nil && e.Eval.Exam == c.inputHash }

// loadEarlier loads an eval. It prefers this pull request's own copy of the same
// runs, so that judging an unchanged case again changes nothing.
func (c *Case) loadEarlier(ctx context.Context, prior priorEntries, earlier ledger.Entry) (*eval.Outcome, error) {
	outcome, err := c.load(ctx, prior.view, earlier.Eval.ID)
	own, found := record.Last(prior.own, c.sameInputs)
	if err != nil || !found || own.Eval.ID == earlier.Eval.ID {
		return outcome, err
	}
	copied, err := c.load(ctx, prior.view, own.Eval.ID)
	if err == nil && source(copied.Result) == source(outcome.Result) {
		return copied, nil
	}
	return outcome, err
}

// source returns the eval whose runs a result comes from.
func source(r result.Result) string { return cmp.Or(r.ReusedFrom, r.ID) }

func (c *Case) load(ctx context.Context, view *ledger.View, id string) (*eval.Outcome, error) {
	files, err := view.Report(ctx, c.Service.Name, id)
	if err != nil {
		return nil, err
	}
	restored, err := c.restore(files.Result)
	return &eval.Outcome{Result: restored, Sealed: files.Sealed}, err
}

func storedResult(ctx context.Context, view *ledger.View, service, evalID string) (result.Stored, error) {
	files, err := view.Report(ctx, service, evalID)
	if err != nil {
		return result.Stored{}, err
	}
	return result.Unmarshal(files.Result)
}

func (c *Case) restore(data []byte) (result.Result, error) {
	stored, err := result.Unmarshal(data)
	if err != nil {
		return result.Result{}, err
	}
	return stored.Restore(visibleIDs(c.set))
}

func visibleIDs(set *scenario.Set) (ids []string) {
	for _, file := range set.Visible {
		ids = append(ids, file.ID)
	}
	return ids
}

// withNewID gives reused results an id of their own, so that one id always
// means one decision on one head.
func (c *Case) withNewID(r result.Result) result.Result {
	fresh := c.blank()
	fresh.Provenance.Seed = r.Provenance.Seed
	r.ReusedFrom, r.ID, r.Provenance = source(r), fresh.ID, fresh.Provenance
	return r
}
