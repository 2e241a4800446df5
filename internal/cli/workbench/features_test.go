package workbench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func declaring(id, keys string) scenario.File {
	return scenario.NewFile(id, id+".lua", fmt.Appendf(nil, `return { priority = "P1", %s run = function() expect(f()) end }`, keys))
}

func TestTheListGroupsWhatIsAwaitedByFeature(t *testing.T) {
	job := wire.Job{Scenarios: []scenario.File{
		declaring("a", `awaiting = "Refunds ", replaces = { "old" },`), declaring("b", `awaiting = "exports",`),
		declaring("c", `awaiting = "refunds", title = "In part",`), declaring("old", ""),
	}}
	got := strings.Join(strings.Fields(textOf(t, List("api", runner.Inspect(t.Context(), job), 1).WriteText)), " ")
	const want = "old P1 Awaiting exports: b P1 Awaiting refunds: a P1 (replaces old) c P1 In part " +
		"api: 4 scenarios (3 awaiting 2 features), and 1 sealed holdout"
	if got != want {
		t.Errorf("got %s", got)
	}
	if got := ids((&Selection{Feature: "REFUNDS"}).Apply(t.Context(), job).Scenarios); strings.ContainsAny(got, "bo") || len(got) < 3 {
		t.Errorf("--feature takes %s", got)
	}
}

func TestLintFindsAnAwaitingOrAReplacesWithNoEffect(t *testing.T) {
	for _, c := range []struct{ visible, hidden, want string }{
		{`awaiting = "f", replaces = { "h" },`, `awaiting = "f",`, "0 errors and 0 warnings"},
		{`awaiting = "f", replaces = { "old.lua" },`, "", `warning: v.lua: it replaces "old.lua", which is no scenario's id`},
		{`awaiting = "f", replaces = { "v" },`, "", "error: v.lua: it cannot replace itself"},
		{`awaiting = "f",`, `awaiting = "g",`, `warning: h.lua: no visible scenario awaits "g"`},
		{`awaiting = "f",`, `awaiting = "f", replaces = { "v" },`, "error: h.lua: a holdout cannot replace the visible scenario"},
		{`replaces = { "h" },`, "", "replaces needs awaiting"},
		{`awaiting = true,`, "", "awaiting is true (want a feature's name"},
		{`awaiting = " ",`, "", "(want a feature's name"},
	} {
		visible, hidden := declaring("v", c.visible), declaring("h", c.hidden)
		files := runner.Inspect(t.Context(), wire.Job{Scenarios: []scenario.File{visible, hidden}})
		set := &scenario.Set{Visible: []scenario.File{visible}, Holdouts: []scenario.File{hidden}}
		if got := textOf(t, LintOf("api", files, set).WriteText); !strings.Contains(got, c.want) {
			t.Errorf("want %s in %s", c.want, got)
		}
	}
}

func TestARunByHandLetsWhatIsAwaitedOrReplacedFail(t *testing.T) {
	ran := func(id string, passed bool, feature string, replaces ...string) wire.FileResult {
		run := wire.Run{Passed: passed}
		if !passed {
			run.Failure = &wire.Failure{Class: wire.Assertion, Message: "wrong"}
		}
		return wire.FileResult{ID: id, Meta: wire.Meta{Awaiting: feature, Replaces: replaces}, Runs: [][]wire.Run{{run}}}
	}
	results := NewResults("api", "seed")
	results.Add([]wire.FileResult{
		ran("older", false, ""), ran("old", false, "e", "older"), ran("built", true, "f", "old"),
		ran("wanted", false, "g", "broken"), ran("broken", false, ""),
	})
	results.Excuse()
	var junit strings.Builder
	if err := WriteJUnit(&junit, results); err != nil || !strings.Contains(junit.String(), `failures="1" errors="0" skipped="3"`) {
		t.Errorf("%v in %s", err, &junit)
	}
	pending := Pending(results, 0).Features
	if got := fmt.Sprint(results.Counts); got != "{5 1 1 1 2}" || len(pending) != 1 || pending[0].Scenarios[0].Failure != "wrong" {
		t.Errorf("got %s, with %+v pending", got, pending)
	}
}
