package testreport

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func suite(cases string) string { return `<testsuite name="s">` + cases + `</testsuite>` }

func oneCase(inside string) string { return suite(`<testcase name="a">` + inside + `</testcase>`) }

var junitRows = []row{
	{"a class names a test", suite(`<testcase classname="x.A" name="a"/>`), "passed x.A > a"},
	{"or else its suites do", `<testsuites name="all">` + suite(oneCase("")) + `</testsuites>`, "passed s > s > a"},
	{"an error", oneCase(`<error/>`), "failed s > a"},
	{"a skip beside a failure", oneCase(`<failure/><skipped/>`), "failed s > a"},
	{"statuses", suite(`<testcase name="a" status="disabled"/><testcase name="b" status="FAILED"/>`), "skipped s > a; failed s > b"},
	{"output that quotes a failure", oneCase(`<system-out><![CDATA[<failure/>]]><error/></system-out>`), "passed s > a"},
	{"Surefire's pass on a rerun", `<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>`, "passed a"},
	{"Surefire's failed reruns", oneCase(`<failure/><rerunFailure><stackTrace/></rerunFailure>`), "failed s > a"},
	{
		"cases with one name, or none", suite(`<testcase name="a"/><testcase name="a #2"/><testcase name="a"/><testcase/>`),
		"passed s > a; passed s > a #2; passed s > a #3; passed s > unnamed test",
	},
	{
		"a time and a host in a suite's name",
		`<testsuite name="run 2031-02-03T04:05:06Z on box7" hostname="box7"><testcase name="a"/></testsuite>`, "passed run on host > a",
	},
	{"the side's root in a parameter", suite(`<testcase classname="t" name="a[/run/side/x.txt]"/>`), "passed t > a[x.txt]"},
	{"a route is no file", suite(`<testcase classname="test" name="/users/1"/>`), "passed s > /users/1"},
	{"an error outside any case", `<testsuite name="s" errors="1"><error message="no database"/></testsuite>`, "broken s"},
	{
		"a banner, and a second report",
		"> test <testsuite-x>\n" + oneCase("") + "\n> next\n" + oneCase("<failure/>"), "passed s > a #2; failed s > a",
	},
	{
		"a failure has the same id whichever comes first",
		oneCase("<failure/>") + oneCase(""), "failed s > a; passed s > a #2",
	},
	{"colour codes", oneCase("<failure>\x1b[31m&#27;[0m&#x1B;&#233;\xff</failure>"), "failed s > a"},
	{"Latin-1", `<?xml version="1.0" encoding="ISO-8859-1"?>` + suite("<testcase name='\xe9'/>"), "passed s > é"},
	{"UTF-16", "\xff\xfe" + strings.Join(strings.Split(oneCase(""), ""), "\x00") + "\x00", "passed s > a"},
	{"no tests", "<testsuites/>", ""},
}

func TestJUnitReads(t *testing.T) { reads(t, JUnit, junitRows) }

func TestJUnitRefuses(t *testing.T) {
	refuses(t, JUnit, []row{
		{"nothing", "", "is empty"},
		{"no end", strings.TrimSuffix(oneCase(""), "</testsuite>"), "cut short"},
		{"an end inside CDATA", "<testsuite><system-out><![CDATA[a", "cut short"},
		{"a second report with no end", oneCase("") + "<testsuite", "cut short"},
		{"tags that do not match", suite("<testcase></case>"), "damaged"},
		{"deep nesting", strings.Repeat("<testsuite>", 100_000), "nested"},
		{"failures in the totals alone", `<testsuite name="s" failures="1"/>`, "claim failures"},
		{"errors in the totals, beside passes", `<testsuites errors="2">` + oneCase("") + `</testsuites>`, "claim failures"},
		{"other XML", "<results><case/></results>", "it is not JUnit XML"},
		{"go test", stream("pass"), `format = "go-test"`},
		{"Node's default reporter", "TAP version 13\nok 1", "--test-reporter=junit"},
		{"coverage", "<coverage/>", "coverage key"},
	})
}

func TestJUnitKeepsTheCauseAndThePlace(t *testing.T) {
	r, err := reader(JUnit).text(suite(`<testcase classname="A" name="a &amp; b" file="a.py" line="7"><skipped message="later"/>
		<failure message="1 != 2">at a.py</failure><error message="teardown"/><system-out>noise</system-out></testcase>`))
	want := []Test{{ID: "A > a & b", Suite: "A", Name: "a & b", Status: Failed, Message: "1 != 2\nat a.py", File: "a.py", Line: 7}}
	if diff := cmp.Diff(want, r.Tests); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestJUnitReadsWhatNodeWrites(t *testing.T) {
	need.Slow(t)
	dir := t.TempDir()
	for name, code := range map[string]string{
		"a": `test('same', () => {}); test('later', {todo: true}, () => { throw 1 }); test('off', {skip: true}, () => {})
			describe('outer', () => describe('inner', () => { test('say "hi"', () => {}) }))
			test('parent', async t => { await t.test('child', () => {}); throw 1 })`,
		"b": `test('same', () => { throw new Error('\x1b[31mred') })`,
		"c": `require('./missing')`,
		"d": ``,
	} {
		write(t, filepath.Join(dir, name+".test.js"), "const {test, describe} = require('node:test')\n"+code)
	}
	want := `passed same #2; skipped later; skipped off; passed outer > inner > say "hi"; passed parent > child; failed same; ` +
		"passed d.test.js; broken c.test.js; broken node --test"
	if got := describe(runTool(t, JUnit, dir, "node", "--test", "--test-reporter=junit")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestJUnitReadsWhatPytestWrites(t *testing.T) {
	need.Slow(t)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "test_a.py"), `import pytest
@pytest.mark.parametrize("n", [1, 2])
def test_n(n): assert n == 1
@pytest.mark.xfail
def test_known(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError()
def test_twice(leaky): assert False
`)
	write(t, filepath.Join(dir, "test_b.py"), "import missing")
	want := "passed test_a > test_n[1]; failed test_a > test_n[2]; skipped test_a > test_known; failed test_a > test_twice; broken test_b"
	if got := describe(runTool(t, JUnit, dir, "pytest", "--continue-on-collection-errors", "--junitxml=/dev/stdout")); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzJUnit(f *testing.F) { fuzz(f, JUnit, junitRows) }
