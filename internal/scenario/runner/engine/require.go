package engine

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// require runs a helper once in each run. Whatever keeps it from loading is the
// scenario's fault, and cannot be caught.
func (r *run) require(state *lua.LState) int {
	name, at := state.CheckString(1), r.caller(state)
	if module, begun := r.modules[name]; begun {
		if module == nil {
			r.reject(at, wire.Crash, "the helper %q requires itself, directly or through another", name)
		}
		return pushAll(state, module)
	}
	compiled, exists := r.engine.helpers[name]
	if !strings.HasPrefix(name, "lib.") {
		r.reject(at, wire.Crash, `cannot require %q: only helpers can be loaded, as "lib.NAME"`, name)
	}
	if !exists {
		r.reject(at, wire.Crash, "there is no helper %q: it would be %s.lua beside the scenarios", name, strings.ReplaceAll(name, ".", "/"))
	}
	helper, bad := compiled()
	if bad != nil {
		r.reject(bad.place, wire.Crash, "%s", bad.message)
	}

	r.modules[name] = nil
	wasDriving := r.driving
	r.driving = false
	results, thrown := r.protected(state, state.NewFunction(func(thread *lua.LState) int {
		return pushAll(thread, r.callChunk(thread, helper))
	}))
	r.driving = wasDriving
	if thrown != nil && r.ctx.Err() != nil {
		r.abort(r.overBudget(at, " while loading "+name))
	}
	if thrown != nil {
		where, message := r.locate(thrown.String())
		r.reject(where, wire.Crash, "%s", message)
	}
	if r.modules[name] = results[0]; results[0] == lua.LNil {
		r.modules[name] = lua.LTrue
	}
	return pushAll(state, r.modules[name])
}
