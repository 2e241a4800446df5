package status

import (
	"errors"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func TestOnlyAllowedAndResolvedAreGreen(t *testing.T) {
	for state, want := range map[State]struct {
		state   ghclient.StatusState
		verdict decide.Verdict
	}{
		0:        {ghclient.StatusFailure, decide.Review},
		Blocked:  {ghclient.StatusFailure, decide.Block},
		Held:     {ghclient.StatusFailure, decide.Review},
		Expired:  {ghclient.StatusFailure, decide.Review},
		Unjudged: {ghclient.StatusFailure, decide.Review},
		Pending:  {ghclient.StatusPending, decide.Undecided},
		Resolved: {ghclient.StatusSuccess, decide.Review},
		Allowed:  {ghclient.StatusSuccess, decide.Allow},
	} {
		got, verdict := Wanted{State: state, Description: "words"}.Commit("name", "link")
		posted := ghclient.Status{Context: "name", State: want.state, Description: "words", TargetURL: "link"}
		if got != posted || verdict != want.verdict {
			t.Errorf("state %d: got %+v and %s, want %+v", state, got, verdict, want)
		}
	}
}

func TestAMergeGroupsStatus(t *testing.T) {
	type edit func(*Group)
	because := func(verdict decide.Verdict, code decide.Code) edit {
		return func(g *Group) {
			d := &g.Report.Decision
			d.Verdict, d.Reasons = min(d.Verdict, verdict), append(d.Reasons, decide.Reason{Code: code, Verdict: verdict})
		}
	}
	regressed := func(g *Group) {
		g.Report.Result.Scenarios[0].Outcome = decide.Regressed
		because(decide.Block, decide.Regression)(g)
	}
	// approved is a member with what the group has shown so far, and a person's approval.
	approved := func(g *Group) {
		g.Members.Resolution = "approved by @ann"
		g.Members.Accepted.Add(g.Report.Result.Facts(0))
	}
	allowedMember := func(g *Group) {
		g.Members.AnyAllowed = true
		g.Members.Accepted.AddAllowed()
	}
	fault := func(g *Group) { g.Fault = errors.New("#1 is held") }
	unrecorded := func(g *Group) { g.Report.Recorded = false }
	notAffected := func(g *Group) { g.Report.NotAffected = true }
	capped, stale := because(decide.Review, decide.ShadowModeCap), because(decide.Review, decide.LedgerStale)
	failed := because(decide.Review, decide.DecideFailed)

	for name, c := range map[string]struct {
		edits []edit
		state State
		// words is empty where the report's own are wanted.
		words string
	}{
		"allowed":                         {nil, Allowed, ""},
		"allowed, with a member approved": {[]edit{approved}, Allowed, ""},
		"not affected":                    {[]edit{notAffected, unrecorded, fault}, Allowed, "sigil: not affected"},
		"allowed, and not recorded":       {[]edit{unrecorded}, Held, ""},
		"approved, and not recorded":      {[]edit{regressed, approved, unrecorded}, Blocked, ""},
		"allowed, with a fault":           {[]edit{fault}, Held, "sigil: REVIEW — #1 is held"},
		"approved, with a fault":          {[]edit{regressed, approved, fault}, Blocked, "sigil: REVIEW — #1 is held"},
		"held, and nobody approved":       {[]edit{capped, allowedMember}, Held, ""},
		"held and approved":               {[]edit{capped, approved}, Resolved, "sigil: REVIEW — approved by @ann"},
		"an accepted regression":          {[]edit{regressed, approved, allowedMember}, Resolved, "sigil: BLOCK — approved by @ann"},
		"a regression that nobody saw":    {[]edit{approved, regressed}, Blocked, ""},
		"approved, and deciding failed":   {[]edit{failed, approved}, Held, report.StatusDecideFailed},
		"a stale ledger, all approved":    {[]edit{stale, approved}, Resolved, "sigil: REVIEW — approved by @ann"},
		"a stale ledger under an ALLOW":   {[]edit{stale, approved, allowedMember}, Held, ""},
	} {
		g := Group{Report: report.Report{Recorded: true, Decision: decide.Decision{Verdict: decide.Allow}}}
		g.Report.Result.Scenarios = []result.Scenario{{ID: "r1", Outcome: decide.Passed}}
		for _, edit := range c.edits {
			edit(&g)
		}
		if c.words == "" {
			c.words = g.Report.Description()
		}
		if got := OfGroup(g); got.State != c.state || got.Description != c.words || (got.Resolution != "") != (c.state == Resolved) {
			t.Errorf("%s: got %+v, want state %d and %q", name, got, c.state, c.words)
		}
	}
}
