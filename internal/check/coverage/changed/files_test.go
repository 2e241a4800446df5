package changed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
)

func TestWhichFilesAreOpaque(t *testing.T) {
	for path, want := range map[string]bool{
		"schema.sql": true, "public/dump.sql": true, "Makefile": true, "static/Dockerfile": true, "public/package-lock.json": true,
		"static/config.json": true, "requirements.txt": true, "nginx.conf.tmpl": true, ".gitattributes": true, "run.sh": true,
		"docs/conf": true,
		"LICENSE":   false, "sub/NOTICE.txt": false, ".gitignore": false, ".editorconfig": false, "docs/a.png": false, "docs/a.rst": false,
	} {
		if got := describe(files{path: "the first of two texts"}, files{path: "the second of two texts"}); (got != "") != want ||
			want && got[0] != '?' {
			t.Errorf("%s: got %q", path, got)
		}
	}
	try(t, "a.go", "package p\n%s", []oneFile{{"code that looks binary", "", "// \x00", "?a.go"}})
}

func TestCommentsInSettingsAreNoChangeOnlyWhereThatIsSure(t *testing.T) {
	try(t, "a.yml", "%s\n", []oneFile{
		{"a comment", "a: 1", "# b\na: 1 # c", ""},
		{"a value", "a: 1", "a: '1'", "?a.yml"},
		{"in a block of text", "a: |\n  # b", "a: |\n  # c", "?a.yml"},
		{"in a template", "a: 1", "a: 1 # {{ b }}", "?a.yml"},
		{"in a later document", "a: 1\n---\nb: 1", "a: 1\n---\nb: 2", "?a.yml"},
	})
	try(t, "Makefile", "%s\n", []oneFile{
		{"a comment", "a:\n\tb", "# c\n\na:\n\tb", ""},
		{"one that takes in the next line", "a:\n\tb", "# c \\\na:\n\tb", "?Makefile"},
		{"in a recipe", "a:\n\t# b", "a:\n\t# $(c)", "?Makefile"},
	})
	try(t, "Dockerfile", "%s\n", []oneFile{
		{"a comment", "FROM a", "# b\nFROM a", ""},
		{"a directive", "FROM a", "# syntax=b\nFROM a", "?Dockerfile"},
		{"one before a directive", "# syntax=b\nFROM a", "# c\n# syntax=b\nFROM a", "?Dockerfile"},
	})
	try(t, "a.sql", "%s\n", []oneFile{{"SQL", "-- +up\na;", "-- +down\na;", "?a.sql"}})
}

func TestWhatChangesInATemplate(t *testing.T) {
	const hello, secret = "<h1>Hello, {{.Name}}</h1>", "<p>The admin's own panel</p>"
	try(t, "a.html", "<body>\n%s\n</body>\n", []oneFile{
		{"layout and comments", hello, "<!-- a -->\n  <h1>Hello,\n  {{.Name}}</h1>{{/* b */}}", ""},
		{"text", hello, "<h1>Welcome, {{.Name}}</h1>", "+<h1>Welcome, {{.Name}}</h1>"},
		{"deleted text", hello + "\n" + secret, hello, "-" + secret},
		{"text deleted beside an edit", hello + "\n" + secret, "<h1>Hello! {{.Name}}</h1>", "+<h1>Hello! {{.Name}}</h1> | -" + secret},
		{"only logic", hello, "<h1>Hello, {{.Name | raw}}</h1>", "?a.html"},
		{"a lost condition", "{{if .Admin}}\n" + secret + "\n{{end}}", secret, "?a.html"},
		{"one lost beside an edit", "{{if .Admin}}" + secret + "{{end}}", secret + "<hr>", "?a.html"},
		{"a line that joins a comment", "// a\nguard()", "// a guard()", "?a.html"},
		{"too little text", "{{.A}}\n{{.B}}", "{{.A}}\n<br>\n{{.B}}", "?a.html"},
	})
}

func TestWhatIsSoughtInReplies(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		want                []string
	}{
		{"a.html", "", "<h1>Welcome  back,\n{{.Name}}</h1>", []string{"<h1>Welcomeback,", "</h1>"}},
		{"a.css", "h1 {\n  color: red;\n}", "h1 {\n  color: blue;\n}", []string{"h1{color:blue;}"}},
		{"static/a.js", "start(1)\n", "start(1)\nfinish(2)\n", []string{"start(1)finish(2)"}},
		{"lib/a.js", "start(1)\n", "start(1)\nfinish(2)\n", nil},
		{"a.png", "\x00a", "\x00b", []string{sought.Whole([]byte("\x00b"))}},
	} {
		if got := compare(editsOf(files{c.path: c.before}, files{c.path: c.after}), false)[0].Hunks[0].Texts; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", c.path, got)
		}
	}
}

func TestAFilesDigestNamesOneEditInOnePlace(t *testing.T) {
	digest := func(before, after string) string { return editsOf(files{"a": before}, files{"a": after})[0].digest() }
	const base = "top\nweb:\n  user: a\ndb:\n  user: a\nend\n"
	web, db := strings.Replace(base, "a\ndb", "root\ndb", 1), strings.Replace(base, "a\nend", "root\nend", 1)
	if digest(base, web) == digest(base, db) || digest(base, web) == digest(base, strings.Replace(web, "root", "b", 1)) {
		t.Error("two edits have one digest")
	}
	if digest(base, web) != digest("new\n"+base+"more\n", "new\n"+web+"more\n") {
		t.Error("the digest follows what else has changed in the file")
	}
}

func TestEveryPairIsEqualAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := func() []string {
		return mapped(make([]int, random.IntN(40)), func(int) string { return fmt.Sprint(random.IntN(1 + random.IntN(30))) })
	}
	for range 500 {
		before, after := list(), list()
		after = slices.Concat(before[:len(before)/2], after[:len(after)/8], before[len(before)*2/3:])
		last, pairs := pair{-1, -1}, align(before, after, nil)
		for _, p := range pairs {
			if p.old <= last.old || p.new <= last.new || before[p.old] != after[p.new] {
				t.Fatalf("%v and %v gave %v", before, after, pairs)
			}
			last = p
		}
		if len(pairs) < len(before)/2 {
			t.Fatalf("%v and %v gave only %v", before, after, pairs)
		}
	}
}

func TestAnEditedCallIsSeenAmongAnyCode(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := strings.Split("a|b|(|)|()|(a)|{|}|{}|[]|\n|\n|\n  |;|,|:|=|=>|@|.|if|if (a)|else|try|catch (e)|except|"+
		"def|class|function|func()|case|return|throw e|raise|async|'s'|`t${a}`|/r/|<p>t</p>|1", "|")
	soup := func() string {
		return strings.Join(mapped(make([]int, random.IntN(8)), func(int) string { return pieces[random.IntN(len(pieces))] }), " ")
	}
	for i := range 6000 {
		path, frame := []string{"a.go", "a.py", "a.jsx", "a.ts", "a.java", "a.kt"}[i%6], soup()+"\ncall(%d)\n"+soup()
		if path == "a.go" {
			frame = "package p\nfunc f() {\n" + frame + "\n}"
		}
		before, after := files{path: fmt.Sprintf(frame, 1)}, files{path: fmt.Sprintf(frame, 2)}
		if got := describe(before, after); !strings.Contains(got, "+call(2)") {
			t.Fatalf("%s, %q: got %q", path, frame, got)
		}
		describe(before, files{path: soup() + soup()})
	}
}

func FuzzCompare(f *testing.F) {
	paths := strings.Fields("a.go a.py a.jsx a.ts a.java a.c a.rs a.rb a.php a.kt a.html static/a.js a.yml a.sh")
	for i := range paths {
		f.Add(uint8(i), "package p\nfunc f() {\nif err != nil {\nreturn err\n}\n}\n", "@a\ndef f(x,):\n  try: a('b')\n  except: raise\n")
		f.Add(uint8(i), "class A { f() { if (a) b(`${c}`, /d/, <e f={1}>g</e>); else { h } } }", "{{if a}}\n<p>b</p>{# c #}\n{{end}}")
	}
	f.Fuzz(func(t *testing.T, kind uint8, before, after string) {
		path := paths[int(kind)%len(paths)]
		describe(files{path: before}, files{path: after}) // it panics at a line that the file lacks
		for _, file := range compare(editsOf(files{path: before}, files{path: after, "b/" + path: before}), true) {
			if file.Digest == "" || len(file.Hunks)+len(file.Drops) == 0 && !file.Opaque {
				t.Errorf("got %+v", file)
			}
		}
	})
}

func TestAMigrationIsOpaqueInAnyLanguage(t *testing.T) {
	for _, path := range strings.Fields("shop/migrations/0002_a.py alembic/versions/a.py migrations/a.js db/migrations/a.go " +
		"db/migrate/1_a.rb migrations/__init__.py") {
		for _, before := range []files{nil, {path: "keep()"}} {
			if got := describe(before, files{path: "drop()"}); got != "?"+path {
				t.Errorf("%s: got %q", path, got)
			}
		}
	}
	if got := describe(nil, files{"migrations/__init__.py": "", "migrations/README": "How."}); got != "" {
		t.Errorf("a folder with no migration yet: got %q", got)
	}
}

func TestOnlyTheProjectsOwnVersionIsNoChange(t *testing.T) {
	for _, c := range []struct {
		path, frame string
		opaque      bool
	}{
		{"package.json", `{"version": "V", "dependencies": {"a": "1.0.0"}}`, false},
		{"package.json", `{"version": "V", "dependencies": {"a": "V"}}`, true},
		{"package.json", `{"version": "1", "scripts": {"version": "V"}}`, true},
		{"vendor/a/package.json", `{"version": "V"}`, true},
		{"package-lock.json", `{"version": "V", "packages": {"": {"version": "V"}, "node_modules/a": {"version": "1.0.0"}}}`, false},
		{"package-lock.json", `{"version": "V", "packages": {"node_modules/a": {"version": "V"}}}`, true},
		{"pyproject.toml", "[project]\r\nversion = 'V'", false},
		{"pyproject.toml", "[tool.poetry]\nversion = 'V'", false},
		{"Cargo.toml", "[package]\nversion = 'V'", false},
		{"Cargo.toml", "[package]\nversion = 'V'\n[dependencies.a]\nversion = 'V'", true},
		{"Cargo.toml", "[package\nversion = 'V'", true},
	} {
		at := func(version string) files { return files{c.path: strings.ReplaceAll(c.frame, "V", version)} }
		if got := describe(at("1.0.0"), at("1.1.0")); (got != "") != c.opaque {
			t.Errorf("%s, %s: got %q", c.path, c.frame, got)
		}
	}
	try(t, "package.json", "{%s}", []oneFile{
		{"keys in another order", `"version": "1", "a": 1, "b": 2`, `"version": "2", "b": 2, "a": 1`, "?package.json"},
	})
}
