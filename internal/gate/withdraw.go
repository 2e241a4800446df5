package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
)

// withdraw takes a queued pull request out of the queue if a status that guards
// it is no longer green, as GitHub may not. A gate that only advises leaves it be.
func (r *pullRun) withdraw(ctx context.Context) error {
	if r.DryRun || !r.pull.InQueue || r.pull.HeadSHA != r.change.Head || r.pull.BaseBranch != r.change.Base {
		return nil
	}
	for _, service := range r.services {
		name := r.contextFor(service, r.change.Base)
		if shown, _ := r.board.posted.Latest(name); shown.State != ghclient.StatusFailure {
			continue
		}
		guards := service.Policy.Mode == decide.ModeAuto
		if !guards {
			rules, err := r.github.Rules(ctx, r.repo, r.change.Base)
			if err != nil {
				return err
			}
			guards = slices.ContainsFunc(rules.RequiredChecks, func(c ghclient.RequiredCheck) bool { return strings.EqualFold(c.Context, name) })
		}
		if guards {
			r.judge.Host.Progress("taking " + r.change.Name + " out of the merge queue, as it is no longer green")
			return r.github.Dequeue(ctx, r.repo, r.pull.PullSummary)
		}
	}
	return nil
}
