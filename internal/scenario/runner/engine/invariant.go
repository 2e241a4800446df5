package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	defaultCases = 100
	maxShrinks   = 1000
)

// property is one call of invariant.
type property struct {
	run    *run
	state  *lua.LState
	at     place
	inputs []input
	check  *lua.LFunction
}

type input struct {
	name string
	draw generator
}

// counterexample is a case that fails, as it was before the check could change it.
type counterexample struct {
	values  []wire.Value
	failure *wire.Failure
}

func (r *run) invariant(state *lua.LState) int {
	r.use(state, propertyCapability)
	name, options := state.CheckString(1), r.options(state, 2, "invariant", "cases", "for_all", "check", "shrink")
	p := r.readProperty(state, options)
	for n, cases := 1, int(min(r.number(state, options, "cases", 1, defaultCases), 1e9)); n <= cases; n++ {
		t := &tape{random: r.random, favourEnds: true}
		found := p.try(t)
		if found.failure == nil {
			continue
		}
		if options.RawGetString("shrink") != lua.LFalse {
			found = p.smallest(t.choices, found)
		}
		found.failure.Message += fmt.Sprintf(" (invariant %q, case %d)", r.engine.clean(name, maxLine), n)
		shown := func(v wire.Value) bool { return v.Expr == "case" || slices.Contains(found.values, v) }
		found.failure.Chain = slices.Concat(found.values, slices.DeleteFunc(found.failure.Chain, shown))
		r.recordStep(name, found.failure)
	}
	r.recordStep(name, nil)
	return 0
}

func (r *run) readProperty(state *lua.LState, options *lua.LTable) *property {
	p := &property{run: r, state: state, at: r.caller(state)}
	forAll, isTable := options.RawGetString("for_all").(*lua.LTable)
	if p.check, _ = options.RawGetString("check").(*lua.LFunction); p.check == nil || !isTable {
		r.reject(p.at, wire.Crash, "invariant needs for_all, a table of generators, and check, a function")
	}
	filled(forAll).ForEach(func(name, value lua.LValue) {
		p.inputs = append(p.inputs, input{name.String(), asGenerator(value)})
		if name.Type() != lua.LTString || asGenerator(value) == nil {
			r.reject(p.at, wire.Crash, "for_all must give each name a generator, as in { n = sigil.gen.int(1, 9) }")
		}
	})
	slices.SortFunc(p.inputs, func(a, b input) int { return strings.Compare(a.name, b.name) })
	return p
}

// try draws a case from the tape, and checks it.
func (p *property) try(t *tape) (c counterexample) {
	drawn := p.state.CreateTable(0, len(p.inputs))
	_, thrown := p.run.protected(p.state, p.state.NewFunction(func(thread *lua.LState) int {
		for _, in := range p.inputs {
			value := in.draw(thread, t)
			drawn.RawSetString(in.name, value)
			label := "case." + p.run.engine.clean(in.name, maxLine)
			c.values = append(c.values, wire.Value{Expr: label, Value: p.run.render(value, maxValue)})
		}
		return 0
	}))
	switch {
	case p.run.ctx.Err() != nil:
		p.run.abort(p.run.overBudget(p.at, " in an invariant"))
	case thrown == nil:
		_, c.failure = p.run.attempt(p.state, p.at, p.check, drawn)
	case t.random != nil:
		where, message := p.run.locate(thrown.String())
		p.run.reject(where, wire.Crash, "a generator failed: %s", message)
	}
	return c
}

// smallest shrinks a case for as long as it fails in the same place. It leaves half of
// the remaining time, so that a found fault is not lost to a time-out.
func (p *property) smallest(choices []uint64, first counterexample) counterexample {
	end, _ := p.run.ctx.Deadline()
	end = time.Now().Add(time.Until(end) / 2)
	tried := map[string]counterexample{fmt.Sprint(choices): first}
	more := func() bool { return len(tried) < maxShrinks && time.Now().Before(end) }
	best := shrink(choices, more, func(candidate []uint64) ([]uint64, bool) {
		if _, known := tried[fmt.Sprint(candidate)]; known {
			return nil, false
		}
		t := &tape{choices: slices.Clone(candidate)}
		c := p.try(t)
		tried[fmt.Sprint(candidate)] = counterexample{}
		same := c.failure != nil && c.failure.Class == first.failure.Class && c.failure.Source == first.failure.Source
		if same {
			tried[fmt.Sprint(t.choices[:t.used])] = c
		}
		return t.choices[:t.used], same
	})
	return tried[fmt.Sprint(best)]
}
