package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// stuckAfter is how long a script may take to notice that its time is up. Only
// a long library call, such as a pattern that backtracks, needs more.
const stuckAfter = 2 * time.Second

// run is one execution of a scenario's code.
type run struct {
	scenario *Scenario
	engine   *Engine
	client   *httpclient.Client
	search   *sought.Search
	random   *rand.Rand
	ctx      context.Context
	stop     context.CancelFunc
	limit    time.Duration
	// sender is nil unless this is a replay.
	sender Sender
	// recorder is nil unless the side has stubs.
	recorder *outbound.Recorder

	// driving is false at the file's top level and true inside its run function.
	driving bool
	globals *lua.LTable
	json    *jsonCodec
	chunks  map[string]*chunk
	modules map[string]lua.LValue
	seen    []observation
	// raised is the last catchable error that has a class of its own.
	raised         classedError
	protectedDepth int
	// threads are the main one and those of the protected calls under way.
	threads []*lua.LState
	// thrownFrom is the scenario's line behind the last error, if that arose in a helper.
	thrownFrom *wire.Caller
	// tailCall is the line at which the run function gave way to another.
	tailCall int
	// attempting is the innermost attempt under way, if any.
	attempting    *openAttempt
	generatorMeta *lua.LTable
	replyMeta     *lua.LTable
	lastPage      page
	exchanges     []diff.Exchange
	// home is the folder of sigil.exec's commands, once there is one.
	home string

	// mu guards what is read even while a stuck script goes on.
	mu      sync.Mutex
	outcome wire.Run
	// unloadable marks a failure that is the scenario's fault, not the service's.
	unloadable bool
	logged     int
}

type classedError struct {
	class   wire.Class
	message string
}

type runKey struct{}

// runOf finds the run from any of its coroutines. That lets all states share
// the library's function values, which makes a fresh state cheap.
func runOf(state *lua.LState) *run { return state.Context().Value(runKey{}).(*run) }

func newRun(s *Scenario, client *httpclient.Client, seed [32]byte) *run {
	return &run{
		scenario: s, engine: s.engine, client: client, random: rand.New(rand.NewChaCha8(seed)),
		chunks: map[string]*chunk{}, modules: map[string]lua.LValue{},
	}
}

// perform calls body in a fresh state. It returns soon after the limit even if
// body does not.
func (r *run) perform(ctx context.Context, limit time.Duration, body func(*run, *lua.LState)) (_ wire.Run, unloadable bool) {
	began := time.Now()
	r.limit = limit
	r.ctx, r.stop = context.WithTimeout(context.WithValue(ctx, runKey{}, r), limit)
	defer r.stop()

	done := make(chan struct{})
	go func() {
		defer close(done)
		state := r.newState()
		state.Push(r.watched(state, func() { body(r, state) }))
		r.conclude(state.PCall(0, 0, nil))
		state.Close()
	}()
	select {
	case <-done:
	case <-r.ctx.Done():
		select {
		case <-done:
		case <-time.After(stuckAfter):
			r.record(r.overBudget(place{chunk: r.scenario.chunk}, ""), false)
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	result := r.outcome
	result.Passed, result.Elapsed = result.Failure == nil, time.Since(began)
	return result, r.unloadable
}

// finish hands over the run's exchanges, and removes its folder.
func (r *run) finish() {
	if r.home != "" {
		_ = os.RemoveAll(r.home) // the eval removes what is left with its own folder
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Exchanges = r.exchanges
}

// conclude records how the script ended, unless the run had already failed.
func (r *run) conclude(err error) {
	var thrown lua.LValue = lua.LString("")
	if e, ok := errors.AsType[*lua.ApiError](err); ok {
		thrown = e.Object
	}
	switch at, _ := r.locate(lua.LVAsString(thrown)); {
	case r.ctx.Err() != nil:
		r.record(r.unwound(r.overBudget(at, ""), at), false)
	case err != nil:
		r.record(r.failureOf(thrown), !r.driving)
	}
}

// failureOf explains an error that the script did not catch.
func (r *run) failureOf(thrown lua.LValue) *wire.Failure {
	at, message := r.locate(lua.LVAsString(thrown))
	if thrown.Type() != lua.LTString {
		message = "error: " + r.render(thrown, maxValue)
	}
	class := wire.Crash
	if r.raised.message != "" && strings.HasSuffix(message, r.raised.message) {
		class = r.raised.class
	}
	if message == "lua callstack overflow" {
		message = "stack overflow"
	}
	failure := r.failureAt(at, class, message)
	r.explainCrash(failure, at)
	return r.unwound(failure, at)
}

// unwound gives the failure of an error the caller that was on the stack when it was thrown.
func (r *run) unwound(failure *wire.Failure, at place) *wire.Failure {
	if at.chunk != r.scenario.chunk || at.line == 0 {
		failure.Caller = r.thrownFrom
	}
	return failure
}

func (r *run) overBudget(at place, doing string) *wire.Failure {
	return r.failureAt(at, wire.Timeout, fmt.Sprintf("the budget of %s ran out%s (budget.max_seconds)", r.limit, doing))
}

// record keeps the run's first failure.
func (r *run) record(failure *wire.Failure, unloadable bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outcome.Failure == nil {
		r.outcome.Failure, r.unloadable = failure, unloadable
	}
}

// abort fails the run and does not return. The state's context is cancelled, so
// a script that catches the error cannot execute another instruction.
func (r *run) abort(failure *wire.Failure) {
	r.record(failure, false)
	r.stop()
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: lua.LString(failure.Message)})
}

// reject is abort for a fault of the scenario itself.
func (r *run) reject(at place, class wire.Class, format string, args ...any) {
	failure := r.failureAt(at, class, fmt.Sprintf(format, args...))
	r.record(failure, true)
	r.abort(failure)
}

// raise throws an error that the script may catch, and that has this class if it does not.
func (r *run) raise(state *lua.LState, class wire.Class, message string) {
	r.raised = classedError{class, strings.TrimSpace(message)}
	state.RaiseError("%s", message)
}

// callChunk runs a file's top level and returns its value.
func (r *run) callChunk(state *lua.LState, c *chunk) lua.LValue {
	r.chunks[c.path] = c
	top := state.NewFunctionFromProto(c.proto)
	top.Env = r.globals
	return apply(state, top)
}
