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

func checksDue(f *Facts) { f.Decision.ChecksDue = true }

func lifted(f *Facts) {
	f.Decision.Lifted = []decide.Code{f.Decision.Today.Decision.Reasons[0].Code}
	f.Decision.Today.Decision = decide.Decision{Verdict: decide.Allow}
}

func review(login string, state ghclient.ReviewState) edit { return reviewAt(login, state, noon) }

func reviewAt(login string, state ghclient.ReviewState, at time.Time) edit {
	return func(f *Facts) {
		r := ghclient.Review{Author: ghclient.Actor{Login: login}, State: state, CommitSHA: "head", SubmittedAt: at}
		f.Reviews = append(f.Reviews, r)
	}
}

// findingsShown sets how long after noon, when most reviews come, the findings were first reported.
func findingsShown(after time.Duration) edit {
	return func(f *Facts) { f.Decision.FindingsShown = noon.Add(after) }
}

// wantedAfter starts from an ALLOW that still holds.
func wantedAfter(edits []edit) Wanted {
	d := &judge.Redecision{Recorded: &ledger.Decision{Head: "head", Verdict: ledger.Allow, Description: "as recorded"}}
	d.Today.Decision.Verdict = decide.Allow
	f := Facts{Number: 7, Decision: d, ApprovalResolves: true}
	for _, edit := range edits {
		edit(&f)
	}
	return Of(f)
}

func override(to ledger.Ruling, covered bool) edit {
	return func(f *Facts) {
		f.Decision.Override = &ledger.Entry{Seq: 5, Time: noon.Add(time.Hour), Override: &ledger.Override{To: to, By: "ann"}}
		f.Decision.Covered = covered
	}
}

func TestAPullRequestsState(t *testing.T) {
	approved, governed := review("ann", ghclient.ReviewApproved), recorded(decide.Review, decide.GovernanceFilesChanged)
	blocked, expired := recorded(decide.Block, decide.Regression), today(decide.Review, decide.EvalExpired)
	tagged, approvedAgain := today(decide.Review, decide.NeverAuto), reviewAt("ann", ghclient.ReviewApproved, noon.Add(time.Minute))
	clean := func(f *Facts) { f.Decision.Recorded.Clean = true }
	byAnn := func(f *Facts) { f.Contributors = []string{"Ann"} }
	frozenAt := func(seq int64) edit { return func(f *Facts) { f.Freeze = &ledger.Entry{Seq: seq} } }
	for name, c := range map[string]struct {
		edits []edit
		state State
		due   bool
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
		"approved before the findings":  {[]edit{governed, approved, findingsShown(time.Second)}, Held, false},
		"approved in the same second":   {[]edit{governed, approved, findingsShown(999 * time.Millisecond)}, Resolved, false},
		"approved after the findings":   {[]edit{governed, approved, findingsShown(-time.Second)}, Resolved, false},
		"approved again after them":     {[]edit{governed, approved, findingsShown(time.Second), approvedAgain}, Resolved, false},
		"overridden":                    {[]edit{blocked, override(ledger.RuleAllow, true)}, Resolved, false},
		"checks are due, and approved":  {[]edit{blocked, approved, override(ledger.RuleAllow, false), checksDue}, Blocked, true},
		"a finding after the override":  {[]edit{blocked, tagged, override(ledger.RuleAllow, false)}, Blocked, true},
		"a freeze after the override":   {[]edit{blocked, override(ledger.RuleAllow, true), frozenAt(6)}, Blocked, false},
		"an override after the freeze":  {[]edit{blocked, override(ledger.RuleAllow, true), frozenAt(4)}, Resolved, false},
		"held back after an approval":   {[]edit{approved, override(ledger.RuleReview, false)}, Held, false},
		"blocked by a person":           {[]edit{approved, override(ledger.RuleBlock, false)}, Blocked, false},
	} {
		if got := wantedAfter(c.edits); got.State != c.state || got.DecisionDue != c.due {
			t.Errorf("%s: got state %d and a decision due %v, want %d and %v", name, got.State, got.DecisionDue, c.state, c.due)
		}
	}
}

func TestAPullRequestsWords(t *testing.T) {
	approved, governed := review("ann", ghclient.ReviewApproved), recorded(decide.Review, decide.GovernanceFilesChanged)
	blocked := recorded(decide.Block, decide.Regression)
	early := []edit{governed, approved, findingsShown(time.Second)}
	byAnn := []edit{governed, approved, func(f *Facts) { f.Contributors = []string{"ann"} }}
	frozen := []edit{governed, approved, func(f *Facts) { f.Freeze = &ledger.Entry{} }}
	for _, c := range []struct {
		edits []edit
		want  string
	}{
		{nil, "as recorded"},
		{[]edit{func(f *Facts) { f.Decision = nil }}, "sigil: REVIEW — #7 has this head too, and has not been judged"},
		{[]edit{governed, approved}, "sigil: REVIEW — approved by @ann"},
		{[]edit{today(decide.Review, decide.NeverAuto), approved}, "sigil: REVIEW — approved by @ann"},
		{[]edit{governed, approved, today(decide.Review, decide.EvalExpired)}, "sigil: REVIEW — eval expired"},
		{early, "sigil: REVIEW — @ann approved before these findings were reported, so it needs a new approval"},
		{byAnn, "sigil: REVIEW — @ann pushed or asked for this change, so another person must approve it"},
		{frozen, "sigil: REVIEW — frozen; an approval is not enough, it needs an override"},
		{[]edit{blocked, override(ledger.RuleAllow, true)}, "sigil: BLOCK — approved by @ann"},
		{[]edit{blocked, override(ledger.RuleAllow, false)}, "as recorded; new since the override"},
		{[]edit{override(ledger.RuleReview, false)}, "sigil: REVIEW — overridden by @ann"},
		{[]edit{override(ledger.RuleBlock, false)}, "sigil: BLOCK — overridden by @ann"},
	} {
		if got := wantedAfter(c.edits).Description; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
