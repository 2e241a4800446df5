package changed

import (
	"strings"
	"testing"
)

const (
	goBody  = "package p\n\nfunc f() {\n%s\n}\n"
	goGuard = "if !admin {\nrefuse(w, 403)\nreturn\n}\n"
)

func TestWhatChangesInAGoFunction(t *testing.T) {
	try(t, "p/a.go", goBody, []oneFile{
		{"comments and blank lines", "a()\nb()", "// why\na() // so\n\n/* and */ b()", ""},
		{"line endings", "a()\nb()", "a()\r\nb()\r", ""},
		{"wrapping", "a(1, 2)", "a(\n1,\n2,\n)", ""},
		{"a space in a string", `a("x y")`, `a("x  y")`, `+a("x  y")`},
		{"a comment in a string", "a(`x\n// y\nz`)", "a(`x\n// w\nz`)", "+// w"},
		{"an edit is not also a deletion", "return a - b", "return a + b", "+return a + b"},
		{"a rewritten line is an edit", "return a - b", "return sum(all)", "+return sum(all)"},
		{"one line of a long statement", "a(1,\n2,\n3)", "a(1,\n4,\n3)", "+4,"},
		{"an argument that is dropped", "a(1,\nauth,\n3)", "a(1,\n3)", "+3)"},
		{"a deleted guard", goGuard + "a()", "a()", "-if !admin { | -refuse(w, 403) | -return"},
		{"a guard that goes beside an edit", goGuard + "a(1)", "a(2)", "+a(2) | -if !admin { | -refuse(w, 403) | -return"},
		{
			"a guard that gives way to another branch", goGuard, "if n > 0 {\nn--\n}",
			"+if n > 0 { | +n-- | -refuse(w, 403) | -return",
		},
		{"a second copy", "a()", "a()\na()", "+a()"},
		{"another order", "a()\nb()", "b()\na()", "+a() | -a()"},
		{"a brace that moves", "if x {\na()\nb()\n}", "if x {\na()\n}\nb()", "+b()"},
		{"a condition around old code", "a()", "if debug {\na()\n}", "+if debug { | +a()"},
		{"from one branch to the other", "if x {\na()\nb()\n} else {\nc()\n}", "if x {\na()\n} else {\nb()\nc()\n}", "+b() | -b()"},
		{"inside a function literal", "h(func() {\na(1)\n}, 2)", "h(func() {\na(3)\n}, 2)", "+a(3)"},
		{"a function that is only written", "func() {}", "func() { a() }", "+func() { a() }"},
		{"a new case", "switch x {\ncase 1:\na()\n}", "switch x {\ncase 1:\na()\ncase 2:\nb()\n}", "+case 2: | +b()"},
	})
}

func TestWhatChangesInAGoFile(t *testing.T) {
	const f, g = "func f() {\n" + goGuard + "a(1)\n}\n", "func g() {\nb(2)\n}\n"
	try(t, "p/a.go", "package p\n%s", []oneFile{
		{"functions in another order", f + g, g + f, ""},
		{"a renamed function", f, strings.Replace(f, "f()", "h()", 1), "+func h() {"},
		{"a copied function", g, g + "func h() {\nb(2)\n}\n", "+func h() { | +b(2)"},
		{"a deleted function", f + g, f, "-func g() { | -b(2)"},
		{
			"a guard moved to another function", f + g, "func f() {\na(1)\n}\nfunc g() {\n" + goGuard + "b(2)\n}\n",
			"+if !admin { | +refuse(w, 403) | +return | -if !admin { | -refuse(w, 403) | -return",
		},
		{"extraction", f, "func f() {\ncheck()\na(1)\n}\nfunc check() {\n" + goGuard + "}\n", "+check() | +func check() {"},
		{"inlining", "func f() {\ncheck()\na(1)\n}\nfunc check() {\n" + goGuard + "}\n", f, "-check() | -func check() {"},
		{
			"extraction into a function that is not called", "func f() {\nx()\na(1)\n}\n", "func f() {\na(1)\n}\nfunc h() {\nx()\n}\n",
			"+func h() { | +x() | -x()",
		},
		{
			"extraction that changes the order", "func f() {\nx()\ny()\nz()\n}\n", "func f() {\ny()\nz()\nh()\n}\nfunc h() {\nx()\n}\n",
			"+h() | +func h() { | +x() | -x()",
		},
		{"a copy that is called", g, "func g() {\nh()\nb(2)\n}\nfunc h() {\nb(2)\n}\n", "+h() | +func h() { | +b(2)"},
		{"a field", "type t struct {\na int\n}", "type t struct {\na int\nb int\n}", "+b int"},
		{"embedded fields that become one", "type t struct {\na\nb\n}", "type t struct {\na b\n}", "+a b"},
		{"an embed directive", "//go:embed a\nvar v string", "//go:embed b\nvar v string", "+//go:embed b"},
		{"a generate directive", "var v int", "//go:generate x\nvar v int", ""},
		{"a cgo preamble", "// int n = 1;\nimport \"C\"", "// int n = 2;\nimport \"C\"", "+// int n = 2;"},
		{"code that does not parse", "func {\n// a", "func {\n// b", "+// b"},
	})
}

