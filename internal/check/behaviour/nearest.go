package behaviour

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/behaviour/dictionary"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	unreached = math.MaxInt
	// slowRun is the time above which a scenario goes last, as it takes that long for each variation.
	slowRun = time.Second
)

// nearestFirst lists the scenarios that can pass on both sides or are fulfilled, by how near the change they ran. far holds
// those that are known to have run nothing near it.
func nearestFirst(e *check.Eval, files []changed.File, near dictionary.Lines) (listed []scenario.File, far map[string]bool) {
	var reached map[string]probe.Reached
	if e.Measures.PR != nil {
		reached = e.Measures.PR.Scenarios
	}
	distances, slow, passed := map[string]int{}, map[string]int{}, func(run wire.Run) bool { return run.Passed }
	fulfilled := fulfilledIn(e)
	for _, ran := range e.Counted {
		if fulfilled[ran.ID] || slices.ContainsFunc(ran.Runs[wire.PR], passed) && slices.ContainsFunc(ran.Runs[wire.Baseline], passed) {
			distances[ran.ID] = distance(reached[ran.ID], near)
			if !slices.ContainsFunc(ran.Runs[wire.Baseline], func(run wire.Run) bool { return run.Elapsed < slowRun }) {
				slow[ran.ID] = 1
			}
		}
	}
	far = map[string]bool{}
	for _, file := range e.Given.Set.Visible {
		if d, found := distances[file.ID]; found {
			listed, far[file.ID] = append(listed, file), d == unreached
		}
	}
	slices.SortStableFunc(listed, func(a, b scenario.File) int {
		return cmp.Or(cmp.Compare(slow[a.ID], slow[b.ID]), cmp.Compare(distances[a.ID], distances[b.ID]))
	})
	if !isAllWatched(files, near) || !slices.ContainsFunc(listed, func(file scenario.File) bool { return !far[file.ID] }) {
		far = nil
	}
	return listed, far
}

func distance(reached probe.Reached, near dictionary.Lines) int {
	least := unreached
	for path, lines := range reached {
		for line := range lines {
			if d, isNear := near[path][line]; isNear {
				least = min(least, d)
			}
		}
	}
	return least
}

// isAllWatched reports whether the probe, which watches the edited code, would have seen a scenario come near any of the change.
func isAllWatched(files []changed.File, near dictionary.Lines) bool {
	watched := map[string]bool{}
	for _, f := range files {
		watched[f.Path] = watched[f.Path] || !f.OnBaseline && f.Source != nil && probe.Measures(f.Path)
	}
	for path := range near {
		if !watched[path] {
			return false
		}
	}
	return !slices.ContainsFunc(files, func(f changed.File) bool { return !watched[f.Path] })
}
