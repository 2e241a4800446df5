package command_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// onRun is a condition that fails on the nth run of its side.
func onRun(n int) string { return fmt.Sprintf(`test "$(grep -cx "$PWD" "$RUNS")" != %d`, n) }

func TestWhatAChangeDoesToTheTests(t *testing.T) {
	t.Parallel()
	const fine = "other true\n"
	g := newGate(t, project, junit)
	for _, c := range []struct {
		name  string
		edits world.Files
		want  []string
	}{
		{"nothing", world.Files{"code": "very good"}, nil},
		{"adds one", world.Files{"tests/b": "new true\n", "code": "still good"}, nil},
		{"breaks one", world.Files{"code": "bad"}, []string{`test_failed: .*good fails in (\d) of \d runs, and passes on the baseline`}},
		{"adds one that fails", world.Files{"tests/b": "new false\n"}, []string{"test_failed: .*new fails .* and is new"}},
		{"skips one", world.Files{"tests/a": "good skip\n" + fine}, []string{"tests_weakened: .*good .* is now skipped"}},
		{"removes one", world.Files{"tests/a": fine}, []string{"tests_weakened: .*good passes on the baseline, and is gone"}},
		{"skips the one that it breaks", world.Files{"code": "bad", "tests/a": "good skip\n" + fine},
			[]string{"tests_weakened: .*good is now skipped, and fails with this change"}},
		{"swaps the one that it breaks for another", world.Files{"code": "bad", "tests/a": "new true\n" + fine},
			[]string{"tests_weakened: .*good is gone, and fails with this change"}},
		{"rewrites the one that it breaks", world.Files{"code": "bad", "tests/a": "good true\n" + fine},
			[]string{"tests_weakened: .*good passes only as the change rewrote it"}},
		{"adds one that covers up for it", world.Files{"code": "bad", "tests/0": "first echo good > code\n"},
			[]string{"tests_weakened: .*good passes only as the change rewrote it"}},
		{"renames one where nothing measures", world.Files{"tests/a": "fine grep -q good code\n" + fine},
			[]string{"tests_weakened: .*good is gone or renamed, and nothing measures"}},
		{"breaks the build of the old ones", world.Files{"build.sh": "test -e tests/b", "tests/b": "new true\n"},
			[]string{"tests_weakened: .*cannot run on the change with the baseline's tests, as the build exited"}},
		{"fails with no failing test", world.Files{"run.sh": strings.Replace(runner, "exit $status", "exit 3", 1)},
			[]string{"test_failed: the command of unit fails"}},
		{"skips all", world.Files{"tests/a": "good skip\nother skip\n"},
			[]string{"tests_weakened", "tests_weakened", "eval_incomplete: the check unit ran no test on the change"}},
		{"commits a report and writes none", world.Files{"run.sh": "true", "out/report.xml": "<testsuite><testcase name='a'/></testsuite>"},
			[]string{`eval_incomplete: the check unit wrote no file that matches out/\*.xml on the change`}},
		{"has the build write the report", world.Files{"build.sh": "mv run.sh once.sh; echo > run.sh; RUNS=/dev/null sh once.sh"},
			[]string{"eval_incomplete: .*wrote no file"}},
		{"writes half a report", world.Files{"tests/b": "cut printf '<a'\n"},
			[]string{"eval_incomplete: .*left a report on the change that cannot be read: .*out/report.xml"}},
		{"writes an empty report", world.Files{"run.sh": "mkdir out; : > out/report.xml"}, []string{"eval_incomplete: .*empty"}},
		{"writes another format", world.Files{"run.sh": "mkdir out; echo '<coverage/>' > out/report.xml"},
			[]string{"eval_incomplete: .*JUnit"}},
		{"writes a huge report", world.Files{"run.sh": "mkdir out; truncate -s 65M out/report.xml"},
			[]string{"eval_incomplete: .*wrote more than 64 MiB"}},
		{"loses the runner", world.Files{"run.sh": "no-such-runner"}, []string{"eval_incomplete: .*could not start a program"}},
	} {
		t.Run(c.name, func(t *testing.T) { want(t, g.judge(c.edits).Result, c.want...) })
	}
}

func TestFailuresThatAreNotTheChanges(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, before, after string
		want                []string
	}{
		{"on both sides", "false", "false", []string{"already_failing: .*odd"}},
		{"fixed", "false", "true", nil},
		{"once on the change", "true", onRun(1), []string{"flaky: .*odd"}},
		{"once on each side", onRun(1), onRun(1), []string{"flaky: .*odd"}},
		{"once on the baseline, and now always", onRun(1), "false", []string{"test_failed: .*odd fails .* and in 1 of"}},
		{"once on the baseline, and now skipped", onRun(1), "skip", []string{"tests_weakened: .*odd .* is now skipped"}},
		{"every other run on the change", "true", `test $(($(grep -cx "$PWD" "$RUNS") % 2)) = 0`, []string{"new_flake: .*odd fails"}},
		{"whenever it starts afresh", "true", "test -e warm || ! touch warm", []string{"test_failed: .*odd fails"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t, project.With(world.Files{"tests/b": "odd " + c.before + "\n"}), junit)
			want(t, g.judge(world.Files{"tests/b": "odd " + c.after + "\n"}).Result, c.want...)
		})
	}
}

