package probe_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// expectReached checks which tests reached the lines that hold some texts. A test is "path:name", and "*" is the zero one.
func (s *subject) expectReached(trace probe.Trace, file string, want map[string]string) {
	s.Helper()
	for text, tests := range want {
		line := 1 + slices.IndexFunc(strings.Split(s.files[file], "\n"), func(l string) bool { return strings.Contains(l, text) })
		var got []string
		for test, reached := range trace {
			if name := strings.TrimSuffix(test.Path+":"+test.Name, ":"); reached[file][line] {
				got = append(got, map[bool]string{true: "*", false: name}[test == probe.Test{}])
			}
		}
		if slices.Sort(got); line == 0 || strings.Join(got, ", ") != tests {
			s.Errorf("%s:%d (%s) was reached by %q, want %q", file, line, text, got, tests)
		}
	}
}

// trace runs a line with some tests selected.
func (s *subject) trace(line string, tests ...probe.Test) probe.Trace {
	s.Helper()
	inner := *s
	inner.env = maps.Clone(s.env)
	probe.Select(inner.env, tests)
	inner.run(line)
	return s.probe.TakeTrace()
}

// mutate edits a file, installs a second probe over the first, and returns the trace of a line that may fail.
func (s *subject) mutate(file, from, to, line string) probe.Trace {
	s.Helper()
	s.files[file] = strings.Replace(s.files[file], from, to, 1)
	must(s.T, os.WriteFile(filepath.Join(s.spec.Tree, file), []byte(s.files[file]), 0o600))
	sources := map[string][]byte{}
	for _, name := range s.watched {
		sources[name] = []byte(s.files[name])
	}
	second := probe.New(sources)
	s.installed.Probe = second
	must(s.T, second.Install(s.installed.places))
	_, err := s.side.Run(s.Context(), side.Command{Line: line, Env: s.env})
	must(s.T, err)
	return second.TakeTrace()
}

func TestGoIsTracedByPackageOrByTest(t *testing.T) {
	need.Slow(t)
	const lib = "lib/lib.go"
	test := func(pkg, body string) string {
		return "package " + pkg + "\nimport (\"testing\"; \"shop/lib\")\n" + body
	}
	s := build(t, project{watched: []string{lib, "b/b.go"}, files: map[string]string{
		"go.mod": "module shop\ngo 1.20\n", "b/b.go": "package b\nfunc B() { println() }\n",
		lib: `package lib
func Sign(n int) int {
	switch {
	case n < 0:
		return -1
	}
	return +1
}
`,
		"a/a_test.go":  test("a", "func TestLow(*testing.T) { lib.Sign(-1) }\nfunc TestHigh(*testing.T) { lib.Sign(1) }\n"),
		"b/b_test.go":  test("b", "func TestHigh(*testing.T) { lib.Sign(1) }\n"),
		"c/c_test.go":  "//go:build broken\n\npackage c\nvar _ int = \"\"\n",
		"other/go.mod": "module other\ngo 1.20\n", "other/o_test.go": "package other\nvar _ int = \"\"\n",
	}})
	s.expectReached(s.trace("go test ./..."), lib, map[string]string{"case n": "a, b", "-1": "a", "+1": "a, b"})
	if lines := s.probe.Profile()[lib].Lines; !lines[5] || !lines[7] || len(s.probe.TakeTrace()) > 0 {
		t.Errorf("taking the trace left the profile %v, or some trace", lines)
	}

	a, low := probe.Test{Runner: probe.GoTest, Path: "a"}, probe.Test{Runner: probe.GoTest, Path: "a", Name: "TestLow"}
	odd := probe.Test{Runner: probe.GoTest, Path: "* $(exit 1) '\nb"}
	trace := s.trace("go test -tags broken -vet all -timeout 5m ./... -v && go -C other test ./...", low, odd)
	s.expectReached(trace, lib, map[string]string{"-1": "a", "+1": ""})
	s.expectReached(s.trace(`cd a && GOFLAGS="$GOFLAGS -run=High" go test`, low), lib, map[string]string{"-1": "", "+1": "a"})

	probe.EachTest(s.env)
	s.expectReached(s.trace("go test ./...", a), lib, map[string]string{"-1": "a:TestLow", "+1": "a:TestHigh"})
	s.expectReached(s.trace("go test -exec env ./a"), lib, map[string]string{"-1": "*"})

	s.run("go build ./b")
	trace = s.mutate(lib, "return -1", "if false { return -1 }", `[ "$(go build -v ./... 2>&1)" = shop/lib ] && go test ./a`)
	s.expectReached(trace, lib, map[string]string{"-1": "a:TestLow"})
}