func TestWhatChangesInPython(t *testing.T) {
	try(t, "a.py", "%s\n", []oneFile{
		{"comments and docstrings", "def f():\n  a()", "def f():\n  '''Why.\n\n  So.'''\n  a()  # and", ""},
		{"a formatter's work", "def f():\n  a('x', 1)", "def f():\n    a(\n        \"x\",\n        1,\n    )", ""},
		{"a comma that makes a tuple", "a = (1)", "a = (1,)", "+a = (1,)"},
		{"a comma that makes a key a tuple", "a[1]", "a[1,]", "+a[1,]"},
		{"a dedent", "if x:\n  a()\n  b()", "if x:\n  a()\nb()", "+b()"},
		{"a hash in a string", "a('''x\n# y\n''')", "a('''x\n# z\n''')", "+# z"},
		{"a hash in code in a string", `a(f"{d["#x"]}")`, `a(f"{d["#y"]}")`, `+a(f"{d["#y"]}")`},
		{"a formatted string alone is no docstring", `f"{a()}"`, `f"{b()}"`, `+f"{b()}"`},
		{"a shebang", "#!/bin/a\nx = 1", "#!/bin/b\nx = 1", "+#!/bin/b"},
		{"an encoding", "# coding: ascii\nx = 1", "# coding: utf-7\nx = 1", "+# coding: utf-7"},
		{"a lost decorator", "@route\n@login\ndef f():\n  a()", "@route\ndef f():\n  a()", "+def f():"},
		{
			"methods in another order", "class C:\n  def f(s):\n    a()\n  def g(s):\n    b()",
			"class C:\n  def g(s):\n    b()\n  def f(s):\n    a()", "",
		},
		{
			"the later of two definitions", "def f():\n  return 1\ndef f():\n  return 2", "def f():\n  return 2\ndef f():\n  return 1",
			"+return 2 | +return 1",
		},
		{"a raise that becomes a pass", "if x:\n  raise No()", "if x:\n  pass", "-raise No()"},
		{
			"an error that is now swallowed", "try:\n  a()\nexcept No:\n  raise\nexcept:\n  pass", "try:\n  a()\nexcept:\n  pass",
			"-except No:",
		},
		{"a lone carriage return, which ends a comment", "# a", "# a\rb()", "?a.py"},
	})
}

