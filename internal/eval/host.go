package eval

import (
	"context"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Host is the machine that evals run on.
type Host struct {
	// CacheDir keeps build caches between evals of one repository.
	CacheDir string
	// Hidden lists the files and folders that no side may see.
	Hidden    []string
	LookupEnv func(name string) (string, bool)
	// ProbeSandbox says why no sandbox can be had, if none can.
	ProbeSandbox func(context.Context) error
	NoSandbox    NoSandbox
	// PREndpoint and BaselineEndpoint are the sides of the external backend.
	PREndpoint, BaselineEndpoint string
	// Progress is told of each stage, in text that the author may read.
	Progress func(line string)
	// Background, if set, does work that the verdict need not wait for, and waits for it before the process ends.
	Background func(work func())
	// Finished, if set, is told as each visible scenario ends.
	Finished func(done, total int, id string)
}

func (h Host) newEval(r Request) *check.Eval {
	if h.Finished == nil {
		h.Finished = func(int, int, string) {}
	}
	return &check.Eval{Given: r.Given, LookupEnv: h.LookupEnv, Progress: h.Progress, Finished: h.Finished, Result: r.Blank}
}

// NoSandbox is what to do where the config asks for a sandbox and none can be had.
type NoSandbox int

// The choices.
const (
	// Refuse runs nothing.
	Refuse NoSandbox = iota
	// RefuseUnlessAsked runs nothing, and names the flag that would.
	RefuseUnlessAsked
	// RunUnconfined runs the code with the user's own access, and a warning.
	RunUnconfined
)

// RunsCode reports whether any of a service's code runs as a program of this machine: a build line, a check or the service itself.
func RunsCode(service config.Service) bool {
	return service.Deploy.Backend == config.BackendProcess || strings.TrimSpace(service.Deploy.Build) != "" || len(service.Checks) > 0
}

// CheckSandbox returns an error if a service's code may not run on this host. Otherwise, lack says why
// it has to run without the sandbox that its config asks for, if it has to.
func (h Host) CheckSandbox(ctx context.Context, service config.Service) (lack, refusal error) {
	if !RunsCode(service) || service.Deploy.Isolation == config.IsolationNone {
		return nil, nil
	}
	if lack = h.ProbeSandbox(ctx); lack == nil || h.NoSandbox == RunUnconfined {
		return lack, nil
	}
	next := `set isolation = "none" in [deploy]`
	if h.NoSandbox == RefuseUnlessAsked {
		next = "pass --no-sandbox, which gives the code your own access to this machine"
	}
	return nil, hint.With(fmt.Errorf("the change's code was not run, as there is no sandbox: %w", lack),
		hint.Of(lack)+"; or, to accept the risk, "+next)
}
