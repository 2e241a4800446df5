package workbench

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func ids(files []scenario.File) string {
	var all []string
	for _, file := range files {
		all = append(all, file.ID)
	}
	return strings.Join(all, " ")
}

func textOf(t *testing.T, write func(io.Writer, report.Style) error) string {
	var text strings.Builder
	if err := write(&text, report.Style{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestFindGathersScenariosWithTheirHelpers(t *testing.T) {
	dir := t.TempDir()
	world.WriteFiles(t, dir, world.Files{
		".git/HEAD": "", "api/a.lua": "", "api/deep/b.lua": "", "api/c.staged.lua": "", "api/h.lua.age": "", "api/.old/d.lua": "",
		"api/lib/auth/token.lua": "", "web/e.lua": "", "shared/util.lua": "", "big/f.lua": strings.Repeat(" ", scenario.MaxFileSize+1),
	})
	for _, tc := range []struct{ paths, libDir, want string }{
		{"api", "", "[a deep/b | lib.auth.token]"},
		{"api/deep/b.lua api/c.staged.lua", "", "[deep/b c.staged | lib.auth.token]"},
		{"web api/a.lua web/e.lua", "", "[e | ][a | lib.auth.token]"},
		{"web", "shared", "[e | lib.util]"},
		{"api/h.lua.age", "", "h.lua.age is sealed"},
		{"big", "", "is larger than 1 MiB"},
		{"absent", "", "no such file or directory"},
	} {
		suites, err := Find(dir, strings.Fields(tc.paths), tc.libDir)
		var got string
		for _, suite := range suites {
			got += fmt.Sprintf("[%s | %s]", ids(suite.Scenarios), ids(suite.Helpers))
		}
		if err == nil && got != tc.want || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %q, %v; want %q", tc.paths, got, err, tc.want)
		}
	}
}

func sampleJob() wire.Job {
	file := func(id, fields string) scenario.File {
		return scenario.NewFile(id, id+".lua", []byte(`return { `+fields+`, run = function() expect(sigil.get("/").status == 200) end }`))
	}
	return wire.Job{
		Scenarios: []scenario.File{
			file("pay/refund", `title = "Money comes back", priority = "P0", tags = {"payment", "slow"}`),
			file("login", `title = "Signing in", priority = "P1", tags = {"smoke"}`),
			file("broken", "{"),
		},
		Helpers: []scenario.File{scenario.NewFile("lib.util", "lib/util.lua", []byte("return {}"))},
	}
}

func TestSelectionByFilterAndTag(t *testing.T) {
	for name, tc := range map[string]struct {
		selection Selection
		want      string
	}{
		"nothing takes all":               {Selection{}, "pay/refund login broken"},
		"a glob of the id":                {Selection{Filters: []string{"pay/*"}}, "pay/refund"},
		"a part of the id or the title":   {Selection{Filters: []string{"LOG", "money"}}, "pay/refund login"},
		"a malformed glob":                {Selection{Filters: []string{"["}}, ""},
		"a tag keeps what does not load":  {Selection{Tags: []string{"SMOKE"}}, "login broken"},
		"an excluded tag beats a tag":     {Selection{Tags: []string{"payment"}, ExcludeTags: []string{"slow"}}, "broken"},
		"a filter and a tag must both do": {Selection{Filters: []string{"pay"}, Tags: []string{"smoke"}}, ""},
	} {
		if got := ids(tc.selection.Apply(t.Context(), sampleJob()).Scenarios); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestEveryJobOfARunGetsTheSameSeed(t *testing.T) {
	var s Selection
	if first, second := s.Apply(t.Context(), wire.Job{}).Seed, s.Apply(t.Context(), wire.Job{}).Seed; first == "" || first != second {
		t.Errorf("the seeds are %q and %q", first, second)
	}
}

func TestListAndLintTellOfAScenarioThatDoesNotLoad(t *testing.T) {
	files := runner.Inspect(t.Context(), sampleJob())
	listing := strings.Join(strings.Fields(textOf(t, List("api", files, 2).WriteText)), " ")
	want := "pay/refund P0 payment,slow Money comes back login P1 smoke Signing in broken does not load " +
		"api: 3 scenarios, and 2 sealed holdouts"
	if listing != want {
		t.Errorf("got %q, want %q", listing, want)
	}
	files[1].Remarks = append(files[1].Remarks, runner.Remark{Message: "it looks odd"})
	lint := textOf(t, LintOf("api", files, &scenario.Set{}).WriteText)
	if !strings.HasPrefix(lint, "warning: it looks odd\nerror: broken.lua") ||
		!strings.HasSuffix(lint, "1 error and 1 warning in 4 files\n") {
		t.Errorf("the lint is %q", lint)
	}
}

func TestResultsTellAFailureFromAScenarioThatDoesNotLoad(t *testing.T) {
	results := NewResults("api", "s1")
	results.Add([]wire.FileResult{
		{ID: "good", Runs: [][]wire.Run{{{Elapsed: 1500 * time.Millisecond}}}},
		{ID: "bad", Runs: [][]wire.Run{{{Failure: &wire.Failure{Message: "1 < 2"}}}}},
		{ID: "broken", LoadError: &wire.Failure{Message: "no table"}},
	})
	var junit strings.Builder
	if err := WriteJUnit(&junit, results); err != nil {
		t.Fatal(err)
	}
	all := textOf(t, results.WriteText) + junit.String()
	for _, want := range []string{
		"good (1500 ms)\n", "bad (0 ms)\n      1 < 2\n", "1 of 3 scenarios passed (--seed s1)\n",
		`<testsuite name="sigil.api" tests="3" failures="1" errors="1">`, `<failure message="1 &lt; 2"`, `<error message="no table"`,
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no %q in:\n%s", want, all)
		}
	}
}
