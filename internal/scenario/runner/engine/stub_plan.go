package engine

import (
	"net/http"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/net/http/httpguts"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxStubHeaders bounds the bytes of the headers of a stub's reply.
const maxStubHeaders = 64 << 10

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
		eachItem(value, func(item lua.LValue) {
			name, text := lua.LVAsString(key), item.String()
			if key.Type() != lua.LTString || !httpguts.ValidHeaderFieldName(name) || !lua.LVCanConvToString(item) ||
				!httpguts.ValidHeaderFieldValue(text) {
				refuse("cannot have the header %s = %s", r.render(key, maxLine), r.render(item, maxLine))
			}
			if size += len(name) + len(text); size > maxStubHeaders {
				refuse("has more than %d KiB of headers", maxStubHeaders>>10)
			}
			header.Add(name, text)
		})
	})
	return header
}
