package gate

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/gate/status"
)

// GiveUp turns each service's status on a commit red, as an incomplete eval with the given
// cause. It reads the config, and nothing of the commit, the ledger or a policy.
func (g *Gate) GiveUp(ctx context.Context, base, commit, why string) error {
	s, err := g.Open(ctx)
	if err != nil {
		return err
	}
	statuses, err := g.statusesOf(ctx, commit)
	if err != nil {
		return err
	}
	var names []string
	for _, service := range s.services {
		names = append(names, s.contextFor(service, base))
	}
	return statuses.showAll(ctx, status.GivenUp(why), names...)
}

// GiveUpWithoutConfig is [Gate.GiveUp] for when the config cannot be read. It takes the
// statuses that the gate has posted on the commit or, with none, that of an unconfigured gate.
func (g *Gate) GiveUpWithoutConfig(ctx context.Context, commit, why string) error {
	statuses, err := g.statusesOf(ctx, commit)
	if err != nil {
		return err
	}
	var names []string
	for _, posted := range statuses.posted {
		if status.KindOf(posted.Description) != status.KindForeign && !slices.Contains(names, posted.Context) {
			names = append(names, posted.Context)
		}
	}
	if len(names) == 0 {
		names = []string{"sigil"}
	}
	return statuses.showAll(ctx, status.GivenUp(why), names...)
}
