package fault_test

import (
	"bytes"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func faultsIn(path, text string) (all []fault.Fault) {
	parsed := source.Parse(path, []byte(text))
	file := fault.In(parsed, []byte(text))
	for u := range parsed.Root.Inside() {
		all = append(all, file.Of(u)...)
	}
	return all
}

// becomes gives each fault's line as it is shown, or "dropped". A coarse one starts with "~".
func becomes(faults []fault.Fault) (lines []string) {
	for _, f := range faults {
		_, after, found := strings.Cut(f.Diff(), "\n+ ")
		if !found {
			after = "dropped"
		}
		if f.Coarse {
			after = "~" + after
		}
		lines = append(lines, after)
	}
	return lines
}

func inGo(body string) string { return "package p\n\nfunc f() (int, error) {\n" + body + "\n}\n" }

func TestTheFaultsOfAStatement(t *testing.T) {
	for _, c := range []struct {
		path, text string
		want       []string
	}{
		{"a.go", inGo("if age >= 37 {\n}"), []string{
			"if !(age >= 37) {", "if age > 37 {", "~if age < 37 {", "if age >= 38 {", "~if age >= 0 {",
		}},
		{"a.go", inGo("return a + b, ErrFull"), []string{
			"~return 0, ErrFull", "return (a + b) + 1, ErrFull", "return a + b, nil", "return a - b, ErrFull",
		}},
		{"a.go", inGo(`w.Set("a", true)`), []string{"dropped", `w.Set("XXa", true)`, `w.Set("a", false)`}},
		{"a.go", inGo("o := Order{Total: sum}"), []string{"~o := Order{Total: sum}; o = zero(o)", "o := Order{Total: zero(sum)}"}},
		{"a.go", inGo("fail(w, http.StatusForbidden)"), []string{"dropped", "fail(w, http.StatusTeapot)"}},
		{"a.go", inGo(`return 0, fmt.Errorf("over %d", 10)`), []string{"return 0, nil", `return 1, fmt.Errorf("over %d", 10)`}},
		{"a.js", "if (!user) return deny(res, 401);", []string{
			"~if (user) return deny(res, 401);", "~if (!user) return null;", "if (!user) {};",
			"if (!user) return deny(res, 402);", "~if (!user) return deny(res, 0);",
		}},
		{"a.js", "send({ total: sum })", []string{"dropped", "send({ total: null })"}},
		{"a.js", "const ok = a && b < c", []string{
			"~const ok = null", "const ok = a || b < c", "const ok = a && b <= c", "const ok = a && b >= c",
		}},
		{"a.js", "module.exports = { tries: 1, a: require('a') }", []string{
			"module.exports = { tries: 2, a: require('a') }", "module.exports = { tries: 1, a: null }",
		}},
		{"a.js", "const f = (u) => u.n>m", []string{
			"~const f = null", "~const f = (u) => null", "const f = (u) => u.n>=m", "const f = (u) => u.n<=m",
		}},
		{"a.py", "if key: order.cancel()", []string{"~if not (key): order.cancel()", "if key: pass"}},
		{"a.py", "if key:\n    return None", []string{"~if not (key):", "dropped"}},
		{"a.py", "x = f'{name:>{width}}'", []string{"x = f'XX{name:>{width}}'"}},
		{"a.js", "throw new Error('no')", []string{"dropped"}},
		{"a.ts", "const ids: Array<string> = list", []string{"~const ids: Array<string> = null"}},
		{"a.py", "def f():\n    return (a * b)", []string{"~return None", "return (a / b)"}},
		{"a.py", "if not items:\n    raise Empty('none')", []string{"~if items:", "dropped"}},
		{"a.py", "x = [i for i in l if i.paid]", []string{"~x = None", "x = [i for i in l if not (i.paid)]"}},
		{"a.py", "self.n = row['n']", []string{"dropped", "~self.n = None", "~self.n = row['XXn']"}},
	} {
		if diff := cmp.Diff(c.want, becomes(faultsIn(c.path, c.text))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.text, diff)
		}
	}
}

func TestWhatNoTestShouldHaveToCheckHasNoFault(t *testing.T) {
	for path, text := range map[string]string{
		"a.go": "package p\n\nimport \"log\"\n\ntype T struct {\nA [3]int `json:\"a\"`\n}\n\nfunc f() {\nmu.Lock()\ndefer mu.Unlock()\n" +
			"if n > 3 {\nlog.Printf(\"%d\", n+1)\n}\n}\n",
		"a.js": "'use strict'\nconst fs = require('fs')\nimport a from 'a'\nconsole.log('n', n + 1)\nmodule.exports = { a }\n",
		"a.ts": "type Role = 'a' | 'b'\ninterface A { n: 1 }\n",
		"a.py": "import os\n@lru_cache(maxsize=8)\ndef f():\n    'A docstring.'\n    logger.info('n %d', n + 1)\n",
		"a.rb": "x = 1 + 2\n",
	} {
		if got := becomes(faultsIn(path, text)); got != nil {
			t.Errorf("%s has the faults %q", path, got)
		}
	}
}

