package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/keys"
)

const governedStatus = "sigil: REVIEW — 2/2 passed; governance files changed"

// governed returns a harmless change that needs a person.
func (w *world) governed() files {
	return w.harmless().with(files{fmt.Sprint(".github/", w.serial): "x"})
}

func TestAnApprovalResolvesAReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	w.api("maintainer", "PUT", "~/collaborators/reader", `{"permission": "pull"}`, nil)
	p := w.open(w.governed())
	judge := func(state, description string) {
		t.Helper()
		p.ci().want("REVIEW governance_files_changed")
		p.wantStatus(state, description)
	}
	p.review("reader", "APPROVE")
	judge("failure", governedStatus)

	approval := p.review("reviewer", "APPROVE")
	judge("success", "sigil: REVIEW — approved by @reviewer")
	objection := p.review("second", "REQUEST_CHANGES")
	judge("failure", governedStatus)
	w.api("maintainer", "PUT", p.path(fmt.Sprintf("/reviews/%d/dismissals", objection)), `{"message": "Settled"}`, nil)
	judge("success", "sigil: REVIEW — approved by @reviewer")
	w.api("maintainer", "PUT", p.path(fmt.Sprintf("/reviews/%d/dismissals", approval)), `{"message": "Too hasty"}`, nil)
	judge("failure", governedStatus)

	p.review("reviewer", "APPROVE")
	p.push(w.harmless())
	judge("failure", governedStatus)

	p.review("reviewer", "APPROVE")
	for _, setting := range []string{`approvers = ["second"]`, "approval_resolves_review = false"} {
		w.land(files{configPath: deployConfig("") + shadowPolicy + "[ci]\n" + setting})
		judge("failure", governedStatus)
	}
}

func TestABlockOrMissingEvidenceNeedsAnOverride(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, "[ci]\nauto_merge = true\nmerge_method = \"squash\"")
	p := w.open(breaking("r1"))
	const blocked = "BLOCK regression low_satisfaction"
	id := p.ci().want(blocked).EvalID
	p.review("reviewer", "APPROVE")
	p.ci().want(blocked)
	p.wantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")

	p.say("reviewer", "/sigil override `"+id+"` Intended\r\nthe route is retired")
	p.ci().want(blocked)
	p.wantStatus("success", "sigil: BLOCK — approved by @reviewer")
	if replies := p.gateComments(); p.merged() || len(replies) != 1 || !strings.Contains(replies[0].Body, "recorded the override") {
		t.Errorf("merged: %v; the replies are %+v", p.merged(), replies)
	}
	w.wantNoWrites(func() { p.ci().want(blocked) })
	p.push(nil)
	p.ci().want(blocked)
	p.wantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")

	w.land(files{"crash-at-start": ""})
	mend := w.open(files{"crash-at-start": deleted})
	mend.review("reviewer", "APPROVE")
	id = mend.ci().want("REVIEW baseline_deploy_failed").EvalID
	mend.wantStatus("failure", "sigil: REVIEW — the baseline does not start")
	mend.say("reviewer", "/sigil override "+id+" allow it mends main")
	w.run("sweep").wantExit(0)
	mend.wantStatus("success", "sigil: REVIEW — approved by @reviewer")
}

func TestCommandsThatChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	w.api("maintainer", "PUT", "~/collaborators/reader", `{"permission": "pull"}`, nil)
	p, other := w.open(breaking("r1")), w.open(w.harmless())
	const blocked = "BLOCK regression low_satisfaction"
	old, foreign := p.ci().want(blocked).EvalID, other.ci().want("REVIEW shadow_mode_cap").EvalID
	p.push(w.harmless())
	allow := func(id string) string { return "/sigil override " + id + " allow trust me" }
	current := p.ci().want(blocked).EvalID

	p.say("author", allow(current))
	p.say("reader", allow(current))
	p.say("reviewer", allow(old))
	p.say("reviewer", allow(foreign))
	p.say("reviewer", "/sigil override "+current+" allow")
	w.api("author", "PATCH", fmt.Sprint("~/issues/comments/", p.say("reviewer", "Looks odd")), fmt.Sprintf(`{"body": %q}`, allow(current)), nil)
	p.say("reviewer", "> "+allow(current)+"\n\nNo.")
	request := must(http.NewRequest(http.MethodPost, w.url+"/repos/acme/api/issues/1/comments", strings.NewReader(fmt.Sprintf(`{"body": %q}`, allow(current)))))
	request.Header = http.Header{"Authorization": {"Bearer " + w.env["GITHUB_TOKEN"]}, "Content-Type": {"application/json"}}
	if response, err := http.DefaultClient.Do(request); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusCreated {
		t.Fatal(response, err)
	}

	ledger := w.tip("sigil/ledger")
	p.ci().want(blocked)
	p.wantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	if w.tip("sigil/ledger") != ledger {
		t.Error("the ledger changed")
	}
	replies := p.gateComments()[1:]
	wanted := []string{"the author cannot rule", "needs write access", "an older head", "no such eval", "REASON", "edited comment"}
	if len(replies) != len(wanted) {
		t.Fatalf("the replies are %+v", replies)
	}
	for i, why := range wanted {
		if !strings.Contains(replies[i].Body, why) {
			t.Errorf("want %q in %q", why, replies[i].Body)
		}
	}
	w.wantNoWrites(func() { p.ci().want(blocked) })

	w.land(files{configPath: deployConfig("") + shadowPolicy + "[ci]\nallow_self_override = true"})
	p.say("author", allow(current))
	p.ci().want(blocked)
	p.wantStatus("success", "sigil: BLOCK — approved by @author")
}