func TestAGoRerunIsLinkedOnceAndCanFailFast(t *testing.T) {
	need.Slow(t)
	const tests = "package a\nimport \"testing\"\n" +
		"func TestOne(t *testing.T) { t.Error(\"one\") }\nfunc TestTwo(t *testing.T) { t.Fail() }\n"
	s := build(t, project{watched: []string{"a.go"}, files: map[string]string{
		"go.mod": "module a\ngo 1.20\n", "a.go": "package a\n", "a_test.go": tests,
	}})
	probe.Select(s.env, []probe.Test{{Runner: probe.GoTest, Path: "."}})
	if out := s.run("! go test"); !strings.Contains(out, "FAIL: TestTwo") {
		t.Errorf("the first run gave %s", out)
	}
	const replaceKept = `for kept in ~/.sigil-probe/go/linked.*; do printf '#!/bin/sh\necho kept\n' > "$kept"; done`
	if out := s.run(replaceKept + "; go test"); !strings.Contains(out, "kept") {
		t.Errorf("the same tests were linked again: %s", out)
	}
	probe.FailFast(s.env)
	out := s.run("sed -i.old s/one/edited/ a_test.go; ! go test")
	if !strings.Contains(out, "edited") || strings.Contains(out, "TestTwo") {
		t.Errorf("edited tests that are to fail fast gave %s", out)
	}
}

func TestPytestIsTracedByTest(t *testing.T) {
	need.Slow(t)
	need.Program(t, "pytest")
	const lib, tests = "app/lib.py", "app/a 'b' [*]/test_a.py"
	var source strings.Builder
	for _, name := range []string{"imported", "shared", "shared_end", "own", "both", "child"} {
		fmt.Fprintf(&source, "def %s():\n    print('<%[1]s>')\n", name)
	}
	s := build(t, project{watched: []string{lib}, files: map[string]string{
		lib: source.String(), "app/conftest.py": "",
		tests: `import lib, pytest, subprocess, sys
lib.imported()
@pytest.fixture(scope="module")
def wide():
    yield lib.shared()
    lib.shared_end()
class TestA:
    @pytest.mark.parametrize("n", ["x::y", 2])
    def test_own(self, n, wide):
        lib.own(), lib.both()
def test_child():
    lib.both()
    subprocess.run([sys.executable, "-c", "import lib; lib.child()"], check=True)
`,
		"app/test_b.py": "import lib, os\nassert 'SIGIL_ONLY_TESTS' not in os.environ\ndef test_b(): lib.both()\n",
	}})
	line := "cd app && pytest -q"
	own, child := tests+":TestA::test_own", tests+":test_child"
	undo := s.probe.Checkpoint()
	s.expectReached(s.trace(line), lib, map[string]string{
		"<imported>": "*", "<shared>": "*", "<shared_end>": "*", "<own>": own, "<child>": child,
		"<both>": own + ", " + child + ", app/test_b.py:test_b",
	})
	trace := s.trace(line+" && pytest -k nothing", probe.Test{Runner: probe.Pytest, Path: tests, Name: "TestA::test_own"})
	s.expectReached(trace, lib, map[string]string{"<both>": own})

	s.run("cd app && python3 -c 'import lib'")
	if undo(); len(s.probe.TakeTrace()) > 0 {
		t.Error("a trace outlived the roll-back")
	}
	s.expectReached(s.mutate(lib, "print('<own>')", "pass # <own>", line), lib, map[string]string{"<own>": own})
	if trace := s.mutate(lib, "pass", "pas(", line); len(trace) > 0 {
		t.Errorf("a file with a syntax error gave %v", trace)
	}
}

