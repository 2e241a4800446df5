package mutation

import (
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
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
