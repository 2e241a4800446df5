package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// WithStubs returns the scenario for a side with these stubs, which may be nil. Its runs cannot be concurrent if there are some.
func (s *Scenario) WithStubs(at *stub.Address) *Scenario {
	bound := *s
	bound.stubs = at
	return &bound
}

// stubURLs is empty while the file loads.
func (s *Scenario) stubURLs() map[string]string {
	if s.stubs == nil {
		return nil
	}
	return s.stubs.URLs
}

// performWithStubs is perform, with the side's stubs answering by this run's plans alone.
func (r *run) performWithStubs(ctx context.Context, limit time.Duration, body func(*run, *lua.LState)) (_ wire.Run, unloadable bool) {
	began, file := time.Now(), place{chunk: r.scenario.chunk}
	var err error
	if r.recorder, err = outbound.Record(r.scenario.stubs); err != nil {
		return wire.Run{Failure: r.engine.failureAt(file, wire.Crash, err.Error())}, true // it says nothing about the service
	}
	outcome, unloadable := r.perform(ctx, limit, body)
	if r.recorder == nil {
		return outcome, unloadable
	}
	diff.AddCalls(outcome.Exchanges, r.recorder.TakeLate())
	trouble := r.recorder.Stop()
	switch {
	case outcome.Passed && trouble.Excess != "":
		outcome.Passed, outcome.Failure = false, r.engine.failureAt(file, wire.Crash, trouble.Excess)
	case !outcome.Passed && !unloadable && trouble != outbound.Trouble{}:
		outcome.Failure.Message += "; " + r.engine.clean(cmp.Or(trouble.Excess, trouble.Unplanned), maxLine)
	}
	outcome.Elapsed = time.Since(began)
	return outcome, unloadable
}

// whyNoStub returns "" if the job has the stub.
func (e *Engine) whyNoStub(name string) string {
	switch {
	case slices.Contains(e.job.Stubs, name):
		return ""
	case len(e.job.Stubs) == 0:
		return fmt.Sprintf("there is no stub %q: list it in [deploy] stubs, and let the gate start the service; "+
			"one that is already up, as with --endpoint, has no stubs", name)
	}
	return fmt.Sprintf("there is no stub %q: [deploy] stubs lists %s", name, strings.Join(e.job.Stubs, ", "))
}

// stub is sigil.stub. It may be called while the file loads, unlike the methods of what it returns.
func (r *run) stub(state *lua.LState) int {
	name := state.CheckString(1)
	if why := r.engine.whyNoStub(name); why != "" {
		r.reject(r.caller(state), wire.Crash, "%s", why)
	}
	method := func(do func(*run, *lua.LState, string) int) *lua.LFunction {
		return shared(func(r *run, state *lua.LState) int {
			r.use(state, httpCapability)
			if state.Get(1).Type() == lua.LTTable {
				state.Remove(1) // called as stub:on(…)
			}
			return do(r, state, name)
		})
	}
	address := lua.LString(r.scenario.stubURLs()[name])
	return pushAll(state, library{{"url", address}, {"on", method((*run).planReply)}, {"calls", method((*run).listCalls)}}.table(state))
}

func (r *run) listCalls(state *lua.LState, name string) int {
	list := state.NewTable()
	list.Metatable = r.json.array
	for _, call := range r.recorder.Calls(name) {
		list.Append(r.callTable(state, call))
	}
	return pushAll(state, list)
}

func (r *run) callTable(state *lua.LState, call stub.Call) *lua.LTable {
	body, parsed, form := string(call.Body), lua.LNil, lua.LNil
	if diff.IsJSON(call.Header.Get("Content-Type")) {
		parsed, _ = r.json.decode(body) // a body that is not the JSON it claims to be can still be tested as text
	} else if fields, isForm := call.Form(); isForm {
		form = joinedValues(state, fields)
	}
	headers := url.Values{}
	for name, values := range call.Header {
		headers[strings.ToLower(name)] = values
	}
	query, _ := url.ParseQuery(call.Query()) // it keeps the parameters that are well formed
	// A failure shows the start of this table, so what says most comes first.
	return library{
		{"method", lua.LString(call.Method)}, {"path", lua.LString(call.Path())}, {"body", lua.LString(body)},
		{"query", joinedValues(state, query)}, {"headers", joinedValues(state, headers)}, {"json", parsed}, {"form", form},
	}.table(state)
}

// joinedValues gives a name that is repeated one value, as a reply's headers do.
func joinedValues(state *lua.LState, values url.Values) *lua.LTable {
	table := state.CreateTable(0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		table.RawSetString(name, lua.LString(strings.Join(values[name], ", ")))
	}
	return table
}
