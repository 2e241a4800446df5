package scenarios

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// flakeMargin is how many more runs must fail on the change than on the
// baseline before the flake is put down to the change.
const flakeMargin = 4

// outcomeOf adds up a scenario's runs. newer says that the scenario was added
// or changed after the baseline.
func outcomeOf(file wire.FileResult, newer bool) decide.Outcome {
	pr, baseline := file.Runs[wire.PR], file.Runs[wire.Baseline]
	failedPR, failedBaseline := wire.Failed(pr), wire.Failed(baseline)
	alwaysPR, alwaysBaseline := failedPR == len(pr), failedBaseline == len(baseline)
	switch {
	case failedPR == 0:
		return decide.Passed
	case alwaysPR && alwaysBaseline && newer:
		return decide.Skipped
	case alwaysBaseline:
		return decide.AlreadyFailing
	case alwaysPR && 2*failedBaseline < len(baseline):
		return decide.Regressed
	case failedPR-failedBaseline >= flakeMargin, wire.TimedOut(pr) && !wire.TimedOut(baseline):
		return decide.NewlyFlaky
	}
	return decide.Flaky
}

// Compare returns a scenario's result. It is public only for a visible one.
func (c Check) Compare(file wire.FileResult, given check.Given) result.Scenario {
	s := result.Scenario{ID: file.ID, Outcome: outcomeOf(file, given.Newer[file.Path]), Quarantined: c.quarantined(file)}
	if s.Outcome == decide.Passed {
		return s
	}
	pr, baseline := file.Runs[wire.PR], file.Runs[wire.Baseline]
	s.Title, s.Priority, s.Tags = file.Meta.Title, decide.Priority(file.Meta.Priority), file.Meta.Tags
	s.PR = result.Runs{Total: len(pr), Failed: wire.Failed(pr)}
	s.Baseline = result.Runs{Total: len(baseline), Failed: wire.Failed(baseline)}
	s.File, s.Intended = file.Path, given.Edited[file.Path]
	failure := FirstFailed(file).Failure
	s.Failure, s.FailureClass, s.Line = failure.Text(), string(failure.Class), lineIn(file.Path, failure.Message)
	if s.Outcome == decide.Flaky && onlyFirstPasses(pr) && onlyFirstPasses(baseline) {
		s.Hint = "Only the first run passes on either side: the scenario needs a reset hook or generated data."
	}
	return s
}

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

var lineNumber = regexp.MustCompile(`^:(\d+):`)

// lineIn returns the line of path that a message starts with, or 0.
func lineIn(path, message string) int {
	m := lineNumber.FindStringSubmatch(strings.TrimPrefix(message, path))
	if m == nil {
		return 0
	}
	line, _ := strconv.Atoi(m[1])
	return line
}
