package coverage

import "testing"

func TestWhichChangedLinesHaveRun(t *testing.T) {
	b := newBench(t)
	goFile := func(body string) string { return "package p\nfunc f() {\n" + body + "\n}\n" }
	const guard, sibling = "if !admin { // RAN\nreturn no // UNRUN\n}\n", "package p\nfunc g() { h() } // RAN\n"
	for _, c := range []struct{ name, path, before, after, want string }{
		{"lines that ran", "a.go", goFile("a(1)"), goFile("a(2) // RAN"), ""},
		{
			"a range spans comments", "a.go", goFile(""), goFile("a() // RAN\nb() // UNRUN\n// c\n\nd() // UNRUN"),
			"a.go:4-7 2 lines never ran",
		},
		{
			"but not other code", "a.go", goFile("b()"), goFile("a() // UNRUN\nb() // UNRUN\nc() // UNRUN"),
			"a.go:3 1 line never ran; a.go:5 1 line never ran",
		},
		{"a fix with its first test", "a.go", goFile("return a - b // UNRUN"), goFile("return a + b // RAN"), ""},
		{"a guard that never tripped", "a.go", goFile(guard + "a()"), goFile("a()"), "a.go:4 1 deleted line never ran on the baseline"},
		{"an error check", "a.go", goFile("a()"), goFile("if err != nil { // UNRUN\nreturn err // UNRUN\n}\na() // RAN"), ""},
		{
			"one that is not reached", "a.go", goFile("a()"), goFile("if err != nil { // UNRUN\nreturn err // UNRUN\n}\na() // UNRUN"),
			"a.go:3 1 line never ran",
		},
		{"one on one line", "a.js", "function f(err) {\na()\n}", "function f(err) {\nif (err) throw err // UNRUN\na() // RAN\n}", ""},
		{"a declaration in a package that ran", "a.go", "package p\nconst n = 1", "package p\nconst n = 2", ""},
		{
			"one that is not built", "a_plan9.go", "package p\nconst n = 1", "package p\nconst n = 2 // UNRUN",
			"a_plan9.go:2 the file was never loaded",
		},
		{"C in a Go file", "a.go", "package p", "package p\n// int f() { return 1; }\nimport \"C\"", "a.go:2-3 2 lines never ran"},
		{"a function that the report leaves out", "a.go", "package p", goFile("a()"), "a.go:2-3 2 lines never ran"},
		{"a continuation", "a.py", "def f():\n  a(1,\n    2)", "def f():\n  a(1, # RAN\n    3)", ""},
		{
			"of a line that did not run", "a.py", "def f():\n  a(1,\n    2)", "def f(): # RAN\n  a(1, # UNRUN\n    3)",
			"a.py:3 1 line never ran",
		},
		{
			"a line that a pragma hides", "a.py", "def f():\n  a()", "def f():\n  a() # RAN\n  b() # pragma: no cover",
			"a.py:3 1 line never ran",
		},
		{"also at the top level", "a.py", "if x:\n  a(1)", "if x: # RAN\n  a(2)", "a.py:2 1 line never ran"},
		{"an import for types", "a.py", "x = 1", "x = 1\nif TYPE_CHECKING: # RAN\n  import b # UNRUN", ""},
		{"one that a compiler makes a getter of", "a.ts", "x(1)", "import { b } from './b' // UNRUN\nx(2) // RAN", ""},
		{"an else", "a.py", "if x:\n  a()", "if x:\n  a() # UNRUN\nelse:\n  b() # RAN", ""},
		{"a signature", "A.java", "class A {\nint f() {\nreturn 1;\n}}", "class A {\nlong f() {\nreturn 1; // RAN\n}}", ""},
		{"a field and an import", "A.java", "class A {\nA() {}\n}", "import b.B;\nclass A {\nB b;\nA() {} // RAN\n}", ""},
		{"a label", "a.js", "switch (x) {\ncase 1:\na()\n}", "switch (x) {\ncase 2:\ncase 1:\na() // RAN\n}", ""},
		{
			"the decorator of a function that is never called", "a.py", "@login\ndef f():\n  a()", "def f(): # RAN\n  a() # UNRUN",
			"a.py:1 1 line never ran; a.py:1 the decorator @login was dropped, and no test missed it",
		},
		{
			"of one that is", "a.py", "x = 1\n@login\ndef f():\n  a()", "x = 1\ndef f(): # RAN\n  a() # RAN",
			"a.py:2 the decorator @login was dropped, and no test missed it",
		},
		{
			"the route of a handler that is never called", "a.js", "get(p, auth, () => {\na()\n})",
			"get(p, () => { // RAN\na() // UNRUN\n})",
			"a.js:1 1 line never ran",
		},
		{"a module that never loads", "a.rb", "", "X = 1 # UNRUN\nY = 2", "a.rb:1-2 the file was never loaded"},
		{"an end", "a.rb", "a", "if x # RAN\na # RAN\nend", ""},
		{"an unknown language that a report describes", "a.erl", "a", "a\nb % RAN\nc % UNRUN", "a.erl:3 1 line never ran"},
		{"one that it does not", "a.erl", "a", "b", "a.erl nothing measures this file"},
		{"types alone", "a.ts", "type A = 1", "type A = 2", ""},
	} {
		_, findings := b.run(reported, files{c.path: c.before, "b.go": sibling}, files{c.path: c.after})
		if got := describe(findings); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestWhatRepliesVouchFor(t *testing.T) {
	b := newBench(t)
	b.replies = []string{"<h1>Welcome   back,\r\nAda</h1>", "\x89PNG\x00", "start(1);\nfinish(2);"}
	const welcome, admin = "<h1>Welcome back, {{.Name}}</h1>\n", "{{if .Admin}}<p>The admin's panel</p>{{end}}\n"
	for _, c := range []struct{ name, path, before, after, want string }{
		{"a template that was served", "a.html", "<h1>Hi, {{.Name}}</h1>\n", welcome, ""},
		{"a branch that was not", "a.html", welcome, welcome + admin, "a.html:2 no reply had the text of 1 line"},
		{"its deletion", "a.html", welcome + admin, welcome, "a.html:2 1 deleted line never ran on the baseline"},
		{"an image", "a.png", "\x00", "\x89PNG\x00", ""},
		{"part of one", "a.png", "\x00", "PNG\x00", "a.png:1 no reply had the text of 1 line"},
		{"a browser's script", "static/a.js", "start(1);\n", "start(1);\nfinish(2);\n", ""},
		{"a server's", "lib/a.js", "start(1);\n", "start(1);\nfinish(2);\n", "lib/a.js nothing measures this file"},
		{"SQL that is served", "static/a.sql", "", "start(1);\nfinish(2);", "static/a.sql nothing measures this file"},
	} {
		_, findings := b.run("[deploy]\nbackend = 'external'\n", files{c.path: c.before}, files{c.path: c.after})
		if got := describe(findings); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
