package doctor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestWhatTheGateCanJudgeAndMeasure(t *testing.T) {
	const (
		none     = "[deploy]\nbackend = 'none'\n"
		process  = "[deploy]\nbackend = 'process'\nprocess.command = './run'\n"
		external = "[deploy]\nbackend = 'external'\n"
		tests    = "[[checks]]\nname = 'unit'\ncommand = 'make test'\nformat = 'junit'\n"
		scanner  = "[[checks]]\nname = 'lint'\ncommand = 'lint'\nformat = 'sarif'\n"
		auto     = "[policy.api]\nmode = 'auto'\n"
		shadow   = "[policy.api]\nmode = 'shadow'\n"
	)
	placeholder := world.Files{"scenarios/api/answers.lua": `return { title = "The service answers", priority = "P0", run = function()
		local res = sigil.get("/")
		expect(res.status < 500)
	end }`}
	rust := world.Files{"src/a.rs": "", "src/b.rs": "", "tests/c.rs": "", "d.go": ""}
	w := world.NewWorld(t, world.Files{"README.md": ""})
	for _, tc := range []struct {
		name, config string
		files        world.Files
		// want holds the start of some checks, and of the others, after a "!", what none may start with.
		want []string
	}{
		{"a library with tests", none + tests + auto, nil,
			[]string{"checks ok api runs unit", "sandbox failed", "!scenarios", "!holdouts", "!mode"}},
		{"a library with only a scanner", none + scanner + shadow, nil, []string{"checks failed"}},
		{"a library with scenarios", none + tests + shadow, placeholder,
			[]string{"scenarios failed api has 1 scenario, such as scenarios/api/"}},
		{"a service with tests alone", process + tests + auto, nil, []string{"scenarios warning", "!mode"}},
		{"a service with nothing", process + shadow, nil, []string{"scenarios failed", "checks warning"}},
		{"auto on the placeholder", process + scanner + auto, placeholder, []string{"mode failed"}},
		{"shadow on the placeholder", process + shadow, placeholder, []string{"scenarios ok", "!mode"}},
		{"auto with tests too", process + tests + auto, placeholder, []string{"!mode"}},
		{"auto with a real scenario too", process + auto, placeholder.With(world.Files{"scenarios/api/b.lua": `return { run = function()
			expect(sigil.get("/orders").json.total == 3) end }`}), []string{"!mode"}},
		{"tests that no glob names", none + strings.Replace(tests, "junit", "exit", 1) + shadow, nil,
			[]string{"checks warning unit has no tests"}},
		{"checks beside an external service", external + tests + shadow, nil,
			[]string{"sandbox failed", "coverage warning the external backend"}},
		{"an external service alone", external + shadow, placeholder, []string{"!sandbox"}},
		{"a language with no probe", none + tests + shadow, rust, []string{"coverage warning nothing measures Rust (2 files),"}},
		{"one with a report", none + tests + "coverage = 'lcov.info'\n" + shadow, rust, []string{"coverage skipped", "!coverage warning"}},
		{"one that is ignored", none + tests + "[coverage]\nignore = ['src/**']\n" + shadow, rust,
			[]string{"!coverage warning nothing measures Rust"}},
		{"coverage off", none + tests + "[coverage]\nmode = 'off'\n" + shadow, rust,
			[]string{"coverage warning it is off", "!coverage warning nothing"}},
	} {
		w.Git(w.Clone, "clean", "-qfd")
		world.WriteFiles(t, w.Clone, world.Files{world.ConfigPath: tc.config}.With(tc.files))
		var got string
		for _, check := range Run(t.Context(), targetOf(t, w)).Checks {
			got += fmt.Sprintf("\n%s %s %s", check.Name, check.State, check.Message)
		}
		for _, want := range append(tc.want, "config ok") {
			if start, absent := strings.CutPrefix(want, "!"); strings.Contains(got, "\n"+start) == absent {
				t.Errorf("%s: want %q in%s", tc.name, want, got)
			}
		}
	}
}
