package tenant

import (
	"context"
	"errors"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// ErrUnconfigured means that the default branch has no config that the App can use.
var ErrUnconfigured = errors.New("the gate is not set up")

// Standings is a repository's ledger as it is now, and each service's trust in it.
type Standings struct {
	Ledger   *ledger.View
	Services []Standing
}

// Standing is one service with its trust.
type Standing struct {
	config.Service
	Trust  trust.Standing
	Frozen bool
}

// Standings reads the config and the ledger from GitHub.
func (t *Tenant) Standings(ctx context.Context) (all Standings, _ error) {
	if t.DefaultBranch == "" {
		return all, fmt.Errorf("%w: the repository is empty", ErrUnconfigured)
	}
	rules, _, err := t.Workspace.Clone.Current(ctx, "")
	if err != nil {
		return all, err
	}
	j := t.Workspace.Judge(rules)
	if j.Rules.Unconfigured != nil {
		return all, fmt.Errorf("%w: %w", ErrUnconfigured, j.Rules.Unconfigured)
	}
	if all.Ledger, err = j.Ledger.Sync(ctx); err != nil {
		return all, err
	}
	for _, name := range j.Rules.Config.ServiceNames() {
		service, err := j.Rules.Config.Service(name)
		if err != nil {
			return all, err
		}
		state, stateErr := all.Ledger.State(ctx, name)
		standing, err := trust.Assess(ctx, all.Ledger, name, record.TrustPolicy(service), j.Now())
		if err = errors.Join(stateErr, err); err != nil {
			return all, err
		}
		all.Services = append(all.Services, Standing{service, standing, state.Freeze != nil})
	}
	return all, nil
}
