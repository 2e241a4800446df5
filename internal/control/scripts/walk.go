package scripts

import (
	"io"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScopes bounds the ways through a script that are followed at once. Every statement is still visited.
	maxScopes = 16
	// After maxSteps commands, only one way is followed, and each script and function is entered once.
	maxSteps = 20_000
	// maxNesting ends a line that evaluates itself.
	maxNesting = 64
)

// text follows shell code as far as it parses, as a shell would, and returns the scopes in which it may end.
func (f *finder) text(code string, s scope) []scope {
	if file, isFile := strings.CutPrefix(code, contentOf); isFile {
		return f.source(file, nil, s)
	}
	scopes := []scope{s}
	if f.nesting++; f.nesting <= maxNesting {
		for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(code)) {
			if err != nil {
				break
			}
			scopes = f.statement(stmt, scopes, "")
		}
	}
	f.nesting--
	return scopes
}

// enter follows a script or a function, unless that would never end.
func (f *finder) enter(name string, s scope, follow func() []scope) []scope {
	if f.active[name] || f.visited[name] && f.steps > maxSteps {
		return []scope{s}
	}
	f.active[name], f.visited[name] = true, true
	defer delete(f.active, name)
	return follow()
}

// merge joins the ends of several branches.
func (f *finder) merge(branches ...[]scope) (merged []scope) {
	for _, s := range slices.Concat(branches...) {
		if len(merged) == 0 || len(merged) < maxScopes && f.steps <= maxSteps && !slices.ContainsFunc(merged, s.equal) {
			merged = append(merged, s)
		}
	}
	return merged
}

func (f *finder) statements(stmts []*syntax.Stmt, scopes []scope) []scope {
	for _, stmt := range stmts {
		scopes = f.statement(stmt, scopes, "")
	}
	return scopes
}

// statement never changes the scopes that it is given. piped is its standard input.
func (f *finder) statement(stmt *syntax.Stmt, in []scope, piped string) []scope {
	if stmt == nil {
		return in
	}
	if out := f.command(stmt, in, piped); !stmt.Background {
		return out
	}
	return in
}

func (f *finder) command(stmt *syntax.Stmt, in []scope, piped string) []scope {
	switch c := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if c.Op == syntax.AndStmt {
			return f.merge(f.chain(stmt, in))
		}
		first := f.statement(c.X, in, piped)
		if c.Op == syntax.OrStmt {
			return f.merge(first, f.statement(c.Y, first, ""))
		}
		f.statement(c.Y, in, f.printed)
	case *syntax.Block:
		return f.statements(c.Stmts, in)
	case *syntax.Subshell:
		f.statements(c.Stmts, in)
	case *syntax.IfClause:
		return f.branches(c, in)
	case *syntax.WhileClause:
		return f.merge(f.statements(c.Do, f.statements(c.Cond, in)), in)
	case *syntax.ForClause:
		return f.merge(f.loop(c, in), in)
	case *syntax.CaseClause:
		out := f.update(in, func(s scope) { f.fields(s, c.Word) })
		for _, item := range c.Items {
			out = f.merge(out, f.statements(item.Stmts, in))
		}
		return out
	case *syntax.FuncDecl:
		if c.Name != nil {
			f.functions[c.Name.Value] = c.Body
		}
	case *syntax.TimeClause:
		return f.statement(c.Stmt, in, piped)
	case *syntax.CoprocClause:
		f.statement(c.Stmt, in, "")
	case *syntax.TestClause:
		return f.update(in, func(s scope) { f.test(c, s) })
	case *syntax.DeclClause:
		return f.update(in, func(s scope) { f.assign(c.Args, s) })
	case *syntax.CallExpr:
		return f.each(in, func(s scope) []scope { return f.call(c, f.input(stmt, piped, s), s) })
	}
	return in
}

// chain follows commands that are joined by &&, each of which runs only after all before it.
func (f *finder) chain(stmt *syntax.Stmt, in []scope) (finished, stopped []scope) {
	c, joined := stmt.Cmd.(*syntax.BinaryCmd)
	if !joined || c.Op != syntax.AndStmt {
		return f.statement(stmt, in, ""), nil
	}
	before, stopped := f.chain(c.X, in)
	return f.statement(c.Y, before, ""), f.merge(before, stopped)
}

// each gives a simple command a copy of each scope.
func (f *finder) each(in []scope, follow func(scope) []scope) (out []scope) {
	for _, s := range in {
		f.steps++
		out = f.merge(out, follow(maps.Clone(s)))
	}
	return out
}

