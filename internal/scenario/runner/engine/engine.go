// Package engine loads and runs scenario files, and is the only package that
// knows the Lua implementation. Engine.Load compiles a file once, and each
// Scenario.Run gets a fresh, restricted state. A run that has failed stays
// failed, whatever the script does next.
package engine

import (
	"context"
	"maps"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/mask"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// loadBudget is for a file's top level, which only builds a table.
const loadBudget = 10 * time.Second

// Engine holds what all scenarios of a job share. It is safe for concurrent use.
type Engine struct {
	job     *wire.Job
	masker  mask.Masker
	reserve func(bytes float64)
	helpers map[string]compiledOnce
}

type compiledOnce func() (*chunk, *syntaxError)

// New returns an engine with the job's settings and plain helpers. It calls
// reserve before any one large allocation that a script asks for.
func New(job *wire.Job, reserve func(bytes float64)) *Engine {
	e := &Engine{job: job, masker: mask.New(job.Secrets()), reserve: reserve, helpers: map[string]compiledOnce{}}
	return e.WithHelpers(job.Helpers)
}

// WithHelpers returns an engine whose scenarios can also require these files.
func (e *Engine) WithHelpers(files []scenario.File) *Engine {
	wider := *e
	wider.helpers = maps.Clone(e.helpers)
	for _, file := range files {
		wider.helpers[file.ID] = sync.OnceValues(func() (*chunk, *syntaxError) { return compile(file) })
	}
	return &wider
}

// Scenario is a file that has loaded. Its runs may be concurrent.
type Scenario struct {
	Meta wire.Meta

	id           string
	engine       *Engine
	chunk        *chunk
	budget       time.Duration
	capabilities []string
	stubs        *stub.Address
}

// Load compiles the file and checks the table that it returns.
func (e *Engine) Load(ctx context.Context, file scenario.File) (*Scenario, *wire.Failure) {
	compiled, bad := compile(file)
	if bad != nil {
		return nil, e.failureAt(bad.place, wire.Crash, bad.message)
	}
	if e.job.LiteralsOnly && !declaresLiterally(file) {
		const computed = "its one return must be a table that is written out, with a constant for every key but run"
		return nil, e.failureAt(place{chunk: compiled}, wire.Crash, computed)
	}
	s := &Scenario{id: file.ID, engine: e, chunk: compiled, budget: defaultBudget, capabilities: []string{httpCapability}}
	var declared *Scenario
	outcome, _ := newRun(s, nil, [32]byte{}).perform(ctx, loadBudget, func(r *run, state *lua.LState) {
		declared = r.declaration(r.callChunk(state, compiled))
	})
	if outcome.Failure != nil {
		return nil, outcome.Failure
	}
	return declared, nil
}

// Run runs the scenario once against one side. A fault of the scenario that
// shows only now, such as an undeclared capability, is returned as loadProblem.
// If ctx ends first, the results mean nothing. search, which may be nil, reads the side's own replies.
func (s *Scenario) Run(
	ctx context.Context, client *httpclient.Client, seed [32]byte, search *sought.Search,
) (_ wire.Run, loadProblem *wire.Failure) {
	outcome, unloadable := newRun(s, client, seed).performWithStubs(ctx, s.budget, func(r *run, state *lua.LState) {
		r.search = search
		r.drive(state)
	})
	if unloadable {
		return wire.Run{}, outcome.Failure
	}
	return outcome, nil
}

// drive calls the scenario's run function.
func (r *run) drive(state *lua.LState) {
	defer r.finish()
	body := r.runFunction(r.callChunk(state, r.scenario.chunk))
	r.driving = true
	state.Push(body)
	state.Call(0, 0)
}
