package check

import "github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"

// AddedScenarios are those that the change brings along. Its author wrote them, so they run only on its own side.
type AddedScenarios struct {
	// Job runs them, with no secret and no other origin.
	Job wire.Job
	// Admitted are the runs of those that count.
	Admitted []wire.FileResult
}
