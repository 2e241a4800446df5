// Package behaviour is the check that lists the replies which differ between the sides where no assertion looks.
package behaviour

import (
	"context"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Check reads the differences that the runner saw during the visible scenarios.
type Check struct{ Mode config.DiffMode }

// For returns the check under some rules.
func For(r check.Rules) Check { return Check{r.Config.Eval.ResponseDiff} }

// Name implements [check.Check].
func (Check) Name() string { return result.BehaviourCheck }

// Needs implements [check.Check].
func (Check) Needs() check.Needs { return check.Needs{} }

// Prepare implements [check.Check].
func (c Check) Prepare(e *check.Eval) (check.Run, error) {
	return func(context.Context) ([]decide.Finding, error) {
		if c.Mode == config.DiffOff || len(e.Counted) == 0 {
			return nil, check.ErrNothingToCheck
		}
		diff := &e.Result.Diff
		for _, file := range e.Counted {
			for _, change := range file.Changes {
				diff.Add(result.Change{Endpoint: change.Endpoint, Field: change.Field, Message: change.Message}, file.Path, change.Varies)
				diff.Review = c.Mode == config.DiffReview
			}
		}
		return diff.Findings(), nil
	}, nil
}
