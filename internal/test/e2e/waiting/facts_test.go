package waiting

import (
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const labelPolicy = "package sigil\ndefault decide := \"allow\"\n" +
	"decide := \"block\" if \"forbidden\" in input.pull_request.labels\n" +
	"decide := \"review\" if input.eval.scenarios[0].id != \"r1\"\n"

func configWith(tables string) world.Files {
	return world.Files{
		world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "never_auto = [\"payment\"]\n" + world.MergingTables + tables,
	}
}

// With a queue, main can move without a new eval, so nothing else makes the gate look again.
func TestAnAllowDoesNotOutliveItsFacts(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const rego = "[policy.api.opa]\npolicy_path = \"policy.rego\"\n"
	rules := func(tables string) func(*world.Pull) {
		return func(p *world.Pull) { p.Land(configWith(rego + tables)) }
	}
	addScenario := func(p *world.Pull) { p.Land(world.Files{"scenarios/api/r3.lua": world.Checks("r3", "P0")}) }
	mend := func(p *world.Pull) { p.Push(world.Files{"routes/r3.json": `{"then": 200}`}) }
	for name, h := range map[string]hold{
		"a label that Rego blocks": {
			func(p *world.Pull) { p.Label("forbidden") }, func(p *world.Pull) { p.Unlabel("forbidden") }, "BLOCK — 2/2 passed; team policy",
		},
		"a new r3 rule":  {rules("[risk.path_rules]\nr3 = [\"routes/**\"]"), rules(""), "REVIEW — trust insufficient"},
		"a new path tag": {rules("[risk.tags]\npayment = [\"routes/**\"]"), rules(""), "REVIEW — tagged never_auto"},
		"a new scenario": {addScenario, mend, "BLOCK — 2/3 passed, 1 failed, 1 regression"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.TrustedWorld(t, "")
			w.Land(configWith(rego).With(world.Files{"policy.rego": labelPolicy, "routes/r3.json": "{}"}))
			w.Ruleset("main", world.QueueRule("ALLGREEN"))
			p := w.Open(world.Breaking("r3"))
			p.CI("--auto-merge=false").Want("ALLOW")
			h.set(p)
			p.WantSweepMerges(false)
			p.WantStatus("failure", "sigil: "+h.says)
			w.WantNoWrites(func() { p.WantSweepMerges(false) })
			h.lift(p)
			p.WantSweepMerges(true)
		})
	}
}

func TestTheCommentFollowsAnAllowThatIsWithdrawn(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "never_auto = [\"payment\"]\n[ci]\ncomment = true")
	p := w.Open(w.Harmless())
	p.CI().Want("ALLOW")
	for _, step := range []struct {
		do      func(string)
		heading string
	}{{p.Label, "### sigil: REVIEW — 2/2 passed; tagged never_auto"}, {p.Unlabel, "### sigil: ALLOW"}} {
		step.do("payment")
		w.Run("sweep").WantExit(0)
		if !strings.Contains(p.GateComments()[0].Body, step.heading) {
			t.Errorf("want %q in %s", step.heading, p.GateComments()[0].Body)
		}
		w.WantNoWrites(func() { w.Run("sweep").WantExit(0) })
	}
}

func TestRulesThatChangeDuringTheEval(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	p := w.Open(w.Harmless())
	w.Once(isPending, func() { w.Land(configWith("[risk.path_rules]\nr3 = [\"src/**\"]")) })
	p.CI().Want("REVIEW trust_insufficient")
	if p.Merged() {
		t.Error("it was merged under the old rules")
	}
}

func TestABaseThatMovesWhileTheChecksAreRead(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Land(world.Files{"routes/r1.json": `{"clashes": ["a", "b"]}`})
	p := w.Open(world.Files{"a": ""})
	w.Once(func(path, _ string) bool { return strings.HasSuffix(path, "/check-runs") }, func() { w.Land(world.Files{"b": ""}) })
	p.CI().Want("BLOCK regression low_satisfaction")
	if p.Merged() {
		t.Error("a merge result that nobody judged was merged")
	}
}

func TestAnEvalThatStillStandsIsNotRunAgain(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	w.Land(world.Files{world.ConfigPath: world.DeployConfig(`build_env = { MIRROR = "on" }`) + world.AutoPolicy + world.MergingTables})
	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	p := w.OpenFromFork(w.Harmless())
	p.CI("--auto-merge=false").Want("ALLOW")
	w.Land(w.Harmless())
	if out := w.Run("sweep").WantExit(0); out.Stdout != "" || !p.Merged() {
		t.Errorf("want a merge with no new verdict, got %s", out)
	}
}

func TestAChangeOfNothingIsNotMerged(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Open(nil).WantHeld("it would change nothing")
	change := w.Harmless()
	first, second := w.Open(change), w.Open(change)
	first.WantMerge(report.MergeMerged, "")
	second.WantHeld("already landed")

	// Two that are queued together each change something, until the first has landed.
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	change = w.Harmless()
	third, fourth := w.Open(change), w.Open(change)
	third.WantMerge(report.MergeEnqueued, "")
	fourth.WantMerge(report.MergeEnqueued, "")
	third.WantSweepMerges(true)
	fourth.WantHeld("already landed")
	fourth.Push(w.Harmless())
	fourth.WantSweepMerges(true)
}

func TestABaselineThatFailedIsTriedAgain(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	w.Land(world.Files{"crash-at-start": ""})
	p := w.Open(w.Harmless())
	p.CI().Want("REVIEW baseline_deploy_failed")
	for range 2 {
		w.Run("sweep").WantExit(0, "baseline_deploy_failed")
	}
	w.WantNoWrites(func() { p.WantSweepMerges(false) })
	w.Pass(16 * time.Minute)
	w.Run("sweep").WantExit(0, "baseline_deploy_failed")

	// A baseline that has changed is not made to wait for the pause.
	w.Land(world.Files{"crash-at-start": world.Deleted})
	p.WantSweepMerges(true)
}

// twoServices has api as its default_service. web has earned no trust, so it is in shadow mode.
func twoServices(t *testing.T) *world.World {
	w := world.TrustedWorld(t, "")
	tables := world.AutoPolicy + strings.Replace(world.ShadowPolicy, "api", "web", 1)
	w.Land(world.Files{
		world.ConfigPath:       "default_service = \"api\"\n" + world.DeployConfig("") + tables,
		"scenarios/web/r2.lua": world.Checks("r2", "P0"),
	})
	return w
}

func TestASweepPostsEveryServicesStatus(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := twoServices(t)
	p := w.Open(w.Harmless())
	p.CI().Want("ALLOW")
	w.Run("sweep").WantExit(0)
	if got := w.Status(p.Head, "sigil/web"); !strings.Contains(got.Description, "capped by shadow mode") {
		t.Errorf("the second service's status is %+v", got)
	}
}

func TestAnyServicesRedDequeuesInTheSamePass(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, strings.Replace(world.ShadowPolicy, "api", "web", 1))
	w.Land(world.Files{"scenarios/web/r2.lua": world.Checks("r2", "P0")})
	w.Ruleset("main", world.QueueRule("ALLGREEN"), world.RequiredChecks("build"))
	p := w.Open(w.Harmless())
	w.Check(p.Head, "build", "success")
	p.CI("--service", "api").Want("ALLOW")
	p.Enqueue()
	// The pass judges only web, and finds on the way that api has turned red.
	w.Run("freeze", "set", "--service", "api", "--reason", "an outage").WantExit(0)
	w.Run("sweep").WantExit(0)
	w.WantQueue()
}