func TestAFileAsWindowsSavesItHasTheSameFaults(t *testing.T) {
	for path, text := range samples(t) {
		saved := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		if diff := cmp.Diff(becomes(faultsIn(path, text)), becomes(faultsIn(path, saved))); diff != "" {
			t.Errorf("%s (-clean +saved):\n%s", path, diff)
		}
	}
}

func TestAnEditIsUndoneOnlyIfItCannotBeARefactoring(t *testing.T) {
	const text = "if (n > 10 && a === b) { console.log(3) }; if (n) { go(n > 10) }"
	parsed := source.Parse("a.js", []byte(text))
	file, u := fault.In(parsed, []byte(text)), parsed.Root.Children[1].Children[0]
	for old, want := range map[[2]string]string{
		{">", ">="}: "go(n >= 10)", {"10", "100"}: "go(n > 100)", {">", "==="}: "go(n === 10)", {"10", "1e1"}: "",
		{"10", "0xa"}: "", {"10", "limit"}: "", {"n", "m"}: "",
	} {
		token := slices.IndexFunc(u.Tokens, func(t source.Token) bool { return t.Text == old[0] })
		f, found := file.Undoing(u, token, source.Token{Text: old[1]})
		if found != (want != "") || found && !strings.Contains(string(f.Apply()), want) {
			t.Errorf("%s that was %s: found is %t, want %q", old[0], old[1], found, want)
		}
	}
}

func TestALongLineIsShownAroundItsFault(t *testing.T) {
	text := "x = [" + strings.Repeat("é, ", 500) + "True" + strings.Repeat(", é", 500) + "]"
	faults := faultsIn("a.py", text)
	if diff := faults[len(faults)-1].Diff(); len(diff) > 520 || !strings.Contains(diff, "True") || !strings.Contains(diff, "False") {
		t.Errorf("got %s", diff)
	}
}

func samples(t testing.TB) map[string]string {
	texts := map[string]string{}
	for _, name := range []string{"shop.go", "shop.js", "shop.ts", "shop.py"} {
		text, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	return texts
}

func TestEveryFaultInOrdinaryGoBuilds(t *testing.T) {
	faults, config := faultsIn("shop.go", samples(t)["shop.go"]), types.Config{Importer: importer.Default()}
	for _, f := range faults {
		files := token.NewFileSet()
		tree, err := parser.ParseFile(files, "", f.Apply(), 0)
		if err == nil {
			_, err = config.Check("shop", files, []*ast.File{tree}, nil)
		}
		if err != nil {
			t.Errorf("%v:\n%s", err, f.Diff())
		}
	}
	if len(faults) < 40 {
		t.Errorf("there are only %d faults", len(faults))
	}
}

func TestEveryFaultInAnOrdinaryScriptBuilds(t *testing.T) {
	need.Slow(t)
	for name, command := range map[string][]string{
		"shop.py": {"python3", "-m", "py_compile"},
		"shop.js": {"node", "-e", "for (const f of process.argv.slice(1)) new vm.Script(fs.readFileSync(f, 'utf8'), { filename: f })"},
		"shop.ts": {"tsc", "--noEmit", "--strict", "--target", "es2020", "--typeRoots", "testdata", "--skipLibCheck"},
	} {
		t.Run(name, func(t *testing.T) {
			need.Program(t, command[0])
			dir, faults := t.TempDir(), faultsIn(name, samples(t)[name])
			for i, f := range faults {
				command = append(command, filepath.Join(dir, strconv.Itoa(i)+name))
				if err := os.WriteFile(command[len(command)-1], f.Apply(), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil || len(faults) < 15 {
				t.Errorf("of %d faults: %v\n%s", len(faults), err, output)
			}
		})
	}
}

func FuzzAFaultChangesItsFileAndMovesNoLine(f *testing.F) {
	for path, text := range samples(f) {
		f.Add(filepath.Ext(path), text)
	}
	f.Fuzz(func(t *testing.T, extension, text string) {
		for _, found := range faultsIn("a"+extension, text) {
			mutated, _, _ := bytes.Cut(found.Apply(), []byte("\nfunc _sigilZero"))
			if string(mutated) == text || found.Diff() == "" || bytes.Count(mutated, []byte("\n")) > strings.Count(text, "\n") {
				t.Fatalf("the fault %q gives:\n%s", found.Diff(), mutated)
			}
		}
	})
}

func TestAnAddedOperandIsUndoneWithItsNamesStillInUse(t *testing.T) {
	text := inGo("if !known || strict && wrong {\n}")
	parsed := source.Parse("a.go", []byte(text))
	u := parsed.Root.Children[1].Children[0]
	f, _ := fault.In(parsed, []byte(text)).UndoingAll(u, []changed.Replacement{{From: 4, To: 6}})
	if !strings.HasSuffix(f.Diff(), "+ if !known || wrong {") || !strings.Contains(string(f.Apply()), "|| (true || strict )&& wrong") {
		t.Errorf("got\n%s\nin\n%s", f.Diff(), f.Apply())
	}
}
