package holdouts

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// threeHoldouts has P0 holdouts for the routes a, b and c, whose requests hold the marker.
func threeHoldouts() world.Files {
	tree := world.Project(1, world.ShadowPolicy)
	for _, name := range []string{"a", "b", "c"} {
		tree["routes/"+name+".json"] = "{}"
		tree["scenarios/api/"+name+".lua.age"] = world.Checks(name+"?"+world.Marker, "P0")
	}
	return tree
}

func TestAHoldoutsFailureReadsTheSameWhateverItsCause(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// Commits, ids and times differ between any two evals.
	incidental := regexp.MustCompile(`reports/[^\s")]+|[0-9a-f-]{7,}|#\d+|"seconds": ?[\d.e-]+|[\d.]+m?s\b`)
	told := func(t *testing.T, route string) string {
		p := world.HiddenWorld(t, threeHoldouts(), "").Open(world.Files{"routes/b.json": route})
		out := p.CI("--comment")
		doc := out.Want("BLOCK holdout_failed")
		if doc.Holdouts.Total != 3 || doc.Holdouts.Failed != 1 || doc.Output != "" {
			t.Errorf("want one of three failed and no output, got %s", out)
		}
		text := fmt.Sprintln(out, p.Status(p.Head, "sigil/api").Description, p.GateComments()[0].Body)
		return incidental.ReplaceAllString(strings.ReplaceAll(text, p.URL, ""), "")
	}
	want := told(t, `{"then": 500}`)
	for name, route := range map[string]string{
		"an exit":                   `{"parrot": true, "exit": true}`,
		"an exit after the reply":   `{"parrot": true, "exitAfterMS": 0, "exitStatus": 7}`,
		"a panic":                   `{"parrot": true, "panic": true}`,
		"a recovered panic":         `{"parrot": true, "panic": true, "recover": true}`,
		"a wrong first answer":      world.Failing(1),
		"three wrong first answers": world.Failing(3),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := told(t, route); got != want {
				t.Errorf("got\n%s\nwhere a wrong answer gives\n%s", got, want)
			}
		})
	}
}

func TestAnExitAfterTheLastHoldoutIsOnlyAFailedHoldout(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(1, world.ShadowPolicy)), "")
	out := w.Open(world.Files{"routes/secret.json": `{"exitAfterMS": 200, "exitStatus": 7}`}).CI()
	out.Want("BLOCK holdout_failed")
	if told := regexp.MustCompile(`exited|status 7|shutting down|afresh`).FindString(out.String()); told != "" {
		t.Errorf("%q is in %s", told, out)
	}
}

func TestHoldoutsStartOnFreshSides(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// Each route fails once the visible scenario has run: one by the service's memory, and one by a file that it wrote.
	for name, route := range map[string]string{"memory": `{"after": "r1", "then": 500}`, "files": `{"clashes": ["heard", "heard"]}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.HiddenWorld(t, threeHoldouts().With(world.Files{"routes/r1.json": `{"parrot": true}`}), "")
			w.Open(world.Files{"routes/b.json": route}).CI().Want("REVIEW shadow_mode_cap")
		})
	}
	t.Run("a cold answer that the visible scenario would use up", func(t *testing.T) {
		t.Parallel()
		w := world.HiddenWorld(t, threeHoldouts().With(world.Files{"scenarios/api/r1.lua": world.ScenarioOf(`sigil.get("/b")`)}), "")
		if doc := w.Open(world.Files{"routes/b.json": world.Failing(1)}).CI().Docs()[0]; doc.Holdouts.Failed != 1 {
			t.Errorf("got %s with %+v", world.Summary(doc), doc.Holdouts)
		}
	})
}

func TestAColdFailureThatBothSidesShareFailsNoHoldout(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, threeHoldouts().With(world.Files{"routes/b.json": world.Failing(1)}), "")
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")
}
