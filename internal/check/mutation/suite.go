package mutation

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

// A run with a mutant is stopped after slack and slowdown times what it should take.
const (
	slack    = 5 * time.Second
	slowdown = 3
)

// runner runs parts of the team's tests, or of the scenarios, on the change's side as it is.
type runner interface {
	// reaching returns the part that reached a spot, if any did.
	reaching(spot) (part, bool)
	// run may end at the first failure that counts.
	run(ctx context.Context, p part, counts func(id string) bool) (check.RerunResult, error)
	// startsService is true if a run starts the side, which then has to be amended anew for the next.
	startsService() bool
	// isUnreliable reports whether something failed in the earlier checks.
	isUnreliable(id string) bool
}

// part is some tests or some scenarios, or all if it names none.
type part struct {
	tests     []probe.Test
	scenarios []string
	// only, if set, is the failure that the run is to look for.
	only string
	// patient lifts the limit on its time, as far as the config allows.
	patient bool
	// failFast lets a command end at its first failure.
	failFast bool
}

// suite is a runner, with what its runs have shown.
type suite struct {
	runner
	// files stand in for the change's own, or remove them, while it runs.
	files     map[string][]byte
	standings map[string]*standing
	// rebuilds says, by a file's path, how much has to be built for a fault in it to arrive.
	rebuilds map[string]rebuild
	// whole is true once a part of it has not run as it should. sound lists the parts that have.
	whole bool
	sound map[string]bool
	// leavesState is true once a run has failed on what the one before had left. Each then gets the side afresh.
	leavesState bool
}

func newSuite(r runner) *suite {
	return &suite{runner: r, standings: map[string]*standing{}, rebuilds: map[string]rebuild{}, sound: map[string]bool{}}
}

func (su *suite) reaches(at spot) bool {
	_, found := su.reaching(at)
	return found
}

func (su *suite) isScenarios() bool {
	_, is := su.runner.(*scenarioRunner)
	return is
}

// adapt is called when a test fails with no mutant, on a used side or a fresh one. The way it was run may be to blame, as it may
// need a clean tree, or what other tests do before it. It reports whether there was such a way left to give up.
func (su *suite) adapt(onUsedSide bool) bool {
	way := &su.whole
	if onUsedSide {
		way = &su.leavesState
	}
	if su.isScenarios() || *way {
		return false
	}
	*way = true
	return true
}

// needsFreshSide reports whether each run has to have the side amended anew.
func (su *suite) needsFreshSide() bool { return su.startsService() || su.leavesState }

// gainsByFailingFast is true of a slow command until one of its tests is proven. To find that one again saves more.
func (su *suite) gainsByFailingFast() bool {
	c, isCommand := su.runner.(*commandRunner)
	hasProven := slices.ContainsFunc(slices.Collect(maps.Values(su.standings)), func(s *standing) bool { return s.proven })
	if !isCommand || c.Took < slowSuite || !c.Entry.Format.ListsTests() || hasProven {
		return false
	}
	canFailFast := func(t probe.Test) bool { return t.Runner == probe.GoTest || t.Runner == probe.Pytest }
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.Trace)), canFailFast)
}

// counts is false for what has failed with no mutant.
func (su *suite) counts(id string) bool {
	known := su.standings[id]
	return !su.isUnreliable(id) && (known == nil || !known.flaky)
}
