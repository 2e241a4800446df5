package testreport

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// stream writes events of package p, each given as "ACTION", "ACTION TEST" or "output TEST|TEXT".
func stream(events ...string) string {
	var out strings.Builder
	for _, e := range events {
		head, text, _ := strings.Cut(e, "|")
		action, test, _ := strings.Cut(head, " ")
		_ = json.NewEncoder(&out).Encode(goEvent{Action: action, Package: "p", Test: test, Output: text + "\n"})
	}
	return out.String()
}

var goRows = []row{
	{
		"subtests, whose names may hold slashes",
		stream("run T", "run T/a", "pass T/a", "run T/a/b", "run T/a/b/c", "skip T/a/b/c", "fail T/a/b", "fail T", "output|FAIL", "fail"),
		"failed p.T; passed p.T/a in p.T; failed p.T/a/b in p.T; skipped p.T/a/b/c in p.T/a/b",
	},
	{"any failure of several runs", stream("run T", "fail T", "run T", "pass T", "output|FAIL", "fail"), "failed p.T"},
	{"a package that runs twice", stream("run T", "pass T", "pass", "start", "run T", "skip T", "pass"), "passed p.T"},
	{"a package with no tests", stream("start", "skip"), ""},
	{"others' lines", "go test -json\n{\"level\": 3}\n{oops\necho: " + stream("run T", "pass T", "pass") + "done", "passed p.T"},
	{"CRLF", strings.ReplaceAll(stream("run T", "pass T", "pass"), "\n", "\r\n"), "passed p.T"},
	{"the side's root in a name", stream("run T//run/side/a.txt", "pass T//run/side/a.txt", "pass"), "passed p.T/a.txt"},
	{"a panic", stream("run P", "pause P", "run T", "output T|panic: x", "fail T", "fail"), "failed p.T; cut p"},
	{"a time-out", stream("run P", "pause P", "cont P", "output P|panic: test timed out", "fail"), "failed p.P; cut p"},
	{"an exit with status 0 inside a test", stream("run T", "pass"), "failed p.T; cut p"},
	{"a TestMain that fails after the tests", stream("run T", "pass T", "output|PASS", "fail"), "passed p.T; broken p"},
	{"a benchmark", stream("run BenchmarkB", "output|PASS", "pass"), ""},
	{"a failed build that no package claims", `{"ImportPath":"q [q.test]","Action":"build-fail"}`, "broken q"},
	{"a failed build before Go 1.24", "FAIL\tq [build failed]\n" + stream("run T", "pass T", "pass"), "passed p.T; broken q"},
}

func TestGoTestReads(t *testing.T) { reads(t, GoTest, goRows) }

func TestGoTestRefuses(t *testing.T) {
	whole := stream("run T", "pass T", "pass")
	refuses(t, GoTest, []row{
		{"nothing", "\n", "is empty"},
		{"a package with no end", stream("run T", "pass T"), `package "p" never ends`},
		{"half a line", whole + `{"Time":"20`, "cut short"},
		{"the start of a line", whole + `{"Ti`, "cut short"},
		{"a line that something else wrote into", `{"Action":"fail","Pack` + "\n" + whole, "damaged: line 1"},
		{"no -json", "ok  \tp\t0.1s\nFAIL\tq [build failed]\n", `add -json`},
		{"JUnit", "<testsuites/>", `format = "junit"`},
		{"SARIF", `{"runs": []}`, `format = "sarif"`},
	})
}

func TestGoTestReadsWhatGoWrites(t *testing.T) {
	need.Slow(t)
	dir := t.TempDir()
	for name, code := range map[string]string{
		"fails":  `func TestA(t *testing.T) { t.Run("b c", func(t *testing.T) { t.Error("wrong sum") }) }`,
		"panics": `func TestA(t *testing.T) { t.Run("b", func(*testing.T) { panic("no map") }) }; func TestB(*testing.T) {}`,
		"typo":   `func TestA(t *testing.T) { missing() }`,
		"vet":    `func TestA(t *testing.T) { t.Logf("%d", "x") }`,
	} {
		write(t, filepath.Join(dir, name, "a_test.go"), "package p\nimport \"testing\"\n"+code)
	}
	write(t, filepath.Join(dir, "go.mod"), "module m\n")
	r := runTool(t, GoTest, dir, "go", "test", "-json", "-p=1", "./...")
	want := "failed m/fails.TestA; failed m/fails.TestA/b_c in m/fails.TestA; " +
		"failed m/panics.TestA; failed m/panics.TestA/b in m/panics.TestA; broken m/typo; broken m/vet; cut m/panics"
	if describe(r) != want {
		t.Fatalf("got %s", describe(r))
	}
	if got := r.Tests[1]; got.File != "m/fails/a_test.go" || got.Line != 3 || got.Message != "a_test.go:3: wrong sum" {
		t.Errorf("the failure is %+v", got)
	}
	if !strings.HasPrefix(r.Tests[3].Message, "panic: no map") || !strings.Contains(r.Broken[0].Message, "undefined: missing") {
		t.Errorf("the causes are %q and %q", r.Tests[3].Message, r.Broken[0].Message)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// runTool reads the standard output of tests that fail.
func runTool(t *testing.T, read reader, dir, program string, args ...string) Report {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), need.Program(t, program), args...)
	cmd.Dir = dir
	out, exit := cmd.Output()
	r, err := read.text(string(out))
	if err != nil || exit == nil {
		t.Fatalf("%s ended with %v, and its report gave %v:\n%s", program, exit, err, out)
	}
	return r
}

func FuzzGoTest(f *testing.F) { fuzz(f, GoTest, goRows) }