func TestWhatChangesInJavaScript(t *testing.T) {
	try(t, "a.js", "%s\n", []oneFile{
		{"a formatter's work", "if (x) a('b', [1])\nc()", "if (x) {\n  a(\"b\", [\n    1,\n  ]); // d\n}\n/* e */ c();", ""},
		{"a line break after return", "function f() {\nreturn a\n}", "function f() {\nreturn\na\n}", "+return | +a"},
		{"slashes in a pattern", `a(/[/]\//, 1)`, `a(/[/]\//, 2)`, `+a(/[/]\//, 2)`},
		{"slashes in a template", "a(`${b(`//x`)}\n// y`)", "a(`${b(`//x`)}\n// z`)", "+// z`)"},
		{"slashes in markup", "a(<p>\nit's // x\n</p>)", "a(<p>\nit's // y\n</p>)", "+it's // y"},
		{"a comment beside markup", "a(<p id={1}>x</p>)", "// b\na(<p id={1}>\n  x\n</p>)", ""},
		{"a division", "a = b / 2 // c", "a = b / 2 // d", ""},
		{"routes in another order", "app.use(auth)\napp.get(x)", "app.get(x)\napp.use(auth)", "+app.use(auth) | -app.use(auth)"},
		{
			"functions in another order", "const f = () => {\na()\n}\nasync function g() {\nb()\n}",
			"async function g() {\nb()\n}\nconst f = () => {\na()\n}", "",
		},
		{"a function that is now called", "(function () {\na()\n})", "(function () {\na()\n})()", "+})()"},
		{"a new method", "m = {\nf() {\na()\n}\n}", "m = {\nf() {\na()\n},\ng() {\nb()\n}\n}", "+g() { | +b()"},
		{"an else that changes its if", "if (a) { if (b) x() }\nelse y()", "if (a) if (b) x()\nelse y()", "+if (a) if (b) x()"},
		{"a guard on one line", "function f() {\nif (!ok) throw no\na()\n}", "function f() {\na()\n}", "-if (!ok) throw no"},
	})
	try(t, "a.ts", "%s\n", []oneFile{
		{"types", "a()", "interface I {\nx: number\n}\nexport type T = Map<A, B>\na()", ""},
		{"code after a type", "type T = A<B>\na(1)", "type T = A<B>\na(2)", "+a(2)"},
		{"a variable named type", "type = 1", "type = 2", "+type = 2"},
		{"a file of types and their imports", "type A = 1", "import { B } from './b'\ntype A = B", ""},
		{"an import for its effect", "type A = 1", "import './b'\ntype A = 1", "+import './b'"},
		{"an enum", "enum E {\nA = 1\n}", "enum E {\nA = 2\n}", "+A = 2"},
	})
	try(t, "a.d.ts", "%s\n", []oneFile{{"declarations", "export const a: 1", "export const a: 2", ""}})
}

