package eval

import (
	"context"
	"errors"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func TestACheckNeedsTheSandboxOnEveryBackend(t *testing.T) {
	host := Host{ProbeSandbox: func(context.Context) error { return errors.New("no bubblewrap") }}
	for _, backend := range []config.Backend{config.BackendNone, config.BackendContainer, config.BackendCompose, config.BackendExternal} {
		service := config.Service{Deploy: config.Deploy{Backend: backend, Isolation: config.IsolationSandbox}}
		refused := func() bool {
			_, refusal := host.CheckSandbox(t.Context(), service)
			return refusal != nil
		}
		if refused() {
			t.Errorf("%s: refused with nothing to run", backend)
		}
		if service.Checks = []config.Check{{Command: "make test"}}; !refused() {
			t.Errorf("%s: a check may run with no sandbox", backend)
		}
		if service.Deploy.Isolation = config.IsolationNone; refused() {
			t.Errorf("%s: refused although the config accepts the risk", backend)
		}
	}
}
