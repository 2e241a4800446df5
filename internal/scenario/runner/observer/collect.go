package observer

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// collect reads one phase, and returns its results in the order of files. Its
// errors are fixed words, because what the runner sent may be a holdout's.
func (s *Session) collect(files []scenario.File, accept func(wire.FileResult)) ([]wire.FileResult, error) {
	position := make(map[string]int, len(files))
	for i, f := range files {
		position[f.ID] = i
	}
	results := make([]wire.FileResult, len(files))
	missing := func(r wire.FileResult) bool { return r.Digest == "" }
	for {
		report, err := s.child.receive()
		var fault string
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), report.PhaseEnd == evidence.OutOfBudget:
			return slices.DeleteFunc(results, missing), s.endedEarly()
		case err != nil:
			fault = "the runner sent something that is not a report"
		case report.Inspect != nil, report.Restart != nil:
			if s.answer(report) != nil {
				fault = "a side could not be kept up"
			}
		case report.Ran != nil && s.ran != nil && s.stage == inVisible:
			s.ran(report.Ran)
			s.child.send(wire.Input{Answer: &wire.Answer{}})
		case report.Recheck != nil:
			if i, given := position[report.Recheck.ID]; given && !missing(results[i]) {
				results[i].Provisional = report.Recheck.Provisional
			} else {
				fault = "the runner amended a result that it had not reported"
			}
		case report.Result != nil, report.Redone != nil:
			result, redone := *cmp.Or(report.Redone, report.Result), report.Redone != nil
			switch i, given := position[result.ID]; {
			case !given, !redone && !missing(results[i]), redone && (results[i].FreshStart != wire.UsedUp || result.LoadError != nil):
				fault = "the runner reported a scenario twice, or one that it was not given"
			case result.Digest != scenario.Digest(files[i].Source):
				fault = "the runner loaded other bytes than it was given"
			case !s.hasAllRuns(result, len(files)):
				fault = "the runner reported a scenario without all its runs"
			default:
				if results[i] = result; !redone {
					accept(result)
				}
			}
		case report.PhaseEnd == evidence.Finished && !slices.ContainsFunc(results, missing):
			return results, nil
		default:
			fault = "the runner left scenarios out"
		}
		if fault != "" {
			return slices.DeleteFunc(results, missing), s.abandon(fault)
		}
	}
}

// answer does what the runner asks of the sides.
func (s *Session) answer(question wire.Report) (err error) {
	var answer wire.Answer
	switch {
	case s.sides == nil:
		return errors.ErrUnsupported
	case question.Inspect != nil:
		answer.Exit, err = s.sides.Inspect(s.child.ctx, *question.Inspect)
	default:
		err = s.sides.Restart(s.child.ctx, question.Restart)
		answer.Targets = s.sides.Targets()
	}
	if err == nil {
		s.child.send(wire.Input{Answer: &answer})
	}
	return err
}

func (s *Session) hasAllRuns(result wire.FileResult, scenarios int) bool {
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
	return len(result.Runs) == 1 || result.OutOfTime || result.Failures().Need(scenarios) != chance.Run
}
