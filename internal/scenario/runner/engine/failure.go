package engine

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Bounds on a failure's text, in bytes, and on its chain.
const (
	maxMessage = 2000
	maxValue   = 1000
	maxLine    = 300
	maxChain   = 12
)

// place is a line of a file, or the whole file if line is 0.
type place struct {
	chunk *chunk
	line  int
}

func (p place) String() string {
	if p.line == 0 {
		return p.chunk.path
	}
	return fmt.Sprintf("%s:%d", p.chunk.path, p.line)
}

// caller is the line that called the running library function.
func (r *run) caller(state *lua.LState) place {
	at, _ := r.locate(state.Where(1))
	return at
}

// locate splits Lua's "file:line: text".
func (r *run) locate(message string) (place, string) {
	for path, c := range r.chunks {
		if rest, ok := strings.CutPrefix(message, path+":"); ok {
			number, text, _ := strings.Cut(rest, ":")
			if line, err := strconv.Atoi(number); err == nil {
				return place{c, line}, strings.TrimSpace(text)
			}
		}
	}
	return place{chunk: r.scenario.chunk}, strings.TrimSpace(message)
}

// Failure returns a failure whose message is masked and bounded.
func (e *Engine) Failure(class wire.Class, message string) *wire.Failure {
	return &wire.Failure{Class: class, Message: e.clean(message, maxMessage)}
}

func (e *Engine) failureAt(at place, class wire.Class, message string) *wire.Failure {
	failure := e.Failure(class, at.String()+": "+message)
	failure.Source = e.clean(at.chunk.line(at.line), maxLine)
	return failure
}

// clean makes text fit to leave the runner. All text that does goes through here.
func (e *Engine) clean(text string, limit int) string {
	return strings.ToValidUTF8(clip.Text(e.masker.Hide(text), limit), "\ufffd")
}

// render writes a value as Lua text of about limit bytes at most. It calls no
// metamethod, so showing a value cannot change it.
func (r *run) render(value lua.LValue, limit int) string {
	var out strings.Builder
	r.renderTo(&out, value, limit)
	return r.engine.clean(out.String(), limit)
}

func (r *run) renderTo(out *strings.Builder, value lua.LValue, limit int) {
	switch v := value.(type) {
	case lua.LString:
		out.WriteString(strconv.Quote(r.shortMasked(string(v), limit)))
	case *lua.LTable:
		r.renderTable(out, v, limit)
	case lua.LNumber, lua.LBool, *lua.LNilType:
		out.WriteString(v.String())
	default:
		if value == r.json.null {
			out.WriteString("null")
		} else {
			out.WriteString("<" + value.Type().String() + ">")
		}
	}
}

// shortMasked masks first, because quoting or cutting would disguise a secret.
func (r *run) shortMasked(text string, limit int) string {
	text = r.engine.masker.Hide(text)
	return text[:min(len(text), limit)]
}

// renderTable stops at the limit, which also ends a table that holds itself.
func (r *run) renderTable(out *strings.Builder, table *lua.LTable, limit int) {
	// A whole reply would bury its status and body, and its date and timing
	// would make the same failure read differently each time.
	if table.RawGetString("elapsed_ms") != lua.LNil && table.RawGetString("headers") != lua.LNil {
		out.WriteString("{status = ")
		r.renderTo(out, lua.LVAsNumber(table.RawGetString("status")), limit)
		out.WriteString(", body = ")
		r.renderTo(out, lua.LString(lua.LVAsString(table.RawGetString("body"))), limit)
		out.WriteString(", …}")
		return
	}
	out.WriteString("{")
	position := 0
	for key, value := rawNext(table, lua.LNil); key != lua.LNil && out.Len() <= limit; key, value = rawNext(table, key) {
		if position++; position > 1 {
			out.WriteString(", ")
		}
		if name, isText := key.(lua.LString); isText && identifier.MatchString(string(name)) {
			out.WriteString(r.shortMasked(string(name), limit) + " = ")
		} else if key != lua.LNumber(position) {
			out.WriteString("[")
			r.renderTo(out, key, limit)
			out.WriteString("] = ")
		}
		r.renderTo(out, value, limit)
	}
	out.WriteString("}")
}
