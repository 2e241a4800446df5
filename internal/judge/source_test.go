package judge

import (
	"maps"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAMergeResultsLinesAndDeletedOnesAreFoundInTheHead(t *testing.T) {
	f := newFixture(t)
	const name = "src/café [1].txt"
	lines := func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
	f.world.Land(world.Files{name: lines("a b c d e guard f g"), "gone.sql": "x"})
	f.change.Head = f.world.Commit("lines", f.world.Tip("main"),
		world.Files{name: lines("a b c d e f g new newer"), "gone.sql": world.Deleted})
	f.world.Land(world.Files{name: lines("x y z a b c d e guard f g")})
	f.change.BaseTip, f.change.Merged = f.world.Tip("main"), true
	if err := f.judge.Clone.Fetch(t.Context(), f.change.Head, f.change.BaseTip); err != nil {
		t.Fatal(err)
	}
	added := decide.Lines{File: name, Line: 11, EndLine: 12, Side: decide.OnPR}
	guard := decide.Lines{File: name, Line: 9, EndLine: 9, Side: decide.OnBaseline}
	v := report.Report{Result: f.judge.Prepare(t.Context(), f.service, f.change).blank()}
	v.Result.Coverage = &decide.Coverage{Unrun: []decide.Lines{added, guard}, Unmeasured: []string{"gone.sql", "../outside", "built.js"}}
	f.judge.Locate(t.Context(), &v)

	want := map[decide.Lines]decide.Lines{
		added: {File: name, Line: 8, EndLine: 9, Side: decide.OnPR}, guard: {File: name, Line: 5, EndLine: 5, Side: decide.OnBaseline},
	}
	if got := v.Source; !maps.Equal(got.OnHead, want) || !got.InBaseline["gone.sql"] || got.InBaseline["built.js"] {
		t.Errorf("got %+v", got)
	}
}

func TestALineMovesWithTheHunksBeforeIt(t *testing.T) {
	// Line 1 is deleted, two lines are added after 3, and 6 to 8 become two.
	hunks := []gitrepo.Hunk{{Removed: 1}, {Kept: 3, Added: 2}, {Kept: 5, Removed: 3, Added: 2}}
	for line, want := range map[int]int{1: 1, 2: 1, 3: 2, 4: 5, 6: 7, 7: 8, 8: 8, 9: 9} {
		if got := lineAfter(hunks, line); got != want {
			t.Errorf("line %d goes to %d, want %d", line, got, want)
		}
	}
}