func TestTheBaselineRunsOnceForEachGatedTree(t *testing.T) {
	t.Parallel()
	g := newGate(t, project, junit)
	for i, c := range []struct {
		gated bool
		runs  int
	}{{false, 2}, {true, 2}, {true, 1}} {
		g.gated = c.gated
		r := g.judge(world.Files{"code": fmt.Sprint("good ", i)}).Result
		if runs := g.countRuns(); runs != c.runs || !r.Checks[0].Counted || *r.Checks[0].Tests != (decide.TestCounts{Passed: 2}) {
			t.Errorf("eval %d took %d runs, and gave %+v", i, runs, r.Checks[0])
		}
	}
}

func TestAKeptPassOfTheBaselineBlamesNobody(t *testing.T) {
	t.Parallel()
	expiry := t.TempDir() + "/expired"
	g := newGate(t, project.With(world.Files{"tests/b": "dated test ! -e " + expiry + "\n"}), junit)
	want(t, g.judge(world.Files{"code": "bad"}).Result, "test_failed: .*good")
	world.WriteFiles(t, "/", world.Files{expiry: ""})
	want(t, g.judge(world.Files{"code": "good too"}).Result, "already_failing: .*dated")
}

func TestACommandWithNoReport(t *testing.T) {
	t.Parallel()
	const entry = "command = 'sh tests/all'\ntests = ['tests/*']\ntimeout = 2\n"
	g := newGate(t, world.Files{"code": "good", "tests/all": "grep good code"}, entry)
	if r := g.judge(world.Files{"code": "very good"}).Result; !r.Checks[0].Counted || outline(r) != "" {
		t.Errorf("a pass gave %+v", r)
	}
	want(t, g.judge(world.Files{"code": "bad"}).Result, "test_failed: the command of unit fails .* and passes on the baseline")
	want(t, g.judge(world.Files{"code": "bad", "tests/all": "true"}).Result,
		"tests_weakened: .*only with the tests as the change rewrote them")
	hung := g.judge(world.Files{"tests/all": "echo waiting; sleep 600"})
	want(t, hung.Result, "eval_incomplete: the check unit did not end within 2s on the change")
	if hung.Transient || hung.Result.Output != "waiting" {
		t.Errorf("a hang gave %+v", hung)
	}

	g.Land(world.Files{"code": "bad"})
	want(t, g.judge(world.Files{"code": "worse"}).Result, "already_failing: unit", "eval_incomplete: .*fails on the baseline too")
	want(t, g.judge(world.Files{"code": "good"}).Result)
	g.Land(world.Files{"tests/all": "no-such-runner"})
	fixed := g.judge(world.Files{"tests/all": "true"})
	if want(t, fixed.Result, "eval_incomplete: .* on the baseline"); !fixed.Transient {
		t.Error("the baseline's gap is held against the change")
	}
}

func TestASecretThatTheBuildKeptIsMasked(t *testing.T) {
	t.Parallel()
	r := newGate(t, project, junit).judge(world.Files{"build.sh": `echo "$TOKEN" > code; echo "$TOKEN false" > tests/b`}).Result
	if all := string(world.Must(json.Marshal(r))); strings.Contains(all, "dummy-secret") || !strings.Contains(all, "it says ***") {
		t.Errorf("got %s", all)
	}
}

func TestAWholeSuiteThatBreaksGivesABoundedResult(t *testing.T) {
	t.Parallel()
	const many = `{ echo '<testsuite>'; seq "$(cat code)" | sed 's|.*|<testcase name="t&"><failure/></testcase>|'; echo '</testsuite>'; }`
	g := newGate(t, world.Files{"run.sh": many, "code": "1"}, "format = 'junit'\ncommand = 'sh run.sh'")
	some, more := g.judge(world.Files{"code": "2000"}).Result, g.judge(world.Files{"code": "2001"}).Result
	findings := some.Checks[0].Findings
	if len(findings) != 101 || findings[100].Count != 1899 || len(some.Tests) != 30 ||
		findings[100].Key == more.Checks[0].Findings[100].Key {
		t.Errorf("got %d findings and %d tests, ending in %+v", len(findings), len(some.Tests), findings[len(findings)-1])
	}
}
