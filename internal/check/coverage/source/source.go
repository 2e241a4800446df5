// Package source reads a file of code as a tree of statements, without its comments and its layout. Start at [Parse].
// What it cannot read for sure, it reads line by line, so that no edit is mistaken for a comment.
package source

import (
	"bytes"
	"iter"
	"strings"
)

// File is one version of a file.
type File struct {
	Path     string
	Language Language
	// Root has no tokens. Its children are the file's top level.
	Root *Unit
	// ByLine is true if each unit is a line, with no structure.
	ByLine bool
	// Constraint says which builds have this Go file, if not all do. Excluded is true if a plain build on this machine has not.
	Constraint string
	Excluded   bool
}

// Kind says when a unit runs.
type Kind int

// The kinds of unit.
const (
	// Statement may have others as its body.
	Statement Kind = iota
	// Declaration has run once its file has loaded.
	Declaration
	// Function is a signature, with the body as its children.
	Function
	// Container is a class or the like. Its children are outside any function.
	Container
	// Label only leads to its body or the next unit, as "else" and "case 1:" do.
	Label
	// Foreign is code in another language, of which no profile of the file tells.
	Foreign
)

// Unit is a statement, a declaration or a signature, without the units inside it.
type Unit struct {
	Kind   Kind
	Tokens []Token
	// Text is the tokens with a space between them.
	Text string
	// Name is set if the unit means the same wherever it stands among its siblings.
	Name string
	// Registers is true if it has an effect just by being loaded, as a decorated function has.
	Registers bool
	// Continues is true if it is the rest of the unit before it.
	Continues bool
	// PassesError is true if its body only hands an error on. That body is Exempt, as are types that no build keeps.
	PassesError, Exempt bool

	Parent, Previous, Next *Unit
	Children               []*Unit
}

// Token is a word, a sign, or one line of a string.
type Token struct {
	Text string
	Line int
	// Column counts the bytes before it in its line.
	Column int

	quoted bool
	// indent is that of the token's line if it is the first there, and else -1.
	indent int
}

// IsPunctuation reports whether the token is a bracket or a separator.
func (t Token) IsPunctuation() bool {
	return !t.quoted && len(t.Text) == 1 && strings.ContainsAny(t.Text, "(){}[],;:")
}

// IsQuoted reports whether the token is a string, a pattern, markup or a directive, or a line of one.
func (t Token) IsQuoted() bool { return t.quoted }

func (t Token) is(words ...string) bool {
	for _, word := range words {
		if t.Text == word {
			return !t.quoted
		}
	}
	return false
}

func (t Token) isWord() bool { return !t.quoted && t.Text != "" && isWordByte(t.Text[0]) }

// maxDepth bounds how deep blocks and templates nest.
const maxDepth = 100

// Parse reads a file in the language that its name gives.
func Parse(path string, content []byte) *File {
	f, text := &File{Path: path, Language: LanguageOf(path), Root: &Unit{Kind: Container}}, clean(content)
	switch f.Language.family {
	case golang:
		f.ByLine = !parseGo(f, text)
	case python, script, braced:
		f.ByLine = !parseTokens(f, text)
	default:
		f.ByLine = true
	}
	if f.ByLine || !f.finish() {
		return ParseLines(path, content)
	}
	markErrorBranches(f)
	return f
}

func parseTokens(f *File, text string) bool {
	if strings.HasPrefix(text, "#!") {
		line, _, _ := strings.Cut(text, "\n")
		f.Root.add(Declaration).Tokens, text = []Token{{Text: line, Line: 1}}, text[len(line):]
	}
	tokens, sure := scan(f.Language, text)
	if f.Language.family == python {
		return sure && parsePython(f.Root, tokens)
	}
	return sure && parseBraces(f, tokens)
}

func clean(content []byte) string {
	return strings.ReplaceAll(string(bytes.TrimPrefix(content, []byte("\ufeff"))), "\r\n", "\n")
}

// IsText reports whether every tool would agree on where a file's lines end.
func IsText(content []byte) bool {
	text := clean(content)
	return !strings.ContainsAny(text, "\x00\r") && !strings.Contains(text, "\u2028") && !strings.Contains(text, "\u2029")
}

// finish returns false if a unit has no token, as happens only in code that cannot compile.
func (f *File) finish() bool {
	for u := range f.Root.Inside() {
		if len(u.Tokens) == 0 {
			return false
		}
		u.Text, u.Exempt = join(u.Tokens), u.Exempt || u.Parent.Exempt
	}
	return true
}

func join(tokens []Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

func (u *Unit) add(kind Kind) *Unit {
	child := &Unit{Kind: kind, Parent: u}
	if n := len(u.Children); n > 0 {
		child.Previous, u.Children[n-1].Next = u.Children[n-1], child
	}
	u.Children = append(u.Children, child)
	return child
}

func (u *Unit) startsWith(words ...string) bool { return len(u.Tokens) > 0 && u.Tokens[0].is(words...) }

// Inside yields all the units below u, in the order of the file.
func (u *Unit) Inside() iter.Seq[*Unit] { return func(yield func(*Unit) bool) { u.walk(yield) } }

func (u *Unit) walk(yield func(*Unit) bool) bool {
	for _, child := range u.Children {
		if !yield(child) || !child.walk(yield) {
			return false
		}
	}
	return true
}

// Outer reports whether the unit is outside every function and branch.
func (u *Unit) Outer() bool { return u.Parent == nil || u.Parent.Kind == Container && u.Parent.Outer() }

// Lines lists, in order, the lines that have more than punctuation, or else the first.
func (u *Unit) Lines() (lines []int) {
	for _, t := range u.Tokens {
		if !t.IsPunctuation() && (lines == nil || lines[len(lines)-1] != t.Line) {
			lines = append(lines, t.Line)
		}
	}
	if lines == nil && len(u.Tokens) > 0 {
		return []int{u.Tokens[0].Line}
	}
	return lines
}
