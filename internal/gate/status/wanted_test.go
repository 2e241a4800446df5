package status

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

type edit func(*Facts)

// recorded gives the ledger's decision a reason, which still holds today.
func recorded(verdict decide.Verdict, code decide.Code) edit {
	return func(f *Facts) {
		today(verdict, code)(f)
		d := f.Decision
		d.Recorded.Verdict, d.Recorded.Reasons, d.Added = ledger.Verdict(verdict.String()), []ledger.Reason{{Code: string(code)}}, nil
	}
}

// today adds a reason that was not recorded.
func today(verdict decide.Verdict, code decide.Code) edit {
	return func(f *Facts) {
		d := &f.Decision.Today.Decision
		d.Verdict, d.Reasons = min(d.Verdict, verdict), append(d.Reasons, decide.Reason{Code: code, Verdict: verdict})
		f.Decision.Added = append(f.Decision.Added, code)
	}
}

func lifted(f *Facts) {
	f.Decision.Lifted = []decide.Code{f.Decision.Today.Decision.Reasons[0].Code}
	f.Decision.Today.Decision = decide.Decision{Verdict: decide.Allow}
}

func review(login string, state ghclient.ReviewState) edit {
	return func(f *Facts) {
		f.Reviews = append(f.Reviews, ghclient.Review{Author: ghclient.Actor{Login: login}, State: state, CommitSHA: "head", SubmittedAt: noon})
	}
}

func override(to ledger.Ruling, covered bool) edit {
	return func(f *Facts) {
		f.Decision.Override = &ledger.Entry{Seq: 5, Time: noon.Add(time.Hour), Override: &ledger.Override{To: to, By: "ann"}}
		f.Decision.Covered = covered
	}
}

func TestStandings(t *testing.T) {
	approved, governed := review("ann", ghclient.ReviewApproved), recorded(decide.Review, decide.GovernanceFilesChanged)
	blocked, expired := recorded(decide.Block, decide.Regression), today(decide.Review, decide.EvalExpired)
	clean := func(f *Facts) { f.Decision.Recorded.Clean = true }
	byAnn := func(f *Facts) { f.Contributors = []string{"Ann"} }
	frozenAt := func(seq int64) edit { return func(f *Facts) { f.Freeze = &ledger.Entry{Seq: seq} } }
	for name, c := range map[string]struct {
		edits    []edit
		state    State
		outdated bool
	}{
		"allowed then and now":          {nil, Allowed, false},
		"not judged":                    {[]edit{func(f *Facts) { f.Decision = nil }}, Unjudged, false},
		"a hold since":                  {[]edit{today(decide.Review, decide.Frozen)}, Held, false},
		"the policy blocks it now":      {[]edit{today(decide.Block, decide.OPAPolicy)}, Blocked, true},
		"a hold is lifted":              {[]edit{recorded(decide.Review, decide.TrustInsufficient), lifted}, Held, true},
		"an old ALLOW":                  {[]edit{expired}, Expired, false},
		"an old, capped change":         {[]edit{recorded(decide.Review, decide.ShadowModeCap), lifted, expired, clean}, Held, false},
		"an old REVIEW":                 {[]edit{governed, expired}, Held, false},
		"an old, approved REVIEW":       {[]edit{governed, expired, approved}, Expired, false},
		"approved":                      {[]edit{governed, approved}, Resolved, false},
		"an approved BLOCK":             {[]edit{blocked, approved}, Blocked, false},
		"an approved gap":               {[]edit{recorded(decide.Review, decide.EvalIncomplete), approved}, Held, false},
		"approved, and deciding fails":  {[]edit{governed, approved, today(decide.Review, decide.DecideFailed)}, Held, true},
		"approved, and blocked since":   {[]edit{governed, approved, today(decide.Block, decide.OPAPolicy)}, Blocked, true},
		"approved and objected to":      {[]edit{governed, approved, review("bob", ghclient.ReviewChangesRequested)}, Held, false},
		"approved under a freeze":       {[]edit{governed, approved, frozenAt(1)}, Held, false},
		"approved by its pusher":        {[]edit{governed, approved, byAnn}, Held, false},
		"by its pusher and another":     {[]edit{governed, approved, byAnn, review("bob", ghclient.ReviewApproved)}, Resolved, false},
		"approved before a force-push":  {[]edit{governed, approved, func(f *Facts) { f.ForcePushed = noon }}, Held, false},
		"approved before a retargeting": {[]edit{governed, approved, func(f *Facts) { f.Retargeted = noon }}, Held, false},
		"overridden":                    {[]edit{blocked, override(ledger.RuleAllow, true)}, Resolved, false},
		"a finding after the override":  {[]edit{blocked, today(decide.Review, decide.NeverAuto), override(ledger.RuleAllow, false)}, Blocked, true},
		"a freeze after the override":   {[]edit{blocked, override(ledger.RuleAllow, true), frozenAt(6)}, Blocked, false},
		"an override after the freeze":  {[]edit{blocked, override(ledger.RuleAllow, true), frozenAt(4)}, Resolved, false},
		"held back after an approval":   {[]edit{approved, override(ledger.RuleReview, false)}, Held, false},
		"blocked by a person":           {[]edit{approved, override(ledger.RuleBlock, false)}, Blocked, false},
	} {
		f := Facts{Decision: &judge.Redecision{Recorded: &ledger.Decision{Head: "head", Verdict: ledger.Allow}}, ApprovalResolves: true}
		f.Decision.Today.Decision.Verdict = decide.Allow
		for _, edit := range c.edits {
			edit(&f)
		}
		if got := Of(f); got.State != c.state || got.DecisionDue != c.outdated {
			t.Errorf("%s: got state %d and outdated %v, want %d and %v", name, got.State, got.DecisionDue, c.state, c.outdated)
		}
	}
}
