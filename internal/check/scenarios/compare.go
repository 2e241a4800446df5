package scenarios

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	hintRepeated = "It fails in the same run after every fresh start, and the baseline does not: look at how the service starts, " +
		"and at what earlier requests leave behind."
	hintUnsettled = "There was no time to tell this failure from a flake: raise [eval] budget_seconds."
	hintUsedUp    = "It fails on the baseline too, perhaps only as extra runs of earlier scenarios used up stock or a rate limit. " +
		"That could not be ruled out: set [eval] runs_per_scenario, or raise budget_seconds."
	hintInAll     = "Over all the scenarios, the change fails more often than the baseline."
	hintDoubtful  = "The baseline failed nowhere, and no fresh start has shown this failure to be chance."
	hintOnlyFirst = "Only the first run passes on either side: the scenario needs a reset hook or generated data."
)

// Phase is what the visible scenarios or the holdouts have shown.
type Phase struct {
	// Files are those that finished, of Total.
	Files  []wire.FileResult
	Total  int
	Keeper *Keeper
	Hidden bool
	// Features is what the visible scenarios have shown, if these are the holdouts.
	Features check.Features
}

// Comparison is a phase's results. It is public only for the visible scenarios.
type Comparison struct {
	// Scenarios has an entry for each file that loaded, in their order.
	Scenarios []result.Scenario
	Crashes   []Crash
	Features  check.Features
}

// Compare adds up the runs of a phase.
func (c Check) Compare(p Phase, given check.Given) (all Comparison) {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(file wire.FileResult) bool { return file.LoadError != nil })
	for _, file := range files {
		outcome, hint := outcomeOf(file, p.Total, given.Newer[file.Path])
		if isAwaited(file) {
			outcome, hint = p.awaitedOutcome(file)
		}
		s := describe(file, outcome)
		s.Quarantined, s.Hint, s.Intended = c.quarantined(file), hint, s.PR.Failed > 0 && given.Edited[file.Path]
		mayBeChance := outcome == decide.Flaky || outcome == decide.NewlyFlaky && !file.Failures().Worse(p.Total)
		if crash, found := p.Keeper.crashIn(file, s.Quarantined); found && !mayBeChance {
			all.Crashes, s.Intended = append(all.Crashes, crash), false // no edit makes a crash the new behaviour
		}
		all.Scenarios = append(all.Scenarios, s)
	}
	all.Features.Replaced = p.replace(files, all.Scenarios)
	if !p.Hidden {
		result.MarkOwed(all.Scenarios)
		all.Features.Built = result.Result{Scenarios: all.Scenarios}.BuiltFeatures()
	}
	reconsiderFlakes(files, all.Scenarios)
	if !slices.ContainsFunc(all.Crashes, func(crash Crash) bool { return crash.kind == exitKind }) {
		if crash, found := p.Keeper.strayExit(files); found {
			all.Crashes = append(all.Crashes, crash)
		}
	}
	return all
}

// WithCrashesAsFailures returns the scenarios with each crash as the regression of one, as holdouts can show no more than that.
func (all Comparison) WithCrashesAsFailures() []result.Scenario {
	scenarios := slices.Clone(all.Scenarios)
	if len(scenarios) == 0 {
		return nil
	}
	for _, crash := range all.Crashes {
		s := &scenarios[indexOrLast(scenarios, func(s result.Scenario) bool { return s.ID == crash.Scenario })]
		s.Outcome, s.Intended, s.Quarantined = decide.Regressed, false, false
		s.Failure = strings.TrimSpace(crash.Message() + "\n" + s.Failure)
	}
	return scenarios
}

// indexOrLast finds the scenario during which an exit was noticed. One that was noticed after them all is laid on the last.
func indexOrLast[T any](items []T, matches func(T) bool) int {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return i
	}
	return len(items) - 1
}

// Findings returns what the visible scenarios hold against the change.
func (all Comparison) Findings() (findings []decide.Finding) {
	for _, crash := range all.Crashes {
		found := crash.finding()
		if i := slices.IndexFunc(all.Scenarios, func(s result.Scenario) bool { return s.ID == found.Subject }); i >= 0 {
			found.File, found.Line = all.Scenarios[i].File, all.Scenarios[i].Line
		}
		findings = append(findings, found)
	}
	return append(findings, result.ScenarioFindings(all.Scenarios)...)
}

