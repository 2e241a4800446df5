package verdicts

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestABacktestLeavesOutItsSetUpAndFindsLaterFixes(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	config := world.DeployConfig(`harness = ["settings/**"]`) + world.ShadowPolicy
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{"settings/a.conf": "one"}))
	w.Land(world.Files{"settings/a.conf": "two"})
	w.Land(world.Files{"src/price.txt": "round down\n"})
	w.Land(world.Files{"scenarios/README.md": "notes"})
	w.CommitSaying("main", w.Tip("main"), "Fix the rounding", world.Files{"src/price.txt": "round up\n"})
	w.Land(world.Files{"notes.md": "notes"})
	w.Land(world.Files{world.ConfigPath: config, ".github/CODEOWNERS": "* @acme/all", "settings/a.conf": "three"})
	w.Git(w.Clone, "fetch", w.PushURL(), "+main:refs/remotes/origin/main")

	var test report.Backtest
	if err := json.Unmarshal([]byte(w.Run("backtest", "--last", "4", "--format", "json").WantExit(0).Stdout), &test); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range test.Changes {
		got = append(got, fmt.Sprint(c.Decision, " ", c.RepairedBy != nil))
	}
	// The oldest edits only the harness, which its sides no longer differ in. The newest is all r0, and so no sample.
	if want := "ALLOW false,ALLOW false,ALLOW true,REVIEW false"; strings.Join(got, ",") != want || test.LeftOut != 2 ||
		test.Trust.Counts.Good != 2 {
		t.Errorf("got %s, want %s; %d left out; samples %+v", got, want, test.LeftOut, test.Trust.Counts)
	}
	w.Run("backtest", "--last", "4").WantExit(0, "governance_files_changed: ", "3 of 4 changes (75%) would have merged unread",
		"would have allowed 1 change that a later fix probably repaired", "Fix the rounding, in src/price.txt")
}