func TestOverridingFromTheCommandLine(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, "")
	p := w.open(w.harmless())
	id, gate, person := p.ci().want("ALLOW").EvalID, w.env, must(keys.Generate())
	as := func(token, to string) outcome {
		w.env = files(gate).with(files{"AGE_KEY": person.FileText(), "GITHUB_TOKEN": token})
		defer func() { w.env = gate }()
		return w.run("override", id, "--to", to, "--reason", "it is risky")
	}
	signers := fmt.Sprintf("[ledger.signers]\nci = %q\n", judge.SignerOf(w.identity))
	w.land(files{configPath: deployConfig("") + autoPolicy + signers})
	as("twin-reviewer", "block").wantExit(3, "neither in [ledger.signers]", "add-self --signer")
	w.land(files{configPath: deployConfig("") + autoPolicy + signers + fmt.Sprintf("reviewer = %q", judge.SignerOf(person))})
	as("twin-author", "block").wantExit(3, "the author cannot rule")
	as(gate["GITHUB_TOKEN"], "block").wantExit(3, "only a person")
	as("twin-reviewer", "maybe").wantExit(3, "--to must be")
	p.wantStatus("success", "sigil: ALLOW — clean (2/2 passed)")

	as("twin-reviewer", "block").wantExit(0, "sigil: BLOCK — overridden by @reviewer")
	p.review("second", "APPROVE")
	w.ruleset("main", queueRule("ALLGREEN"))
	if doc := p.ci("--auto-merge").want("ALLOW"); p.merged() {
		t.Errorf("it was merged: %+v", doc.Merge)
	}
	p.wantStatus("failure", "sigil: BLOCK — overridden by @reviewer")
}

func TestHolds(t *testing.T) {
	t.Parallel()
	w := trustedWorld(t, "never_auto = [\"payment\"]\n[risk.path_rules]\nr3 = [\"auth/**\"]")
	w.open(files{"auth/login": "x"}).ci().wantExit(1, "needs HIGH").want("REVIEW trust_insufficient")

	p := w.open(w.harmless())
	p.ci().want("ALLOW")
	w.api("reviewer", "POST", p.issue("/labels"), `{"labels": ["Payment"]}`, nil)
	w.run("sweep").wantExit(0)
	p.wantStatus("failure", "sigil: REVIEW — tagged never_auto")
	p.ci().want("REVIEW never_auto")

	p = w.open(w.harmless())
	w.run("freeze", "set").wantExit(3, "--reason")
	w.run("freeze", "set", "--reason", "release weekend").wantExit(0, "freeze.set")
	id := p.ci().wantExit(1, "release weekend").want("REVIEW frozen").EvalID
	p.review("reviewer", "APPROVE")
	p.ci().want("REVIEW frozen")
	p.wantStatus("failure", "sigil: REVIEW — frozen; an approval is not enough, it needs an override")
	p.say("reviewer", "/sigil override "+id+" allow it is the fix")
	p.ci().want("REVIEW frozen")
	p.wantStatus("success", "sigil: REVIEW — approved by @reviewer")
	w.run("freeze", "clear").wantExit(0, "freeze.cleared")
	w.run("freeze", "clear").wantExit(3, "no service is frozen")
	p.ci().want("ALLOW")

	w.land(files{configPath: deployConfig("") + autoPolicy + "audit_rate = 1.0"})
	p.ci().want("REVIEW audit_sample")
	w.wantNoWrites(func() { p.ci().want("REVIEW audit_sample") })
}

func TestAnApprovalDoesNotSurviveRetargeting(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	w.commit("side", w.tip("main"), files{"side": "unreviewed"})
	p := w.openAgainst("side", w.harmless())
	p.review("reviewer", "APPROVE")
	p.ci().want("REVIEW base_not_gated")
	if got := w.status(p.head, "sigil/api@side"); got.State != "success" {
		t.Fatalf("on the side branch it is %+v", got)
	}
	w.api("author", "PATCH", p.path(""), `{"base": "main"}`, nil)
	p.wantStatus("", "")
	w.run("sweep").wantExit(0)
	p.wantStatus("failure", cappedStatus)

	w.pass(2 * time.Second)
	p.review("reviewer", "APPROVE")
	w.run("sweep").wantExit(0)
	p.wantStatus("success", "sigil: REVIEW — approved by @reviewer")
}
