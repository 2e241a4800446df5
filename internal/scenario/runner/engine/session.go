package engine

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// session is what a scenario's requests share, as those of one browser do.
type session struct {
	// table is the scenario's own view. It may change the headers and basic_auth in it at any time.
	table *lua.LTable
	jar   httpclient.Jar
}

func (r *run) session(state *lua.LState) int { return r.openSession(state, "") }

func (r *run) openSession(state *lua.LState, service string) int {
	opts := r.options(state, 1, "sigil.session", "headers", "basic_auth")
	readHeaders(state, opts) // a mistake is reported where it was made
	// It has copies, so that a login on one session does not reach another that was given the same tables.
	headers := state.NewTable()
	if given, isTable := opts.RawGetString("headers").(*lua.LTable); isTable {
		for name, value := rawNext(given, lua.LNil); name != lua.LNil; name, value = rawNext(given, name) {
			headers.RawSet(name, shallowCopy(state, value))
		}
	}
	s := &session{table: library{{"headers", headers}, {"basic_auth", shallowCopy(state, opts.RawGetString("basic_auth"))}}.table(state)}
	s.table.Metatable = withMethods(state, append(verbs(service, s), libraryEntry{"cookies", shared(s.cookies)}))
	return pushAll(state, s.table)
}

// shallowCopy returns any value but a table as it is.
func shallowCopy(state *lua.LState, original lua.LValue) lua.LValue {
	table, isTable := original.(*lua.LTable)
	if !isTable {
		return original
	}
	table, copied := filled(table), state.NewTable()
	for key, value := rawNext(table, lua.LNil); key != lua.LNil; key, value = rawNext(table, key) {
		copied.RawSet(key, value)
	}
	return copied
}

// addTo gives a request the headers that it lacks, and the cookies.
func (s *session) addTo(r *run, state *lua.LState, req *request) {
	req.session, req.Jar = s, s.jar.Without(req.Header["Cookie"])
	for name, values := range readHeaders(state, s.table) {
		req.defaultHeader(name, values...)
	}
	// The response diff shows the header, and exploration varies it.
	if cookies := r.client.Cookies(req.Request); cookies != "" {
		req.Header.Set("Cookie", cookies)
	} else {
		req.Header.Del("Cookie")
	}
}

func (s *session) cookies(_ *run, state *lua.LState) int {
	return pushAll(state, cookieTable(state, s.jar.Live()))
}

func cookieTable(state *lua.LState, cookies []httpclient.Cookie) *lua.LTable {
	table := state.CreateTable(0, len(cookies))
	for _, cookie := range cookies {
		table.RawSetString(cookie.Name, lua.LString(cookie.Value))
	}
	return table
}
