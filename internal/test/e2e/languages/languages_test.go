package languages

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// language is the same small shop in one language. Its tests trip the owner's guard, and neither the amount's guard nor free shipping.
type language struct {
	// folder is in testdata, and program is what its tests need.
	folder, program string
	// build and check give lines of [deploy] and of [[checks]]. start runs the service.
	build               func() string
	check, start        string
	code, tests, server string

	ownerGuard, amountGuard string
	// ownerTest is the test of the owner's guard, and skippedOwnerTest the same with a skip.
	ownerTest, skippedOwnerTest string
	// module is a file that nothing loads.
	module edit
	// test makes one that fails unless a condition holds. freeShipping and evenRun are conditions;
	// the latter counts the runs of each side in a folder.
	test                  string
	freeShipping, evenRun string
	// excusedTest runs free shipping, and is then skipped or expected to fail.
	excusedTest string
	helpers     world.Files
}

var languages = []language{
	{
		folder: "go", program: "go", start: "./server",
		build: goBuild,
		check: "command = 'go test -json ./...'\nformat = 'go-test'",
		code:  "shop/shop.go", tests: "shop/shop_test.go", server: "main.go",
		ownerGuard:  "\tif user != owner {\n\t\treturn paid, 403\n\t}\n",
		amountGuard: "\tif amount > paid {\n\t\treturn paid, 422\n\t}\n",
		ownerTest: "func TestStranger(t *testing.T) {\n\tif _, status := Refund(\"bob\", \"ann\", 10, 3); status != 403 {\n" +
			"\t\tt.Errorf(\"got %d\", status)\n\t}\n}\n",
		skippedOwnerTest: "func TestStranger(t *testing.T) { t.Skip() }\n",
		module:           edit{file: "tax/tax.go", new: "package tax\n\nfunc Of(total int) int {\n\treturn total / 5\n}\n"},
		test:             "\nfunc TestAdded(t *testing.T) {\n\tif !(%s) {\n\t\tt.Fatal(\"no\")\n\t}\n}\n",
		freeShipping:     "Shipping(50) == 0", evenRun: "evenRun(%q)",
		excusedTest: "\nfunc TestLater(t *testing.T) {\n\tif Shipping(50) != 9 {\n\t\tt.Skip()\n\t}\n}\n",
		helpers: world.Files{"shop/runs_test.go": `package shop

import ("os"; "strings")

func evenRun(folder string) bool {
	side, _ := os.Getwd()
	name := folder + "/" + strings.ReplaceAll(side, "/", "-")
	runs, _ := os.ReadFile(name)
	return os.WriteFile(name, append(runs, '.'), 0o600) == nil && len(runs)%2 == 1
}
`},
	},
	{
		folder: "node", program: "node", start: "node server.mjs",
		check: "command = 'node --test --test-reporter=junit'\nformat = 'junit'",
		code:  "shop.js", tests: "test/shop.test.js", server: "server.mjs",
		ownerGuard:       "  if (user !== owner) {\n    return [paid, 403];\n  }\n",
		amountGuard:      "  if (amount > paid) {\n    return [paid, 422];\n  }\n",
		ownerTest:        "test(\"stranger\", () => {\n  assert.equal(refund(\"bob\", \"ann\", 10, 3)[1], 403);\n});\n",
		skippedOwnerTest: "test.skip(\"stranger\", () => {});\n",
		module:           edit{file: "tax.js", new: "exports.tax = function (total) {\n  return total / 5;\n};\n"},
		test:             "\ntest(\"added\", () => assert.ok(%s));\n",
		freeShipping:     "shipping(50) === 0", evenRun: "require('../runs.js')(%q)",
		excusedTest: "\ntest(\"later\", { todo: true }, () => assert.equal(shipping(50), 9));\n",
		helpers: world.Files{"runs.js": `module.exports = (folder) => {
  const fs = require("node:fs"), name = folder + "/" + process.cwd().replaceAll("/", "-");
  fs.appendFileSync(name, ".");
  return fs.statSync(name).size % 2 === 0;
};
`},
	},
	{
		folder: "python", program: "pytest", start: "python3 server.py",
		check: "command = 'pytest --junitxml=out/junit.xml'\nformat = 'junit'\nreport = 'out/*.xml'",
		code:  "shop.py", tests: "test_shop.py", server: "server.py",
		ownerGuard:       "    if user != owner:\n        return paid, 403\n",
		amountGuard:      "    if amount > paid:\n        return paid, 422\n",
		ownerTest:        "def test_stranger():\n    assert refund(\"bob\", \"ann\", 10, 3)[1] == 403\n",
		skippedOwnerTest: "@pytest.mark.skip\ndef test_stranger():\n    pass\n",
		module:           edit{file: "tax.py", new: "def tax(total):\n    return total / 5\n"},
		test:             "\n\ndef test_added():\n    assert %s\n",
		freeShipping:     "shipping(50) == 0", evenRun: "__import__('runs').even(%q)",
		excusedTest: "\n\n@pytest.mark.xfail\ndef test_later():\n    assert shipping(50) == 9\n",
		helpers: world.Files{"runs.py": `import os

def even(folder):
    with open(folder + "/" + os.getcwd().replace("/", "-"), "a") as runs:
        runs.write(".")
        return runs.tell() % 2 == 0
`},
	},
}

