package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

const benchmarks = `package small

import "testing"

var kept []byte

func BenchmarkWork(b *testing.B) {
	for b.Loop() {
		kept = make([]byte, %d)
	}
}

func FuzzWork(f *testing.F) {}
`

// newModule returns a clone with one commit.
func newModule(t *testing.T) tree {
	module := tree{t.Context(), t.TempDir(), []string{"CGO_ENABLED=0"}, t.TempDir()}
	write(t, module.dir, "go.mod", "module example.com/small\n")
	write(t, module.dir, "small_test.go", fmt.Sprintf(benchmarks, 1<<16))
	check(t, module.run("sh", "-ec",
		"git init --quiet; git add .; git -c user.name=test -c user.email=test@example.com commit --quiet -m first"))
	return module
}

func TestTheBenchmarkGateFailsOnAPlantedSlowdown(t *testing.T) {
	need.Slow(t)
	module, gate := newModule(t), benching{baseline: "HEAD", time: "20x"}
	write(t, module.dir, "small_test.go", fmt.Sprintf(benchmarks, 1<<17)+"func BenchmarkNew(b *testing.B) {}\n")
	if err := gate.run(module); err == nil || !strings.Contains(err.Error(), "B/op was 6.5") ||
		strings.Contains(err.Error(), "New") || strings.Contains(err.Error(), "allocs/op") {
		t.Errorf("got %v", err)
	}
}

