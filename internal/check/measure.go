package check

import (
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
)

// Measure gathers what the checks run of one side. The coverage check sets it up in its Prepare, and reads it in its turn.
type Measure struct {
	// Files are those that changed on the side.
	Files []changed.File
	// Probe is nil if it could watch none of the files.
	Probe *probe.Probe
	// Reported is what the commands' own coverage reports say.
	Reported profile.Profile
	// Lines are the shell lines that ran with the probe: the commands, and a process backend's service.
	Lines []string
	// Scenarios says what the service reached during each visible scenario, by its id; under "", while it started.
	// It is empty unless the probe watched the service.
	Scenarios map[string]probe.Reached
	// Texts are looked for in the replies to the visible scenarios. Each is true once it has been found.
	Texts map[string]bool
}

// Measures holds nil for a side of which no line has to have run.
type Measures struct{ PR, Baseline *Measure }
