package engine

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

var optionNames = []string{"headers", "query", "form", "timeout_ms", "base_url", "follow_redirects"}

type request struct {
	httpclient.Request
	timeout time.Duration
}

// readRequest reads the arguments (path, body, opts).
func (r *run) readRequest(state *lua.LState, method, service string) request {
	req := request{Request: httpclient.Request{Method: method, Service: service, Path: state.CheckString(1), Header: http.Header{}}}
	body, opts := state.Get(2), state.OptTable(3, nil)
	mayBeOptions := opts == nil && (method == http.MethodGet || method == http.MethodHead || method == http.MethodDelete)
	if table, isTable := body.(*lua.LTable); isTable && mayBeOptions && unknownKey(table, optionNames) == lua.LNil {
		body, opts = lua.LNil, table
	}
	contentType := ""
	switch body := body.(type) {
	case *lua.LNilType:
	case lua.LString:
		req.Body = []byte(body)
	case *lua.LTable:
		var err error
		if req.Body, err = r.json.encode(body); err != nil {
			state.RaiseError("the request body: %v", err)
		}
		contentType = "application/json"
	default:
		state.RaiseError("the request body is a %s (want a table, a string or nil)", body.Type())
	}
	if opts != nil {
		r.readOptions(state, filled(opts), &req)
		if form := opts.RawGetString("form"); form != lua.LNil {
			if body != lua.LNil {
				state.RaiseError("a request cannot have both a body and opts.form")
			}
			req.Body, contentType = []byte(namedValues(state, opts, "form").Encode()), "application/x-www-form-urlencoded"
		}
	}
	if _, given := req.Header["Content-Type"]; !given && contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	return req
}

func (r *run) readOptions(state *lua.LState, opts *lua.LTable, req *request) {
	if key := unknownKey(opts, optionNames); key != lua.LNil {
		state.RaiseError("unknown request option %s (want %s)", r.render(key, maxLine), strings.Join(optionNames, ", "))
	}
	for name, values := range namedValues(state, opts, "headers") {
		for _, value := range values {
			req.Header.Add(name, value)
		}
	}
	req.Query = namedValues(state, opts, "query")
	base, _ := option[lua.LString](state, opts, "base_url", "a string")
	req.BaseURL = string(base)
	if follow, given := option[lua.LBool](state, opts, "follow_redirects", "true or false"); given {
		req.NoRedirects = !bool(follow)
	}
	if ms, given := option[lua.LNumber](state, opts, "timeout_ms", "a number"); given {
		if req.timeout = duration(ms, time.Millisecond); req.timeout <= 0 {
			state.RaiseError("opts.timeout_ms must be above 0")
		}
	}
}

func option[T lua.LValue](state *lua.LState, opts *lua.LTable, name, want string) (T, bool) {
	value := opts.RawGetString(name)
	typed, given := value.(T)
	if !given && value != lua.LNil {
		state.RaiseError("opts.%s is a %s (want %s)", name, value.Type(), want)
	}
	return typed, given
}

// namedValues reads an option that maps names to a value or a list of them.
func namedValues(state *lua.LState, opts *lua.LTable, name string) url.Values {
	table, given := option[*lua.LTable](state, opts, name, "a table")
	if !given {
		return nil
	}
	values := url.Values{}
	filled(table).ForEach(func(key, value lua.LValue) {
		add := func(_, item lua.LValue) {
			if key.Type() != lua.LTString || !lua.LVCanConvToString(item) && item.Type() != lua.LTBool {
				state.RaiseError("opts.%s must map names to strings, numbers, booleans or lists of them", name)
			}
			values.Add(key.String(), item.String())
		}
		if list, isList := value.(*lua.LTable); isList {
			filled(list).ForEach(add)
		} else {
			add(key, value)
		}
	})
	return values
}
