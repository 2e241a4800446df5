package languages

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// wantChecked checks that faults were noticed in so many hunks, and that there were no others.
func wantChecked(t testing.TB, doc report.Document, hunks int) {
	t.Helper()
	if m := doc.Mutation; m == nil || m.Hunks != hunks || m.CheckedHunks != hunks {
		t.Errorf("want %d checked hunks, got %+v", hunks, m)
	}
}

// diffsOf lists the faults that a verdict shows.
func diffsOf(doc report.Document) (diffs []string) {
	for _, f := range findingsOf(doc) {
		diffs = append(diffs, f.Diff)
	}
	return diffs
}

// taxes is a new function in each language. runs is a test that asserts nothing of it, and asserts a condition that does.
var taxes = map[string]struct{ code, runs, asserts string }{
	"go": {"\nfunc Tax(total int) int {\n\treturn total / 5\n}\n", "Tax(50) == Tax(50)", "Tax(50) == 10"},
	"node": {
		"\nexports.tax = function (total) {\n  return total / 5;\n};\n",
		"[require('../shop.js').tax(50)]", "require('../shop.js').tax(50) === 10",
	},
	"python": {"\n\ndef tax(total):\n    return total / 5\n", "[__import__('shop').tax(50)]", "__import__('shop').tax(50) == 10"},
}

func TestCodeThatRanUncheckedIsShownWithAFault(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p, tax := newProject(t, l.folder, l.mutatedLibrary(""), nil), taxes[l.folder]
		added, bound := edit{file: l.code, new: tax.code}, edit{l.code, "total >= 50", "total > 50"}

		pull, _ := p.open(t, added, bound, l.addTest(tax.runs))
		diffs := diffsOf(pull.CI("--comment").Want("REVIEW change_not_checked"))
		if len(diffs) != 2 || !strings.Contains(diffs[0], "total > 50") || !strings.Contains(diffs[0], "total >= 50") ||
			!strings.HasPrefix(diffs[1], "- return total / 5") || !strings.Contains(diffs[1], "\n+ return total * 5") {
			t.Fatalf("got the faults %q", diffs)
		}
		if comment := pull.GateComments()[0].Body; !strings.Contains(comment, "```diff\n"+diffs[1]+"\n```") {
			t.Errorf("the comment lacks the fault:\n%s", comment)
		}
		wantChecked(t, p.want(t, clean, added, l.addTest(tax.asserts)), 1)
	})
}

func TestAGuttedAssertionWeakensTheTests(t *testing.T) {
	gutted := map[string][2]string{
		"go": {"status != 403", "status == 0"}, "node": {"[1], 403)", "[1] > 0, true)"}, "python": {"[1] == 403", "[1]"},
	}
	eachLanguage(t, func(t *testing.T, l language) {
		p, change := newProject(t, l.folder, l.mutatedLibrary(""), nil), gutted[l.folder]
		doc := p.want(t, "REVIEW tests_weakened", edit{l.tests, change[0], change[1]})
		if wantFinding(t, doc, l.code, l.tests); doc.Mutation.Mutants > 3 {
			t.Errorf("it took %d mutants to find %q", doc.Mutation.Mutants, diffsOf(doc))
		}
	})
}

func python(t *testing.T) language {
	need.Slow(t)
	need.Program(t, languages[2].program)
	return languages[2]
}

func TestATestThatIsOnlyRewrittenIsNotWeakened(t *testing.T) {
	l := python(t)
	p := newProject(t, l.folder, l.mutatedLibrary(""), nil)
	rewritten := edit{l.tests, `assert refund("bob", "ann", 10, 3)[1] == 403`, `assert refund("bob", "ann", 10, 3) == (10, 403)`}
	if m := p.want(t, clean, rewritten).Mutation; m == nil || m.Mutants == 0 {
		t.Errorf("got %+v", m)
	}
}

func TestATestThatAssertsNothingGetsNoCreditForACrash(t *testing.T) {
	l := python(t)
	const code = "\n\ndef first(items):\n    kept = sorted(items)\n    return kept.pop(0)\n"
	const test = "\n\ndef test_first():\n    __import__('shop').first([1])\n"
	p := newProject(t, l.folder, l.mutatedLibrary(""), nil)
	p.want(t, "REVIEW change_not_checked", edit{file: l.code, new: code}, edit{file: l.tests, new: test})
}

