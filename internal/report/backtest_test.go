package report

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

func TestABacktestEndsWithWhatATeamNeedsToDecide(t *testing.T) {
	verdict := func(v decide.Verdict, codes ...decide.Code) (r Report) {
		r.Decision.Verdict = v
		for _, code := range codes {
			r.Decision.Reasons = append(r.Decision.Reasons, decide.Reason{Code: code, Message: "in short"})
		}
		return r
	}
	scanned := verdict(decide.Review, decide.ScanFinding, decide.ChangeNotRun)
	scanned.Result.Checks = []decide.Check{decide.Finished("lint", []decide.Finding{
		{Key: decide.Key{Code: decide.ScanFinding}, File: "a.go", Line: 3, Message: "unused\x1b[2J"},
	})}
	fix := &LaterFix{Commit: "fffffff", Subject: "Fix\x1b[2J it", Files: []string{"a.go"}}
	test := NewBacktest("api.v2", "")
	long := strings.Repeat("long ", 20) + "(#1)"
	test.Add(PastChange{Commit: "1111111", PR: 1, Subject: long, RepairedBy: fix}, verdict(decide.Allow), "")
	test.Add(PastChange{Commit: "2222222", RepairedBy: fix}, verdict(decide.Allow), "eeeeeee")
	test.Add(PastChange{Commit: "3333333", RepairedBy: fix}, scanned, "")
	test.Add(PastChange{Commit: "4444444"}, verdict(decide.Review, decide.ChangeNotRun), "")
	test.Add(PastChange{Commit: "5555555"}, Report{NotAffected: true, Decision: decide.Decision{Verdict: decide.Allow}}, "")
	test.Trust = trust.Forecast{
		Days: 90, Counts: trust.Counts{Samples: 2, Good: 1, Bad: 1}, TooManyBad: true,
		Configured: &trust.Outlook{Window: 10, DecayDays: 7, DaysToMedium: 880, DaysToHigh: 5300, AfterIdle: 1, BadRateBound: 0.058},
		Suggested:  &trust.Outlook{Window: 2, DecayDays: 60},
	}
	var out strings.Builder
	if err := test.WriteText(&out, Style{}); err != nil || strings.Contains(out.String(), "\x1b") {
		t.Fatalf("%v in %q", err, out.String())
	}
	rest := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"- 5555555", `scan_finding: in short a.go:3: unused\u001b`, "[reverted by eeeeeee]", "… (#1) [probably repaired by fffffff]",
		"ALLOW 1 1 1 REVIEW 2 0 1", "2 of 4 changes (50%) would have merged unread", "change_not_run 2 1 scan_finding 1 0",
		"allowed 1 change that did not stay", "2222222", "allowed 1 change that a later fix probably repaired",
		"1111111", "by fffffff", "in a.go",
		"stopped 1 change", "3333333", "2 samples in 3 months", "configured 10 7 29 months 15 years 1 of 2 5.8%",
		`window = 2 and trust_decay_days = 60 in [policy."api.v2"]`, "over max_bad_rate",
	} {
		_, after, found := strings.Cut(rest, want)
		if rest = after; !found {
			t.Fatalf("%q is missing or out of order in\n%s", want, out.String())
		}
	}
}