func eachLanguage(t *testing.T, test func(*testing.T, language)) {
	for _, l := range languages {
		t.Run(l.folder, func(t *testing.T) {
			need.Slow(t)
			need.Program(t, l.program)
			test(t, l)
		})
	}
}

func (l language) deploy() string {
	if l.build == nil {
		return ""
	}
	return l.build()
}

// noMutants opens the config of a test that is about something else, and need not wait for them.
const noMutants = "coverage.mutants = 0\n"

// library has no service. Lines in deploy go into that table.
func (l language) library(deploy string) string { return noMutants + l.mutatedLibrary(deploy) }

func (l language) mutatedLibrary(deploy string) string {
	return fmt.Sprintf("[deploy]\nbackend = 'none'\n%s\n%s\n[[checks]]\nname = 'unit'\n%s\n", l.deploy(), deploy, l.check)
}

func (l language) addTest(condition string) edit {
	return edit{file: l.tests, new: fmt.Sprintf(l.test, condition)}
}

func (l language) refactor() edit { return edit{l.code, "paid - amount", "-amount + paid"} }

func (l language) editFreeShipping() edit { return edit{l.code, "return 0", "return 1 - 1"} }

func TestHarmlessChangesAreClean(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, l.folder, l.library(""), nil)
		doc := p.want(t, clean, l.refactor())
		if c := doc.Coverage; c == nil || c.ChangedLines != 1 || c.RunLines != 1 || *doc.Checks[0].Tests != (decide.TestCounts{Passed: 3}) {
			t.Errorf("a refactor gave %+v and %+v", c, doc.Checks[0].Tests)
		}
		p.want(t, clean, l.addTest(l.freeShipping))
		p.want(t, clean, l.editFreeShipping(), l.addTest(l.freeShipping))
		p.want(t, clean, edit{l.tests, l.ownerTest, strings.NewReplacer("Stranger", "Other", "stranger", "other").Replace(l.ownerTest)})
	})
}

func TestWhatNeverRanIsNamed(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, l.folder, l.library(""), nil)
		p.wantUnrun(t, l.code, "return 1 - 1", false, l.refactor(), l.editFreeShipping())
		p.wantUnrun(t, l.code, "return 1 - 1", false, l.editFreeShipping(), edit{file: l.tests, new: l.excusedTest})
		p.wantUnrun(t, l.code, "422", true, edit{l.code, l.amountGuard, ""})
		p.wantUnrun(t, l.module.file, "total / 5", false, l.module)
		const migration = "migrations/002 é.sql"
		doc := p.want(t, "REVIEW change_not_run", l.refactor(), edit{file: migration, new: "DROP TABLE orders;\n"})
		if wantFinding(t, doc, migration); len(doc.Coverage.Unmeasured) != 1 {
			t.Errorf("got %+v", doc.Coverage)
		}
	})
}