func TestAFunctionOnOneLineIsNotCheckedByBeingLoaded(t *testing.T) {
	need.Slow(t)
	l := languages[1]
	need.Program(t, l.program)
	own := edit{file: "test/tax.test.js", new: "require('node:test')('tax', () => { require('../shop.js').tax(50); });\n"}
	p := newProject(t, l.folder, l.mutatedLibrary(""), nil)
	p.want(t, "REVIEW change_not_checked", edit{file: l.code, new: "exports.tax = (total) => total / 5;\n"}, own)
}

func TestAMutantThatHangsOrEatsMemoryIsStopped(t *testing.T) {
	l := python(t)
	p := newProject(t, l.folder, l.mutatedLibrary(""), nil)
	// Each function's only fault makes its loop endless.
	const code = `

def drain(items):
    while items:
        items.pop()


def fill(items, more):
    while more:
        items.append(b"." * SIZE)
        more.pop()
`
	base := p.landing(t, edit{file: l.code, new: "\nSIZE = 50_000_000\n" + code},
		l.addTest("not __import__('shop').drain([1]) and not __import__('shop').fill([], [1])"))
	doc := base.want(t, clean, edit{l.code, "items.pop()", "items.clear()"}, edit{l.code, "more.pop()", "more.clear()"})
	wantChecked(t, doc, 2)
}

// The test counts its runs outside its side, which takes a run with no sandbox.
func TestAFlakyTestNoticesNothing(t *testing.T) {
	l := python(t)
	for name, fails := range map[string]string{"every other run": "runs % 2 == 0", "for a while": "2 <= runs <= 9"} {
		t.Run(name, func(t *testing.T) {
			const flaky = `

def test_flaky():
    __import__('shop').tax(50)
    with open(%q, "a") as counter:
        counter.write(".")
        runs = counter.tell()
    assert not (%s)
`
			p := newProject(t, l.folder, l.mutatedLibrary("isolation = 'none'"), nil)
			p.want(t, "REVIEW change_not_checked", edit{file: l.code, new: taxes[l.folder].code},
				edit{file: l.tests, new: fmt.Sprintf(flaky, filepath.Join(t.TempDir(), "runs"), fails)})
		})
	}
}

func TestATestThatGoesDownForGoodNoticesNothing(t *testing.T) {
	l := python(t)
	// It goes down once it has been believed: that is, once it has failed, passed and failed again.
	const test = `

def test_taxes():
    shop = __import__('shop')
    right = (shop.tax(50), shop.duty(50)) == (10, 10)
    with open(%q, "a+") as log:
        log.seek(0)
        assert "passfail" not in log.read().partition("fail")[2]
        log.write("pass" if right else "fail")
    assert right
`
	tax := taxes[l.folder].code
	p := newProject(t, l.folder, l.mutatedLibrary("isolation = 'none'"), nil)
	doc := p.want(t, "REVIEW change_not_checked", edit{file: l.code, new: tax + strings.Replace(tax, "tax", "duty", 1)},
		edit{file: l.tests, new: fmt.Sprintf(test, filepath.Join(t.TempDir(), "runs"))})
	if m := doc.Mutation; m.Hunks != 2 || m.CheckedHunks != 0 {
		t.Errorf("got %+v", m)
	}
}

func TestAFlakyTestDoesNotHideThatItWasGutted(t *testing.T) {
	l := python(t)
	// Only the gutted form counts, and it is down for one run: its first with a fault.
	const flaky = `assert refund("bob", "ann", 10, 3)[1]
    with open(%q, "a") as counter:
        counter.write(".")
        assert counter.tell() != 2`
	p := newProject(t, l.folder, l.mutatedLibrary("isolation = 'none'"), nil)
	gutted := edit{l.tests, `assert refund("bob", "ann", 10, 3)[1] == 403`, fmt.Sprintf(flaky, filepath.Join(t.TempDir(), "runs"))}
	if diffs := diffsOf(p.want(t, "REVIEW tests_weakened", gutted)); len(diffs) != 1 || !strings.Contains(diffs[0], "404") {
		t.Errorf("got %q", diffs)
	}
}

