package trust

import (
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// landingsAndIncidents counts the evals of merges, and returns the incidents' entries.
func landingsAndIncidents(w *world.World) (judged int, incidents []ledger.Entry) {
	for _, e := range w.Entries() {
		if e.Decision != nil && e.Decision.Landed {
			judged++
		}
		if e.Incident != nil {
			incidents = append(incidents, e)
		}
	}
	return judged, incidents
}

func clashingWorld(t *testing.T) *world.World {
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Land(world.Files{"routes/r1.json": `{"clashes": ["a", "b"]}`})
	return w
}

func wantIncident(p *world.Pull, landingsJudged int) {
	p.T.Helper()
	judged, incidents := landingsAndIncidents(p.World)
	if judged != landingsJudged || len(incidents) != 1 || incidents[0].PR != p.Number ||
		!strings.Contains(incidents[0].Incident.Reason, "regression") {
		p.T.Fatalf("%d landings were judged, and the incidents are %+v", judged, incidents)
	}
	if class := p.Samples()[p.Number]; class != trust.Bad {
		p.T.Errorf("it counts as %q", class)
	}
	p.WantNoWrites(func() { p.Run("sweep").WantExit(0) })
}

func TestAPushInTheInstantBeforeTheGatesMerge(t *testing.T) {
	need.Slow(t)
	w := clashingWorld(t)
	isMerge := func(path, _ string) bool { return strings.HasSuffix(path, "/merge") }
	w.Open(w.Harmless()).WantMerge(report.MergeMerged, "")

	w.Once(isMerge, func() { w.Land(w.Harmless()) })
	w.Open(w.Harmless()).WantMerge(report.MergeMerged, "")
	if judged, incidents := landingsAndIncidents(w); judged != 1 || len(incidents) > 0 {
		t.Errorf("after a merge as judged and a harmless race, %d landings were judged, and the incidents are %+v", judged, incidents)
	}

	p := w.Open(world.Files{"a": ""})
	w.Once(isMerge, func() { w.Land(world.Files{"b": ""}) })
	p.CI().WantExit(0, "warning: incident")
	wantIncident(p, 2)
}

func TestAPersonsMergeOfATreeThatNobodyJudged(t *testing.T) {
	need.Slow(t)
	w := clashingWorld(t)
	// Whoever merges this one has been told of its regression.
	known, p := w.Open(world.Breaking("r2")), w.Open(world.Files{"a": ""})
	known.CI().WantExit(2)
	p.CI("--auto-merge=false").Want("ALLOW")
	w.Land(world.Files{"b": ""})
	known.Merge("merge")
	p.Merge("rebase")
	w.Run("sweep").WantExit(0)
	wantIncident(p, 2)
}

func TestAMergeOfNothingEarnsNoTrust(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	change := w.Harmless()
	first, again := w.Open(change), w.Open(change)
	// GitHub calls all three merged once the last is, as their heads have then reached main.
	part := w.Open(w.Harmless())
	whole := w.OpenBranch("whole", w.Commit("whole", part.Head, w.Harmless()), "main", "")
	w.Git(w.Desk, "push", w.PushURL(), whole.Head+":refs/heads/copy")
	copied := w.OpenBranch("copy", whole.Head, "main", "")
	w.Run("sweep").WantExit(0)
	first.Merge("squash")
	again.Merge("merge")
	whole.Merge("merge")
	w.Run("sweep").WantExit(0)
	samples := w.Samples()
	if !part.Merged() || !copied.Merged() || len(samples) != 2 || samples[first.Number] != trust.Good ||
		samples[again.Number] != "" || samples[part.Number] != "" {
		t.Errorf("two changes gave the samples %v", samples)
	}
}

func TestTheGateGoesByGitHubsClock(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, skew := range []time.Duration{15 * time.Minute, -3 * time.Hour} {
		w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
		w.Pass(time.Second) // only then is the command one whose clock can be set
		w.Env["CLOCK_AHEAD"] = (time.Second + skew).String()
		p := w.Open(w.Harmless())
		p.CI().WantExit(1)
		w.Pass(5 * time.Second)
		w.Env["CLOCK_AHEAD"] = (6*time.Second + skew).String()
		p.Merge("squash")
		w.Run("sweep").WantExit(0)
		if samples := w.Samples(); samples[p.Number] != trust.Good {
			t.Errorf("with the clock off by %s, the samples are %v", skew, samples)
		}
	}
}
