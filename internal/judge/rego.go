package judge

import (
	"context"
	"errors"

	"github.com/sigil-ci/sigil-ci/decide"
)

// askRego fails where a policy is configured: ignoring it would weaken the gate.
func (c *Case) askRego(context.Context, decide.Facts) (decide.RegoAnswer, error) {
	if c.Service.Policy.OPA.Enabled {
		return decide.RegoAnswer{}, errors.New("this version cannot run Rego policies")
	}
	return decide.RegoAnswer{}, nil
}
