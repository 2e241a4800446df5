package onboarding

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestDoctorSaysWhatTheFreePlanLacks(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy+"[ci]\nauto_merge = true"))
	w.API("maintainer", "POST", "/__twin/plans", `{"owner": "acme", "plan": "free"}`, nil)
	if public := w.Run("doctor").WantExit(1, "no ruleset requires it"); strings.Contains(public.Stdout, "Free plan") {
		t.Errorf("a public repository has rulesets on any plan:\n%s", public)
	}
	w.API("maintainer", "PATCH", "/repos/"+w.Repo, `{"private": true}`, nil)
	private := w.Run("doctor").WantExit(1, "Free plan", "no rulesets, branch protection or environments", "has no queue")
	for _, wrong := range []string{"give the token", "Settings, Rules"} {
		if strings.Contains(private.Stdout, wrong) {
			t.Errorf("%q cannot help:\n%s", wrong, private)
		}
	}
}

func TestDoctorWantsToReadChecksOnlyForMerging(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy))
	full := w.Env["GITHUB_TOKEN"]
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write"`)
	w.Run("doctor").WantExit(1, "the token can write")
	world.WriteFiles(t, w.Clone, world.Project(1, world.AutoPolicy+"[ci]\nauto_merge = true\nmerge_method = \"squash\""))
	w.Run("doctor").WantExit(1, `the token lacks "checks: read"`)
	w.Env["GITHUB_TOKEN"] = full
	w.Run("doctor").WantExit(1, "the token can write")
}

func TestATokenThatWasJustMadeIsWaitedFor(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy))
	w.Fault(`"kind": "error", "status": 401, "git": false, "token_age_ms": 3600000, "count": 1`)
	w.Run("doctor").WantExit(1, "the token can read acme/api", "the token can write")
}

func TestDoctorWarnsOfAMergeThatDeploysNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const warning = "starts no push workflow"
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy+world.MergingTables))
	for with, warns := range map[string]bool{"{}": true, "{app-id: 1}": false} {
		world.WriteFiles(t, w.Clone, world.Files{
			".github/workflows/gate.yml": "jobs: {gate: {steps: [{uses: acme/sigil-ci@v1, with: " + with + "}]}}",
		})
		if out := w.Run("doctor"); strings.Contains(out.Stdout, warning) != warns {
			t.Errorf("with %s: %s", with, out)
		}
	}
}
