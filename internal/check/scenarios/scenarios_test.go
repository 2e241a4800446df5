package scenarios

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// ran reads each side's runs: "." passed, "x" failed, "t" timed out, and "d" lost its connection.
func ran(pr, baseline string) wire.FileResult {
	file := wire.FileResult{ID: "s", Path: "s.lua", Runs: make([][]wire.Run, 2)}
	for i, letters := range []string{wire.PR: pr, wire.Baseline: baseline} {
		for _, letter := range letters {
			run := wire.Run{Failure: &wire.Failure{Class: "assertion", Message: "s.lua:7: wrong"}}
			switch letter {
			case '.':
				run = wire.Run{Passed: true}
			case 't':
				run.Failure.Class = "timeout"
			case 'd':
				run.NoReply = httpclient.Disconnected
			}
			file.Runs[i] = append(file.Runs[i], run)
		}
	}
	return file
}

func TestRunsAddUpToAnOutcome(t *testing.T) {
	for _, c := range []struct {
		pr, baseline string
		newer        bool
		want         decide.Outcome
	}{
		{"...", "...", false, decide.Passed},
		{"...", "xxx", false, decide.Passed},
		{"xxx", "xxx", true, decide.Skipped},
		{"xxx", "xxx", false, decide.AlreadyFailing},
		{"x..", "xxx", true, decide.AlreadyFailing},
		{"xxxxxx", "......", true, decide.Regressed},
		{"xxxxxx", "xx....", false, decide.Regressed},
		{"xxxxxx", "xxx...", false, decide.Flaky},
		{"xxxx..", "......", false, decide.NewlyFlaky},
		{"xxx...", "......", false, decide.Flaky},
		{"t..", "...", false, decide.NewlyFlaky},
		{"t..", ".t.", false, decide.Flaky},
	} {
		if got := outcomeOf(ran(c.pr, c.baseline), c.newer); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAFailureSaysWhereItIsAndWhetherItCounts(t *testing.T) {
	s := Check{Quarantined: []string{"s"}}.Compare(ran(".xx", ".xx"), check.Given{Edited: map[string]bool{"s.lua": true}})
	if s.File != "s.lua" || s.Line != 7 || s.PR.Failed != 2 || !s.Intended || !s.Quarantined || !strings.Contains(s.Hint, "reset hook") {
		t.Errorf("got %+v", s)
	}
}

func TestOnlyWhatRunsDependOnIsAnInput(t *testing.T) {
	now := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	under := func(settings string) Check {
		c, err := config.Parse([]byte("[deploy]\nbackend = 'external'\n[eval]\n" + settings))
		if err != nil {
			t.Fatal(err)
		}
		return For(check.Rules{Config: c, Now: now})
	}
	for settings, same := range map[string]bool{
		`max_eval_age = "1h"`: true, `subject = "merge"`: true, `quarantine.s = 2026-03-01`: true,
		`quarantine.s = 2026-03-02`: false, `runs_per_scenario = 1`: false,
	} {
		if reflect.DeepEqual(under(settings), under("")) != same {
			t.Errorf("%s: want the same inputs to be %v", settings, same)
		}
	}
}

// baseline answers only the questions about its life.
type baseline struct {
	side.Side
	exited, silent error
	restarted      bool
}

func (b baseline) Running(context.Context) error           { return b.exited }
func (b baseline) Answering(context.Context) (bool, error) { return !b.restarted, b.silent }

func TestADeadBaselineExcusesNothing(t *testing.T) {
	gone := &side.Failure{Cause: "it exited"}
	for name, c := range map[string]struct {
		side   baseline
		file   wire.FileResult
		hidden bool
		lost   bool
	}{
		"it exited":                      {side: baseline{exited: gone}, file: ran(".", "."), lost: true},
		"it failed, and answers":         {file: ran("x", "x")},
		"it failed, and does not answer": {side: baseline{silent: gone}, file: ran("x", "x"), lost: true},
		"neither side replied":           {file: ran("d", "d"), lost: true},
		"the change fixes a panic":       {file: ran(".", "d")},
		"it may have restarted":          {side: baseline{restarted: true}, file: ran(".", "d"), lost: true},
		"a fixed holdout must not show":  {file: ran(".", "d"), hidden: true, lost: true},
	} {
		err := Check{}.CheckBaseline(t.Context(), c.side, Phase{Files: []wire.FileResult{c.file}, Hidden: c.hidden})
		if gap, _ := errors.AsType[decide.Gap](err); (gap.Code == decide.EvalIncomplete) != c.lost {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
