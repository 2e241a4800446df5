package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// ran reads each side's runs: "." passed, "x" failed, "5" got a 500, "d" lost its connection, and "e" ended the service.
func ran(pr, baseline string) wire.FileResult {
	file := wire.FileResult{ID: "s", Path: "s.lua", Runs: make([][]wire.Run, 2)}
	for i, letters := range []string{wire.PR: pr, wire.Baseline: baseline} {
		for _, letter := range letters {
			run := wire.Run{Failure: &wire.Failure{Class: "assertion", Message: "s.lua:7: wrong"}}
			switch letter {
			case '.':
				run = wire.Run{Passed: true}
			case '5':
				run.ServerError = true
			case 'e':
				run.Exit = "it exited"
				fallthrough
			case 'd':
				run.NoReply = httpclient.Disconnected
			}
			file.Runs[i] = append(file.Runs[i], run)
		}
	}
	return file
}

func named(id string, file wire.FileResult) wire.FileResult {
	file.ID, file.Path = id, id+".lua"
	return file
}

// of pads runs to a length with their last letter.
func of(length int, runs string) string {
	return runs + strings.Repeat(runs[len(runs)-1:], length-len(runs))
}

// phaseOf has a keeper that has seen the exits in the files' runs.
func phaseOf(files ...wire.FileResult) Phase {
	keeper := NewKeeper(&check.Side{Side: &fakeSide{}}, &check.Side{Side: &fakeSide{}})
	for _, file := range files {
		for i, runs := range file.Runs {
			for range count(runs, wire.Run.Exited) {
				keeper.sides[i].exits = append(keeper.sides[i].exits, exit{"it exited", []string{file.ID}})
			}
		}
	}
	return Phase{Files: files, Total: len(files), Keeper: keeper}
}

