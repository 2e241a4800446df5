// Package behaviour is the check that lists the replies which differ between the sides where no assertion looks.
package behaviour

import (
	"context"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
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
func (c Check) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	return func(context.Context) ([]decide.Finding, error) {
		if c.Mode == config.DiffOff || len(e.Counted) == 0 {
			return nil, check.ErrNothingToCheck
		}
		var seen []result.SeenChange
		for _, file := range e.Counted {
			for _, change := range file.Changes {
				seen = append(seen, result.SeenChange{Change: change, File: file.Path})
			}
		}
		var findings []decide.Finding
		e.Result.Diff, findings = result.NewResponseDiff(seen, c.NeedsPerson)
		return findings, nil
	}, nil
}

// NeedsPerson reports whether a changed reply of some kind is a finding.
func (c Check) NeedsPerson(kind diff.Kind) bool {
	return c.Mode == config.DiffReview || c.Mode == config.DiffBreaking && kind != diff.Additive
}
