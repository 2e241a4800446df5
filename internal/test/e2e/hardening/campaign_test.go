package hardening

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// planned returns what devtool asks for, or else the test's own plan. The findings are saved when the test ends.
func planned(t *testing.T, plan harden.Plan) (harden.Plan, *harden.Findings) {
	plan.Dir, plan.Deadline = t.ArtifactDir(), time.Now().Add(time.Hour)
	if text, asked := os.LookupEnv(harden.PlanVariable); asked {
		if err := json.Unmarshal([]byte(text), &plan); err != nil {
			t.Fatal(err)
		}
	}
	findings := harden.NewFindings(plan.Cases)
	t.Cleanup(func() {
		world.WriteFiles(t, plan.Dir, world.Files{harden.FindingsFile: string(world.Must(json.Marshal(findings)))})
		for _, mismatch := range findings.Mismatches {
			t.Error(mismatch)
		}
	})
	return plan, findings
}

var errHarness = errors.New("the harness failed")

// tryHistory tells a broken promise, which it returns, from a failure of the harness, which fails the test.
func tryHistory(t *testing.T, name string, h harden.History) (p *play, _ error) {
	if !t.Run(name, func(t *testing.T) { p = playHistory(t, h) }) || p == nil {
		return nil, fmt.Errorf("%w in %s: %s", errHarness, name, world.Must(json.Marshal(h)))
	}
	return p, nil
}

func readReproducer(t *testing.T, path string) (r harden.Reproducer) {
	if err := json.Unmarshal([]byte(world.ReadFile(path)), &r); err != nil || len(r.History.Ops) == 0 {
		t.Fatalf("%s is no reproducer: %v", path, err)
	}
	return r
}

func TestCampaign(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	plan, findings := planned(t, harden.Plan{Seed: 1, Cases: 8, Ops: 10, Jobs: harden.UsualJobs()})
	var mu sync.Mutex
	lanes, ctx := errgroup.WithContext(t.Context())
	lanes.SetLimit(plan.Jobs)
	for i := 0; i < plan.Cases && ctx.Err() == nil && time.Now().Before(plan.Deadline); i++ {
		name, h := fmt.Sprintf("%d-%d", plan.Seed, i), harden.Generate(plan.Seed, i, plan.Ops)
		if plan.Replay != "" {
			name, h = "replay", readReproducer(t, plan.Replay).History
		}
		lanes.Go(func() error {
			p, err := tryHistory(t, name, h)
			if err != nil {
				return err
			}
			var mismatches []string
			if p.mismatch != nil {
				path := filepath.Join(plan.Dir, name+".json")
				if err := saveReduced(t, path, harden.Reproducer{Mismatch: *p.mismatch, History: h}); err != nil {
					return err
				}
				mismatches = []string{fmt.Sprintf("%s: %s (reproducer: %s)", p.mismatch.Promise, p.mismatch.Detail, path)}
			}
			mu.Lock()
			defer mu.Unlock()
			findings.Complete(name, p.observed)
			findings.Mismatches = append(findings.Mismatches, mismatches...)
			for what, n := range p.tally {
				findings.Tally[what] += n
			}
			return nil
		})
	}
	if err := lanes.Wait(); err != nil {
		t.Error(err)
	}
}

func saveReduced(t *testing.T, path string, r harden.Reproducer) (err error) {
	r.History, err = harden.Reduce(r.History, func(shorter harden.History) (bool, error) {
		p, err := tryHistory(t, "reducing", shorter)
		same := err == nil && p.mismatch != nil && p.mismatch.Promise == r.Promise
		if same {
			r.Mismatch = *p.mismatch
		}
		return same, err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(world.Must(json.MarshalIndent(r, "", "  ")), '\n'), 0o644)
}

func TestKeptHistories(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	paths := world.GlobIn("testdata/histories", "*.json")
	if len(paths) == 0 {
		t.Fatal("testdata/histories is empty")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			p := playHistory(t, readReproducer(t, path).History)
			t.Logf("the gate did %q", p.observed)
			if p.mismatch != nil {
				t.Errorf("%+v", *p.mismatch)
			}
		})
	}
}
