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

// ServiceTrust is one service with the trust that it has earned.
type ServiceTrust struct {
	Service config.Service
	Trust   trust.Standing
	Frozen  bool
}

// ReadTrust fetches the config and the ledger from GitHub, and assesses each service.
func (t *Tenant) ReadTrust(ctx context.Context) (view *ledger.View, services []ServiceTrust, _ error) {
	if t.empty {
		return nil, nil, fmt.Errorf("%w: the repository is empty", ErrUnconfigured)
	}
	rules, _, err := t.Workspace.Clone.Current(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	j := t.Workspace.Judge(rules)
	if j.Rules.Unconfigured != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrUnconfigured, j.Rules.Unconfigured)
	}
	if view, err = j.Ledger.Sync(ctx); err != nil {
		return nil, nil, err
	}
	for _, service := range j.Rules.Config.AllServices() {
		state, stateErr := view.State(ctx, service.Name)
		standing, err := trust.Assess(ctx, view, service.Name, record.TrustPolicy(service), j.Now())
		if err = errors.Join(stateErr, err); err != nil {
			return nil, nil, err
		}
		services = append(services, ServiceTrust{Service: service, Trust: standing, Frozen: state.Freeze != nil})
	}
	return view, services, nil
}
