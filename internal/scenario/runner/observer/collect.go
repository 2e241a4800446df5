package observer

import (
	"errors"
	"io"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// collect reads one phase, and returns its results in the order of files. Its
// errors are fixed words, because what the runner sent may be a holdout's.
func (s *Session) collect(files []scenario.File, accept func(wire.FileResult)) ([]wire.FileResult, error) {
	awaited := make(map[string]int, len(files))
	for i, f := range files {
		awaited[f.ID] = i
	}
	results := make([]wire.FileResult, len(files))
	finished := func() []wire.FileResult {
		return slices.DeleteFunc(results, func(r wire.FileResult) bool { return r.Digest == "" })
	}
	for received := 0; ; received++ {
		report, err := s.child.receive()
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), report.PhaseEnd == evidence.OutOfBudget:
			return finished(), s.endedEarly()
		case err != nil:
			return finished(), s.abandon("the runner sent something that is not a report")
		case report.Result == nil && report.PhaseEnd == evidence.Finished && received == len(files):
			return results, nil
		case report.Result == nil:
			return finished(), s.abandon("the runner left scenarios out")
		}
		result := *report.Result
		i, ok := awaited[result.ID]
		switch {
		case !ok:
			return finished(), s.abandon("the runner reported a scenario twice, or one that it was not given")
		case result.Digest != scenario.Digest(files[i].Source):
			return finished(), s.abandon("the runner loaded other bytes than it was given")
		case !s.hasAllRuns(result):
			return finished(), s.abandon("the runner reported a scenario without all its runs")
		}
		delete(awaited, result.ID)
		results[i] = result
		accept(result)
	}
}

func (s *Session) hasAllRuns(result wire.FileResult) bool {
	if result.LoadError != nil {
		return len(result.Runs) == 0
	}
	if len(result.Runs) != len(s.job.Targets) {
		return false
	}
	unclear := func(run wire.Run) bool { return run.Passed != (run.Failure == nil) }
	for _, runs := range result.Runs {
		if len(runs) < s.job.Runs || len(runs) != len(result.Runs[wire.PR]) || slices.ContainsFunc(runs, unclear) {
			return false
		}
	}
	return !result.NeedsRerun()
}
