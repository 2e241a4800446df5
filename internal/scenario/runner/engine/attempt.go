package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	defaultTimeout  = 5 * time.Second
	defaultInterval = 100 * time.Millisecond
)

// openAttempt is a call under way whose failure does not end the run.
type openAttempt struct{ failure *wire.Failure }

// attempt calls a function, and returns why it did not hold: a failed expect, even one
// whose error the script caught, any other error, or a result of false or nil.
func (r *run) attempt(state *lua.LState, at place, call ...lua.LValue) ([]lua.LValue, *wire.Failure) {
	outer, own := r.attempting, &openAttempt{}
	r.attempting = own
	results, thrown := r.protected(state, call...)
	r.attempting = outer
	switch {
	case r.ctx.Err() != nil:
		r.abort(r.overBudget(at, "")) // an earlier failure, if that is what stopped it, is the one kept
	case own.failure != nil:
		return nil, own.failure
	case thrown != nil:
		return nil, r.failureOf(thrown)
	case len(results) > 0 && !lua.LVAsBool(results[0]):
		return nil, r.failureAt(at, wire.Assertion, "the function returned "+results[0].String())
	}
	return results, nil
}

// recordStep notes how an expectation went. A failure ends the innermost attempt or, outside any, the run.
func (r *run) recordStep(description string, failure *wire.Failure) {
	if r.attempting != nil {
		if failure != nil {
			r.attempting.failure = cmp.Or(r.attempting.failure, failure)
			panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: lua.LString(failure.Message)})
		}
		return
	}
	r.mu.Lock()
	if r.outcome.Failure == nil && (failure != nil || len(r.outcome.Steps) < wire.MaxSteps) {
		r.outcome.Steps = append(r.outcome.Steps, wire.Step{Passed: failure == nil, Description: r.engine.clean(description, maxLine)})
	}
	r.mu.Unlock()
	if failure != nil {
		r.abort(failure)
	}
}

// options returns an argument that is nil or a table with only the known keys.
func (r *run) options(state *lua.LState, n int, function string, known ...string) *lua.LTable {
	table := filled(state.OptTable(n, state.CreateTable(0, 0)))
	if key := unknownKey(table, known); key != lua.LNil {
		r.reject(r.caller(state), wire.Crash, "%s has no option %s (want %s)", function, r.render(key, maxLine), strings.Join(known, ", "))
	}
	return table
}

// number returns an option that must be a number of at least least, if it is given.
func (r *run) number(state *lua.LState, options *lua.LTable, name string, least, otherwise lua.LNumber) lua.LNumber {
	value := options.RawGetString(name)
	if value == lua.LNil {
		return otherwise
	}
	number, isNumber := value.(lua.LNumber)
	if !isNumber || !(number >= least) {
		r.reject(r.caller(state), wire.Crash, "%s must be a number of at least %v", name, least)
	}
	return number
}

func (r *run) eventually(state *lua.LState) int {
	body, at := state.CheckFunction(1), r.caller(state)
	options := r.options(state, 2, "sigil.eventually", "timeout_ms", "interval_ms")
	milliseconds := func(name string, otherwise time.Duration) time.Duration {
		return duration(r.number(state, options, name, 0, lua.LNumber(otherwise.Milliseconds())), time.Millisecond)
	}
	timeout, interval := milliseconds("timeout_ms", defaultTimeout), milliseconds("interval_ms", defaultInterval)
	description := at.chunk.descriptionAbove(at.line)
	for deadline, earlier := time.Now().Add(timeout), len(r.exchanges); ; {
		// How often it had to ask is not behaviour, so the diff sees only the last attempt.
		r.exchanges = diff.Truncate(r.exchanges, earlier)
		results, failure := r.attempt(state, at, body)
		if failure == nil {
			r.recordStep(description, nil)
			return pushAll(state, results...)
		}
		left := time.Until(deadline)
		if left <= 0 {
			failure.Message += fmt.Sprintf(" (still, after %s)", timeout)
			r.recordStep(description, failure)
		}
		r.wait(at, min(interval, left), " in sigil.eventually")
	}
}

var checkFunction = shared(func(r *run, state *lua.LState) int {
	// Called under another name, so its argument has been evaluated already.
	return r.check(state, state.NewFunction(func(thread *lua.LState) int { return pushAll(thread, state.Get(1)) }), state.Get(2))
})

// settleCheck takes what "sigil.check" named, the condition wrapped in a function, and the other arguments.
func (r *run) settleCheck(state *lua.LState) int {
	if state.Get(1) == checkFunction {
		return r.check(state, state.CheckFunction(2), state.Get(3))
	}
	state.Replace(2, apply(state, state.CheckFunction(2)))
	state.Call(state.GetTop()-1, lua.MultRet)
	return state.GetTop()
}

func (r *run) check(state *lua.LState, condition *lua.LFunction, label lua.LValue) int {
	at := r.caller(state)
	results, failure := r.attempt(state, at, condition)
	if failure == nil && len(results) > 0 && results[0].Type() == lua.LTFunction {
		results, failure = r.attempt(state, at, results[0])
		results = []lua.LValue{lua.LBool(len(results) == 0 || lua.LVAsBool(results[0]))}
	}
	noted := wire.Check{Label: r.engine.clean(cmp.Or(lua.LVAsString(label), at.chunk.line(at.line)), maxLine)}
	noted.Passed = failure == nil && len(results) > 0 && lua.LVAsBool(results[0])
	if failure != nil && failure.Class != wire.Assertion {
		noted.Error = failure.Message
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.outcome.Checks) < wire.MaxSteps {
		r.outcome.Checks = append(r.outcome.Checks, noted)
	}
	return pushAll(state, lua.LBool(noted.Passed))
}