func TestMutantsThatRunOutLeaveOnlyTheChangesOwnCodeToAPerson(t *testing.T) {
	l := python(t)
	p, tax := newProject(t, l.folder, "coverage.mutants = 1\n"+l.mutatedLibrary(""), nil), taxes[l.folder]
	own := edit{file: "test_tax.py", new: l.addTest(tax.asserts).new}
	if m := p.want(t, clean, l.refactor(), edit{file: l.code, new: tax.code}, own).Mutation; m.CheckedHunks != 1 || m.UnreachedHunks != 1 {
		t.Errorf("got %+v", m)
	}
	twice := edit{file: l.code, new: tax.code + strings.Replace(tax.code, "tax", "duty", 1)}
	own.new += strings.NewReplacer("tax", "duty", "added", "duty").Replace(own.new)
	wantFinding(t, p.want(t, "REVIEW change_not_checked", twice, own), "no fault could be tried in 1 hunk")
}

func TestTypeScriptIsCompiledAgainForEachMutant(t *testing.T) {
	need.Slow(t)
	need.Program(t, "esbuild")
	// The build cannot run twice in one folder.
	const config = `[deploy]
backend = "none"
build = "mkdir out && esbuild tax.ts --format=cjs --sourcemap --outdir=out"
[[checks]]
name = "unit"
command = "node --test --test-reporter=junit"
format = "junit"
`
	l := languages[1]
	p := newProject(t, l.folder, config, world.Files{"tax.ts": "export const name = 'tax';\n"})
	code := edit{file: "tax.ts", new: "\nexport function tax(total: number): number {\n  return total / 5;\n}\n"}
	wantChecked(t, p.want(t, clean, code, l.addTest("require('../out/tax.js').tax(50) === 10")), 1)
	wantFinding(t, p.want(t, "REVIEW change_not_checked", code, l.addTest("[require('../out/tax.js').tax(50)]")), "tax.ts:4")
}

func TestAReplyThatDiffersNoticesAFaultAndNothingOfItIsLeft(t *testing.T) {
	need.Slow(t)
	world.NeedSandbox(t)
	l := languages[0]
	config := world.NoExploration + fmt.Sprintf("[deploy]\nbackend = 'process'\nprocess.command = %q\n%s\n", l.start, l.deploy())
	files := filesOf(t, l.folder, config).With(world.Files{
		"scenarios/api/free.lua":       world.ScenarioOf(`expect(sigil.get("/shipping").status == 200)`),
		"scenarios/api/hidden.lua.age": world.ScenarioOf(`expect(sigil.get("/shipping").body == "0")`),
	})
	p := project{world.HiddenWorld(t, files, ""), files}
	p.Env["SIGIL_CACHE_DIR"] = t.TempDir()
	doc := p.want(t, clean, edit{l.code, "return 0", "return 987654 - 987654"})
	if wantChecked(t, doc, 1); doc.Holdouts.Total != 1 || doc.Counts.Passed != 2 {
		t.Errorf("got %+v and %+v", doc.Holdouts, doc.Counts)
	}
	kept := 0
	err := filepath.WalkDir(p.Env["SIGIL_CACHE_DIR"], func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if kept++; strings.Contains(string(text), "987654 + 987654") {
			t.Errorf("%s holds the mutant", path)
		}
		return err
	})
	if err != nil || kept < 10 {
		t.Errorf("the cache has %d files: %v", kept, err)
	}
	// The next change is built from the same cache.
	p.want(t, clean, edit{l.code, "is free", "costs nothing"})
}

func TestAChangeOfDocsSpendsNothingOnMutants(t *testing.T) {
	l := python(t)
	doc := newProject(t, l.folder, l.mutatedLibrary(""), nil).want(t, clean, edit{file: "README.md", new: "# Shop\n"})
	i := slices.IndexFunc(doc.Checks, func(c decide.Check) bool { return c.Name == "mutation" })
	if c := doc.Checks[i]; c.Status != decide.CheckSkipped || *c.Seconds != 0 || doc.Mutation != nil {
		t.Errorf("got %+v and %+v", c, doc.Mutation)
	}
}

