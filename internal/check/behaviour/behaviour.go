// Package behaviour is the check that lists the replies which differ between the sides where no assertion looks: in the visible
// scenarios, and in variations of their requests.
package behaviour

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// Check reads the differences that the runner saw during the visible scenarios, and explores for more.
type Check struct {
	Mode config.DiffMode
	// Exploration is nil if the rules allow none.
	Exploration *Exploration
}

// For returns the check under some rules.
func For(r check.Rules) Check { return Check{r.Config.Eval.ResponseDiff, explorationFor(r)} }

// Name implements [check.Check].
func (Check) Name() string { return result.BehaviourCheck }

// Needs has no sides, as what the scenarios saw is listed even after a BLOCK.
func (c Check) Needs() check.Needs {
	if c.Exploration == nil {
		return check.Needs{}
	}
	return check.Needs{Time: c.Exploration.budget()}
}

// Prepare implements [check.Check].
func (c Check) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	return func(ctx context.Context) (findings []decide.Finding, err error) {
		if c.Mode == config.DiffOff || len(e.Counted) == 0 {
			return nil, check.ErrNothingToCheck
		}
		var seen, explored []result.SeenChange
		expected := expectedIn(e)
		for _, file := range e.Counted {
			for _, change := range file.Changes {
				seen = append(seen, result.SeenChange{Change: change, File: file.Path, ExpectedFor: expected.Feature(change)})
			}
		}
		if c.Exploration != nil {
			explored, err = c.Exploration.run(ctx, e, expected)
		}
		// What a scenario saw keeps its key, whether or not exploration has had the time to see it too.
		explored = slices.DeleteFunc(explored, func(found result.SeenChange) bool {
			return slices.ContainsFunc(seen, func(s result.SeenChange) bool {
				return s.Endpoint == found.Endpoint && s.Field == found.Field && s.Kind == found.Kind && s.ExpectedFor == ""
			})
		})
		e.Result.Diff, findings = result.NewResponseDiff(append(seen, explored...), c.NeedsPerson)
		return findings, err
	}, nil
}

// NeedsPerson reports whether a changed reply of some kind is a finding.
func (c Check) NeedsPerson(kind diff.Kind) bool {
	return c.Mode == config.DiffReview || c.Mode == config.DiffBreaking && kind != diff.Additive
}
