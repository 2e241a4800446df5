package reportpath

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func list(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ", ")
}

func TestFind(t *testing.T) {
	for _, c := range []struct{ behaviour, tree, name, near, want string }{
		{"a path as git has it", "a.js, src/a.js", "src/a.js", "", "src/a.js"},
		{"the root's file before a deeper one", "a.js, src/a.js", "a.js", "", "a.js"},
		{"a near folder's file before the root's", "a.js, web/a.js", "a.js", "web/out, web", "web/a.js"},
		{"backslashes and a dot", "my lib/a.lua", `.\my lib\a.lua`, "", "my lib/a.lua"},
		{"a decomposed accent", "caf\u00e9.py", "cafe\u0301.py", "", "caf\u00e9.py"},
		{"a decomposed accent in the tree", "cafe\u0301.py", "caf\u00e9.py", "", "cafe\u0301.py"},
		{"two files that differ only in their accents' form", "cafe\u0301.py, caf\u00e9.py", "caf\u00e9.py", "", ""},
		{"percent-encoding", "my lib/caf\u00e9.py", "my%20lib/caf%C3%A9.py", "", "my lib/caf\u00e9.py"},
		{"a percent sign that is the file's own", "a%20b.js, a b.js", "a%20b.js", "", "a%20b.js"},
		{"a file URI", "my lib/a.js", "file:///sigil/src/my%20lib/a.js", "", "my lib/a.js"},
		{"a file URI with a drive", "lib/a.cs", "file:///C:/build/lib/a.cs", "", "lib/a.cs"},
		{"a drive letter", "lib/a.cs", `C:\build\lib\a.cs`, "", "lib/a.cs"},
		{"the sandbox's root, whose end is also a folder", "a.js, src/a.js", "/sigil/src/a.js", "", "a.js"},
		{"a root that the caller knows", "a.js, side/a.js", "/run/side/a.js", "", "a.js"},
		{"built output under a known root", "a.js", "/sigil/src/dist/a.js", "", ""},
		{"built output by a relative path", "a.js", "dist/a.js", "", ""},
		{"an unknown root that leaves two files", "a.js, src/a.js", "/ci/src/a.js", "", ""},
		{"an image's root for a folder of the tree", "api/src/a.js", "/usr/src/app/src/a.js", "api", "api/src/a.js"},
		{"up from a near folder", "src/a.c", "../src/a.c", "build", "src/a.c"},
		{"up from an unknown folder", "src/a.c", "../../src/a.c", "", "src/a.c"},
		{"an import path", "go.mod, store/db.go", "example.com/m/store/db.go", "", "store/db.go"},
		{"an import path with a major version", "go.mod, db.go", "example.com/m/v2/db.go", "", "db.go"},
		{"a module whose folder has another name", "svc/x/go.mod, svc/x/h/a.go", "example.com/api/h/a.go", "", "svc/x/h/a.go"},
		{"a nested module", "go.mod, a.go, sub/go.mod, sub/a.go", "example.com/m/sub/v3/a.go", "", "sub/a.go"},
		{"a Java package", "src/main/java/com/x/A.java", "com/x/A.java", "", "src/main/java/com/x/A.java"},
		{"a Java package in two modules", "a/src/x/A.java, b/src/x/A.java", "x/A.java", "", ""},
		{"a Java package in the near module", "a/src/x/A.java, b/src/x/A.java", "x/A.java", "b/target, b", "b/src/x/A.java"},
		{"part of a file's name", "data.js", "a.js", "", ""},
		{"node_modules", "lib/a.js", "/app/node_modules/x/lib/a.js", "", ""},
		{"node_modules under the sandbox's root", "lib/a.js", "/sigil/src/node_modules/x/lib/a.js", "", ""},
		{"site-packages", "flask/app.py", "/opt/env/lib/python3.11/site-packages/flask/app.py", "", ""},
		{"site-packages on Windows", "app.py", `C:\env\Lib\site-packages\flask\app.py`, "", ""},
		{"Python's own library", "json/tool.py", "/opt/py/lib/python3.12/json/tool.py", "", ""},
		{"the module cache", "go.mod, errors.go", "/home/u/go/pkg/mod/example.com/e@v1.0.0/errors.go", "", ""},
		{"a module at a version", "go.mod, errors.go", "example.com/e@v1.0.0/errors.go", "", ""},
		{"a system header", "include/time.h", "/usr/include/time.h", "", ""},
		{"a committed dependency by its own path", "vendor/x/a.php", "/ci/vendor/x/a.php", "", "vendor/x/a.php"},
		{"a committed dependency by its end", "vendor/x/a.php", "a.php", "", ""},
		{"no name", "a.js", "", "", ""},
	} {
		got, found := NewTree(list(c.tree), "/run/side").Find(c.name, list(c.near)...)
		if got != c.want || found != (c.want != "") {
			t.Errorf("%s: got %q, %v; want %q", c.behaviour, got, found, c.want)
		}
	}
}

