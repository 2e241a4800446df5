package wire

import (
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// Exploration makes a job one of varying its scenarios' requests. Such a job has no phases and no journal: its one result is [Explored].
type Exploration struct {
	// Search is the time for trying variations, and Confirm the further time for confirming and shrinking their differences.
	Search     time.Duration   `json:"search"`
	Confirm    time.Duration   `json:"confirm"`
	Dictionary vary.Dictionary `json:"dictionary"`
	// Far holds the ids of the scenarios that are known to run nothing near the change. The job lists the nearest first.
	Far map[string]bool `json:"far,omitempty"`
	// Fulfilled holds the ids of the scenarios that pass on the change alone. What is Expected for their features is not reported.
	Fulfilled map[string]bool `json:"fulfilled,omitempty"`
	Expected  diff.Expected   `json:"expected,omitempty"`
}

// Explored is what an exploration did and found.
type Explored struct {
	// Scenarios counts those that could be replayed, and Variations the varied requests that both sides got.
	Scenarios  int `json:"scenarios"`
	Variations int `json:"variations"`
	// OutOfTime is true if there was more to try.
	OutOfTime bool             `json:"out_of_time,omitempty"`
	Changes   []ExploredChange `json:"changes,omitempty"`
}

// ExploredChange is a change, and the path of the scenario whose request was varied.
type ExploredChange struct {
	diff.Change
	File string `json:"file"`
}
