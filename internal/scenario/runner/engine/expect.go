package engine

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// observation is the start of an expect's condition, or a value inside it.
// They stack up, because a condition may call code that has expects of its own.
type observation struct {
	opened *site
	probe  int
	value  lua.LValue
}

var expectFunction = shared(func(r *run, state *lua.LState) int {
	// Called under another name, so nothing was rewritten.
	at := r.caller(state)
	r.expect(&site{place: at, description: at.chunk.descriptionAbove(at.line)}, nil, state.Get(1), state.Get(2))
	return 0
})

func (r *run) openExpect(state *lua.LState) int {
	state.Push(lua.LNumber(len(r.seen)))
	r.seen = append(r.seen, observation{opened: r.chunks[state.CheckString(1)].sites[state.CheckInt(2)]})
	return 1
}

func (r *run) noteProbe(state *lua.LState) int {
	value := state.Get(2)
	r.seen = append(r.seen, observation{probe: state.CheckInt(1), value: value})
	state.Push(value)
	return 1
}

// settleExpect takes what "expect" named, the mark from openExpect, and the original arguments.
func (r *run) settleExpect(state *lua.LState) int {
	mark := min(state.CheckInt(2), len(r.seen))
	seen := r.seen[mark:]
	r.seen = r.seen[:mark]
	// A script may have an expect of its own, and a coroutine that yields inside
	// a condition can disturb the stack. Then this is an ordinary call.
	if state.Get(1) != expectFunction || len(seen) == 0 || seen[0].opened == nil {
		state.Remove(2)
		state.Call(state.GetTop()-1, lua.MultRet)
		return state.GetTop()
	}
	r.expect(seen[0].opened, seen[1:], state.Get(3), state.Get(4))
	return 0
}

func (r *run) expect(s *site, seen []observation, condition, message lua.LValue) {
	if lua.LVAsBool(condition) {
		r.recordStep(s.description, nil)
		return
	}
	if options, isTable := message.(*lua.LTable); isTable {
		message = options.RawGetString("message")
	}
	text := "expectation failed"
	if lua.LVCanConvToString(message) {
		text = message.String()
	}
	failure := r.failureAt(s.place, wire.Assertion, text)
	if r.sender != nil && r.attempting == nil {
		r.record(failure, false)
		return
	}
	r.explain(failure, s, seen)
	r.recordStep(s.description, failure)
}

// explainCrash shows how far a condition got, if the error arose inside one.
func (r *run) explainCrash(failure *wire.Failure, at place) {
	for i, o := range slices.Backward(r.seen) {
		if s := o.opened; s != nil {
			if s.place.chunk == at.chunk && s.place.line <= at.line && at.line <= s.lastLine {
				r.explain(failure, s, r.seen[i+1:])
			}
			return
		}
	}
}

// explain adds the values of the last term that was evaluated.
func (r *run) explain(failure *wire.Failure, s *site, seen []observation) {
	failure.Description = r.engine.clean(s.description, maxLine)
	seen = slices.DeleteFunc(seen, func(o observation) bool { return o.opened != nil || o.probe >= len(s.probes) })
	var left wire.Value
	for _, o := range seen {
		p := s.probes[o.probe]
		if p.term != s.probes[seen[len(seen)-1].probe].term {
			continue
		}
		show := func(limit int) wire.Value {
			return wire.Value{Expr: r.engine.clean(p.label, maxLine), Value: r.render(o.value, limit)}
		}
		switch p.role {
		case leftSide:
			left = show(maxValue)
		case rightSide:
			failure.Comparison = &wire.Comparison{Left: left, Operator: p.operator, Right: show(maxValue)}
		case chainStep:
			if step := show(maxLine); len(failure.Chain) < maxChain && !slices.Contains(failure.Chain, step) {
				failure.Chain = append(failure.Chain, step)
			}
		}
	}
}