func TestWhatChangesInOtherLanguages(t *testing.T) {
	try(t, "A.java", "class A {\n%s\n}\n", []oneFile{
		{"a comment", "int f() { return '\"'; }", "/** Why. */\nint f() {\nreturn '\"'; // so\n}", ""},
		{"an overload", "int f() {\nreturn 1;\n}", "int f(int a) {\nreturn a;\n}\nint f() {\nreturn 1;\n}", "+int f(int a) { | +return a;"},
		{"an escaped line break in a comment", `// a`, `// \u000a int b;`, `+// \u000a int b;`},
	})
	try(t, "a.c", "%s\n", []oneFile{
		{"a space that makes a macro a constant", "#define A(x) x", "#define A (x) x", "+#define A (x) x"},
		{"a comment that takes in the next line", "// a\nint b;", "// a \\\nint b;", `+// a \`},
	})
	try(t, "a.rs", "%s\n", []oneFile{{"a lifetime", "fn f<'a>(x: &'a str) {\ng(x)\n}", "// h\nfn f<'a>(x: &'a str) { g(x) }", ""}})
	try(t, "a.rb", "%s\n", []oneFile{
		{"a comment", "def f\n  a\nend", "# b\ndef f\n\n    a\nend", ""},
		{"a hash in a here document", "a <<~X\n# b\nX", "a <<~X\n# c\nX", "+# c"},
	})
}

func TestABranchThatOnlyPassesItsErrorOnIsNotChanged(t *testing.T) {
	for _, c := range []struct {
		path, frame   string
		exempt, other []string
	}{{
		"a.go", "package p\nfunc f() {\nif err := a(); err != nil {\n%s\n}\n}\n",
		[]string{
			"return err", `return nil, T{}, fmt.Errorf("a: %w", err)`, "return 0, &pathError{err}",
			"log.Println(err)\nreturn err", "http.Error(w, err.Error(), 500)\nreturn",
			"s.logger.Error(\"a\", err)\nwriteError(w, http.StatusInternalServerError, err)\nreturn", "app.serverError(w, err)\nreturn",
			"w.WriteHeader(502)\nw.Write(b)\nreturn",
		},
		[]string{
			"return nil", `return errors.New("a")`, `return fmt.Errorf("err")`, "return true, err", "return retry(err)", "return",
			"http.Error(w, err.Error(), 400)\nreturn", "writeError(w, http.StatusUnauthorized, err)\nreturn",
			"http.Error(w, err.Error(), 500)",
			"undo()\nreturn err", "log.Println(err)\nreturn", "time.Sleep(500)\nreturn", "return newError(404, err)", "panic(err)",
		},
	}, {
		"a.js", "try {\na()\n} catch (e) {\n%s\n}\n",
		[]string{"next(e)", "console.error(e)\nthrow e", "throw new Error('a', { cause: e })",
			"res.status(500).json({ error: e.message })"},
		[]string{"next()", "res.status(400).send(e)", "throw new Error('a')", "return null", "console.error(e)"},
	}, {
		"a.js", "function f(err) {\nif (err) {\n%s\n}\n}\n", []string{"return cb(err)", "cb(err)\nreturn", "throw err"},
		[]string{"cb(err)"},
	}, {
		"a.py", "try:\n  a()\nexcept KeyError as e:\n  %s\n",
		[]string{"raise", "log.exception('a')\n  raise Failed('a') from e", "return str(e), 500", "abort(503)", "return R(status=500)"},
		[]string{"raise Failed('a')", "raise Http404() from e", "return str(e), 400", "return None", "undo()\n  raise"},
	}} {
		for i, body := range append(c.exempt, c.other...) {
			got := describe(nil, files{c.path: strings.Replace(c.frame, "%s", body, 1)})
			last := strings.TrimSpace(body[strings.LastIndex(body, "\n")+1:])
			if counts := strings.HasSuffix(got, "+"+last); counts != (i >= len(c.exempt)) {
				t.Errorf("%s, %q: got %s", c.path, body, got)
			}
		}
	}
	const check = "if err != nil {\nhttp.Error(w, err.Error(), 500)\nreturn\n}"
	try(t, "a.go", goBody, []oneFile{
		{"its condition counts", "", check, "+if err != nil {"},
		{"also when it is deleted", check, "", "-if err != nil {"},
		{"it stops returning", check, strings.Replace(check, "return\n", "", 1), "+http.Error(w, err.Error(), 500) | -return"},
		{"it is emptied", check, "if err != nil {\n}", "-http.Error(w, err.Error(), 500) | -return"},
		{"a 4xx becomes one", strings.Replace(check, "500", "401", 1), check, "-http.Error(w, err.Error(), 401)"},
	})
}

func TestWhatMovesBetweenFiles(t *testing.T) {
	const (
		f, g, start = "func f() {\na()\n}\n", "func g() {\nb()\n}\n", "func init() {\nc()\n}\n"
		p, gone     = "package p\n", "-func f() { | -a()"
		module      = "def f():\n  a()\n"
	)
	for name, c := range map[string]struct {
		before, after files
		want          string
	}{
		"a renamed file":        {files{"a.go": p + f}, files{"b.go": p + f}, ""},
		"a rename with an edit": {files{"a.go": p + f + g}, files{"b.go": p + f + "func g() {\nb(1)\n}\n"}, "+b(1)"},
		"a file split in two":   {files{"a.go": p + f + g + start}, files{"a.go": p + f, "b.go": p + g + start}, ""},
		"a copied file":         {files{"a.go": p + f}, files{"a.go": p + f, "q/a.go": p + f}, "+func f() { | +a()"},
		"a deleted file":        {files{"a.go": p + f}, nil, gone},
		"a file of a comment":   {nil, files{"doc.go": "// Why.\n" + p, "q/__init__.py": ""}, ""},
		"into a test":           {files{"a.go": p + f}, files{"a_test.go": p + f}, gone + " | +func f() { | +a()"},
		"to another system":     {files{"a.go": p + f}, files{"a_plan9.go": p + f}, gone + " | +func f() { | +a()"},
		"to an ignored name":    {files{"a.go": p + f}, files{"b/_a.go": p + f}, gone + " | +func f() { | +a()"},
		"out of the build": {
			files{"a.go": p + "var _ = a()"}, files{"a.go": "//go:build x\n\n" + p}, "+//go:build x | +package p | -var _ = a()",
		},
		"init to another package": {files{"p/a.go": p + start}, files{"q/a.go": p + start}, "+func init() {"},
		"a renamed module":        {files{"a.py": module}, files{"b.py": module}, "+def f():"},
		"a renamed script":        {files{"mail.js": "a()\nb()"}, files{"mailer.js": "a()\nb()"}, "+a()"},
		"one of types":            {files{"a.ts": "type A = 1"}, files{"b.ts": "type A = 1"}, ""},
		"a renamed file of Ruby":  {files{"a.rb": "a"}, files{"b.rb": "a"}, ""},
		"one found by its name":   {files{"admin.rb": "a"}, files{"b.rb": "a"}, "+a"},
		"a function without its import": {
			files{"a.py": "import a\nx = 1\ny = 2\nz = 3\n" + module}, files{"a.py": "import a\nx = 1\ny = 2\nz = 3\n", "b.py": module},
			"+def f(): | +a()",
		},
		"with it": {
			files{"a.py": "import a\n" + module, "b.py": "import a\n"}, files{"a.py": "import a\n", "b.py": "import a\n" + module},
			"+import a",
		},
		"a route to another file": {
			files{"a.py": "x = 1\n@r\n" + module, "b.py": ""}, files{"a.py": "x = 1\n", "b.py": "@r\n" + module}, "+@r | +def f():",
		},
		"a renamed migration": {files{"m/01.sql": "a;"}, files{"m/02.sql": "a;"}, "?m/01.sql | ?m/02.sql"},
		"one that is code": {
			files{"migrations/a.py": "x = 1"}, files{"migrations/b.py": "x = 1"}, "?migrations/a.py | ?migrations/b.py",
		},
	} {
		if got := describe(c.before, c.after); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestParenthesesAreNoChangeOnlyWhereTheyMeanNothing(t *testing.T) {
	try(t, "a.jsx", "function f() {\n%s\n}\n", []oneFile{
		{"a parameter", "a(i => i.b)", "a((i) => i.b)", ""},
		{"a returned value", "return a && b", "return (\na &&\nb\n);", ""},
		{"markup", "return <p a={i => { b() }}>c</p>", "return (\n<p a={(i) => { b() }}>c</p>\n)", ""},
		{"an assigned value", "x = a + b\nc()", "x = (\na + b\n)\nc()", ""},
		{"part of a value", "return a + b * c", "return (a + b) * c", "+return (a + b) * c"},
		{"one that goes on below", "return a + b\n.c", "return (a + b)\n.c", "+return (a + b)"},
		{"a sequence", "x = a, b", "x = (a, b)", "+x = (a, b)"},
		{"those that keep a value with its return", "return (\na\n)", "return\na", "+return | +a"},
	})
	try(t, "a.py", "def f():\n  %s\n", []oneFile{
		{"a returned value", "return a and b", "return (\n    a\n    and b\n  )", ""},
		{"an assigned tuple", "x = a, b\n  c()", "x = (\n    a,\n    b,\n  )\n  c()", ""},
		{"a tuple of one", "return a", "return (a,)", "+return (a,)"},
		{"an empty one", "return", "return ()", "+return ()"},
		{"an argument", "g(x=(a, b)\n  )", "g(x=a, b\n  )", "+g(x=a, b"},
		{"part of a value", "return a + b * c", "return (a + b) * c", "+return (a + b) * c"},
	})
}

func TestALineThatUsesALostNameIsChanged(t *testing.T) {
	for _, c := range []struct{ path, lost, rest, want string }{
		{"a.py", "import math", "def f():\n  a()\n  return math.pi", "+return math.pi"},
		{"a.py", "from .m import (a as b, c)", "def f():\n  a()\n  b()", "+b()"},
		{"a.py", "import os.path", "def f():\n  path()\n  a(f'{os.sep}')", "+a(f'{os.sep}')"},
		{"a.py", "RATE: int = 1", "def f():\n  a(int)\n  a(RATE)", "+a(RATE)"},
		{"a.py", "KEY = 1", "def f():\n  return {KEY: 1}", "+return {KEY: 1}"},
		{"a.py", "def g(): b()", "def f():\n  g()", "+g()"},
		{"a.py", "import json", "def f(json):\n  a(json)\ndef g():\n  a(r.json, json=1)\ndef h():\n  import json\n  json.a()", ""},
		{"a.js", "const { a, b } = require('m')", "function f() {\nc.a({ a: 1 })\nb()\n}", "+b()"},
		{"a.jsx", "import A from 'm'", "function f() {\nb()\nreturn <A.B />\n}", "+return <A.B />"},
		{"a.js", "import * as a from 'm'", "g((a) => {\na()\n})\nfunction f() {\nconst a = 1\nb(a)\n}", ""},
	} {
		got, _, _ := strings.Cut(" | "+describe(files{c.path: c.lost + "\n" + c.rest}, files{c.path: c.rest}), " | -")
		if got = strings.TrimPrefix(got, " | "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.lost, got, c.want)
		}
	}
}