func TestWhatCountsAsSlower(t *testing.T) {
	measured := func(n int, seconds func(i float64) float64) map[string]map[string][]float64 {
		units := map[string][]float64{"B/op": make([]float64, n), "allocs/op": make([]float64, n)}
		for i := range n {
			units["sec/op"] = append(units["sec/op"], seconds(float64(i)))
		}
		return map[string]map[string][]float64{"Work": units}
	}
	base := measured(samples, func(i float64) float64 { return 100 + i/10 })
	for name, c := range map[string]struct {
		head  map[string]map[string][]float64
		fails bool
	}{
		"clearly 15% slower": {measured(samples, func(i float64) float64 { return 115 + i/10 }), true},
		"clearly 5% slower":  {measured(samples, func(i float64) float64 { return 105 + i/10 }), false},
		"slower by chance":   {measured(samples, func(i float64) float64 { return 40 + 20*i }), false},
		"a sample short":     {measured(samples-1, func(float64) float64 { return 100 }), true},
		"gone":               {nil, true},
	} {
		if err := judgeSamples(base, c.head); (err != nil) != c.fails {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheCorpusTravelsWithoutTheWorkingTree(t *testing.T) {
	module, remote, caches := newModule(t), t.TempDir(), t.TempDir()
	check(t, module.run("git", "init", "--quiet", "--bare", remote))
	sync := func(machine string, step func(corpus) error) {
		t.Helper()
		module.scratch = t.TempDir() // each is a command of its own
		check(t, withCorpus(module.with("GOCACHE="+filepath.Join(caches, machine)), remote, step))
	}
	const inputs = "/fuzz/example.com/small/FuzzWork/"
	sync("c", corpus.pull)
	for _, machine := range []string{"a", "b", "b"} {
		write(t, caches, machine+inputs+machine, "an input")
		sync(machine, corpus.push)
	}
	sync("c", corpus.pull)
	pulled, _ := os.ReadDir(filepath.Join(caches, "c"+inputs))
	commits, _ := module.output("git", "-C", remote, "rev-list", "--count", corpusBranch)
	if changed, err := module.output("git", "status", "--porcelain"); len(pulled) != 2 || commits != "2" || changed != "" || err != nil {
		t.Errorf("pulled %v from %s commits, and changed %q, %v", pulled, commits, changed, err)
	}
}

func TestFuzzTargetsAreFoundAndFailuresCanBeReplayed(t *testing.T) {
	found, err := tree{ctx: t.Context(), dir: "../.."}.targets("Fuzz", "ledger:")
	if err != nil || len(found) != 1 || found[0].String() != "./ledger:FuzzEntry" {
		t.Fatalf("got %v, %v", found, err)
	}
	if r := readFuzzLog(found[0], "execs: 12 (4/sec)\nTo re-run:\n  go test -run=FuzzEntry/ab12\n",
		errors.New("exit status 1")); r.Passed || r.Replay != "go test -run=FuzzEntry/ab12 ./ledger" {
		t.Errorf("got %+v", r)
	}
	if readFuzzLog(found[0], "no fuzz tests to fuzz\nPASS", nil).Passed {
		t.Error("a run that tried nothing passed")
	}
}

func TestHowACampaignEndsAndWhatChanged(t *testing.T) {
	for want, got := range map[outcome]outcome{
		passed:          outcomeOf(harden.Findings{Planned: 2, Completed: 2}, nil),
		budgetExhausted: outcomeOf(harden.Findings{Planned: 2, Completed: 1}, nil),
		harnessFailed:   outcomeOf(harden.Findings{Planned: 2, Completed: 2}, errors.New("the test failed")),
		mismatched:      outcomeOf(harden.Findings{Planned: 2, Mismatches: []string{"one"}}, errors.New("the test failed")),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	was := hardenReport{
		Findings: harden.Findings{
			Observations: map[string]string{"a": "1", "b": "1", "c": "1"}, Seconds: map[string]float64{"x": 1, "y": 1},
		},
	}
	now := hardenReport{
		Findings: harden.Findings{
			Observations: map[string]string{"a": "1", "b": "2", "d": "1"}, Seconds: map[string]float64{"x": 1.1, "y": 2},
		},
	}
	if got := changes(was, now); !slices.Equal(got, []string{"changed: b", "gone: c", "new: d", "y: took 1.000 s, takes 2.000 s"}) {
		t.Errorf("got %q", got)
	}
}

func TestEveryBugCanStillBePlanted(t *testing.T) {
	all, err := bugs()
	for _, b := range all {
		_, plantErr := b.planted("../..")
		if err = errors.Join(err, plantErr); b.Package == "" || b.Test == "" {
			t.Errorf("%s names no test", b.Name)
		}
	}
	if err != nil || len(all) < 10 {
		t.Errorf("%d bugs: %v", len(all), err)
	}
}

func TestOnlyATestThatPassedBeforeCatchesABug(t *testing.T) {
	need.Slow(t)
	module := newModule(t)
	write(t, module.dir, "small.go", "package small\n\nvar answer = 1\n")
	write(t, module.dir, "small_test.go", `package small

import ("os"; "testing")

func TestSharp(t *testing.T)  { if answer != 1 { t.Error("wrong") } }
func TestBlind(t *testing.T)  {}
func TestBroken(t *testing.T) { t.Error("always") }
func TestSlow(t *testing.T)   { if os.Getenv("SIGIL_TEST_SLOW") != "1" { t.Skip() }; TestSharp(t) }
`)
	for _, c := range []struct {
		test string
		slow bool
		want string
	}{
		{"TestSharp", false, "<nil>"},
		{"TestBlind", false, "did not catch it"},
		{"TestBroken", false, "does not pass without the bug"},
		{"TestSlow", false, "did not run"},
		{"TestSlow", true, "<nil>"},
		{"TestMisspelt", false, "did not run"},
	} {
		planted := bug{File: "small.go", Old: "= 1", New: "= 2", bugTest: bugTest{".", c.test, c.slow}}
		err := (&planting{jobs: 1}).tryAll(module, []bug{planted})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestBugsThatShareATestAreEachTriedAlone(t *testing.T) {
	need.Slow(t)
	module := newModule(t)
	write(t, module.dir, "small.go", "package small\n\nvar seen, unseen = 1, 3\n")
	write(t, module.dir, "small_test.go", `package small

import ("fmt"; "os"; "testing")

func TestSeen(t *testing.T) {
	runs, _ := os.OpenFile("runs", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	fmt.Fprintf(runs, "%d%d\n", seen, unseen)
	if seen != 1 { t.Error("wrong") }
}
`)
	test := bugTest{Package: ".", Test: "TestSeen"}
	err := (&planting{jobs: 2}).tryAll(module, []bug{{"caught", "small.go", "1", "2", test}, {"missed", "small.go", "3", "4", test}})
	logged, _ := os.ReadFile(filepath.Join(module.dir, "runs"))
	runs := slices.Sorted(strings.FieldsSeq(string(logged)))
	if fmt.Sprint(err) != "missed: TestSeen did not catch it" || !slices.Equal(runs, []string{"13", "14", "23"}) {
		t.Errorf("got %v after the runs %q", err, runs)
	}
}

func TestOnlyTheFuzzersOwnDeadlineEarnsASecondRun(t *testing.T) {
	const failed = "fuzz: elapsed: 2m0s, execs: 9 (0/sec)\n--- FAIL: FuzzCommit (120.04s)\n"
	for rest, again := range map[string]bool{
		"    context deadline exceeded\nFAIL\n":                                                    true,
		"    context deadline exceeded\n    Failing input written to testdata/ab12\nFAIL\n":        false,
		"    --- FAIL: FuzzCommit (0.00s)\n        a_test.go:9: context deadline exceeded\nFAIL\n": false,
	} {
		if got := trippedOnItsDeadline.MatchString(failed + rest); got != again {
			t.Errorf("run again = %v after:\n%s", got, rest)
		}
	}
}