func TestAReportsNamesShareOneRoot(t *testing.T) {
	for _, c := range []struct{ behaviour, tree, sources, names, want string }{
		{"other names settle one that is ambiguous", "a.js, src/a.js, src/b.js", "", "/ci/src/a.js, /ci/src/b.js", "src/a.js, src/b.js"},
		{"built output is not the root's file", "a.js, b.js, c.js", "", "/ci/a.js, /ci/b.js, /ci/dist/c.js", "a.js, b.js, -"},
		{"a copy elsewhere, when the root is known", "a.py, b.py", "", "/sigil/src/a.py, /tmp/copy/b.py", "a.py, -"},
		{"a tool that ran in a folder", "a.js, web/a.js, web/b.js", "", "a.js, b.js", "web/a.js, web/b.js"},
		{
			"Go dependencies that share names with the module", "go.mod, main.go, client.go, server.go, api/a.go", "",
			"x.io/m/main.go, x.io/m/api/a.go, net/http/client.go, net/http/server.go, net/http/fs.go", "main.go, api/a.go, -, -, -",
		},
		{
			"a package named as its module", "go.mod, x.go, m/x.go", "",
			"x.io/m/x.go, x.io/m/m/x.go", "x.go, m/x.go",
		},
		{
			"a module and those nested in it", "go.mod, main.go, a/go.mod, a/main.go, a/x.go, b/go.mod, b/main.go", "",
			"x.io/m/v2/main.go, x.io/m/a/main.go, x.io/m/a/x.go, x.io/m/b/v4/main.go", "main.go, a/main.go, a/x.go, b/main.go",
		},
		{
			"modules side by side", "a/go.mod, a/main.go, b/go.mod, b/main.go", "",
			"x.io/a/main.go, x.io/b/main.go", "a/main.go, b/main.go",
		},
		{
			"generated code is not another module's", "a/go.mod, a/x.go, a/y.go, b/go.mod, b/main.go", "",
			"x.io/a/x.go, x.io/a/y.go, x.io/a/gen/main.go", "a/x.go, a/y.go, -",
		},
		{"a source folder", "u.py, app/u.py", "/sigil/src/app", "u.py", "app/u.py"},
		{"a relative source folder", "u.py, app/u.py", "app", "u.py", "app/u.py"},
		{"a source that is the root", "u.py, app/u.py", ".", "u.py", "u.py"},
		{"an empty source", "u.py, app/u.py", "/sigil/src/, ", "u.py", "u.py"},
		{"a name in two sources", "a/u.py, b/u.py, b/v.py", "/ci/a, /ci/b", "u.py, v.py", "-, b/v.py"},
		{"a source that says nothing of the tree", "src/A.cs", `D:\work\App`, "A.cs", "src/A.cs"},
		{"a source that is built output", "u.py", "/sigil/src/build", "u.py", "-"},
		{"a source that is a dependency", "u.py", "/env/site-packages/x", "u.py", "-"},
	} {
		found := NewTree(list(c.tree)).FindUnder(list(c.sources), list(c.names))
		var got []string
		for _, name := range list(c.names) {
			if file, ok := found[name]; ok {
				got = append(got, file)
			} else {
				got = append(got, "-")
			}
		}
		if diff := cmp.Diff(list(c.want), got); diff != "" {
			t.Errorf("%s:\n%s", c.behaviour, diff)
		}
	}
}

func manyPaths(n int, root string) (paths, names []string) {
	for i := range n {
		paths = append(paths, fmt.Sprintf("packages/p%d/src/m%d/index.js", i/50, i%50))
		names = append(names, root+paths[i])
	}
	return paths, names
}

func TestManyFilesOfOneNameAreToldApart(t *testing.T) {
	paths, names := manyPaths(5000, `C:\ci\`)
	found := NewTree(paths).FindAll(names)
	for i, name := range names {
		if found[name] != paths[i] {
			t.Fatalf("%s is %q", name, found[name])
		}
	}
}

func BenchmarkFindAll(b *testing.B) {
	for name, root := range map[string]string{"absolute": "/ci/build/", "relative": ""} {
		paths, names := manyPaths(100_000, root)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				NewTree(paths).FindAll(names)
			}
		})
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`C:\ci\src\a.js`, "src")
	f.Add("file:///sigil/src/caf%C3%A9.py", "../x")
	f.Add("x.io/m/sub/v2/a.go", "/ci")
	paths := list("a.js, src/a.js, caf\u00e9.py, go.mod, a.go, sub/go.mod, sub/a.go")
	tree := NewTree(paths)
	f.Fuzz(func(t *testing.T, name, near string) {
		for _, file := range tree.FindUnder([]string{near}, []string{name}, near) {
			if !slices.Contains(paths, file) {
				t.Fatalf("%q is not in the tree", file)
			}
		}
		if file, found := tree.Find("/ci/node_modules/x/"+strings.NewReplacer("..", "", "%", "").Replace(name), near); found {
			t.Fatalf("a dependency's file was taken for %q", file)
		}
	})
}
