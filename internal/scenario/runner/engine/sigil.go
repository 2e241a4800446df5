package engine

import (
	"encoding/base64"
	"strings"
	"time"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	maxLogged = 1 << 20
	// logOverhead is charged for each entry, so that empty ones are bounded too.
	logOverhead = 16
)

func (r *run) env(state *lua.LState) int {
	if variable, ok := r.engine.job.Env[state.CheckString(1)]; ok {
		return pushAll(state, lua.LString(variable.Value))
	}
	return pushAll(state, lua.LNil)
}

func (r *run) sleep(state *lua.LState) int {
	r.wait(r.caller(state), duration(state.CheckNumber(1), time.Second), " in sigil.sleep")
	return 0
}

func (r *run) wait(at place, d time.Duration, doing string) {
	select {
	case <-time.After(d):
	case <-r.ctx.Done():
		r.abort(r.overBudget(at, doing))
	}
}

// attach shares the log's limit. What does not fit is left out whole.
func (r *run) attach(state *lua.LState) int {
	attachment := wire.Attachment{Name: r.engine.clean(state.CheckString(1), maxLine)}
	content := lua.LVAsString(state.Get(2))
	if state.Get(2).Type() != lua.LTString {
		encoded, err := r.json.encode(state.CheckAny(2))
		if err != nil {
			state.RaiseError("sigil.attach: %v", err)
		}
		content = string(encoded)
	}
	if attachment.Value = r.engine.masker.Hide(content); !utf8.ValidString(attachment.Value) {
		attachment.Value, attachment.Base64 = base64.StdEncoding.EncodeToString([]byte(attachment.Value)), true
	}
	if r.logged >= maxLogged {
		return 0
	}
	if r.logged+len(attachment.Value) > maxLogged {
		attachment.Value, attachment.Base64 = "(left out: logs and attachments are cut at 1 MiB)", false
	}
	r.logged += len(attachment.Name) + len(attachment.Value) + logOverhead
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Attachments = append(r.outcome.Attachments, attachment)
	return 0
}

// log is both sigil.log and print.
func (r *run) log(state *lua.LState) int {
	if r.logged >= maxLogged {
		return 0
	}
	var parts []string
	for _, value := range arguments(state) {
		if lua.LVCanConvToString(value) {
			parts = append(parts, value.String())
		} else {
			parts = append(parts, r.render(value, maxValue))
		}
	}
	entries := []string{r.engine.clean(strings.Join(parts, "\t"), maxLogged-r.logged)}
	if r.logged += len(entries[0]) + logOverhead; r.logged >= maxLogged {
		entries = append(entries, "(the log is cut at 1 MiB)")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Logs = append(r.outcome.Logs, entries...)
	return 0
}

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
