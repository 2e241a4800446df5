package merging

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const governedStatus = "sigil: REVIEW — 2/2 passed; governance files changed"

// governed returns a harmless change that needs a person.
func governed(w *world.World) world.Files {
	return w.Harmless().With(world.Files{fmt.Sprint(".github/", w.Serial): "x"})
}

func TestWhatEndsAnApproval(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	p := w.Open(governed(w))
	judge := func(state, description string) {
		t.Helper()
		p.CI().Want("REVIEW governance_files_changed")
		p.WantStatus(state, description)
	}
	approval := p.Review("reviewer", "APPROVE")
	judge("success", "sigil: REVIEW — approved by @reviewer")
	objection := p.Review("second", "REQUEST_CHANGES")
	judge("failure", governedStatus)
	p.Dismiss(objection)
	judge("success", "sigil: REVIEW — approved by @reviewer")
	p.Dismiss(approval)
	judge("failure", governedStatus)

	p.Review("reviewer", "APPROVE")
	p.Push(w.Harmless())
	judge("failure", governedStatus)

	p.Review("reviewer", "APPROVE")
	for _, setting := range []string{`approvers = ["second"]`, "approval_resolves_review = false"} {
		w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.ShadowPolicy + "[ci]\n" + setting})
		judge("failure", governedStatus)
	}
}

func TestABlockOrMissingEvidenceNeedsAnOverride(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "[ci]\nauto_merge = true\nmerge_method = \"squash\"")
	p := w.Open(world.Breaking("r1"))
	const blocked = "BLOCK regression low_satisfaction"
	id := p.CI().Want(blocked).EvalID
	p.Review("reviewer", "APPROVE")
	p.CI().Want(blocked)
	p.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")

	p.Say("reviewer", "/sigil override `"+id+"` Intended\r\nthe route is retired")
	p.CI().Want(blocked)
	p.WantStatus("success", "sigil: BLOCK — approved by @reviewer")
	if replies := p.GateComments(); p.Merged() || len(replies) != 1 || !strings.Contains(replies[0].Body, "recorded the override") {
		t.Errorf("merged: %v; the replies are %+v", p.Merged(), replies)
	}
	w.WantNoWrites(func() { p.CI().Want(blocked) })
	p.Push(nil)
	p.CI().Want(blocked)
	p.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")

	w.Land(world.Files{"crash-at-start": ""})
	mend := w.Open(world.Files{"crash-at-start": world.Deleted})
	mend.Review("reviewer", "APPROVE")
	id = mend.CI().Want("REVIEW baseline_deploy_failed").EvalID
	mend.WantStatus("failure", "sigil: REVIEW — the baseline does not start")
	mend.Say("reviewer", "/sigil override "+id+" allow it mends main")
	w.Run("sweep").WantExit(0)
	mend.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
}

func TestCommandsThatChangeNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	w.SetRole("reader", "pull")
	p, other := w.Open(world.Breaking("r1")), w.Open(w.Harmless())
	const blocked = "BLOCK regression low_satisfaction"
	old, foreign := p.CI().Want(blocked).EvalID, other.CI().Want("REVIEW shadow_mode_cap").EvalID
	p.Push(w.Harmless())
	allow := func(id string) string { return "/sigil override " + id + " allow trust me" }
	current := p.CI().Want(blocked).EvalID

	p.Say("author", allow(current))
	p.Say("reader", allow(current))
	p.Say("reviewer", allow(old))
	p.Say("reviewer", allow(foreign))
	p.Say("reviewer", "/sigil override "+current+" allow")
	w.API("author", "PATCH", fmt.Sprint("~/issues/comments/", p.Say("reviewer", "Looks odd")),
		fmt.Sprintf(`{"body": %q}`, allow(current)), nil)
	p.Say("reviewer", "> "+allow(current)+"\n\nNo.")
	w.PostWithToken(w.Env["GITHUB_TOKEN"], "~/issues/1/comments", fmt.Sprintf(`{"body": %q}`, allow(current)))

	ledger := w.Tip("sigil/ledger")
	p.CI().Want(blocked)
	p.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	if w.Tip("sigil/ledger") != ledger {
		t.Error("the ledger changed")
	}
	replies := p.GateComments()[1:]
	wanted := []string{"the author cannot rule", "needs write access", "an older head", "no such eval", "REASON", "edited comment"}
	if len(replies) != len(wanted) {
		t.Fatalf("the replies are %+v", replies)
	}
	for i, why := range wanted {
		if !strings.Contains(replies[i].Body, why) {
			t.Errorf("want %q in %q", why, replies[i].Body)
		}
	}
	w.WantNoWrites(func() { p.CI().Want(blocked) })

	w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.ShadowPolicy + "[ci]\nallow_self_override = true"})
	p.Say("author", allow(current))
	p.CI().Want(blocked)
	p.WantStatus("success", "sigil: BLOCK — approved by @author")
}