// update is each for a command that has only one way through it.
func (f *finder) update(in []scope, change func(scope)) []scope {
	return f.each(in, func(s scope) []scope {
		change(s)
		return []scope{s}
	})
}

func (f *finder) branches(c *syntax.IfClause, in []scope) []scope {
	if c == nil {
		return in
	}
	if len(c.Cond) == 0 { // else
		return f.statements(c.Then, in)
	}
	in = f.statements(c.Cond, in)
	return f.merge(f.statements(c.Then, in), f.branches(c.Else, in))
}

func (f *finder) loop(c *syntax.ForClause, in []scope) []scope {
	over, named := c.Loop.(*syntax.WordIter)
	if !named {
		return f.statements(c.Do, in)
	}
	return f.each(in, func(s scope) (out []scope) {
		items := s.args()
		if over.InPos.IsValid() {
			items = f.fields(s, over.Items...)
		}
		if len(items) == 0 {
			items = []string{unknown}
		}
		for _, item := range items {
			round := maps.Clone(s)
			round.set(over.Name.Value, item)
			out = f.merge(out, f.statements(c.Do, []scope{round}))
		}
		return out
	})
}

func (f *finder) test(c *syntax.TestClause, s scope) {
	syntax.Walk(c, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord {
			f.tested[s.abs(f.literal(s, word))] = true
		}
		return !isWord
	})
}

func (f *finder) call(c *syntax.CallExpr, input string, s scope) []scope {
	words := f.fields(s, c.Args...)
	if len(words) == 0 {
		f.assign(c.Assigns, s)
		return []scope{s}
	}
	before := maps.Clone(s)
	f.assign(c.Assigns, s)
	out := f.run(words, input, s)
	// An assignment in front of a command is for that command alone.
	return f.update(out, func(after scope) {
		for _, a := range c.Assigns {
			after[a.Name.Value] = before[a.Name.Value]
		}
	})
}

func (f *finder) assign(assigns []*syntax.Assign, s scope) {
	for _, a := range assigns {
		switch {
		case a.Name == nil:
			f.fields(s, a.Value)
		case a.Naked:
		case a.Array != nil:
			var items []string
			if a.Append {
				items = slices.Clone(s[a.Name.Value].List)
			}
			for _, item := range a.Array.Elems {
				items = append(items, f.fields(s, item.Value)...)
			}
			s[a.Name.Value] = list(items)
		case a.Append:
			s.set(a.Name.Value, s[a.Name.Value].Str+f.literal(s, a.Value))
		default:
			s.set(a.Name.Value, f.literal(s, a.Value))
		}
	}
}

// input returns a statement's standard input.
func (f *finder) input(stmt *syntax.Stmt, piped string, s scope) string {
	for _, r := range stmt.Redirs {
		switch word := f.literal(s, r.Word); {
		case r.Op == syntax.RdrIn:
			piped = contentOf + s.abs(word)
		case r.Op == syntax.WordHdoc:
			piped = word
		case r.Hdoc != nil:
			piped, _ = expand.Document(f.expansion(s), r.Hdoc) // what cannot be expanded names nothing
		}
	}
	return piped
}

func (f *finder) fields(s scope, words ...*syntax.Word) (fields []string) {
	for _, word := range words {
		if word == nil {
			continue
		}
		expanded, err := expand.Fields(f.expansion(s), word)
		if err != nil {
			expanded = []string{unknown}
		}
		fields = append(fields, expanded...)
	}
	return fields
}

func (f *finder) literal(s scope, word *syntax.Word) string {
	value, err := expand.Literal(f.expansion(s), word)
	if err != nil {
		return unknown
	}
	return value
}

// expansion leaves globs as they are, since a change could add a file that one matches.
func (f *finder) expansion(s scope) *expand.Config {
	output := func(stmts []*syntax.Stmt) string {
		f.printed = unknown
		f.statements(stmts, []scope{s})
		return f.printed
	}
	return &expand.Config{
		Env: s,
		CmdSubst: func(w io.Writer, c *syntax.CmdSubst) error {
			_, err := io.WriteString(w, output(c.Stmts))
			return err
		},
		ProcSubst: func(c *syntax.ProcSubst) (string, error) {
			if file, isFile := strings.CutPrefix(output(c.Stmts), contentOf); isFile {
				return file, nil
			}
			return unknown, nil
		},
	}
}
