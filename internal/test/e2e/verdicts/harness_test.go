//go:build linux

package verdicts

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestStartScriptsAreGovernance(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, "").With(world.Files{
		world.ConfigPath: world.StartedBy("cd ci && sh start.sh", "") + world.AutoPolicy,
		"ci/start.sh":    ". ./settings\n[ ! -e local.sh ] || . ./local.sh\ncd ..\nexec " + world.ServicePath(),
		"ci/settings":    "MODE=test",
	}))
	w.SeedTrust(w.Identity)
	w.Open(world.Files{"ci/notes.txt": "nothing that runs"}).CI().Want("ALLOW")
	for _, change := range []world.Files{{"ci/start.sh": "cd ..; exec " + world.ServicePath()}, {"ci/settings": "MODE=other"},
		{"ci/local.sh": ":"}} {
		w.Open(change).CI().Want("REVIEW governance_files_changed")
	}
}

func TestHarnessGlobsAreGovernance(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, "").With(world.Files{
		world.ConfigPath: world.DeployConfig(`harness = ["**/*.ini"]`) + world.AutoPolicy,
	}))
	w.SeedTrust(w.Identity)
	w.Open(w.Harmless()).CI().Want("ALLOW")
	w.Open(world.Files{"tests/pytest.ini": "[pytest]"}).CI().Want("REVIEW governance_files_changed")
}

func TestABacktestTakesTheHarnessFromTheControlRef(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, "").With(world.Files{"settings/old.conf": "no longer wanted"}))
	harmless, breaking := w.Land(w.Harmless()), w.Land(world.Breaking("r1"))
	w.Land(world.Files{
		world.ConfigPath: world.StartedBy("sh ci/start.sh", `harness = ["settings/**"]`) + world.ShadowPolicy,
		"ci/start.sh":    "test -e settings/new.conf && test ! -e settings/old.conf && exec " + world.ServicePath(),

		"settings/new.conf": "wanted", "settings/old.conf": world.Deleted,
	})
	decisions := func() string {
		w.Git(w.Clone, "fetch", w.PushURL(), "+main:refs/remotes/origin/main")
		var test report.Backtest
		if err := json.Unmarshal([]byte(w.Run("backtest", "--last", "4", "--format", "json").WantExit(0).Stdout), &test); err != nil {
			t.Fatal(err)
		}
		byCommit := map[string]string{}
		for _, change := range test.Changes {
			byCommit[change.Commit] = fmt.Sprint(change.Decision)
		}
		return byCommit[harmless] + " " + byCommit[breaking]
	}
	if got := decisions(); got != "ALLOW BLOCK" {
		t.Errorf("got %s", got)
	}
	// Results that were kept under the old script do not stand for the new one.
	w.Land(world.Files{"ci/start.sh": "echo {} >routes/r1.json; exec " + world.ServicePath()})
	if got := decisions(); got != "ALLOW ALLOW" {
		t.Errorf("with another script, got %s", got)
	}
}