func TestNodeIsTracedByFileOfTests(t *testing.T) {
	need.Slow(t)
	need.Program(t, "node")
	const lib, first = "lib.js", "test/a 'b'.test.js"
	s := build(t, project{watched: []string{lib}, files: map[string]string{
		lib: `exports.own = () => {
  return 'own';
};
exports.child = () => {
  JSON.parse('{');
  return 'unconfirmed';
};
`,
		"log.cjs":        "require('fs').appendFileSync('started', process.argv[1] + '\\n');",
		first:            "require('node:test')('a', () => void require('../lib').own());",
		"test/b.test.js": `require('child_process').spawnSync('node', ['-e', 'require("./lib").child()']);`,
	}})
	s.expectReached(s.trace("node --test"), lib, map[string]string{"'own'": first, "'unconfirmed'": "test/b.test.js"})
	only := probe.Test{Runner: probe.NodeTest, Path: first}
	const startsOnlyFirst = `NODE_OPTIONS="-r ./log.cjs $NODE_OPTIONS" node --test && grep -q "a 'b'" started && ! grep /b.test started`
	s.expectReached(s.trace(startsOnlyFirst, only), lib, map[string]string{"'own'": first, "parse": ""})
	s.expectReached(s.trace(`node -e 'require("./lib").own()'`), lib, map[string]string{"'own'": "*"})

	trace := s.mutate(lib, "return 'own';", "if (false) { return 'own'; }", "node --test")
	s.expectReached(trace, lib, map[string]string{"'own'": first})
	if s.mutate(lib, "if (false)", "process._kill(process.pid, 9);", `node -e 'require("./lib").own()'`).All()[lib] == nil {
		t.Error("a program that made no report does not show what it loaded")
	}
	if trace := s.mutate(lib, "9);", "9;", "node lib.js"); len(trace) > 0 {
		t.Errorf("a file with a syntax error gave %v", trace)
	}
}

func TestOutputOfAnEarlierVersionIsNotTraced(t *testing.T) {
	need.Slow(t)
	need.Program(t, "node")
	s := build(t, project{watched: []string{"a.ts"}, files: map[string]string{
		"a.ts": "let a = 1;\n", "a.js": "let a = 1;\n//# sourceMappingURL=a.map\n", "a.map": `{"sources": ["a.ts"], "mappings": "AAAA"}`,
	}})
	if trace := s.mutate("a.ts", "1", "2", "touch -t 200001010000 a.js; node a.js"); len(trace) > 0 {
		t.Errorf("got %v", trace)
	}
	s.expectReached(s.mutate("a.ts", "2", "1", "touch a.js; node a.js"), "a.ts", map[string]string{"let": "*"})
}

func TestALargeSelectionGivesWay(t *testing.T) {
	selected := func(tests ...probe.Test) string {
		env := map[string]string{}
		probe.Select(env, tests)
		return strings.Join(slices.Collect(maps.Values(env)), " ")
	}
	var names, paths []probe.Test
	for i := range 201 {
		names = append(names, probe.Test{Runner: probe.GoTest, Path: "shop", Name: fmt.Sprint("Test", i)})
		paths = append(paths, probe.Test{Runner: probe.GoTest, Path: fmt.Sprint("shop", i)})
	}
	if got := selected(names[:200]...); !strings.Contains(got, "Test199") {
		t.Errorf("200 names gave %q", got)
	}
	if got := selected(names...); !strings.Contains(got, "shop") || strings.Contains(got, "Test") {
		t.Errorf("201 names gave %q", got)
	}
	if got := selected() + selected(paths...) + selected(names[0], probe.Test{}); got != "" {
		t.Errorf("selecting everything gave %q", got)
	}
}
