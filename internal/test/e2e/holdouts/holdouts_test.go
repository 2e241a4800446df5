package holdouts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAnAuthorWhoOverfitsGetsFewAttemptsAndNoAllow(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(2, world.AutoPolicy)), "")
	w.EarnTrust()
	w.Open(w.Harmless()).CI().Want("ALLOW")

	p, feedback := w.Open(world.Breaking("secret")), 0
	for variant := range 50 {
		status := 500
		if variant >= 45 {
			status = 200 // these would pass, but by then the author has had its attempts
		}
		p.Push(world.Files{"routes/secret.json": fmt.Sprintf(`{"then": %d, "body": "%d"}`, status, variant)})
		if out := p.CI(); variant < 3 {
			out.Want("BLOCK holdout_failed")
			p.WantStatus("failure", "sigil: BLOCK — 2/3 passed, 1 failed, 1 regression; holdout failed")
			feedback++
		} else if doc := out.Want("REVIEW attempts_exhausted"); doc.Holdouts.State != result.HoldoutsExhausted || doc.Counts.Total != 2 {
			feedback++
		}
	}
	if feedback != 3 {
		t.Errorf("the author heard from the holdouts %d times", feedback)
	}
	p.Review("reviewer", "APPROVE")
	p.CI().Want("REVIEW attempts_exhausted")
	p.WantStatus("failure", "sigil: REVIEW — 2/2 passed; attempts exhausted")
	p.Say("reviewer", "/sigil rerun")
	p.CI().Want("ALLOW")
}

func TestNewPullRequestsDrawOnTheAuthorsAttempts(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(1, world.ShadowPolicy)), "[holdout]\nmax_attempts_per_author = 2")
	var runs []*e2e.Running
	for range 4 {
		runs = append(runs, e2e.Start(w, "ci", w.Open(world.Breaking("secret").With(w.Harmless())).Name(), "--format", "json"))
	}
	var got []string
	for _, run := range runs {
		got = append(got, world.Summary(run.Finish().Docs()[0]))
	}
	slices.Sort(got)
	if want := "[BLOCK holdout_failed BLOCK holdout_failed REVIEW attempts_exhausted REVIEW attempts_exhausted]"; fmt.Sprint(got) != want {
		t.Errorf("four overlapping runs gave %v", got)
	}
}

func TestATreeThatFailedKeepsItsFailure(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(1, world.ShadowPolicy)), "")
	change := world.Files{"routes/secret.json": world.Failing(5)}
	p := w.Open(change)
	first := p.CI().Want("BLOCK holdout_failed")
	kept := func(out world.Outcome) {
		t.Helper()
		if doc := out.Want("BLOCK holdout_failed"); doc.EvalID != first.EvalID && doc.ReusedFrom != first.EvalID || out.Stderr != "" {
			t.Errorf("it was rolled again: %s", out)
		}
	}
	kept(p.CI())
	p.Push(nil)
	kept(p.CI("--evidence-dir", "evidence"))
	kept(w.Open(change).CI())

	p.Say("reviewer", "/sigil rerun")
	if out := p.CI(); out.Want("BLOCK holdout_failed").ReusedFrom != "" || !strings.Contains(out.Stderr, "running the holdouts") {
		t.Errorf("the rerun ran nothing: %s", out)
	}
}

