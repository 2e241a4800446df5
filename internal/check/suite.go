package check

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Suite is a command of the team's tests that has passed some on the change. The mutation check runs parts of it again.
type Suite struct {
	Entry config.Check
	// Trace says what its tests reached of the changed files.
	Trace probe.Trace
	// Took is how long a whole run lasts.
	Took time.Duration
	// Unreliable holds the ids of all that failed in any run, on any side.
	Unreliable map[string]bool
	// Rerun runs the command on the change's side as it is now. If the command uses the service, it starts that first.
	Rerun func(context.Context, Rerun) (RerunResult, error)
}

// Rerun says which part of a suite to run. A runner may run more.
type Rerun struct {
	// Tests are all, if there are none. Only, if set, narrows them to a test that has failed in an earlier rerun.
	Tests []probe.Test
	Only  string
	// EachTest has Go's tests run one by one, for the trace's sake. The result is then empty.
	EachTest bool
	// FailFast lets go test and pytest end at their first failure.
	FailFast bool
	Timeout  time.Duration
}

// RerunResult is how some tests or scenarios fared.
type RerunResult struct {
	Failed []Failure
	// Passed holds the ids of tests that did.
	Passed map[string]bool
	// Stopped is true if the run took too much time or memory. Nothing else is then known.
	Stopped bool
}

// Failure is a test that failed or, if it is not OneTest, a group that failed with no test to blame.
type Failure struct {
	ID      string
	OneTest bool
	// Crashed is true if an error ended it, and no assertion.
	Crashed bool
}
