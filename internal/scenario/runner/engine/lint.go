package engine

import (
	"context"
	_ "embed" // for the types
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Types describes all that a scenario can use, for the Lua language server.
//
//go:embed types.lua
var Types string

// Remark is something that lint found.
type Remark struct {
	// Message starts with the file and the line.
	Message string `json:"message"`
	// Error is true if the scenario would not load or run, and false for a warning.
	Error bool `json:"error"`
}

// Names lists every function and value under sigil, as in "sigil.gen.int".
func Names() (names []string) {
	libs := allowed()
	for _, entry := range libs.sigil {
		names = append(names, "sigil."+entry.name)
	}
	for _, module := range libs.modules() {
		names = append(names, "sigil."+module.name)
		for _, entry := range module.library {
			names = append(names, "sigil."+module.name+"."+entry.name)
		}
	}
	return append(names, "sigil.json.null")
}

// linter reads one file's calls. It sees only names as they are written.
type linter struct {
	scenario *Scenario
	helper   bool
	asserts  bool
	remarks  []Remark
}

// Lint loads a scenario or compiles a helper, and says what is wrong without running it.
func (e *Engine) Lint(ctx context.Context, file scenario.File, helper bool) (wire.Meta, []Remark) {
	l := &linter{helper: helper}
	var problem *wire.Failure
	if !helper {
		l.scenario, problem = e.Load(ctx, file)
	} else if compiled, bad := compile(file); bad != nil {
		problem = e.failureAt(bad.place, wire.Crash, bad.message)
	} else {
		l.scenario = &Scenario{engine: e, chunk: compiled}
	}
	if problem != nil {
		return wire.Meta{}, []Remark{{problem.Message, true}}
	}
	statements, _ := parse.Parse(strings.NewReader(string(file.Source)), file.Path) // it has compiled
	visitor(l.visit).statements(statements)
	if !l.asserts && !helper {
		l.remark(0, false, "nothing is expected, so it passes whatever the service answers")
	}
	return l.scenario.Meta, slices.Compact(l.remarks)
}

func (l *linter) remark(line int, isError bool, format string, args ...any) {
	l.remarks = append(l.remarks, Remark{place{l.scenario.chunk, line}.String() + ": " + fmt.Sprintf(format, args...), isError})
}

func (l *linter) visit(expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.AttrGetExpr:
		parent, name := label(e.Object), label(e)
		inLibrary := parent == "sigil" || slices.ContainsFunc(allowed().modules(), func(m module) bool { return parent == "sigil."+m.name })
		switch {
		case parent == "sigil" && unsupported(strings.TrimPrefix(name, "sigil.")):
			l.remark(e.Line(), true, "%s is not supported by sigil-ci", name)
		case inLibrary && !strings.Contains(name, "[") && !slices.Contains(Names(), name):
			l.remark(e.Line(), true, "there is no %s", name)
		}
	case *ast.FuncCallExpr:
		switch {
		case e.Func != nil:
			l.call(e.Func.Line(), label(e.Func), e.Args)
		case e.Method == "select" && len(e.Args) == 1:
			l.selector(e.Args[0])
		case e.Method == "on" && len(e.Args) == 3:
			l.plan(e.Args[0], e.Args[1])
		}
	}
}

// selector only warns, as the method may be one of the scenario's own.
func (l *linter) selector(arg ast.Expr) {
	if text, literal := arg.(*ast.StringExpr); literal {
		if _, err := parseSelector(text.Value); err != nil {
			l.remark(arg.Line(), false, "%v", err)
		}
	}
}

// plan only warns, as selector does.
func (l *linter) plan(methodArg, pathArg ast.Expr) {
	method, literal := methodArg.(*ast.StringExpr)
	if path, alsoLiteral := pathArg.(*ast.StringExpr); literal && alsoLiteral {
		if why := whyUnplannable(method.Value, path.Value); why != "" {
			l.remark(method.Line(), false, "%s", why)
		}
	}
}

func (l *linter) call(line int, name string, args []ast.Expr) {
	job := l.scenario.engine.job
	var first ast.Expr
	if len(args) > 0 {
		first = args[0]
	}
	text, literal := first.(*ast.StringExpr)
	switch verb, _ := strings.CutPrefix(name, "sigil."); {
	case name == "require" && literal && l.scenario.engine.helpers[text.Value] == nil:
		l.remark(line, true, "there is no helper %q", text.Value)
	case name == "sigil.env" && literal && job.Env[text.Value] == (wire.EnvValue{}):
		l.remark(line, false, "[scenario.env] gives %s no value", text.Value)
	case name == "sigil.service" && literal && job.Services[text.Value] == "":
		l.remark(line, true, "there is no service %q in [eval] services", text.Value)
	case name == "sigil.stub" && literal && l.scenario.engine.whyNoStub(text.Value) != "":
		l.remark(line, true, "%s", l.scenario.engine.whyNoStub(text.Value))
	case name == "sigil.hmac" && literal && hashes[text.Value] == nil:
		l.remark(line, true, "%s", unknownHash)
	case name == "expect" && alwaysTrue(first):
		l.remark(line, false, "this expectation cannot fail; the condition goes first, then the message")
	case name == "sigil.service", name == "sigil.session", name == "sigil.stub",
		name != verb && slices.Contains(methods, strings.ToUpper(verb)):
		l.needs(line, name, httpCapability)
	case name == "sigil.exec":
		l.needs(line, name, execCapability)
	case name == "invariant":
		l.needs(line, name, propertyCapability)
	}
	// A helper may hold the expectations.
	l.asserts = l.asserts || slices.Contains([]string{"expect", "assert", "error", "invariant", "sigil.eventually", "require"}, name)
}

func alwaysTrue(expr ast.Expr) bool {
	switch expr.(type) {
	case *ast.StringExpr, *ast.NumberExpr, *ast.TrueExpr, *ast.TableExpr, *ast.FunctionExpr,
		*ast.StringConcatOpExpr, *ast.ArithmeticOpExpr, *ast.UnaryLenOpExpr:
		return true
	}
	return false
}

func (l *linter) needs(line int, name, capability string) {
	switch {
	case slices.Contains(l.scenario.engine.job.DeniedCapabilities, capability):
		l.remark(line, !l.helper, "%s needs the capability %q, which denied_capabilities forbids", name, capability)
	case !l.helper && !slices.Contains(l.scenario.capabilities, capability):
		l.remark(line, true, "%s needs the capability %q: add it to policy.capabilities", name, capability)
	}
}