// outcomeOf adds up the runs of one of so many scenarios. newer says that it was added or changed after the baseline.
func outcomeOf(file wire.FileResult, scenarios int, newer bool) (_ decide.Outcome, hint string) {
	f := file.Failures()
	always, alwaysOnBaseline := f.OnChange() == f.Runs, f.OnBaseline() == f.Runs
	switch {
	case f.OnChange() == 0:
		return decide.Passed, ""
	case file.FreshStart == wire.UsedUp:
		return decide.NewlyFlaky, hintUsedUp
	case always && alwaysOnBaseline && newer:
		return decide.Skipped, ""
	case alwaysOnBaseline:
		return decide.AlreadyFailing, ""
	case always && f.Worse(scenarios):
		return decide.Regressed, ""
	case file.FreshStart == wire.Repeated:
		return decide.Regressed, hintRepeated
	case f.Worse(scenarios):
		return decide.NewlyFlaky, ""
	case !f.Settled(scenarios), file.FreshStart == wire.Pending:
		return decide.NewlyFlaky, hintUnsettled
	case always:
		return decide.NewlyFlaky, ""
	case onlyFirstPasses(file.Runs[wire.PR]) && onlyFirstPasses(file.Runs[wire.Baseline]):
		return decide.Flaky, hintOnlyFirst
	}
	return decide.Flaky, ""
}

// reconsiderFlakes looks at the scenarios together, as a fault that is spread over many may be too rare to show in any one.
func reconsiderFlakes(files []wire.FileResult, results []result.Scenario) {
	var change, baseline int
	for i, s := range results {
		if f, again := files[i].Failures(), files[i].Replayed; isCounted(s) && !isMostlyFailing(f) && s.Outcome != decide.Regressed {
			baseline += f.Baseline + again.Baseline
			if s.Outcome != decide.NewlyFlaky {
				change += f.Change + again.Change
			}
		}
	}
	for i, s := range results {
		switch f := files[i].Failures(); {
		case s.Outcome != decide.Flaky || s.Quarantined || f.Change <= f.Baseline:
		case chance.WorseInAll(change, baseline):
			results[i].Outcome, results[i].Hint = decide.NewlyFlaky, hintInAll
		case baseline == 0 && files[i].FreshStart == wire.Doubtful:
			results[i].Outcome, results[i].Hint = decide.NewlyFlaky, hintDoubtful
		}
	}
}

// isMostlyFailing reports a scenario that is broken on the baseline, and so says nothing of how noisy the service is.
func isMostlyFailing(f chance.Failures) bool { return 4*f.OnBaseline() > 3*f.Runs }

// describe gives a scenario that did not simply pass its counts, and its first failure if it has one.
func describe(file wire.FileResult, outcome decide.Outcome) result.Scenario {
	s := result.Scenario{ID: file.ID, Outcome: outcome}
	if outcome == decide.Passed {
		return s
	}
	f := file.Failures()
	s.Title, s.Priority, s.Tags, s.File = file.Meta.Title, decide.Priority(file.Meta.Priority), file.Meta.Tags, file.Path
	s.PR, s.Baseline = result.Runs{Total: f.Runs, Failed: f.OnChange()}, result.Runs{Total: f.Runs, Failed: f.OnBaseline()}
	if isAwaited(file) {
		s.Feature = file.Meta.Awaiting
	}
	if failure := FirstFailed(file).Failure; failure != nil {
		s.Failure, s.FailureClass, s.Line = failure.Text(), string(failure.Class), lineIn(file.Path, failure)
	}
	return s
}

func isCounted(s result.Scenario) bool { return !s.Quarantined && s.Outcome.Counts() }

func (c Check) quarantined(file wire.FileResult) bool { return slices.Contains(c.Quarantined, file.ID) }

// FirstFailed returns the first run that failed on the change, or else the first.
func FirstFailed(file wire.FileResult) wire.Run {
	runs := file.Runs[wire.PR]
	for _, run := range runs {
		if !run.Passed {
			return run
		}
	}
	return runs[0]
}

func onlyFirstPasses(runs []wire.Run) bool {
	return runs[0].Passed && wire.Failed(runs) == len(runs)-1
}

var lineNumber = lazyregexp.New(`^:(\d+):`)

// lineIn returns the line of the scenario's file that failed or that called the helper which did, or 0.
func lineIn(path string, failure *wire.Failure) int {
	if failure.Caller != nil {
		return failure.Caller.Line
	}
	m := lineNumber.FindStringSubmatch(strings.TrimPrefix(failure.Message, path))
	if m == nil {
		return 0
	}
	line, _ := strconv.Atoi(m[1])
	return line
}
