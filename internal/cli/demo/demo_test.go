package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// An edit whose text is gone would do nothing, and the tour would fail only after its evals.
func TestEveryEditFitsTheShopInOnePlace(t *testing.T) {
	edits := []edit{enableAuto, enableMerging}
	others := []change{addCancelling, breakRefunds, hideTheBreak, addTips, halfBuilt, specialCased, wholeFeature}
	for _, c := range append(others, cleanChanges...) {
		edits = append(edits, c.edits...)
	}
	for _, e := range slices.DeleteFunc(edits, func(e edit) bool { return e.old == "" }) {
		if count := bytes.Count(world.Must(embedded.ReadFile("shop/"+e.path)), []byte(e.old)); count != 1 {
			t.Errorf("%s holds %q %d times", e.path, e.old, count)
		}
	}
}

// newTour is a tour on a world's twin, on which the shop does not exist yet.
func newTour(t *testing.T, program Program) *tour {
	w := world.NewWorld(t, world.Files{"README": ""})
	return &tour{options: Options{GitHub: w.URL, Out: &bytes.Buffer{}, Sigil: program}, dir: t.TempDir()}
}

func TestAChapterChecksWhatTheGateSaid(t *testing.T) {
	need.Program(t, "go")
	var exit int
	var commands []string
	tr := newTour(t, func(_ context.Context, _ string, env map[string]string, out io.Writer, args ...string) int {
		fmt.Fprint(out, "change_not_run shadow_mode_cap")
		commands = append(commands, env["GITHUB_TOKEN"]+" "+strings.Join(args, " "))
		return exit
	})
	exit = reviewed
	if err := tr.run(t.Context(), tr.setUp, tr.unrun); err != nil {
		t.Fatal(err)
	}
	exit = allowed
	err := tr.run(t.Context(), tr.brokenTest, tr.editedExam)
	if want := "demo: sigil-ci ci acme/shop#2 exited with 0, and the story needs 2"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if want := []string{"twin-gate ci acme/shop#1", "twin-gate ci acme/shop#1", "twin-gate ci acme/shop#2"}; !slices.Equal(commands, want) {
		t.Errorf("ran %q, want %q", commands, want)
	}
	// The second change starts from the merge of the first.
	code := world.ReadFile(tr.clone.Dir, ordersFile)
	if !strings.Contains(code, "Cancel(") || strings.Contains(code, dropRefundLimit.old) {
		t.Errorf("the regression's head has this service:\n%s", code)
	}
	if _, err := config.Parse([]byte(world.ReadFile(tr.clone.Dir, config.Path))); err != nil {
		t.Errorf("the shop's config: %v", err)
	}
	exit = reviewed
	if err := tr.run(t.Context(), tr.editedExam); !strings.Contains(fmt.Sprint(err), "did not give tests_weakened") {
		t.Errorf("the right verdict for the wrong reason gave %v", err)
	}
}

func TestAStatusOfTheAppHasToGiveTheStorysReason(t *testing.T) {
	weakened := verdict{reviewed, decide.TestsWeakened}
	for _, c := range []struct {
		want        verdict
		description string
		fits        bool
	}{
		{clean, "sigil: REVIEW — clean (3 tests passed); capped by shadow mode (ceiling: review)", true},
		{clean, "sigil: REVIEW — 3 tests passed; change not checked", false},
		{weakened, "sigil: REVIEW — 3 tests passed; tests weakened", true},
		{weakened, "sigil: REVIEW — 3 tests passed; eval incomplete", false},
		{weakened, "sigil: BLOCK — 2 tests passed, 1 failed; test failed, tests weakened", false},
		{verdict{exit: allowed}, "sigil: ALLOW — clean (3 tests passed)", true},
	} {
		if err := c.want.checkStatus(c.description); (err == nil) != c.fits {
			t.Errorf("%q for %+v: got %v", c.description, c.want, err)
		}
	}
}

func TestARefusalOfTheTwinIsAnError(t *testing.T) {
	err := newTour(t, nil).mergeByHand(t.Context(), 1)
	if err == nil || !strings.Contains(err.Error(), "PUT /repos/acme/shop/pulls/1/merge: 404") {
		t.Errorf("got %v", err)
	}
}

func TestWaitingEndsWithTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := await(ctx, func() (bool, error) { return false, nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
