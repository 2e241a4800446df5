package probe

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// The probe's code is first put in comments between these marks, so that the user's own -cover counts none of it.
const goMarkOpen, goMarkClose = "/*sigil<", ">sigil*/"

// A goMarker divides a Go file into blocks, and adds code to each that moves no line.
type goMarker struct {
	file *token.File
	// prefix begins every name that is added, and setter is the function that the current declaration's blocks call, if any.
	prefix, setter string
	blocks         [][]int
	cases          map[int][]int
	// owners holds for each byte the number of its block plus one, or 0 if it is in none.
	owners  []int32
	inserts []goInsert
}

// goBlocks holds the lines of each block, and those of the cases that its switch tries.
type goBlocks struct {
	lines [][]int
	cases map[int][]int
}

type goInsert struct {
	offset int
	code   string
}

// markGo returns the marked source and its blocks. The functions in early may run while variables are initialised.
func markGo(source []byte, prefix, flagsPath string, early map[string]bool) (marked string, _ goBlocks, _ error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, "", string(source), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return "", goBlocks{}, err
	}
	m := &goMarker{file: files.File(syntax.Package), prefix: prefix, cases: map[int][]int{}, owners: make([]int32, len(source)+1)}
	m.insert(syntax.Name.End(), `;import `+prefix+`Syscall "syscall"`)
	for _, declaration := range syntax.Decls {
		m.declaration(declaration, early)
	}
	m.listLines(source)

	var text strings.Builder
	slices.SortStableFunc(m.inserts, func(a, b goInsert) int { return cmp.Compare(a.offset, b.offset) })
	done := 0
	for _, insert := range m.inserts {
		text.WriteString(string(source[done:insert.offset]) + goMarkOpen + insert.code + goMarkClose)
		done = insert.offset
	}
	quotedPath := strings.ReplaceAll(strconv.Quote(flagsPath), "*", `\x2a`)
	support := strings.NewReplacer("PREFIX", prefix, "BLOCKS", strconv.Itoa(len(m.blocks)), "PATH", quotedPath,
		"NAME", strconv.Quote(path.Base(flagsPath)))
	text.WriteString(string(source[done:]) + "\n" + goMarkOpen + "\n" + support.Replace(string(hook("flags.go.txt"))) + goMarkClose + "\n")
	return text.String(), goBlocks{m.blocks, m.cases}, nil
}

func (m *goMarker) declaration(declaration ast.Decl, early map[string]bool) {
	m.setter = "SetEarly"
	function, ok := declaration.(*ast.FuncDecl)
	if !ok {
		m.literals(declaration)
		return
	}
	if function.Body == nil || len(function.Body.List) == 0 {
		return
	}
	if !early[goFuncKey(function)] {
		m.setter = "Set"
	}
	if function.Doc != nil && slices.ContainsFunc(function.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:nosplit" }) {
		m.setter = "" // its stack may have no room for a call, so it never counts as run
	}
	m.branch(function.Pos(), function.Body.Lbrace, function.Body.List)
}

func (m *goMarker) insert(at token.Pos, code string) {
	m.inserts = append(m.inserts, goInsert{m.file.Offset(at), code})
}

// begin starts a block, and returns it as an owner.
func (m *goMarker) begin(at token.Pos) int32 {
	m.blocks = append(m.blocks, nil)
	if m.setter != "" {
		m.insert(at, fmt.Sprintf("%s%s(%d);", m.prefix, m.setter, len(m.blocks)))
	}
	return int32(len(m.blocks))
}

func (m *goMarker) give(from, to token.Pos, owner int32) {
	for offset, end := m.file.Offset(from), m.file.Offset(to); offset < end; offset++ {
		m.owners[offset] = owner
	}
}

// branch starts a block after an opening brace or colon. The text from head on belongs to it.
func (m *goMarker) branch(head, opening token.Pos, statements []ast.Stmt) {
	owner := m.begin(opening + 1)
	m.give(head, opening, owner)
	if len(statements) == 0 {
		m.blocks[owner-1] = []int{m.file.PositionFor(opening, false).Line}
	}
	m.statements(statements, owner)
}

func (m *goMarker) body(body *ast.BlockStmt) { m.branch(body.Lbrace, body.Lbrace, body.List) }

