package judge

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/opa"
)

// Rego reads the policy of a service that has one.
func (s *Snapshot) Rego(ctx context.Context, service config.Service) (opa.Policy, error) {
	settings := service.Policy.OPA
	source, err := s.ReadFile(ctx, string(settings.PolicyPath), config.MaxSize)
	policy := opa.Policy{Path: string(settings.PolicyPath), Source: source, Entrypoint: settings.Entrypoint, Timeout: settings.Timeout}
	return policy, hint.With(err, "commit the Rego file to the control branch, or correct policy_path")
}

// askRego leaves a merge group alone: it has no author or labels, and each member has had its answer.
func (c *Case) askRego(ctx context.Context, facts decide.Facts) (decide.RegoAnswer, error) {
	if !c.Service.Policy.OPA.Enabled || len(c.Members) > 0 {
		return decide.RegoAnswer{}, nil
	}
	policy, err := c.Rego(ctx, c.Service)
	if err != nil {
		return decide.RegoAnswer{}, err
	}
	pull := opa.PullRequest{Number: c.PR, Author: c.Author, Base: c.Base, Labels: c.Labels, FromFork: c.FromFork}
	change := opa.Change{Paths: slices.DeleteFunc(slices.Clone(c.changed), isSealed), Risk: c.paths.Risk, Tags: c.paths.Tags}
	return policy.Ask(ctx, opa.InputFor(c.Service.Name, facts, pull, change, c.Now()))
}
