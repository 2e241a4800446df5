package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/report"
)

// GiveUp turns each service's status on a commit red, as an incomplete eval with the given
// cause. It reads the config, and nothing of the commit, the ledger or a policy.
func (g *Gate) GiveUp(ctx context.Context, base, commit, why string) error {
	s, err := g.Open(ctx)
	if err != nil {
		return err
	}
	b, err := s.boardOf(ctx, commit)
	if err != nil {
		return err
	}
	var names []string
	for _, service := range s.services {
		names = append(names, s.contextFor(service, base))
	}
	return b.giveUp(ctx, names, why)
}

// GiveUpWithoutConfig is [Gate.GiveUp] for when the config cannot be read. It takes the
// statuses that the gate has posted on the commit or, with none, that of an unconfigured gate.
func (g *Gate) GiveUpWithoutConfig(ctx context.Context, commit, why string) error {
	b, err := (&Session{Gate: g}).boardOf(ctx, commit)
	if err != nil {
		return err
	}
	var names []string
	for _, status := range b.posted {
		if report.IsOwnDescription(status.Description) && !slices.Contains(names, status.Context) {
			names = append(names, status.Context)
		}
	}
	if len(names) == 0 {
		names = []string{"sigil"}
	}
	return b.giveUp(ctx, names, why)
}

func (b *board) giveUp(ctx context.Context, names []string, why string) (err error) {
	for _, name := range names {
		_, showErr := b.show(ctx, needsReview(name, statusBroken+"; "+why))
		err = errors.Join(err, showErr)
	}
	return err
}