func TestATestThatNeedsTheOneBeforeItAndACleanTreeStillNotices(t *testing.T) {
	l := python(t)
	const tests = "\n\ncart = []\n\n\ndef test_fill():\n    cart.append(50)\n\n\n" +
		"def test_tax():\n    __import__('os').mkdir('made')\n    assert [__import__('shop').tax(total) for total in cart] == [10]\n"
	p := newProject(t, l.folder, l.mutatedLibrary(""), nil)
	wantChecked(t, p.want(t, clean, edit{file: l.code, new: taxes[l.folder].code}, edit{file: l.tests, new: tests}), 1)
}

func TestAFixThatCouldBeUndoneIsNotChecked(t *testing.T) {
	l := python(t)
	p := newProject(t, l.folder, l.mutatedLibrary(""), nil).landing(t,
		edit{file: l.code, new: "\n\nbefore = lambda text: text.split(':')[0]\n\n\ndef host(address):\n    return address\n"},
		l.addTest("__import__('shop').host('a:1').startswith('a') and __import__('shop').host('b') == 'b'"))
	fix := edit{l.code, "    return address", "    if ':' in address:\n        return before(address)\n    return address"}
	if diffs := diffsOf(p.want(t, "REVIEW change_not_checked", fix)); !slices.Contains(diffs, "- return before(address)") {
		t.Errorf("got %q", diffs)
	}
}

func TestEditedTestsForWhichNoMutantIsLeftNeedAPerson(t *testing.T) {
	l := python(t)
	p, tax := newProject(t, l.folder, "coverage.mutants = 1\n"+l.mutatedLibrary(""), nil), taxes[l.folder]
	doc := p.want(t, "REVIEW tests_weakened", edit{file: l.code, new: tax.code}, l.addTest(tax.asserts), edit{l.tests, "[1] == 403", "[1]"})
	wantFinding(t, doc, l.tests, "the mutants ran out")
}

func TestAGuttedHelperInAPackageOfItsOwnWeakensTheTests(t *testing.T) {
	need.Slow(t) // before the config is written, which fills a Go cache
	l, tax := languages[0], taxes["go"]
	const helper, source = "internal/same/same.go", "package same\n\nfunc Ints(got, want int) bool {\n\treturn got == want\n}\n"
	const test = "package tax\n\nimport (\"testing\"; \"example.com/shop/internal/same\")\n"
	p := newProject(t, l.folder, l.mutatedLibrary(""), world.Files{
		helper: source, "tax/tax.go": "package tax\n" + tax.code, "tax/tax_test.go": test + fmt.Sprintf(l.test, "same.Ints(Tax(50), 10)"),
	})
	wantFinding(t, p.want(t, "REVIEW tests_weakened", edit{helper, "got == want", "true"}), "tax/tax.go", helper)
}

func TestAMergeGroupHasMutantsForEachOfItsMembers(t *testing.T) {
	l := python(t)
	tables := "coverage.mutants = 1\n" + l.mutatedLibrary("")
	p := newProject(t, l.folder, tables, world.Files{world.ConfigPath: tables + "\n" + world.AutoPolicy + world.MergingTables})
	p.SeedTrust(p.Identity)
	p.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("build", "sigil/api"))
	for _, name := range []string{"tax", "duty"} {
		pull, _ := p.open(t, edit{file: name + ".py", new: "def of(total):\n    return total / 5\n"},
			edit{file: "test_" + name + ".py", new: fmt.Sprintf(l.test, "__import__('"+name+"').of(50) == 10")})
		p.Check(pull.Head, "build", "success")
		pull.WantMerge(report.MergeEnqueued, "")
	}
	// The build holds both in the queue, so the second group has both functions.
	_, groups := p.Queue()
	p.Run("sweep").WantExit(0, "2 merge groups")
	if got := p.Status(groups[1], "sigil/api"); got.State != "success" {
		t.Errorf("got %+v", got)
	}
}
