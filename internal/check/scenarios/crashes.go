package scenarios

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// The kinds of a service_exited finding.
const (
	exitKind  = "exit"
	panicKind = "panic"
)

// crashesByChance is how unlikely the change's excess of crashes must be, where the baseline has some too.
const crashesByChance = 0.002

// Crash is an exit or a panic of the change's service, where the baseline's has none.
type Crash struct {
	// Scenario is the one that causes it. If Stray, it is only the one that was running, or "" if all had run.
	Scenario string
	Stray    bool
	kind     string
	how      string
}

// Message says what happened, and when.
func (c Crash) Message() string {
	switch {
	case !c.Stray:
		return fmt.Sprintf("%s in the scenario %s", c.how, c.Scenario)
	case c.Scenario == "":
		return c.how + " after its last reply"
	}
	return fmt.Sprintf("%s during or shortly before the scenario %s, which does not cause that by itself", c.how, c.Scenario)
}

func (c Crash) finding() decide.Finding {
	key := decide.Key{Code: decide.ServiceExited, Kind: c.kind}
	if c.Stray {
		key.Digest = decide.Digest(c.how) // which scenario was running is chance
	} else {
		key.Subject = c.Scenario
	}
	return decide.Finding{Key: key, Message: c.Message()}
}

func moreOnChange(pr, baseline int) bool {
	return pr > 0 && (baseline == 0 || chance.OfExcess(pr, baseline) < crashesByChance)
}

// crashIn returns the crash that a scenario causes, given that its failures are not chance.
func (k *Keeper) crashIn(file wire.FileResult, quarantined bool) (Crash, bool) {
	pr, baseline := file.Runs[wire.PR], file.Runs[wire.Baseline]
	if moreOnChange(count(pr, wire.Run.Exited), count(baseline, wire.Run.Exited)) {
		return Crash{Scenario: file.ID, kind: exitKind, how: pr[slices.IndexFunc(pr, wire.Run.Exited)].Exit}, true
	}
	// A server that recovers from a handler's panic drops the connection, or answers 500 and prints the trace.
	dropped := func(run wire.Run) bool { return !run.Passed && run.Disconnected() }
	explains := func(panicked func(wire.Run) bool) bool {
		if file.FreshStart == wire.Repeated && 2*wire.Failed(pr) < len(pr) {
			return !quarantined && panicked(FirstFailed(file)) // the few later ones may be chance
		}
		return !quarantined && 2*count(pr, panicked) >= wire.Failed(pr)
	}
	if explains(dropped) && moreOnChange(count(pr, dropped), count(baseline, dropped)) {
		return Crash{Scenario: file.ID, kind: panicKind, how: "the service dropped a connection, as after a panic,"}, true
	}
	traces := k.sides[wire.PR].traces
	known := slices.Concat(append(slices.Collect(maps.Values(k.sides[wire.Baseline].traces)), traces[""])...)
	if explains(wire.Run.FailedWith500) && hasOther(traces[file.ID], known) {
		return Crash{Scenario: file.ID, kind: panicKind, how: "the service printed a stack trace and answered 500"}, true
	}
	return Crash{}, false
}

// strayExit returns the change's first exit, unless the baseline has about as many. It is for when no one scenario causes them.
func (k *Keeper) strayExit(files []wire.FileResult) (Crash, bool) {
	// A scenario that is known to end the baseline explains the exits that it ran into, and excuses no other.
	explained := func(e exit) bool {
		return slices.ContainsFunc(files, func(file wire.FileResult) bool {
			return slices.Contains(e.during, file.ID) && every(file.Runs[wire.Baseline], wire.Run.Exited)
		})
	}
	unexplained := func(side int) []exit { return slices.DeleteFunc(slices.Clone(k.sides[side].exits), explained) }
	exits := unexplained(wire.PR)
	if !moreOnChange(len(exits), len(unexplained(wire.Baseline))) {
		return Crash{}, false
	}
	crash := Crash{Scenario: exits[0].during[0], kind: exitKind, how: exits[0].how}
	caused := slices.ContainsFunc(files, func(file wire.FileResult) bool {
		return file.ID == crash.Scenario && slices.ContainsFunc(file.Runs[wire.PR], wire.Run.Exited)
	})
	// A side that cannot be started again gives no way to try the scenario by itself.
	untried := k.sides[wire.PR].lost != nil && crash.Scenario != ""
	crash.Stray = !caused && !untried
	return crash, true
}
