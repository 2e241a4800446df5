package calibration_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

func decided(head string, verdict ledger.Verdict, codes ...string) ledger.Entry {
	d := &ledger.Decision{Head: head, Base: "main", Verdict: verdict, Clean: verdict == ledger.Allow}
	for _, code := range codes {
		d.Reasons = append(d.Reasons, ledger.Reason{Code: code, Verdict: verdict})
	}
	return ledger.Entry{Kind: ledger.KindEvalDecision, Decision: d}
}

func happened(event ledger.Event) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindPROutcome, Outcome: &ledger.Outcome{Event: event, Head: "last", Base: "main", At: time.Unix(1, 0)}}
}

// numbered makes a pull request of each list of entries.
func numbered(pulls ...[]ledger.Entry) (all []ledger.Entry) {
	for i, entries := range pulls {
		for _, e := range entries {
			e.Service, e.PR, e.Seq = "api", i+1, int64(len(all)+1)
			all = append(all, e)
		}
	}
	return all
}

func TestWhatCountsAsMergedUnread(t *testing.T) {
	allowed, merged, empty := decided("last", ledger.Allow), happened(ledger.Merged), happened(ledger.Merged)
	empty.Outcome.Empty = true
	r := calibration.Record{Service: "api", Policy: trust.Policy{Window: 1, DecayDays: 7}, Entries: numbered(
		[]ledger.Entry{allowed, merged},
		[]ledger.Entry{decided("first", ledger.Block, "test_failed"), allowed, merged, happened(ledger.Reverted)},
		[]ledger.Entry{decided("last", ledger.Review, "shadow_mode_cap"), merged, allowed},
		[]ledger.Entry{decided("last", ledger.Review, "trust_insufficient"), merged},
		[]ledger.Entry{decided("last", ledger.Review, "trust_insufficient", "audit_sample"), merged},
		[]ledger.Entry{allowed, decided("last", ledger.Review, "change_not_run"), merged},
		[]ledger.Entry{allowed, happened(ledger.ChangesRequested), merged},
		[]ledger.Entry{decided("first", ledger.Allow), merged},
		[]ledger.Entry{merged, allowed},
		// These three merged no change.
		[]ledger.Entry{allowed, empty}, []ledger.Entry{allowed, happened(ledger.Closed)}, []ledger.Entry{allowed},
	)}
	var text strings.Builder
	if err := r.Summary().WriteText(&text, report.Style{}); err != nil {
		t.Fatal(err)
	}
	const want = `
Of the latest 9 merged pull requests, 2 (22%) merged unread. In auto mode with full trust, 4 (44%) would have.

Reasons for the rest  Pull requests  As the only reason
not_judged            2              2
trust_insufficient    2              1
audit_sample          1              0
change_not_run        1              1
person_objected       1              1
shadow_mode_cap       1              1
`
	if !strings.Contains(text.String(), want) {
		t.Errorf("got\n%s\nwant it to hold%s", &text, want)
	}
	document, html := string(world.Must(json.Marshal(r.Summary()))), page(t, r)
	for _, field := range []string{
		`"merged_unread":{"changes":2,"of":9,"share":0.22`, `"would_merge_unread":{"changes":4,"of":9,`,
		`"reason_counts":[{"code":"not_judged","changes":2,"alone":2},`,
	} {
		if !strings.Contains(document, field) {
			t.Errorf("%s lacks %s", document, field)
		}
	}
	if !strings.Contains(html, `44% <span class="quiet">4 of 9`) ||
		!strings.Contains(html, "<code>audit_sample</code></th><td>1</td><td>0") {
		t.Error(html)
	}
}

func TestTheSharesAreOverTheLatestMergesHoweverTheLedgerIsRead(t *testing.T) {
	var pulls [][]ledger.Entry
	for i := range 130 {
		decision := decided("last", ledger.Allow)
		if i < 40 {
			decision = decided("last", ledger.Review, "shadow_mode_cap")
		}
		pulls = append(pulls, []ledger.Entry{decision, happened(ledger.Merged)})
	}
	revert := happened(ledger.Reverted)
	revert.Service, revert.PR, revert.Seq = "api", 1, 261
	entries := append(numbered(pulls...), revert)

	w := world.NewWorld(t, world.Files{"README.md": ""})
	options := ledger.Options{Dir: t.TempDir(), URL: w.PushURL(), Branch: world.LedgerBranch, Key: w.Identity.SigningKey()}
	view := world.Must(world.Must(ledger.Open(t.Context(), options)).Append(t.Context(), func(*ledger.View) (ledger.Batch, error) {
		return ledger.Batch{Entries: entries}, nil
	}))
	want := calibration.Unread{
		Merged: report.Share{Changes: 90, Of: 100, Share: 0.9}, WouldHave: report.Share{Changes: 100, Of: 100, Share: 1},
		Reasons: report.ReasonCounts{{Code: "shadow_mode_cap", Changes: 10, Alone: 10}},
	}
	for _, got := range []calibration.Unread{calibration.UnreadOf(entries), world.Must(calibration.ReadUnread(t.Context(), view, "api"))} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
