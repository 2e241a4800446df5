package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/net/http/httpguts"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxStubHeaders bounds the bytes of the headers of a stub's reply.
const maxStubHeaders = 64 << 10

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

// planReply takes (method, path, reply). A mistake in them is the scenario's own, and must not pass for a failure on both sides.
func (r *run) planReply(state *lua.LState, name string) int {
	method, _ := state.Get(1).(lua.LString)
	path, _ := state.Get(2).(lua.LString)
	if why := whyUnplannable(string(method), string(path)); why != "" {
		r.reject(r.caller(state), wire.Crash, "%s", why)
	}
	plan := outbound.Plan{Stub: name, Method: strings.ToUpper(string(method)), Path: string(path)}
	if list, isTable := state.Get(3).(*lua.LTable); isTable && filled(list).Len() > 0 {
		list.ForEach(func(_, reply lua.LValue) { plan.Replies = append(plan.Replies, r.readReply(state, reply)) })
	} else {
		plan.Replies = []stub.Reply{r.readReply(state, state.Get(3))}
	}
	r.recorder.Plan(plan)
	return 0
}

// whyUnplannable returns "" if some call could have this method and path.
func whyUnplannable(method, path string) string {
	switch {
	case !httpguts.ValidHeaderFieldName(method): // both are tokens
		return `a stub's on takes a method first, as in on("POST", "/charges", { status = 201 })`
	case !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#"):
		return `a stub's path must start with "/" and have no query, as in "/charges/{id}"; calls() has each call's query`
	}
	return ""
}

func (r *run) readReply(state *lua.LState, value lua.LValue) stub.Reply {
	refuse := func(format string, args ...any) {
		r.reject(r.caller(state), wire.Crash, "a stub's reply "+format, args...)
	}
	table, isTable := value.(*lua.LTable)
	if !isTable {
		refuse("is %s (want a table such as { status = 201, json = { id = 1 } }, or a list of them)", r.render(value, maxLine))
	}
	if key := unknownKey(filled(table), []string{"status", "headers", "json", "body"}); key != lua.LNil {
		refuse("has the unknown key %s (want status, headers, json, body)", r.render(key, maxLine))
	}
	reply := stub.Reply{Status: http.StatusOK, Header: r.replyHeaders(table.RawGetString("headers"), refuse)}
	if given := table.RawGetString("status"); given != lua.LNil {
		status, _ := given.(lua.LNumber)
		if reply.Status = int(status); lua.LNumber(reply.Status) != status || status < 200 || status > 599 {
			refuse("has the status %s (want a number from 200 to 599)", r.render(given, maxLine))
		}
	}
	body, asJSON := table.RawGetString("body"), table.RawGetString("json")
	switch {
	case body != lua.LNil && asJSON != lua.LNil:
		refuse("cannot have both body and json")
	case body.Type() == lua.LTString:
		reply.Body = []byte(body.String())
	case body != lua.LNil:
		refuse("has a %s as its body (want a string; json takes any value)", body.Type())
	case asJSON != lua.LNil:
		var err error
		if reply.Body, err = r.json.encode(asJSON); err != nil {
			refuse("cannot be JSON: %v", err)
		}
		if reply.Header["Content-Type"] == nil {
			reply.Header.Set("Content-Type", "application/json")
		}
	}
	if len(reply.Body) > stub.MaxBody {
		refuse("is larger than %d MiB", stub.MaxBody>>20)
	}
	return reply
}

func (r *run) replyHeaders(value lua.LValue, refuse func(string, ...any)) http.Header {
	header, size := http.Header{}, 0
	table, isTable := value.(*lua.LTable)
	if !isTable {
		if value != lua.LNil {
			refuse("has a %s as its headers (want a table)", value.Type())
		}
		return header
	}
	filled(table).ForEach(func(key, value lua.LValue) {
		add := func(_, item lua.LValue) {
			name, text := lua.LVAsString(key), item.String()
			if key.Type() != lua.LTString || !httpguts.ValidHeaderFieldName(name) || !lua.LVCanConvToString(item) ||
				!httpguts.ValidHeaderFieldValue(text) {
				refuse("cannot have the header %s = %s", r.render(key, maxLine), r.render(item, maxLine))
			}
			if size += len(name) + len(text); size > maxStubHeaders {
				refuse("has more than %d KiB of headers", maxStubHeaders>>10)
			}
			header.Add(name, text)
		}
		if list, isList := value.(*lua.LTable); isList {
			filled(list).ForEach(add)
		} else {
			add(key, value)
		}
	})
	return header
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
