package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

var methods = []string{
	http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead, http.MethodOptions,
}

// verbs returns get, post and the rest for a named service, or for the side's own if service is empty. s is nil outside a session.
func verbs(service string, s *session) library {
	var lib library
	for _, method := range methods {
		lib = append(lib, libraryEntry{strings.ToLower(method), shared(func(r *run, state *lua.LState) int {
			r.use(state, httpCapability)
			if (service != "" || s != nil) && state.Get(1).Type() == lua.LTTable {
				state.Remove(1) // called as service:get(…)
			}
			return pushAll(state, r.send(state, r.readRequest(state, method, service, s)))
		})})
	}
	return lib
}

func (r *run) service(state *lua.LState) int {
	name := state.CheckString(1)
	if _, known := r.engine.job.Services[name]; !known || name == "" {
		r.reject(r.caller(state), wire.Pinning, "there is no service %q: name it in [eval] services", name)
	}
	table := verbs(name, nil).table(state)
	table.RawSetString("session", shared(func(r *run, state *lua.LState) int {
		if state.Get(1) == table {
			state.Remove(1) // called as service:session(…)
		}
		return r.openSession(state, name)
	}))
	return pushAll(state, table)
}

func (r *run) send(state *lua.LState, req request) lua.LValue {
	ctx := r.ctx
	if req.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, req.timeout)
		defer cancel()
	}
	reply, err := r.do(ctx, state, req)
	if err == nil {
		if req.session != nil {
			req.session.jar = req.session.jar.With(reply.Cookies)
		}
		if reply.Own {
			r.search.Read(reply.Body)
		}
		if reply.Own && reply.Status == http.StatusInternalServerError {
			r.mu.Lock()
			r.outcome.ServerError = true
			r.mu.Unlock()
		}
		var table *lua.LTable
		if table, err = r.replyTable(state, reply); err == nil {
			return table
		}
	}

	r.mu.Lock()
	r.outcome.NoReply = max(r.outcome.NoReply, httpclient.NoReplyIn(err))
	r.mu.Unlock()

	name := req.Method + " " + r.engine.clean(req.Path, maxLine)
	message := fmt.Sprintf("%s: %v", name, err)
	_, pinned := errors.AsType[*httpclient.PinningError](err)
	switch {
	case pinned:
		r.abort(r.failureAt(r.caller(state), wire.Pinning, message))
	case errors.Is(err, ErrStop), errors.Is(err, httpclient.ErrReplyTooLarge), errors.Is(err, httpclient.ErrEncoding),
		errors.Is(err, errTooDeep):
		r.abort(r.failureAt(r.caller(state), wire.Crash, message))
	case r.ctx.Err() != nil:
		r.abort(r.overBudget(r.caller(state), " waiting for "+name))
	case ctx.Err() != nil:
		r.raise(state, wire.Timeout, fmt.Sprintf("%s: no reply within %s", name, req.timeout))
	default:
		r.raise(state, wire.Crash, message)
	}
	return lua.LNil
}

func (r *run) replyTable(state *lua.LState, reply *httpclient.Reply) (*lua.LTable, error) {
	headers, headerValues := state.CreateTable(0, len(reply.Header)), state.CreateTable(0, len(reply.Header))
	for _, name := range slices.Sorted(maps.Keys(reply.Header)) {
		headers.RawSetString(strings.ToLower(name), lua.LString(strings.Join(reply.Header[name], ", ")))
		values := state.CreateTable(len(reply.Header[name]), 0)
		for _, value := range reply.Header[name] {
			values.Append(lua.LString(value))
		}
		headerValues.RawSetString(strings.ToLower(name), values)
	}
	body, parsed := string(reply.Body), lua.LNil
	if diff.IsJSON(reply.Header.Get("Content-Type")) {
		// A body that is not the JSON it claims to be can still be tested as text.
		var err error
		if parsed, err = r.json.decode(body); errors.Is(err, errTooDeep) {
			return nil, err
		}
	}
	// A failure shows the start of this table, so what says most comes first.
	table := library{
		{"status", lua.LNumber(reply.Status)},
		{"body", lua.LString(body)},
		{"headers", headers},
		{"json", parsed},
		{"elapsed_ms", lua.LNumber(float64(reply.Elapsed) / float64(time.Millisecond))},
		{"url", lua.LString(reply.URL)},
		{"cookies", cookieTable(state, reply.Cookies)},
		{"header_values", headerValues},
	}.table(state)
	if r.replyMeta == nil {
		r.replyMeta = withMethods(state, library{{"select", shared((*run).selectInReply)}})
	}
	table.Metatable = r.replyMeta
	return table, nil
}
