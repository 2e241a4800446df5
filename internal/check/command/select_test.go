package command

import (
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func TestASelectionReachesTheRunnerAsText(t *testing.T) {
	for _, c := range []struct {
		format config.Format
		names  []string
		want   string
	}{
		{config.FormatGoTest, []string{"TestA/$(b)+c", "TestD"}, `-x -run=^TestA$/^\$\(b\)\+c$|^TestD$;`},
		{config.FormatJUnit, []string{"test_a[it's `b`]", "test_c"}, "-x; -k 'test_a or test_c'"},
		{config.FormatJUnit, []string{"test_a", "adds up"}, "-x;"},
	} {
		var tests []*entry
		for _, name := range c.names {
			tests = append(tests, &entry{Name: name})
		}
		command := side.Command{Line: `printf '%s;%s' "$GOFLAGS" "$PYTEST_ADDOPTS"`, Env: map[string]string{"GOFLAGS": "-x"}}
		runOnly(&command, c.format, tests)
		shell := exec.CommandContext(t.Context(), "sh", "-ec", command.Line)
		for name, value := range command.Env {
			shell.Env = append(shell.Env, name+"="+value)
		}
		if got, err := shell.Output(); err != nil || string(got) != c.want {
			t.Errorf("%q gave %s, %v", c.names, got, err)
		}
	}
}

func TestASuiteIsLoadedWithNoneOfItsTests(t *testing.T) {
	suite, test := &entry{subject: subject{wholeSuite, "p"}}, &entry{Name: "TestA"}
	for _, c := range []struct {
		format   config.Format
		subjects []*entry
		want     string
	}{
		{config.FormatGoTest, []*entry{suite}, "-run=^$"},
		{config.FormatGoTest, []*entry{suite, test}, "-run=^TestA$"},
		{config.FormatGoTest, []*entry{{subject: subject{wholeCommand, "unit"}}, test}, ""},
		{config.FormatJUnit, []*entry{suite}, "-k 'none and not none'"},
	} {
		command := side.Command{Env: map[string]string{}}
		runOnly(&command, c.format, c.subjects)
		if got := command.Env["SIGIL_GOFLAGS"] + command.Env["SIGIL_PYTEST_ADDOPTS"]; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOnlyATestThatHasFailedOnTheBaselineIsRerunByItself(t *testing.T) {
	old := &entry{subject: subject{ID: "old"}, Status: testreport.Failed}
	added := &entry{subject: subject{ID: "added"}, Status: testreport.Failed}
	s := &session{
		pr: &version{runs: []*run{{Entries: []*entry{old, added}}}}, baseline: &version{runs: []*run{{Entries: []*entry{old}}}},
	}
	if s.narrowed(s.pr, []*entry{old, added}) != nil || len(s.narrowed(s.pr, []*entry{old})) != 1 {
		t.Error("a new failure is rerun by itself, or an old one is not")
	}
	ignored := &run{}
	ignored.narrowTo([]*entry{old})
	if s.pr.runs = append(s.pr.runs, ignored); s.narrowed(s.pr, []*entry{old}) != nil || ignored.status(subject{wholeSuite, "p"}) != "" {
		t.Error("a selection that missed its test is tried again, or vouches for a suite")
	}
}

func TestTooManyExcusedTestsToLeaveOutGiveNoCoverage(t *testing.T) {
	first := &run{}
	for i := range maxSelected + 1 {
		excused := &entry{subject: subject{ID: strconv.Itoa(i)}, Status: testreport.Skipped, expectedToFail: true}
		first.Entries = append(first.Entries, excused)
	}
	pr := &version{runs: []*run{first}, side: check.Side{Side: unmasked{}}}
	s := &session{eval: &check.Eval{}, pr: pr, baseline: &version{}, deadline: time.Now().Add(time.Hour)}
	undone := false
	runs, err := s.measuredRuns(t.Context(), pr, func() { undone = true })
	if len(runs) != 0 || err != nil || !undone || len(s.eval.Result.Warnings) != 1 {
		t.Errorf("got %d runs, %v and %q", len(runs), err, s.eval.Result.Warnings)
	}
}

// unmasked is a side with no secrets, which can run nothing.
type unmasked struct{ side.Side }

func (unmasked) Mask(text string) string { return text }