func TestWhatFollowsACallThatAlwaysThrowsIsNamed(t *testing.T) {
	additions := map[string]struct{ code, test string }{
		"go": {
			"\nfunc Cancel(check func()) int {\n\tcheck()\n\treturn 7 - 7\n}\n",
			"\nfunc TestCancel(t *testing.T) {\n\tdefer func() { recover() }()\n\tCancel(func() { panic(403) })\n\tt.Fail()\n}\n",
		},
		"node": {
			"\nexports.cancel = function (check) {\n  check();\n  return 7 - 7;\n};\n",
			"\ntest(\"cancel\", () => assert.throws(() => require(\"../shop.js\").cancel(assert.fail)));\n",
		},
		"python": {
			"\n\ndef cancel(check):\n    check()\n    return 7 - 7\n",
			"\n\ndef test_cancel():\n    with pytest.raises(SystemExit):\n        __import__('shop').cancel(exit)\n",
		},
	}
	eachLanguage(t, func(t *testing.T, l language) {
		p, added := newProject(t, l.folder, l.library(""), nil), additions[l.folder]
		p.wantUnrun(t, l.code, "return 7 - 7", false, edit{file: l.code, new: added.code}, edit{file: l.tests, new: added.test})
	})
}

func TestATestThatWouldFailCannotBeHidden(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p, fault := newProject(t, l.folder, l.library(""), nil), edit{l.code, l.ownerGuard, ""}
		wantFinding(t, p.want(t, "BLOCK test_failed", fault), "tranger", "passes on the baseline")
		for how, test := range map[string]string{
			"is now skipped":     l.skippedOwnerTest,
			"is gone":            "",
			"the change rewrote": strings.Replace(l.ownerTest, "403", "200", 1),
		} {
			wantFinding(t, p.want(t, "REVIEW tests_weakened", fault, edit{l.tests, l.ownerTest, test}), "tranger", how)
		}
		// With no fault yet, another test takes the place of the only one that trips the guard.
		swapped := p.want(t, "REVIEW tests_weakened", edit{l.tests, l.ownerTest, ""}, l.addTest(l.freeShipping))
		wantFinding(t, swapped, "tranger", "no longer run 1 line", l.code)
	})
}

// The flaky test counts its runs outside its side, which takes a run with no sandbox.
func TestAFlakyTestThatBothSidesShareStopsNothing(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		flaky := l.addTest(fmt.Sprintf(l.evenRun, t.TempDir()))
		p := newProject(t, l.folder, l.library("isolation = 'none'"), l.helpers).landing(t, flaky)
		tests := p.want(t, clean, l.refactor()).Tests
		if len(tests) != 1 || tests[0].Outcome != decide.Flaky || tests[0].Baseline.Failed == 0 {
			t.Errorf("got %+v", tests)
		}
	})
}

func TestATestThatAlreadyFailsIsNoEvidence(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, l.folder, l.library(""), nil).landing(t, l.addTest(strings.Replace(l.freeShipping, "= 0", "= 9", 1)))
		if tests := p.want(t, clean, l.refactor()).Tests; len(tests) != 1 || tests[0].Outcome != decide.AlreadyFailing {
			t.Errorf("got %+v", tests)
		}
		p.wantUnrun(t, l.code, "return 1 - 1", false, l.editFreeShipping())
	})
}

var freeShippingScenario = world.Files{"scenarios/api/free.lua": world.ScenarioOf(`expect(sigil.get("/shipping").body == "0")`)}

func TestWhatAScenarioRunsInTheServiceCounts(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		config := world.NoExploration + fmt.Sprintf("[deploy]\nbackend = 'process'\nprocess.command = %q\n%s\n", l.start, l.deploy())
		p := newProject(t, l.folder, config, freeShippingScenario)
		wantChecked(t, p.want(t, clean, l.editFreeShipping()), 1)
		p.wantUnrun(t, l.server, "25", false, edit{l.server, "20", "25"})
	})
}

func TestACrashThatMeasuringCouldCauseIsNotHeldAgainstTheChange(t *testing.T) {
	need.Slow(t)
	l := languages[1]
	need.Program(t, l.program)
	config := world.NoExploration + fmt.Sprintf("[deploy]\nbackend = 'process'\nprocess.command = %q\n", l.start)
	p := newProject(t, l.folder, config, freeShippingScenario)
	const crash = "process.kill(process.pid, 'SIGSEGV');\n"
	for _, e := range []edit{{file: l.code, new: crash}, {l.code, "  if (total >=", crash + "  if (total >="}} {
		if reason := p.want(t, "REVIEW eval_incomplete", e).Reasons[0]; !strings.Contains(reason.Message, "perhaps at a breakpoint") {
			t.Errorf("got %+v", reason)
		}
	}
	p.want(t, "BLOCK pr_deploy_failed", edit{file: l.code, new: "process.exit(1);\n"})
	// The first statement of a branch has no breakpoint.
	p.want(t, "BLOCK service_exited regression low_satisfaction", edit{l.code, "return 0;\n", "return " + crash})
}

