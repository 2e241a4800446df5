package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestASampleOfTheFlakeCampaign(t *testing.T) {
	need.Slow(t)
	world.NeedSandbox(t)
	var table strings.Builder
	campaign := flakeCampaign{seed: 1, evals: 4, jobs: 2, cases: []string{"harmless-1", "fault-at-start"}, out: &table}
	// One harmless change in so few may be stopped by chance, which misses the goal.
	if err := campaign.run(tree{t.Context(), world.ProjectRoot, nil, t.TempDir()}); err != nil && !errors.Is(err, errMissedGoal) {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`harmless-1 +[01] of 4 .*\nfault-at-start +4 of 4 .*regression`).MatchString(table.String()) {
		t.Errorf("got\n%s", &table)
	}
}

func TestStopsAreCountedOnceForEachEval(t *testing.T) {
	stopped, reasons := tallyStops([][]string{nil, {"regression", "low_confidence", "regression"}, {"regression"}})
	if want := "low_confidence 1, regression 2"; stopped != 2 || reasons != want {
		t.Errorf("got %d and %q, want 2 and %q", stopped, reasons, want)
	}
}

func TestASeedFixesEachEvalOfTheFlakeCampaign(t *testing.T) {
	c := flakeCases[2]
	first, again, next := c.draw(1, 0), c.draw(1, 0), c.draw(1, 1)
	if first != again || first == c.draw(2, 0) || first.baseline.Seed == first.change.Seed || first.requests != 1 || next.requests != 5 {
		t.Errorf("got %+v, %+v and then %+v", first, again, next)
	}
}
