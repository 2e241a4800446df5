package source_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

var kinds = map[source.Kind]string{
	source.Statement: "", source.Declaration: "declaration: ", source.Function: "function: ", source.Container: "container: ",
	source.Label: "label: ", source.Foreign: "foreign: ",
}

// outline gives each unit a line, indented by its depth.
func outline(parent *source.Unit, indent string) (text string) {
	for _, u := range parent.Children {
		line := indent + kinds[u.Kind] + u.Text
		if u.Continues {
			line += " (continues)"
		}
		if u.Exempt {
			line += " (exempt)"
		}
		text += line + "\n" + outline(u, indent+"  ")
	}
	return text
}

func TestCodeIsReadAsATreeOfStatements(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.js", "// note\nfunction f(a) {\n  if (a) return 'x'\n  else { g(a,) }\n  later(() => { h() }, 5)\n}", `
function: function f ( a )
  if ( a )
    return "x"
  label: else
    g ( a )
  function: later ( ( ) =>
    h ( )
  5 ) (continues)
`},
		{"a.ts", "interface A { b: number }\nexport const c = { d: 1 }", `
container: interface A (exempt)
  b : number (exempt)
export const c = { d : 1 }
`},
		{"a.tsx", "function f(): { a: B[] } { g() }\nfunction h(): 'x' | 'y' { return c ? d() : <A b={1} {...e} /> }", `
function: function f ( ) : { a : B [ ] }
  g ( )
function: function h ( ) : "x" | "y"
  return c ? d ( ) : ( < A b = ( 1 ) ( ... e ) / > )
`},
		{"a.py", "class A(B):\n  'doc'\n  @c\n  def d(self):\n    try:\n      e(); f()\n    except G:\n      raise\n", `
container: class A ( B ) :
  function: @ c def d ( self ) :
    label: try :
      e ( )
      f ( )
    except G : (exempt)
      raise (exempt)
`},
		{"a.rb", "# note\ndef a\n  b\nend\n", `
def a
b
end (continues)
`},
	} {
		if got := "\n" + outline(source.Parse(c.path, []byte(c.text)).Root, ""); got != c.want {
			t.Errorf("%s: got%swant%s", c.path, got, c.want)
		}
	}
}

func TestWhatCouldBeMisreadIsReadByLine(t *testing.T) {
	for path, text := range map[string]string{
		"open string.js": "a = 'b\nc()\n", "open brace.js": "if (a) {\nc()\n", "raw.cpp": "auto a = R\"(\n// b)\";\n",
		"open bracket.py": "a = (\nb\n", "broken.go": "package p\nfunc (\n", "heredoc.rb": "a = <<~B\n# c\n", "unknown.xyz": "a\n\n",
	} {
		if f := source.Parse(path, []byte(text)); !f.ByLine || len(f.Root.Children) != 2 {
			t.Errorf("%s: by line %t, as\n%s", path, f.ByLine, outline(f.Root, ""))
		}
	}
}

func TestOnlyABranchThatPassesItsErrorOnIsExempt(t *testing.T) {
	frames := map[string]string{
		"a.go": "package p\nfunc f() error {\nif err != nil {\n%s\n}\nreturn nil\n}", "a.js": "try { f() } catch (err) { %s }",
		"a.py": "try:\n    f()\nexcept E as err:\n    %s\n",
	}
	for _, c := range []struct {
		path, body string
		want       bool
	}{
		{"a.go", `return fmt.Errorf("f: %w", err)`, true},
		{"a.go", `log.Print(err); http.Error(w, "", 500); return`, true},
		{"a.go", `http.Error(w, "", http.StatusForbidden); return`, false},
		{"a.go", `return nil`, false},
		{"a.js", `return next(err)`, true},
		{"a.js", `console.error(err)`, false},
		{"a.js", `refund(); throw err`, false},
		{"a.py", `raise F("x") from err`, true},
		{"a.py", `abort(404)`, false},
	} {
		f := source.Parse(c.path, fmt.Appendf(nil, frames[c.path], c.body))
		if got := slices.ContainsFunc(slices.Collect(f.Root.Inside()), func(u *source.Unit) bool { return u.PassesError }); got != c.want {
			t.Errorf("%s: %s: got %t", c.path, c.body, got)
		}
	}
}

func TestTokensKnowTheirPlaces(t *testing.T) {
	for path, text := range map[string]string{
		"a.js": "\ufeffa(\"é\");  b()\r\n\tif (c) /* d\r\n */ e()", "by line.js": "a('\n  b.c()", "a.rb": "def a\n  b.c\nend",
	} {
		lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
		for u := range source.Parse(path, []byte(text)).Root.Inside() {
			for _, token := range u.Tokens {
				if there := lines[token.Line-1][token.Column:]; !strings.HasPrefix(there, token.Text) {
					t.Errorf("%s: %q is said to begin %q", path, token.Text, there)
				}
			}
		}
	}
}

func texts(parts []source.Part, text func(source.Part) string) (all []string) {
	for _, p := range parts {
		all = append(all, text(p))
	}
	return all
}

func TestPartsThatCouldBeGuards(t *testing.T) {
	const text = "@auth.required\n@cached(5)\nclass View(Login, Base):\n    ok = not user.admin or owns(user, limit=3)\n"
	class := source.Parse("a.py", []byte(text)).Root.Children[0]
	statement := class.Children[0]
	for want, got := range map[string][]string{
		"auth.required|cached":                   texts(class.Decorators(), source.Part.Name),
		"Login|Base":                             texts(class.Bases(), source.Part.Text),
		"user . admin|owns ( user , limit = 3 )": texts(statement.Operands(), source.Part.Text),
		"user|3":                                 texts(statement.Lists()[0].Items, source.Part.Text),
	} {
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestNamesThatAFileBindsAndUses(t *testing.T) {
	f := source.Parse("a.py", []byte("from m import a as b\nc = 1\ndef d(e):\n    g(b.h, key=f'{c}')\n"))
	function := f.Root.Children[2]
	var used []string
	for _, token := range f.Uses(function.Children[0]) {
		used = append(used, token.Text)
	}
	got := fmt.Sprint(slices.Sorted(maps.Keys(f.Names(f.Root))), slices.Sorted(maps.Keys(f.Names(function))), used)
	if want := "[b c d] [e] [g b c]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
