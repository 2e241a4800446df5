package gate

import (
	"context"
	"errors"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate/inbox"
)

// Inbox returns those of a repository's open pull requests that need a person. The caller lists them, since it
// may do so as somebody else. A repository with no config gives [control.ErrNoConfig].
func (g *Gate) Inbox(ctx context.Context, repository ghclient.Repository, pulls []ghclient.Standing) (inbox.Inbox, error) {
	g.Options.EveryService = true // a default must not hide what another service holds back
	if err := g.follow(repository); err != nil {
		return inbox.Inbox{}, err
	}
	s, err := g.Open(ctx)
	if err != nil {
		return inbox.Inbox{}, err
	}
	if why := s.judge.Rules.Unconfigured; errors.Is(why, control.ErrNoConfig) {
		return inbox.Inbox{}, why
	}
	box := inbox.Read(ctx, inbox.Source{
		Repository: g.repo.String(), Pulls: pulls, Judge: s.judge, Services: s.services, Context: s.contextFor,
	})
	return box, context.Cause(ctx)
}
