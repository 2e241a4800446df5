//go:build linux

package failures

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const cleanVerdict = "REVIEW shadow_mode_cap"

// wantReason checks for a decision with a reason, whatever others it has.
func wantReason(t *testing.T, out world.Outcome, decision, code string) report.Document {
	t.Helper()
	doc := out.Docs()[0]
	if words := strings.Fields(world.Summary(doc)); words[0] != decision || !slices.Contains(words, code) {
		t.Fatalf("want %s with %s, got %s", decision, code, out)
	}
	return doc
}

// wantOthersPassed checks that all of a project's scenarios but one have passed.
func wantOthersPassed(t *testing.T, doc report.Document, total int, culprit string) {
	t.Helper()
	for _, s := range doc.Scenarios {
		if s.ID != culprit && s.Outcome != decide.Passed {
			t.Errorf("%s is blamed: %+v", s.ID, s)
		}
	}
	if len(doc.Scenarios) != total {
		t.Errorf("got %d scenarios, want %d", len(doc.Scenarios), total)
	}
}

func outcomeOfScenario(doc report.Document, id string) decide.Outcome {
	for _, s := range doc.Scenarios {
		if s.ID == id {
			return s.Outcome
		}
	}
	return "missing"
}

func TestAnExitBlocksAndIsLaidOnNoOtherScenario(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const restarts = "while :; do SERVICE; done"
	for name, tc := range map[string]struct{ command, scenario, route, says string }{
		"during a request":            {"exec SERVICE", "r2", `{"exit": true}`, "status 1"},
		"on every other request":      {"exec SERVICE", "r2", `{"exit": true, "every": 2}`, "status 1"},
		"right after a reply":         {"exec SERVICE", "r2", `{"exitAfterMS": 0, "exitStatus": 7}`, "status 7"},
		"right after the last reply":  {"exec SERVICE", "r9", `{"exitAfterMS": 0, "exitStatus": 7}`, "status 7"},
		"a moment after the last":     {"exec SERVICE", "r9", `{"exitAfterMS": 200, "exitStatus": 7}`, "status 7"},
		"with status 0":               {"exec SERVICE", "r9", `{"exitAfterMS": 50}`, "status 0"},
		"under a wrapper that lives":  {"SERVICE; sleep 600", "r2", `{"exit": true}`, ""},
		"under one that restarts it":  {restarts, "r2", `{"exit": true}`, ""},
		"restarted after its replies": {restarts, "r9", `{"exitAfterMS": 50, "exitStatus": 7}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := world.StartedBy(tc.command, "") + world.ShadowPolicy
			w := world.NewWorld(t, world.Project(9, "").With(world.Files{world.ConfigPath: config}))
			out := w.Open(world.Files{"routes/" + tc.scenario + ".json": tc.route}).CI()
			doc := wantReason(t, out, "BLOCK", "service_exited")
			wantOthersPassed(t, doc, 9, tc.scenario)
			if reasons := fmt.Sprint(doc.Reasons); !strings.Contains(reasons, tc.says) {
				t.Errorf("want %q in %s", tc.says, reasons)
			}
		})
	}
}

func TestAHarmlessChangeUnderAWrapperIsClean(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, command := range []string{"exec SERVICE", "SERVICE; sleep 600", "while :; do SERVICE; done"} {
		w := world.NewWorld(t, world.Project(3, "").With(world.Files{world.ConfigPath: world.StartedBy(command, "") + world.ShadowPolicy}))
		w.Open(w.Harmless()).CI().Want(cleanVerdict)
	}
}

func TestAPanicBlocksAndItsTraceIsShownOnce(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for name, route := range map[string]string{
		"a dropped connection": `{"panic": true}`,
		"a 500":                `{"panic": true, "recover": true}`,
		"a trace that is late": `{"panic": true, "recover": true, "logsLate": true}`,
		"every other GET":      `{"panic": true, "every": 2}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := world.NewWorld(t, world.Project(4, world.ShadowPolicy)).Open(world.Files{"routes/r2.json": route})
			doc := wantReason(t, p.CI("--comment"), "BLOCK", "service_exited")
			wantOthersPassed(t, doc, 4, "r2")
			for place, text := range map[string]string{"the output": doc.Output, "the comment": p.GateComments()[0].Body} {
				if strings.Count(text, "[running]:") != 1 || !strings.Contains(text, "the cart is lost") {
					t.Errorf("want one trace in %s:\n%s", place, text)
				}
			}
		})
	}
}

func TestEditingTheScenarioExcusesNoCrash(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(3, world.ShadowPolicy))
	change := func(route string) world.Outcome {
		return w.Open(world.Files{"routes/r2.json": route, "scenarios/api/r2.lua": world.ScenarioOf(`pcall(sigil.get, "/r2")`)}).CI()
	}
	for _, route := range []string{`{"exit": true}`, `{"panic": true}`, `{"panic": true, "recover": true}`} {
		wantReason(t, change(route), "BLOCK", "service_exited")
	}
	// A wrong answer with no crash can still be meant.
	if doc := wantReason(t, change(`{"then": 500}`), "REVIEW", "regression"); strings.Contains(world.Summary(doc), "service_exited") {
		t.Errorf("got %s", world.Summary(doc))
	}
}

func TestAHandlerThatDropsEveryOtherRequestIsSeen(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	doc := w.Open(world.Files{"routes/r2.json": `{"drop": true, "every": 2}`}).CI().Docs()[0]
	if got := outcomeOfScenario(doc, "r2"); got != decide.Regressed && got != decide.NewlyFlaky || world.Summary(doc) == cleanVerdict {
		t.Errorf("r2 is %s, and the verdict %s", got, world.Summary(doc))
	}
}

func TestAPanicThatBothSidesShareIsNotTheChanges(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).With(world.Files{
		"routes/r2.json":       `{"panic": true, "recover": true}`,
		"scenarios/api/r2.lua": world.ScenarioOf(`expect(sigil.get("/r2").status == 500)`),
	}))
	w.Open(w.Harmless()).CI().Want(cleanVerdict)
}

func TestAChangeToABaselineThatExits(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	fix := world.Files{"routes/r2.json": "{}"}
	for name, tc := range map[string]struct {
		change                  world.Files
		decision, code, culprit string
	}{
		"fixes it":                    {fix, "REVIEW", "shadow_mode_cap", ""},
		"fixes it and breaks another": {fix.With(world.Breaking("r3")), "BLOCK", "regression", "r3"},
		"exits too":                   {world.Files{"notes.txt": "harmless"}, "REVIEW", "eval_incomplete", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.NewWorld(t, world.Project(4, world.ShadowPolicy).With(world.Files{"routes/r2.json": `{"exit": true}`}))
			if doc := wantReason(t, w.Open(tc.change).CI(), tc.decision, tc.code); tc.code != "eval_incomplete" {
				wantOthersPassed(t, doc, 4, tc.culprit)
			}
		})
	}
}