// statements divides a list, whose start belongs to owner.
func (m *goMarker) statements(statements []ast.Stmt, owner int32) {
	for _, statement := range statements {
		start := statement.Pos()
		m.give(start, statement.End(), 0)
		for label, ok := statement.(*ast.LabeledStmt); ok; label, ok = statement.(*ast.LabeledStmt) {
			statement, owner = label.Stmt, 0
			switch start = statement.Pos(); statement.(type) {
			case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
				start = label.Pos() // break and continue need the label right before it
			}
		}
		if _, empty := statement.(*ast.EmptyStmt); empty {
			continue
		}
		if owner == 0 {
			owner = m.begin(start)
		}
		m.statement(statement, owner)
		if !goesOn(statement) {
			owner = 0
		}
	}
}

func (m *goMarker) statement(statement ast.Stmt, owner int32) {
	m.give(statement.Pos(), statement.End(), owner)
	switch s := statement.(type) {
	case *ast.BlockStmt:
		m.statements(s.List, owner)
	case *ast.IfStmt:
		m.literals(s.Init, s.Cond)
		m.body(s.Body)
		switch other := s.Else.(type) {
		case *ast.BlockStmt:
			m.body(other)
		case *ast.IfStmt:
			m.insert(other.Pos(), "{")
			m.statement(other, m.begin(other.Pos()))
			m.insert(other.End(), "}")
		}
	case *ast.SwitchStmt:
		m.noteCases(s, int(owner)-1)
		ast.Inspect(statement, m.part)
	default:
		ast.Inspect(statement, m.part)
	}
}

// noteCases has a switch reach its cases, since a test may depend on one that it never enters.
func (m *goMarker) noteCases(s *ast.SwitchStmt, block int) {
	for _, statement := range s.Body.List {
		if clause, ok := statement.(*ast.CaseClause); ok && clause.List != nil {
			for line := m.file.PositionFor(clause.Pos(), false).Line; line <= m.file.PositionFor(clause.Colon, false).Line; line++ {
				m.cases[block] = append(m.cases[block], line)
			}
		}
	}
}

// part finds the blocks inside a statement or an expression.
func (m *goMarker) part(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CaseClause:
		m.branch(n.Pos(), n.Colon, n.Body)
		for _, value := range n.List {
			m.literals(value)
		}
	case *ast.CommClause:
		m.branch(n.Pos(), n.Colon, n.Body)
		m.literals(n.Comm)
	case *ast.BlockStmt:
		// It is the body of a switch, a select, a loop or a function literal. The last two have nothing to run if they are empty.
		if len(n.List) == 0 {
			return false
		}
		switch n.List[0].(type) {
		case *ast.CaseClause, *ast.CommClause:
			return true
		}
		m.body(n)
	default:
		return true
	}
	return false
}

func (m *goMarker) literals(nodes ...ast.Node) {
	for _, node := range nodes {
		if node != nil {
			ast.Inspect(node, m.part)
		}
	}
}

// goesOn reports whether the statement after this one can be taken to run whenever this one does.
func goesOn(statement ast.Stmt) bool {
	switch statement.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.IncDecStmt:
	default:
		return false
	}
	safe := true
	for node := range ast.Preorder(statement) {
		switch n := node.(type) {
		case *ast.CallExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.StarExpr, *ast.TypeAssertExpr, *ast.SelectorExpr:
			safe = false
		case *ast.UnaryExpr:
			safe = safe && n.Op != token.ARROW
		case *ast.BinaryExpr:
			safe = safe && n.Op != token.QUO && n.Op != token.REM
		case *ast.AssignStmt:
			safe = safe && n.Tok != token.QUO_ASSIGN && n.Tok != token.REM_ASSIGN
		}
	}
	return safe
}

// listLines gives each block the lines on which it has more than punctuation.
func (m *goMarker) listLines(source []byte) {
	punctuation := []token.Token{
		token.LBRACE, token.RBRACE, token.LPAREN, token.RPAREN, token.RBRACK, token.COMMA, token.SEMICOLON, token.COLON, token.ELSE,
	}
	var tokens scanner.Scanner
	tokens.Init(m.file, source, nil, 0)
	for {
		at, kind, text := tokens.Scan()
		if kind == token.EOF {
			return
		}
		if owner := m.owners[m.file.Offset(at)]; owner != 0 && !slices.Contains(punctuation, kind) {
			first := m.file.PositionFor(at, false).Line
			for line := first; line <= first+strings.Count(text, "\n"); line++ {
				m.blocks[owner-1] = addLine(m.blocks[owner-1], line)
			}
		}
	}
}

func addLine(lines []int, line int) []int {
	if len(lines) > 0 && lines[len(lines)-1] == line {
		return lines
	}
	return append(lines, line)
}
