//go:build linux

package failures

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAWrongFirstAnswerAtEveryStartIsARegression(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for name, route := range map[string]string{
		"the first":                   world.Failing(1),
		"the first three":             world.Failing(3),
		"after an earlier scenario's": `{"after": "r1", "statuses": [500]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.NewWorld(t, world.Project(4, world.ShadowPolicy))
			doc := wantReason(t, w.Open(world.Files{"routes/r3.json": route}).CI(), "BLOCK", "regression")
			wantOthersPassed(t, doc, 4, "r3")
			if got := outcomeOfScenario(doc, "r3"); got != decide.Regressed {
				t.Errorf("r3 is %s", got)
			}
		})
	}
}

func TestAFailureThatBothSidesShareIsClean(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// These fail by turn, so that the sides differ by no chance.
	inTurn := func(statuses string) string { return `{"statuses": [` + strings.Repeat(statuses+",", 200) + `200]}` }
	for name, route := range map[string]string{
		"a wrong first answer": world.Failing(1),
		"one run in three":     inTurn("200,500,200"),
		"two runs in three":    inTurn("500,200,500"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{"routes/r1.json": route}))
			doc := w.Open(w.Harmless()).CI().Want(cleanVerdict)
			if got := outcomeOfScenario(doc, "r1"); got != decide.Flaky || doc.Confidence != 1 {
				t.Errorf("the P0 scenario is %s, and confidence %v", got, doc.Confidence)
			}
		})
	}
	t.Run("but not nine runs in ten", func(t *testing.T) {
		t.Parallel()
		route := inTurn("500,200,500,500,500,500,500,500,500,500")
		w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{"routes/r2.json": route}))
		wantReason(t, w.Open(w.Harmless()).CI(), "REVIEW", "low_confidence")
	})
}

func TestAScenarioThatNeverPassesIsNotFlaky(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// The baseline fails 17 runs in each 20.
	twenty := "200," + strings.Repeat("500,", 6) + strings.Repeat("200,"+strings.Repeat("500,", 5), 2) + "500,"
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{
		"routes/r2.json": `{"statuses": [` + strings.Repeat(twenty, 50) + `200]}`,
	}))
	doc := w.Open(world.Breaking("r2")).CI().Docs()[0]
	if got := outcomeOfScenario(doc, "r2"); got == decide.Flaky || got == decide.Passed || world.Summary(doc) == cleanVerdict {
		t.Errorf("r2 is %s, and the verdict %s", got, world.Summary(doc))
	}
}

func TestANewFaultThatSparesTheFirstRunsIsStopped(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// It fails three runs in each ten, and none of the first three.
	route := `{"statuses": [` + strings.Repeat("200,200,200,500,200,200,500,200,200,500,", 50) + `200]}`
	doc := world.NewWorld(t, world.Project(2, world.ShadowPolicy)).Open(world.Files{"routes/r2.json": route}).CI().Docs()[0]
	if got := outcomeOfScenario(doc, "r2"); got != decide.Regressed && got != decide.NewlyFlaky || world.Summary(doc) == cleanVerdict {
		t.Errorf("r2 is %s, and the verdict %s", got, world.Summary(doc))
	}
}