func TestRunsAddUpToAnOutcome(t *testing.T) {
	for _, c := range []struct {
		pr, baseline string
		fresh        wire.FreshStart
		newer        bool
		want         decide.Outcome
	}{
		{pr: "...", baseline: "...", want: decide.Passed},
		{pr: "...", baseline: "xxx", want: decide.Passed},
		{pr: "xxx", baseline: "xxx", newer: true, want: decide.Skipped},
		{pr: "xxx", baseline: "xxx", want: decide.AlreadyFailing},
		{pr: "xxx", baseline: "xxx", fresh: wire.UsedUp, want: decide.NewlyFlaky},
		{pr: "x..", baseline: "xxx", newer: true, want: decide.AlreadyFailing},
		{pr: "xxxxxx", baseline: "......", newer: true, want: decide.Regressed},
		{pr: "x", baseline: ".", want: decide.NewlyFlaky},
		{pr: of(80, "x"), baseline: of(80, "............x"), want: decide.Regressed},
		{pr: of(20, "x"), baseline: of(20, "...x"), want: decide.NewlyFlaky},
		{pr: of(240, "x"), baseline: of(240, "...x"), want: decide.NewlyFlaky},
		{pr: of(30, "xxxxxxxxxxx."), baseline: of(30, "."), want: decide.NewlyFlaky},
		{pr: of(240, "xxxx."), baseline: of(240, "."), want: decide.NewlyFlaky},
		{pr: of(240, "xxx."), baseline: of(240, "."), want: decide.Flaky},
		{pr: of(80, "xxxx."), baseline: of(80, "....xx."), want: decide.Flaky},
		{pr: "x..", baseline: "x..", want: decide.Flaky},
		{pr: "x..", baseline: "...", want: decide.NewlyFlaky},
		{pr: of(80, "x."), baseline: of(80, "."), want: decide.Flaky},
		{pr: of(80, "x."), baseline: of(80, "."), fresh: wire.Repeated, want: decide.Regressed},
		{pr: of(80, "x."), baseline: of(80, "."), fresh: wire.Pending, want: decide.NewlyFlaky},
		{pr: of(80, "x."), baseline: of(80, "."), fresh: wire.Doubtful, want: decide.NewlyFlaky},
		{pr: of(80, "xx."), baseline: of(80, "..x."), fresh: wire.Doubtful, want: decide.Flaky},
	} {
		file := ran(c.pr, c.baseline)
		file.FreshStart = c.fresh
		got := Check{}.Compare(phaseOf(file), check.Given{Newer: map[string]bool{file.Path: c.newer}})
		if got.Scenarios[0].Outcome != c.want || len(got.Crashes) > 0 {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestRareFailuresAreAddedUpOverTheScenarios(t *testing.T) {
	lone, onBaseline, broken := ran(of(80, ".x."), of(80, ".")), ran("...", ".x."), ran("...", "xxx")
	again := lone
	again.Replayed.Change = 3
	for name, c := range map[string]struct {
		files []wire.FileResult
		want  decide.Outcome
	}{
		"three":                          {[]wire.FileResult{lone, lone, lone}, decide.Flaky},
		"four":                           {[]wire.FileResult{lone, lone, lone, lone}, decide.NewlyFlaky},
		"three of them on fresh sides":   {[]wire.FileResult{again}, decide.NewlyFlaky},
		"four, and one on the baseline":  {[]wire.FileResult{lone, lone, lone, lone, onBaseline}, decide.Flaky},
		"four, and a scenario is mended": {[]wire.FileResult{lone, lone, lone, lone, broken}, decide.NewlyFlaky},
		"16, and one on the baseline":    {[]wire.FileResult{again, again, again, again, onBaseline}, decide.NewlyFlaky},
	} {
		if got := (Check{}).Compare(phaseOf(c.files...), check.Given{}).Scenarios[0]; got.Outcome != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFailureSaysWhereItIsAndWhetherItCounts(t *testing.T) {
	edited := check.Given{Edited: map[string]bool{"s.lua": true}}
	s := Check{Quarantined: []string{"s"}}.Compare(phaseOf(ran(".xx", ".xx")), edited).Scenarios[0]
	if s.File != "s.lua" || s.Line != 7 || s.PR.Failed != 2 || !s.Intended || !s.Quarantined || !strings.Contains(s.Hint, "reset hook") {
		t.Errorf("got %+v", s)
	}
	inHelper := ran("xxx", "...")
	inHelper.Runs[wire.PR][0].Failure = &wire.Failure{Message: "lib/h.lua:3: wrong", Caller: &wire.Caller{Path: "s.lua", Line: 9}}
	if s := (Check{}).Compare(phaseOf(inHelper), edited).Scenarios[0]; s.Line != 9 {
		t.Errorf("got %+v", s)
	}
}

func TestWhichFailuresAreCrashes(t *testing.T) {
	const trace = "a trace"
	stray := func(sides ...int) func(*Keeper) {
		return func(k *Keeper) {
			for _, i := range sides {
				k.sides[i].exits = append(k.sides[i].exits, exit{"it exited", []string{"other"}})
			}
		}
	}
	atEveryStart := func(runs string) wire.FileResult {
		file := ran(of(30, runs), of(30, "."))
		file.FreshStart = wire.Repeated
		return file
	}
	printed := func(side int, during string) func(*Keeper) {
		return func(k *Keeper) {
			k.sides[wire.PR].traces["s"], k.sides[side].traces[during] = []string{trace}, []string{trace}
		}
	}
	for name, c := range map[string]struct {
		file wire.FileResult
		seen func(*Keeper)
		want string
	}{
		"an exit":                             {file: ran("eee", "..."), want: "exit s"},
		"an exit where the baseline is wrong": {file: ran("eee", "xxx"), want: "exit s"},
		"one exit in many runs":               {file: ran(of(80, "e."), of(80, ".")), want: "exit s"},
		"exits that both sides have at times": {file: ran(of(80, "ee."), of(80, "..e."))},
		"an exit that no scenario causes":     {file: ran("...", "..."), seen: stray(wire.PR), want: "exit "},
		"such an exit on both sides":          {file: ran("...", "..."), seen: stray(wire.PR, wire.Baseline)},
		"one exit mended, and another made":   {file: ran("...", "eee"), seen: stray(wire.PR), want: "exit "},
		"a shared exit, and another made":     {file: ran("eee", "eee"), seen: stray(wire.PR), want: "exit "},
		"a shared exit that another ran into": {file: ran("eee", "eee"), seen: func(k *Keeper) {
			k.sides[wire.PR].exits[0].during = []string{"other", "s"}
		}},
		"a dropped connection":                 {file: ran("dddddd", "......"), want: "panic s"},
		"a regression, and one drop by chance": {file: ran("xxdxxx", "......")},
		"a lone drop":                          {file: ran(of(80, "d."), of(80, "."))},
		"a drop that there was no time to try": {file: ran("d..", "...")},
		"drops in a third of the runs":         {file: ran(of(33, "ddddddddddd."), of(33, ".")), want: "panic s"},
		"a drop at every start":                {file: atEveryStart("d.x.x."), want: "panic s"},
		"a wrong first answer, and a drop":     {file: atEveryStart("x.d.")},
		"a plain 500":                          {file: ran("555555", "......")},
		"a 500 with a new trace":               {file: ran("555555", "......"), seen: printed(wire.PR, "s"), want: "panic s"},
		"a trace that the baseline prints too": {file: ran("555555", "......"), seen: printed(wire.Baseline, "other")},
		"a trace from the start":               {file: ran("555555", "......"), seen: printed(wire.PR, "")},
	} {
		phase := phaseOf(c.file)
		if c.seen != nil {
			c.seen(phase.Keeper)
		}
		compared, got := Check{}.Compare(phase, check.Given{Edited: map[string]bool{"s.lua": true}}), ""
		for _, f := range compared.Findings() {
			if f.Code == decide.ServiceExited && f.Verdict() == decide.Block {
				got += fmt.Sprint(f.Kind, " ", f.Subject)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if hidden := compared.WithCrashesAsFailures()[0]; c.want != "" && (hidden.Outcome != decide.Regressed || hidden.Intended) {
			t.Errorf("%s: as a holdout, it is %+v", name, hidden)
		}
	}
}

func TestQuarantineDoesNotExcuseAnExit(t *testing.T) {
	for runs, want := range map[string]int{"eee": 1, "ddd": 0, "xxx": 0} {
		if got := (Check{Quarantined: []string{"s"}}).Compare(phaseOf(ran(runs, "...")), check.Given{}).Findings(); len(got) != want {
			t.Errorf("%s: got %+v", runs, got)
		}
	}
}
