package mutation

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// markingSide only remembers whether it has a mutant.
type markingSide struct {
	side.Side
	mutated bool
}

func (s *markingSide) Amend(_ context.Context, a side.Amendment) error {
	s.mutated = len(a.Files) > 0
	return nil
}

// oneTest is a suite of one test, which fails as told.
type oneTest struct {
	runner
	fails func() bool
}

func (oneTest) startsService() bool      { return false }
func (oneTest) isUnreliable(string) bool { return false }

func (o oneTest) run(context.Context, part, func(string) bool) (check.RerunResult, error) {
	if o.fails() {
		return check.RerunResult{Failed: []check.Failure{{ID: "test", OneTest: true}}}, nil
	}
	return check.RerunResult{Passed: map[string]bool{"test": true}}, nil
}

var someMutant = sync.OnceValue(func() mutant {
	text := []byte("x = 1\n")
	parsed := source.Parse("a.py", text)
	return mutant{Fault: fault.In(parsed, text).Of(parsed.Root.Children[0])[0], path: "a.txt"}
})

// believed reports whether a test that has passed once, and then failed with a mutant, is taken to have noticed it.
func believed(t *testing.T, spare time.Duration, fails func(mutated bool) bool) bool {
	marking := &markingSide{mutated: true}
	s := &session{spare: spare, side: newAmender(Check{}, &check.Eval{PR: check.Side{Side: marking}})}
	su := newSuite(oneTest{fails: func() bool { return fails(marking.mutated) }})
	first := su.suspects(check.RerunResult{Failed: []check.Failure{{ID: "test", OneTest: true}}}, part{})
	for {
		found, err := s.confirm(t.Context(), su, someMutant(), part{}, first[0])
		if err != nil {
			t.Fatal(err)
		}
		if marking.mutated, s.side.unmutatedFor = true, nil; found != undecided || !fails(true) {
			return found == confirmed
		}
	}
}

func TestATestIsBelievedOnlyIfTheMutantMakesTheDifference(t *testing.T) {
	if !believed(t, -1, func(mutated bool) bool { return mutated }) {
		t.Error("a test that fails just with the mutant is not believed")
	}
	if believed(t, -1, func(bool) bool { return true }) || believed(t, -1, func(bool) bool { return false }) {
		t.Error("a test that does the same without the mutant is believed")
	}
}

func TestATestThatIsDownForAWhileIsNeverBelieved(t *testing.T) {
	for _, spare := range []time.Duration{-1, time.Hour} {
		for failures := range 30 {
			left := failures
			if believed(t, spare, func(bool) bool { left--; return left >= 0 }) {
				t.Errorf("with %s to spare, a test that fails %d more times and then recovers is believed", spare, failures)
			}
		}
	}
}

func TestHowOftenAFlakyTestIsBelieved(t *testing.T) {
	const evals = 20_000
	for spare, most := range map[time.Duration]float64{-1: 0.01, time.Hour: 0.001} {
		dice := rand.New(rand.NewPCG(1, 2))
		for _, rate := range []float64{0.1, 0.3, 0.43, 0.6, 0.9} {
			count := 0
			for range evals {
				fails := func(bool) bool { return dice.Float64() < rate }
				if !fails(false) && fails(true) && believed(t, spare, fails) {
					count++
				}
			}
			if share := float64(count) / evals; share > most {
				t.Errorf("with %s to spare, a test that fails %.0f%% of its runs is believed in %.2f%% of cases",
					spare, 100*rate, 100*share)
			}
		}
	}
}

func TestARebuildLeavesOutWhatOnlyFetches(t *testing.T) {
	for build, want := range map[string]string{
		"npm ci --include=dev":    "",
		"npm ci && npm run build": " true && npm run build",
		"go mod download\nmake\ngo test -exec true ./... >/dev/null 2>&1 || true # fills": " true \nmake\n true || true # fills",
		"go test -c -o unit .":          "go test -c -o unit .",
		"npm ci \\\n  --silent\n# done": "",
	} {
		if got := withoutFetching(build); got != want {
			t.Errorf("%q gives %q, want %q", build, got, want)
		}
	}
}
