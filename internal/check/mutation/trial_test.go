package mutation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// blindTest runs every line, and notices nothing.
type blindTest struct{ oneTest }

func (blindTest) reaching(spot) (part, bool) { return part{}, true }

func TestWhatBecomesOfAHunkWhoseFaultsNothingNotices(t *testing.T) {
	for name, c := range map[string]struct {
		after   string
		mutants int
		own     bool
		want    string
	}{
		"its one fault survives":                    {after: "total = 2\n", mutants: 9, want: "1 [unnoticed]"},
		"three of its faults survive":               {after: "total = max(a + 2, b * 3)\n", mutants: 9, want: "3 [unnoticed]"},
		"one survives, and no mutant is left":       {after: "total = max(a + 2, b * 3)\n", mutants: 1, want: "1 [unnoticed]"},
		"the mutants run out":                       {after: "total = 2\n", want: "0 []"},
		"they do where only the author's tests ran": {after: "total = 2\n", own: true, want: "0 [unreached]"},
	} {
		hunks := hunksBetween(t, "total = 1\n", c.after, nil)
		hunks[0].onlyOwnTests = c.own
		s := &session{
			check:  Check{Coverage: config.Coverage{Mutants: c.mutants}},
			side:   newAmender(Check{}, &check.Eval{PR: check.Side{Side: &markingSide{}}}),
			suites: []*suite{newSuite(blindTest{oneTest{fails: func() bool { return false }}})},
		}
		err := s.tryHunks(t.Context(), hunks)
		var kinds []string
		for _, f := range s.findings(hunks) {
			kinds = append(kinds, f.Kind)
		}
		if got := fmt.Sprint(s.tried, kinds); got != c.want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", name, got, err, c.want)
		}
	}
}

func TestASurvivorCountsIfTheTestThatNoticedAnotherFaultProvesFlaky(t *testing.T) {
	hunks := hunksBetween(t, "total = 1\n", "total = max(a + 2, b * 3)\n", nil)
	h := hunks[0]
	h.state, h.unnoticed, h.noticer = checked, &h.mutants[0], &standing{flaky: true}
	s := &session{} // with no mutant left
	if err := s.tryHunks(t.Context(), hunks); err != nil {
		t.Fatal(err)
	}
	if found, sum := s.findings(hunks), s.summary(hunks); len(found) != 1 || found[0].Kind != kindUnnoticed || len(sum.Unnoticed) != 1 {
		t.Errorf("got the findings %+v and the summary %+v", found, sum)
	}
}

// loadingSide installs a mutant's probe, and records that its file has loaded.
type loadingSide struct {
	side.Side
	t *testing.T
}

func (s loadingSide) Amend(ctx context.Context, a side.Amendment) error {
	tree, home := s.t.TempDir(), s.t.TempDir()
	world.WriteFiles(s.t, tree, world.Files{"a.go": string(a.Files["a.go"])})
	err := a.Probe.Install(side.Places{Tree: tree, Home: home, SeenTree: tree, SeenHome: home})
	return errors.Join(err, os.WriteFile(world.GlobIn(home, "*/go/*.flags")[0], []byte{1}, 0o600), a.Probe.Collect(ctx))
}

func TestARunThatFailsFastIsRepeatedWholeUnlessAnAssertionThatCountsEndedIt(t *testing.T) {
	m := hunksIn(t, "a.go", "package a\nvar n = 1\n", "package a\nvar n = 2\n", nil)[0].mutants[0]
	for first, want := range map[check.Failure]string{
		{ID: "sound", OneTest: true}:                "[true]",
		{ID: "sound", OneTest: true, Crashed: true}: "[true false]",
		{ID: "flaky", OneTest: true}:                "[true false]",
	} {
		var failedFast []bool
		su := newSuite(&commandRunner{Suite: check.Suite{
			Unreliable: map[string]bool{"flaky": true},
			Rerun: func(_ context.Context, how check.Rerun) (check.RerunResult, error) {
				failedFast = append(failedFast, how.FailFast)
				return check.RerunResult{Failed: []check.Failure{first}}, nil
			},
		}})
		s := &session{side: newAmender(Check{}, &check.Eval{PR: check.Side{Side: loadingSide{t: t}}})}
		if _, _, built, err := s.firstRun(t.Context(), su, m, true); !built || err != nil || fmt.Sprint(failedFast) != want {
			t.Errorf("after %+v, the runs were %v, want %s; built is %t, and the error %v", first, failedFast, want, built, err)
		}
	}
}
