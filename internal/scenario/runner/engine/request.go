package engine

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

var optionNames = []string{"headers", "query", "form", "multipart", "basic_auth", "timeout_ms", "base_url", "follow_redirects"}

type request struct {
	httpclient.Request
	timeout time.Duration
	// session is nil if the request has none.
	session *session
}

// readRequest reads the arguments (path, body, opts).
func (r *run) readRequest(state *lua.LState, method, service string, s *session) request {
	req := request{Request: httpclient.Request{Method: method, Service: service, Path: state.CheckString(1), Header: http.Header{}}}
	body, opts := state.Get(2), state.OptTable(3, nil)
	mayBeOptions := opts == nil && (method == http.MethodGet || method == http.MethodHead || method == http.MethodDelete)
	if table, isTable := body.(*lua.LTable); isTable && mayBeOptions && looksLikeOptions(table) {
		body, opts = lua.LNil, table
	}
	r.readBody(state, body, &req)
	if opts != nil {
		r.readOptions(state, filled(opts), &req)
		r.readForm(state, opts, body != lua.LNil, &req)
	}
	if s != nil {
		s.addTo(r, state, &req)
	}
	if body.Type() == lua.LTTable {
		req.defaultHeader("Content-Type", "application/json")
	}
	return req
}

func (req *request) defaultHeader(name string, values ...string) {
	if _, given := req.Header[name]; !given {
		req.Header[name] = values
	}
}

// looksLikeOptions tells options from a JSON body, which may well have a flag named multipart or basic_auth.
func looksLikeOptions(table *lua.LTable) bool {
	for _, name := range []lua.LString{"multipart", "basic_auth"} {
		if kind := rawGet(table, name).Type(); kind != lua.LTNil && kind != lua.LTTable {
			return false
		}
	}
	return unknownKey(table, optionNames) == lua.LNil
}

func (r *run) readBody(state *lua.LState, body lua.LValue, req *request) {
	switch body := body.(type) {
	case *lua.LNilType:
	case lua.LString:
		req.Body = []byte(body)
	case *lua.LTable:
		var err error
		if req.Body, err = r.json.encode(body); err != nil {
			state.RaiseError("the request body: %v", err)
		}
	default:
		state.RaiseError("the request body is a %s (want a table, a string or nil)", body.Type())
	}
}

// readForm reads the options that make a body.
func (r *run) readForm(state *lua.LState, opts *lua.LTable, hasBody bool, req *request) {
	hasForm := opts.RawGetString("form") != lua.LNil
	parts, hasParts := option[*lua.LTable](state, opts, "multipart", "a table")
	switch {
	case hasForm && hasParts:
		state.RaiseError("a request cannot have both opts.form and opts.multipart: put the fields in opts.multipart")
	case hasForm && hasBody:
		state.RaiseError("a request cannot have both a body and opts.form")
	case hasParts && hasBody:
		state.RaiseError("a request cannot have both a body and opts.multipart")
	case hasForm:
		req.Body = []byte(namedValues(state, opts, "form").Encode())
		req.defaultHeader("Content-Type", "application/x-www-form-urlencoded")
	case hasParts:
		r.setMultipart(state, parts, req)
	}
}

func (r *run) readOptions(state *lua.LState, opts *lua.LTable, req *request) {
	if key := unknownKey(opts, optionNames); key != lua.LNil {
		state.RaiseError("unknown request option %s (want %s)", r.render(key, maxLine), strings.Join(optionNames, ", "))
	}
	req.Header = readHeaders(state, opts)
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

// readHeaders reads the options headers and basic_auth.
func readHeaders(state *lua.LState, opts *lua.LTable) http.Header {
	header := http.Header{}
	for name, values := range namedValues(state, opts, "headers") {
		for _, value := range values {
			header.Add(name, value)
		}
	}
	if login, given := option[*lua.LTable](state, opts, "basic_auth", "{ user, password }"); given {
		if header["Authorization"] != nil {
			state.RaiseError("opts.basic_auth cannot go with an Authorization header")
		}
		header.Set("Authorization", basicAuth(state, filled(login)))
	}
	return header
}

// basicAuth takes the user and the password by name, or as a list.
func basicAuth(state *lua.LState, login *lua.LTable) string {
	user, password := login.RawGetInt(1), login.RawGetInt(2)
	if user == lua.LNil {
		user, password = login.RawGetString("user"), login.RawGetString("password")
	}
	if !lua.LVCanConvToString(user) || !lua.LVCanConvToString(password) {
		state.RaiseError("opts.basic_auth has a %s for its user and a %s for its password (want two strings)", user.Type(), password.Type())
	}
	if strings.Contains(user.String(), ":") {
		state.RaiseError("the user of opts.basic_auth cannot have a colon, which would end it")
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.String()+":"+password.String()))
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
		eachItem(value, func(item lua.LValue) {
			if key.Type() != lua.LTString || !lua.LVCanConvToString(item) && item.Type() != lua.LTBool {
				state.RaiseError("opts.%s must map names to strings, numbers, booleans or lists of them", name)
			}
			values.Add(key.String(), item.String())
		})
	})
	return values
}

// eachItem visits the items of a list, or else the value itself.
func eachItem(value lua.LValue, visit func(item lua.LValue)) {
	if list, isList := value.(*lua.LTable); isList {
		filled(list).ForEach(func(_, item lua.LValue) { visit(item) })
	} else {
		visit(value)
	}
}
