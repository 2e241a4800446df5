package judge

import (
	"context"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	// quickTries is how many evals in a row are made without a pause, if each ends in a transient failure.
	quickTries = 3
	// The pause before each further try doubles, between these bounds.
	shortestPause, longestPause = 15 * time.Minute, 24 * time.Hour
)

// transientRun returns the latest evals, as far back as each ended in a transient failure.
func transientRun(entries []ledger.Entry) (run []ledger.Entry) {
	for _, e := range entries {
		switch {
		case e.Eval == nil:
		case e.Eval.Transient:
			run = append(run, e)
		default:
			run = nil
		}
	}
	return run
}

// retryDue reports whether a transient failure ended the latest eval, and its pause is over.
func retryDue(entries []ledger.Entry, now time.Time) bool {
	run := transientRun(entries)
	if len(run) < quickTries {
		return len(run) > 0
	}
	pause := shortestPause
	for range len(run) - quickTries {
		pause = min(2*pause, longestPause)
	}
	return now.Sub(run[len(run)-1].Time) >= pause
}

// WorthRetrying reports whether a transient failure ended the eval of a
// decision, and either its pause is over or what it ran on has changed.
func (j *Judge) WorthRetrying(ctx context.Context, view *ledger.View, s config.Service, change Change, d *ledger.Decision) (bool, error) {
	entries, err := view.Pull(ctx, s.Name, change.PR)
	if err != nil || len(transientRun(entries)) == 0 {
		return false, err
	}
	if retryDue(entries, j.Now()) {
		return true, nil
	}
	return j.EvalOutdated(ctx, view, s, change, d)
}

// TransientGroups counts a pull request's own merge groups since a time that ended in
// a transient failure, and reports whether the pause after them is over.
func (j *Judge) TransientGroups(ctx context.Context, view *ledger.View, pr int, since time.Time) (count int, due bool, _ error) {
	entries, err := view.Entries(ctx, ledger.Filter{Since: since, Kinds: []ledger.Kind{ledger.KindEvalComplete, ledger.KindEvalDecision}})
	var evals []ledger.Entry
	for i := 1; i < len(entries); i++ {
		// An eval's entry comes just before its decision's, and a group is its last member's.
		eval, d := entries[i-1], entries[i].Decision
		if d == nil || d.Landed || len(d.Members) == 0 || d.Members[len(d.Members)-1] != pr {
			continue
		}
		if eval.Eval != nil && eval.Eval.Transient {
			evals = append(evals, eval)
		}
	}
	slices.SortFunc(evals, func(a, b ledger.Entry) int { return a.Time.Compare(b.Time) })
	return len(evals), len(evals) == 0 || retryDue(evals, j.Now()), err
}