func TestOverridingFromTheCommandLine(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	p := w.Open(w.Harmless())
	id, gate, person := p.CI().Want("ALLOW").EvalID, w.Env, world.Must(keys.Generate())
	as := func(token, to string) world.Outcome {
		w.Env = world.Files(gate).With(world.Files{"AGE_KEY": person.FileText(), "GITHUB_TOKEN": token})
		defer func() { w.Env = gate }()
		return w.Run("override", id, "--to", to, "--reason", "it is risky")
	}
	signers := fmt.Sprintf("[ledger.signers]\nci = %q\n", world.SignerOf(w.Identity))
	w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + signers})
	as("twin-reviewer", "block").WantExit(3, "neither in [ledger.signers]", "add-self --signer")
	w.Land(world.Files{
		world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + signers + fmt.Sprintf("reviewer = %q", world.SignerOf(person)),
	})
	as("twin-author", "block").WantExit(3, "the author cannot rule")
	as(gate["GITHUB_TOKEN"], "block").WantExit(3, "only a person")
	as("twin-reviewer", "maybe").WantExit(3, "--to must be")
	p.WantStatus("success", "sigil: ALLOW — clean (2/2 passed)")

	as("twin-reviewer", "block").WantExit(0, "sigil: BLOCK — overridden by @reviewer")
	p.Review("second", "APPROVE")
	w.Ruleset("main", world.QueueRule("ALLGREEN"))
	if doc := p.CI("--auto-merge").Want("ALLOW"); p.Merged() {
		t.Errorf("it was merged: %+v", doc.Merge)
	}
	p.WantStatus("failure", "sigil: BLOCK — overridden by @reviewer")
}

func TestHolds(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "never_auto = [\"payment\"]\n[risk.path_rules]\nr3 = [\"auth/**\"]")
	w.Open(world.Files{"auth/login": "x"}).CI().WantExit(1, "needs HIGH").Want("REVIEW trust_insufficient")

	p := w.Open(w.Harmless())
	p.CI().Want("ALLOW")
	w.API("reviewer", "POST", p.Issue("/labels"), `{"labels": ["Payment"]}`, nil)
	w.Run("sweep").WantExit(0)
	p.WantStatus("failure", "sigil: REVIEW — tagged never_auto")
	p.CI().Want("REVIEW never_auto")

	p = w.Open(w.Harmless())
	w.Run("freeze", "set").WantExit(3, "--reason")
	w.Run("freeze", "set", "--reason", "release weekend").WantExit(0, "freeze.set")
	id := p.CI().WantExit(1, "release weekend").Want("REVIEW frozen").EvalID
	p.Review("reviewer", "APPROVE")
	p.CI().Want("REVIEW frozen")
	p.WantStatus("failure", "sigil: REVIEW — frozen; an approval is not enough, it needs an override")
	p.Say("reviewer", "/sigil override "+id+" allow it is the fix")
	p.CI().Want("REVIEW frozen")
	p.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
	w.Run("freeze", "clear").WantExit(0, "freeze.cleared")
	w.Run("freeze", "clear").WantExit(3, "no service is frozen")
	p.CI().Want("ALLOW")

	w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + "audit_rate = 1.0"})
	p.CI().Want("REVIEW audit_sample")
	w.WantNoWrites(func() { p.CI().Want("REVIEW audit_sample") })
}

func TestAnApprovalDoesNotSurviveRetargeting(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	w.Commit("side", w.Tip("main"), world.Files{"side": "unreviewed"})
	p := w.OpenAgainst("side", w.Harmless())
	p.Review("reviewer", "APPROVE")
	p.CI().Want("REVIEW base_not_gated")
	if got := w.Status(p.Head, "sigil/api@side"); got.State != "success" {
		t.Fatalf("on the side branch it is %+v", got)
	}
	w.API("author", "PATCH", p.Path(""), `{"base": "main"}`, nil)
	p.WantStatus("", "")
	w.Run("sweep").WantExit(0)
	p.WantStatus("failure", world.CappedStatus)

	w.Pass(2 * time.Second)
	p.Review("reviewer", "APPROVE")
	w.Run("sweep").WantExit(0)
	p.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
}
