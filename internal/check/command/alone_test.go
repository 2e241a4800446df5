package command_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// slowRunner takes its time unless it is told which tests to run, as pytest is. A test can tell by $alone.
const slowRunner = `alone=$PYTEST_ADDOPTS
if [ -z "$alone" ]; then echo >> "$RUNS.whole"; sleep 10; fi
` + runner

func TestASlowSuitesFailuresAreTriedByThemselves(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const (
		good   = "test_good grep -q good code\n"
		other  = "test_other true\n"
		broken = `test_failed: .*test_good fails in \d of \d runs, and passes on the baseline`
	)
	bad := world.Files{"code": "bad"}
	for _, c := range []struct {
		name, before string
		edits        world.Files
		// keptBaseline has an earlier eval run the baseline.
		keptBaseline bool
		// least and most bound the whole runs, of which spare time may add one.
		least, most int
		want        string
	}{
		{"a broken test", good, bad, false, 2, 2, broken},
		{"beside a baseline that was kept", good, bad, true, 1, 1, broken},
		{"a new test", good, world.Files{"tests/b": "test_new false\n"}, false, 2, 2,
			"test_failed: .*test_new fails in 6 of 6 runs, and is new"},
		{"an old test that is rewritten", good, bad.With(world.Files{"tests/a": "test_good true\n" + other}), false, 3, 3,
			"tests_weakened: .*test_good passes only as the change rewrote it"},
		{"a test that is broken only beside the rest", `test_good test -n "$alone" || grep -q good code` + "\n", bad, false, 6, 7, broken},
		{"a broken test that cannot run by itself", `test_good test -z "$alone" && grep -q good code` + "\n", bad, false, 6, 7, broken},
		{"a test that hangs by itself", `test_good { test -z "$alone" || sleep 600; }; grep -q good code` + "\n", bad, false, 6, 7, broken},
		{"a flake that cannot run by itself", `test_good test -z "$alone" && { grep -q good code || ` + onRun(1) + "; }\n",
			bad, false, 4, 5, "flaky: .*test_good"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t, project.With(world.Files{"run.sh": slowRunner, "tests/a": c.before + other}), junit)
			wholeRuns := g.runs + ".whole"
			if c.keptBaseline {
				want(t, g.judge(world.Files{"code": "very good"}).Result)
				world.WriteFiles(t, "/", world.Files{wholeRuns: ""})
			}
			want(t, g.judge(c.edits).Result, c.want)
			if got := strings.Count(world.ReadFile(wholeRuns), "\n"); got < c.least || got > c.most {
				t.Errorf("got %d whole runs, want %d to %d", got, c.least, c.most)
			}
		})
	}
}

func TestAPackageOfASlowSuiteThatDoesNotCompileIsTriedWithNoTest(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const slowTest = "package a\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestSlow(*testing.T) { time.Sleep(20 * time.Second) }\n"
	goCache := strings.TrimSpace(string(world.Must(exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output())))
	g := newGate(t, world.Files{
		"go.mod": "module shop\n\ngo 1.22\n", "a/a_test.go": slowTest, "b/b.go": "package b\n", "b/b_test.go": "package b\n",
	}, fmt.Sprintf("format = 'go-test'\ncommand = 'echo \"$GOFLAGS\" >> @RUNS@; GOCACHE=%s go test -json -count=1 ./...'\n", goCache))
	want(t, g.judge(world.Files{"b/b.go": "package b\n\nvar _ = missing\n"}).Result,
		"test_failed: .*shop/b does not build, load or finish in 6 of 6 runs")
	if runs := world.ReadFile(g.runs); strings.Count(runs, "\n") != 12 || strings.Count(runs, "-run=^$") != 10 {
		t.Errorf("the runs had the flags:\n%s", runs)
	}
}
