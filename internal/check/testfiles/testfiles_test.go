package testfiles

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

type files = world.Files

func code(name string, imports ...string) string {
	text := "package " + name + "\n"
	for _, imported := range imports {
		text += `import _ "` + imported + "\"\n"
	}
	return text
}

func goMod(lines ...string) string {
	return "module x.io/m\ngo 1.22\n" + strings.Join(lines, "\n") + "\n"
}

// touch returns a change to each of the paths.
func touch(base files, paths ...string) files {
	edits := files{}
	for _, path := range paths {
		edits[path] = base[path] + "\n// edited\n"
	}
	return edits
}

func TestWhichChangedFilesOnlyTestsUse(t *testing.T) {
	library := files{
		"go.mod": goMod(), "lib.go": code("m"), "lib_test.go": code("m", "x.io/m/internal/assert", "x.io/m/mock", "y.io/check"),
		"internal/assert/a.go": code("assert", "x.io/m/internal/deep"), "internal/deep/d.go": code("deep"), "mock/m.go": code("mock"),
	}
	program := library.With(files{"lib.go": code("main"), "lib_test.go": code("main", "x.io/m/mock", "x.io/m/internal/assert")})
	helper := library.With(files{"test/util/u.go": code("util")})
	unused := library.With(files{"internal/new/n.go": code("new"), "internal/new/n_test.go": code("new_test", "x.io/m/internal/new")})
	checked := library.With(files{"go.mod": goMod("require y.io/check v1.0.0")})
	const router = "require y.io/router v1.0.0"
	routed := library.With(files{
		"go.mod": goMod(router, "require y.io/text v1.0.0 // indirect"), "lib.go": code("m", "y.io/router"),
		"go.sum": "y.io/router v1.0.0 h1:a=\n",
	})
	withCheck := files{
		"go.mod": routed["go.mod"] + "require (\ny.io/check v1.0.0\ny.io/yaml v1.0.0 // indirect\n)\n",
		"go.sum": routed["go.sum"] + "y.io/check v1.0.0 h1:b=\n",
	}
	old := func(f files) files {
		return f.With(files{"go.mod": strings.Replace(f["go.mod"], "go 1.22", "go 1.16", 1)})
	}
	embedding := "package m\nimport \"embed\"\n//go:embed other \"test/pages\"\nvar pages embed.FS\n"
	w := world.NewWorld(t, files{"README.md": ""})
	repo := world.Must(gitrepo.Open(t.Context(), w.Desk))

	for _, c := range []struct {
		name         string
		base, change files
		want         string
	}{
		{"what matches a glob", files{"a.py": ""}, files{"a.py": "1", "tests/b.py": "1", "c_test.go": "1"}, "c_test.go tests/b.py"},
		{"internal packages that only tests reach", library, touch(library, "internal/assert/a.go", "internal/deep/d.go", "lib.go"),
			"internal/assert/a.go internal/deep/d.go"},
		{"not other files beside them", library, files{"internal/assert/schema.sql": "1"}, ""},
		{"not a library's public package", library, touch(library, "mock/m.go"), ""},
		{"nor if the library has a command", library.With(files{"cmd/m/m.go": code("main", "x.io/m")}), touch(library, "mock/m.go"), ""},
		{"a program's public package", program, touch(program, "mock/m.go"), "mock/m.go"},
		{"not beside a package for outsiders", program.With(files{"sdk/s.go": code("sdk")}), touch(program, "mock/m.go"), ""},
		{"not a package that only its own tests import", unused, touch(unused, "internal/new/n.go"), ""},
		{"not a main package", library.With(files{"internal/deep/d.go": code("main")}),
			files{"internal/deep/d.go": code("main", "os")}, ""},
		{"not one that starts to ship", library,
			touch(library, "internal/deep/d.go").With(files{"lib.go": code("m", "x.io/m/internal/assert")}), ""},
		{"not one that used to ship", library.With(files{"lib.go": code("m", "x.io/m/internal/deep")}),
			touch(library, "internal/deep/d.go", "lib.go"), ""},
		{"one that is removed", library, files{"internal/deep/d.go": world.Deleted}, "internal/deep/d.go"},
		{"a package in a folder of tests", helper, touch(helper, "test/util/u.go"), "test/util/u.go"},
		{"not if shipped code imports it", helper.With(files{"lib.go": code("m", "x.io/m/test/util")}),
			touch(helper, "test/util/u.go"), ""},
		{"nor if another module does", helper.With(files{"b/go.mod": "module x.io/b\n", "b/b.go": code("b", "x.io/m/test/util")}),
			touch(helper, "test/util/u.go"), ""},
		{"not a file of a shipped package that is named as a test", library, files{"api.spec.go": code("m")}, ""},
		{"not what shipped code embeds", library.With(files{"lib.go": embedding}),
			files{"test/pages/a.html": "1", "test/b.txt": "1"}, "test/b.txt"},
		{"not what shipped Python imports", files{"shop.py": "import os, ab_test as ab\n", "ab_test.py": "from tests.deep import x"},
			files{"ab_test.py": "from tests.deep import y", "tests/deep.py": "1", "tests/__init__.py": "1", "tests/b.py": "import shop"},
			"tests/b.py"},
		{"nor by a relative name", files{"p/q/a.py": "def f():\r\n  from .. import (\r\n    b, # (so)\r\n    ab_test,\r\n  )"},
			files{"p/ab_test.py": "1", "p/q/ab_test.py": "1"}, "p/q/ab_test.py"},
		{"a namesake of another's module", files{"a/v.py": "from django.test import x\nimport tests"}, files{"b/tests.py": "1"},
			"b/tests.py"},
		{"not what shipped JavaScript imports",
			files{"src/a.ts": "import {\nb } from './b.spec.js'\nrequire('../test'); import('@/c.test')"},
			files{"src/b.spec.ts": "1", "test/index.js": "1", "src/c.test.js": "1", "src/a.test.ts": "import './a'"}, "src/a.test.ts"},
		{"not a script that used to ship", files{"a.py": "import b_test", "b_test.py": ""}, files{"a.py": "", "b_test.py": "1"}, ""},
		{"a fixture's module", library, files{"testdata/go.mod": "nonsense", "testdata/a.go": "{{"}, "testdata/a.go testdata/go.mod"},

		{"any version, if only the standard library ships", checked, files{"go.mod": goMod("require y.io/check v1.1.0"), "go.sum": "1"},
			"go.mod go.sum"},
		{"modules that only arrive for tests", routed, withCheck, "go.mod go.sum"},
		{"modules that only leave", routed.With(withCheck), routed, "go.mod go.sum"},
		{"not where go.mod need not list all that ships", old(routed), old(withCheck), ""},
		{"not if shipped code imports more", routed, withCheck.With(files{"lib.go": code("m", "y.io/router", "y.io/router/extra")}), ""},
		{"not a new version of a shipped module", routed,
			files{"go.mod": strings.Replace(routed["go.mod"], "router v1.0", "router v1.1", 1)}, ""},
		{"nor of one that it may import", routed, files{"go.mod": strings.Replace(routed["go.mod"], "text v1.0", "text v1.1", 1)}, ""},
		{"not a shipped module's checksum", routed, files{"go.sum": "y.io/router v1.0.0 h1:z=\n"}, ""},
		{"not the go line", library, files{"go.mod": "module x.io/m\ngo 1.23\n"}, ""},
		{"not a toolchain", library, files{"go.mod": goMod("toolchain go1.23.0")}, ""},
		{"not a godebug", library, files{"go.mod": goMod("godebug (\npanicnil=1\n)")}, ""},
		{"not a replacement", checked, files{"go.mod": checked["go.mod"] + "replace y.io/check => y.io/fork v1.0.0\n"}, ""},
		{"not a go.mod that cannot be read", library, files{"go.mod": goMod("require (")}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			base := w.Draft("author", "", "", c.base)
			trees := change.TreesOf(repo, w.Draft("author", base, "", c.change), base)
			found, err := Changed(t.Context(), trees, config.UsualTests)
			if got := strings.Join(slices.Sorted(maps.Keys(found)), " "); got != c.want || err != nil {
				t.Errorf("want %q, got %q, %v", c.want, got, err)
			}
			if found, err := Changed(t.Context(), trees, nil); len(found) > 0 || err != nil {
				t.Errorf("with no globs, got %v, %v", found, err)
			}
		})
	}
}