func TestHoldoutsThatCannotCount(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(2, world.ShadowPolicy)), "")
	p := w.Open(world.Breaking("secret"))
	unavailable := func(out world.Outcome, verdict string, state result.HoldoutState) {
		t.Helper()
		if doc := out.Want(verdict); doc.Counts.Passed != 2 || doc.Counts.Total != 2 ||
			doc.Holdouts.State != state || doc.Holdouts.Failed != 0 {
			t.Errorf("unexpected %s", out)
		}
	}
	token := w.Env["GITHUB_TOKEN"]
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "read", "statuses": "write", "pull_requests": "write"`)
	unavailable(p.CI("--evidence-dir", "withheld"), "REVIEW holdouts_unavailable", result.HoldoutsWithheld)
	w.Run("evidence", "verify", "withheld").WantExit(2)
	w.Env["GITHUB_TOKEN"], w.Env["GITHUB_ACTIONS"] = token, "true"
	unavailable(p.CI("--dry-run"), "REVIEW holdouts_unavailable", result.HoldoutsUnavailable)
	delete(w.Env, "GITHUB_ACTIONS")
	p.CI("--dry-run").Want("BLOCK holdout_failed")

	delete(w.Env, "AGE_KEY")
	unavailable(p.CI(), "REVIEW holdouts_unavailable decide_failed", result.HoldoutsUnavailable)
	w.Env["AGE_KEY"] = world.Must(keys.Generate()).FileText()
	unavailable(p.CI().WantExit(1, "not sealed to this key"), "REVIEW holdouts_unavailable", result.HoldoutsUnavailable)
}

func TestHoldoutsAreSkippedOnceTheVisibleResultsBlock(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(2, world.ShadowPolicy)), "")
	out := w.Open(world.Breaking("r1", "secret")).CI()
	if doc := out.Want("BLOCK regression low_satisfaction"); doc.Holdouts.State != result.HoldoutsSkipped ||
		strings.Contains(out.Stderr, "holdouts") {
		t.Errorf("unexpected %s", out)
	}
}

func TestABrokenHoldoutIsIncompleteAndUnnamed(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.Project(1, world.ShadowPolicy).With(world.Files{
		"scenarios/api/" + world.Marker + ".lua.age": "return " + world.Marker + " +",
	}), "")
	out := w.Open(w.Harmless()).CI()
	if doc := out.Want("REVIEW eval_incomplete"); strings.Contains(out.String(), world.Marker) {
		t.Errorf("it leaks: %s", out)
	} else {
		w.Run("report", doc.EvalID).WantExit(0, world.Marker+".lua.age:1")
		w.Env["AGE_KEY"] = world.Must(keys.Generate()).FileText()
		w.Run("report", doc.EvalID).WantExit(3)
	}
}

func TestKeepingHoldouts(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy+"# A remark that must survive.\n"))
	ci, path := w.Env["AGE_KEY"], func(name string) string { return filepath.Join(w.Clone, name) }
	w.Run("scenario", "seal", "scenarios/api/r2.lua").WantExit(3, "keys add-self")
	delete(w.Env, "AGE_KEY")
	w.Run("keys", "add-self", "reviewer").WantExit(0, "saved a new identity")
	w.Run("scenario", "seal", "scenarios/api/r2.lua").WantExit(0, "already in git history")
	w.Run("scenario", "seal", "routes/x.lua").WantExit(3, "no service's scenario folder")

	w.Env["EDITOR"] = `f() { stat -c %a "$1" "$(dirname "$1")"; sed -i s,/\",/r1\", "$1"; }; f`
	w.Run("scenario", "edit", "scenarios/api/new").WantExit(0, "600\n700\n", "sealed scenarios/api/new.lua.age")
	sealed := world.Must(os.ReadFile(path("scenarios/api/new.lua.age")))
	w.Env["EDITOR"] = "false"
	w.Run("scenario", "edit", "scenarios/api/new.lua.age").WantExit(3, "is unchanged")
	w.Run("keys", "remove", "reviewer").WantExit(3, "nobody who can open")
	w.Run("keys", "add", "ci", strings.Split(ci, "\n")[1]).WantExit(3, "want one age public key")
	if !bytes.Equal(sealed, world.Must(os.ReadFile(path("scenarios/api/new.lua.age")))) {
		t.Error("a refused command changed a holdout")
	}
	w.WantNothingLeft()

	w.Run("keys", "add", "ci", w.Identity.Recipient()).WantExit(0, "sealed 2 files again")
	w.Run("keys", "list").WantExit(0, "reviewer", "(yours)", w.Identity.Recipient())
	w.Run("scenario", "open", "scenarios/api/new.lua.age").WantExit(0, `sigil.get("/r1")`)
	w.Run("keys", "remove", "reviewer").WantExit(0)
	w.Run("scenario", "open", "scenarios/api/new.lua.age").WantExit(3, "not sealed to this key", "keys add")
	if text := string(world.Must(os.ReadFile(path(world.ConfigPath)))); !strings.Contains(text, "# A remark that must survive.") {
		t.Errorf("the config is now %s", text)
	}

	w.Git(w.Clone, "add", "--all")
	w.Git(w.Clone, "commit", "--message", "Hide two scenarios")
	w.Git(w.Clone, "push", w.PushURL(), "HEAD:main")
	w.Env["AGE_KEY"] = ci
	if doc := w.Open(world.Breaking("r2")).CI().Want("BLOCK holdout_failed"); doc.Holdouts.Total != 2 ||
		doc.Holdouts.Failed != 1 || len(doc.Scenarios) != 1 {
		t.Errorf("unexpected %+v", doc)
	}
}

func TestReplay(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t,
		world.WithHoldout(world.Project(21, world.ShadowPolicy+"[scenario.env]\nWANT = { from = \"WANT\" }")).With(world.Files{
			"scenarios/api/r2.lua": `return { priority = "P1", run = function()
			local drawn = math.random(1e9)
			expect(sigil.get("/r2").status == 200 or drawn == 0, "drew " .. drawn)
		end }`,
			"scenarios/api/r3.lua": `return { priority = "P1", run = function() expect(sigil.env("WANT") == nil) end }`,
		}), "")
	doc := w.Open(world.Breaking("r2")).CI().Want("REVIEW regression")
	other := w.Open(world.Breaking("r2").With(w.Harmless())).CI().Want("REVIEW regression")
	failure := func(d report.Document) string {
		return d.Scenarios[slices.IndexFunc(d.Scenarios, func(s result.Scenario) bool { return s.Outcome == decide.Regressed })].Failure
	}
	if doc.Provenance.Seed == other.Provenance.Seed || failure(doc) == failure(other) {
		t.Fatalf("two trees drew the same: %s", failure(doc))
	}

	w.Land(world.Files{"scenarios/api/r2.lua": world.Deleted})
	w.Clone = w.FreshClone("--depth=1")
	w.WantNoWrites(func() { w.Run("replay", doc.EvalID).WantExit(0, "SAME", "0 differences in 21 visible scenarios") })
	w.Env["WANT"] = "something"
	var replay report.Replay
	if err := json.Unmarshal([]byte(w.Run("replay", doc.EvalID, "--format", "json").WantExit(1).Stdout), &replay); err != nil {
		t.Fatal(err)
	}
	if want := []report.Difference{{What: "r3", Was: "passed", Now: "already_failing"}}; !slices.Equal(replay.Differences, want) {
		t.Errorf("the differences are %+v", replay.Differences)
	}
	w.Run("replay", "20260101-000000000000").WantExit(3, "has no eval")
}
