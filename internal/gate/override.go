package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate/command"
	"github.com/sigil-ci/sigil-ci/internal/record"
)

// Overridden is the result of an override.
type Overridden struct {
	Pull    string `json:"pull"`
	Service string `json:"service"`
	By      string `json:"by"`
	// Status is the commit status's text now.
	Status string `json:"status"`
	Green  bool   `json:"green"`
}

// Override records a ruling by the person whose token this is, and updates the status.
func (g *Gate) Override(ctx context.Context, c command.Command) (Overridden, error) {
	s, err := g.Open(ctx)
	if err != nil {
		return Overridden{}, err
	}
	view, err := s.judge.Ledger.SyncToWrite(ctx)
	if err != nil {
		return Overridden{}, err
	}
	found, err := record.FindEval(ctx, view, c.EvalID)
	if err != nil {
		return Overridden{}, err
	}
	if found.PR == 0 {
		const next = "override the eval of the pull request that is in the group"
		return Overridden{}, hint.With(fmt.Errorf("eval %s is a merge group's", c.EvalID), next)
	}
	pull, err := g.readOpenPull(ctx, found.PR)
	if err != nil {
		return Overridden{}, err
	}
	if s, err = g.Open(ctx, control.PullRef(pull.Number), control.BranchRef(pull.BaseBranch)); err != nil {
		return Overridden{}, err
	}
	service, err := s.judge.Rules.Config.Service(found.Service)
	if err != nil {
		return Overridden{}, err
	}
	r, err := s.newPullRun(ctx, pull)
	if err != nil {
		return Overridden{}, err
	}
	person := ghclient.Actor{Login: pull.Viewer, IsBot: strings.HasSuffix(pull.Viewer, "[bot]")}
	req := request{commands: []command.Command{c}, by: person, at: s.judge.Now()}
	if err = r.checkApprover(ctx, req); err == nil {
		_, view, err = r.record(ctx, req, nil)
	}
	if _, refused := errors.AsType[refusal](err); refused {
		return Overridden{}, fmt.Errorf("the override by %s changed nothing: %w", person.Login, err)
	}
	if err != nil {
		return Overridden{}, err
	}
	now, err := r.syncStatus(ctx, service, view)
	return Overridden{r.change.Name, service.Name, person.Login, now.Description, now.Green()}, errors.Join(err, r.dequeueIfHeld(ctx))
}
