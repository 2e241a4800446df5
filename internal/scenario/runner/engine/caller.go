package engine

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxLevels bounds a walk up the stack, on which every tail call counts as a level.
const maxLevels = 4 * maxCallDepth

// failureAt is for a failure that is happening now, with the script's calls still on the stack.
func (r *run) failureAt(at place, class wire.Class, message string) *wire.Failure {
	failure := r.engine.failureAt(at, class, message)
	if at.chunk != r.scenario.chunk {
		failure.Caller = r.helperCaller()
	}
	return failure
}

// helperCaller returns the scenario's line that led to the helper that is running, or nil if none is.
func (r *run) helperCaller() *wire.Caller {
	line, inHelper := r.tailCall, false
	for at := range r.calls {
		if at.chunk == r.scenario.chunk {
			line = at.line
			break
		}
		inHelper = true
	}
	if !inHelper || line == 0 {
		return nil
	}
	c := r.scenario.chunk
	return &wire.Caller{Path: r.engine.clean(c.path, maxMessage), Line: line, Source: r.engine.clean(c.line(line), maxLine)}
}

// calls yields the line of each Lua function under way, innermost first.
func (r *run) calls(yield func(place) bool) {
	if len(r.threads) == 0 {
		return
	}
	var coroutines []*lua.LState
	for thread := r.threads[0].G.CurrentThread; thread != nil && thread.Parent != nil; thread = thread.Parent {
		coroutines = append(coroutines, thread)
	}
	slices.Reverse(coroutines)
	for _, thread := range slices.Backward(slices.Concat(r.threads, coroutines)) {
		for level := range maxLevels {
			if _, exists := thread.GetStack(level); !exists {
				break
			}
			if at, _ := r.locate(thread.Where(level)); at.line > 0 && !yield(at) {
				return
			}
		}
	}
}

// watched returns body as a function that notes where an error in it came from, before the stack is unwound.
func (r *run) watched(thread *lua.LState, body func()) *lua.LFunction {
	return thread.NewFunction(func(*lua.LState) int {
		r.threads = append(r.threads, thread)
		returned := false
		defer func() {
			if !returned {
				r.thrownFrom = r.helperCaller()
			}
			r.threads = r.threads[:len(r.threads)-1]
		}()
		body()
		returned = true
		return thread.GetTop()
	})
}

func markTailCalls(file []ast.Stmt) {
	visitor(func(expr ast.Expr) {
		if function, isFunction := expr.(*ast.FunctionExpr); isFunction {
			eachReturn(function.Stmts, markTailCall)
		}
	}).statements(file)
}

// markTailCall turns "return f(a, b)" into "return f(a, (tail)(line, b))". The call takes
// the place of the function that makes it, so the stack will not show this line.
func markTailCall(statement *ast.ReturnStmt) {
	if len(statement.Exprs) != 1 {
		return
	}
	call, isCall := statement.Exprs[0].(*ast.FuncCallExpr)
	if !isCall || call.AdjustRet {
		return
	}
	line, last := statement.Line(), max(len(call.Args)-1, 0)
	arguments := append([]ast.Expr{numberOf(line, line)}, call.Args[last:]...)
	mark := atLine(line, &ast.FuncCallExpr{Func: atLine(line, &ast.IdentExpr{Value: tailGlobal}), Args: arguments})
	call.Args = append(call.Args[:last], mark)
}

// noteTailCall keeps the line if no other of the scenario is left on the stack, and passes the arguments on.
func (r *run) noteTailCall(state *lua.LState) int {
	if state == r.threads[0] && r.caller(state).chunk == r.scenario.chunk {
		if below, _ := r.locate(state.Where(2)); below.line == 0 {
			r.tailCall = state.CheckInt(1)
		}
	}
	return state.GetTop() - 1
}
