package engine

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	httpCapability     = "http"
	propertyCapability = "property"
	execCapability     = "exec"
)

var capabilities = []string{httpCapability, propertyCapability, execCapability}

// unsupported reports whether name is a capability of Sigil's that is not offered here.
func unsupported(name string) bool {
	return slices.Contains([]string{"judge", "intent", "browser", "db", "wasm"}, name) || strings.HasPrefix(name, "wasm.")
}

// KnowsCapability reports whether a name is a capability, supported or not.
func KnowsCapability(name string) bool {
	return slices.Contains(capabilities, name) || unsupported(name)
}

// checkAvailable rejects the scenario unless it could be given the capability.
func (r *run) checkAvailable(at place, name string) {
	switch {
	case unsupported(name):
		r.reject(at, wire.Capability, "the capability %q is not supported by sigil-ci", name)
	case !slices.Contains(capabilities, name):
		r.reject(at, wire.Capability, "unknown capability %q (want %s)", name, strings.Join(capabilities, ", "))
	case slices.Contains(r.engine.job.DeniedCapabilities, name):
		r.reject(at, wire.Capability, "the capability %q is denied by denied_capabilities", name)
	}
}

// use rejects the scenario unless it may use the capability here and now.
func (r *run) use(state *lua.LState, name string) {
	if r.driving && slices.Contains(r.scenario.capabilities, name) && !slices.Contains(r.engine.job.DeniedCapabilities, name) {
		return
	}
	at := r.caller(state)
	if !r.driving {
		r.reject(at, wire.Capability, "the capability %q cannot be used while the file loads: move this call into run", name)
	}
	r.checkAvailable(at, name)
	r.reject(at, wire.Capability, "the capability %q is not declared: add it to policy.capabilities", name)
}

// missingSigilField makes even a look at sigil.browser or the like an error, so
// that a scenario cannot pass by stepping around what it needs.
func (r *run) missingSigilField(state *lua.LState) int {
	if name := lua.LVAsString(state.Get(2)); unsupported(name) {
		r.checkAvailable(r.caller(state), name)
	}
	return 0
}