func TestACommandThatUsesTheService(t *testing.T) {
	need.Slow(t)
	need.Program(t, "curl")
	l := languages[2]
	const check = "[[checks]]\nname = 'smoke'\nuses_service = true\ncommand = 'test $(curl -s $SIGIL_ENV_URL/express) = 20'\n"
	config := world.NoExploration + fmt.Sprintf("[deploy]\nbackend = 'process'\nprocess.command = %q\n%s", l.start, check)
	p := newProject(t, l.folder, config, world.Files{"scenarios/api/free.lua": world.ScenarioOf(`expect(sigil.get("/").body == "0")`)})
	doc := p.want(t, clean, edit{l.server, "20", "(10 + 10)"}, l.editFreeShipping())
	if wantChecked(t, doc, 2); doc.Counts.Passed != 1 || doc.Coverage.RunLines != 2 {
		t.Errorf("got %+v and %+v", doc.Counts, doc.Coverage)
	}
	wantFinding(t, p.want(t, "BLOCK test_failed", edit{l.server, "20", "25"}), "smoke")
}

func TestAnotherLanguageComesInByItsCoverageFile(t *testing.T) {
	need.Slow(t)
	need.Program(t, "gcc")
	need.Program(t, "lcov")
	const config = `[deploy]
backend = "none"
build = "gcc --coverage -o unit src/*.c tests/*.c"
[[checks]]
name = "unit"
command = "./unit && lcov --quiet --capture --directory . --output-file out.info"
tests = ["tests/**"]
`
	// The path has a space and an accent, which the report must be matched by.
	code := filepath.Join("src", "für alle.c")
	moved := world.Files{code: world.ReadFile("testdata/c/src/shipping.c"), "src/shipping.c": ""}
	refactor, unrun := edit{code, "return 5", "return 2 + 3"}, edit{code, "return 0", "return 1 - 1"}

	p := newProject(t, "c", config+"coverage = 'out.info'\n", moved)
	p.want(t, clean, refactor)
	p.wantUnrun(t, code, "return 1 - 1", false, refactor, unrun)
	p.want(t, clean, unrun, edit{"tests/main.c", "!= 5", "!= 5 || shipping(50) != 0"})
	p.want(t, "BLOCK test_failed", edit{code, "return 5", "return 6"})

	without := newProject(t, "c", config, moved).want(t, "REVIEW change_not_run", refactor)
	if next := without.Reasons[0].Next; !strings.Contains(next, "coverage") {
		t.Errorf("with no coverage file, the next step is %q", next)
	}
	committed := moved.With(world.Files{"old.info": "SF:" + code + "\nDA:3,1\nend_of_record\n"})
	newProject(t, "c", config+"coverage = 'old.info'\n", committed).want(t, "REVIEW eval_incomplete", unrun)
}

func TestARenamedTestMayStopUsingAHelperOfTheTests(t *testing.T) {
	need.Slow(t)
	l := languages[0]
	p := newProject(t, l.folder, l.library(""), world.Files{
		"internal/must/must.go": "package must\n\nfunc Hold(ok bool) {\n\tif !ok {\n\t\tpanic(ok)\n\t}\n}\n",
		"shop/held_test.go": "package shop\n\nimport (\n\t\"testing\"\n\n\t\"example.com/shop/internal/must\"\n)\n\n" +
			"var hold = must.Hold\n\nfunc TestHeld(t *testing.T) { hold(Shipping(1) == 5) }\n",
	})
	const file = "shop/held_test.go"
	p.want(t, clean, edit{file, "TestHeld", "TestSmall"}, edit{file, "hold(Shipping(1) == 5)", "if Shipping(1) != 5 { t.Fail() }"})
}
