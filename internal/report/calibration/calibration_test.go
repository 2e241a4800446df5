package calibration_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

var keep = flag.String("keep", "", "a folder to write the reports to, to look at them")

// simulated returns a seeded history of n samples, with how many are bad and disagreements.
func simulated(n int) (r calibration.Record, bad, disagreements int) {
	r = calibration.Record{
		Service: "api", Mode: decide.ModeAuto, Home: "https://github.example/acme/api", Now: time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC),
		Policy: trust.Policy{Window: 10, MaxBadRate: 0.02, MaxHumanOverride: 0.1, DecayDays: 7},
	}
	add := func(kind ledger.Kind, e ledger.Entry) {
		e.Kind, e.Seq, e.Time = kind, int64(len(r.Entries)+1), r.Now
		r.Entries = append(r.Entries, e)
	}
	random, level := rand.New(rand.NewPCG(1, 2)), decide.TrustNone
	for pr := 1; pr <= n; pr++ {
		r.Now = r.Now.Add(time.Duration(random.IntN(30+9000/(pr+60))) * 2 * time.Minute)
		decision, draw := &ledger.Decision{Head: "h", Base: "main", Verdict: ledger.Review, Clean: true, Risk: 1}, random.IntN(1000)
		if draw >= 970 {
			decision.Verdict, decision.Clean = ledger.Block, false
			disagreements++
		}
		add(ledger.KindEvalDecision, ledger.Entry{PR: pr, Decision: decision})
		add(ledger.KindPROutcome, ledger.Entry{PR: pr, Outcome: &ledger.Outcome{Event: ledger.Merged, Head: "h", Base: "main", At: r.Now}})
		if draw < 7 {
			add(ledger.KindPROutcome, ledger.Entry{PR: pr, Outcome: &ledger.Outcome{Event: ledger.Reverted}})
			bad++
		}
		add(ledger.KindScanComplete, ledger.Entry{Scan: &ledger.Scan{Through: r.Now}})
		if pr%50 != 0 {
			continue
		}
		if now := trust.Compute(r.Entries[max(len(r.Entries)-1000, 0):], r.Policy, r.Now).Level; now != level {
			transition := &ledger.Transition{From: ledger.Level(level.String()), To: ledger.Level(now.String())}
			add(ledger.KindTrustTransition, ledger.Entry{Transition: transition})
			level = now
		}
	}
	return r, bad, disagreements
}

func page(t *testing.T, r calibration.Record) string {
	t.Helper()
	var b strings.Builder
	if err := calibration.WriteHTML(&b, []calibration.Record{r}); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTheReportAtEverySize(t *testing.T) {
	for _, n := range []int{0, 1, 5000} {
		r, bad, disagreements := simulated(n)
		summary, html := r.Summary(), page(t, r)
		clean, block := summary.Table[0], summary.Table[2]
		if clean.Merged != n-bad-disagreements || clean.Undone != bad || block.Merged != disagreements {
			t.Errorf("%d samples: the table is %+v", n, summary.Table)
		}
		if links := strings.Count(html, `href="https://github.example/acme/api/pull/`); links != bad+disagreements {
			t.Errorf("%d samples: %d links, want %d", n, links, bad+disagreements)
		}
		if charts := strings.Count(html, "<svg"); charts != 3*min(n, 1) {
			t.Errorf("%d samples: %d charts", n, charts)
		}
		for _, flaw := range []string{"NaN", "Inf", "ZgotmplZ", "<script", "<link", "src="} {
			if strings.Contains(html, flaw) {
				t.Errorf("%d samples: the page holds %s", n, flaw)
			}
		}
		if *keep != "" {
			if err := os.WriteFile(filepath.Join(*keep, fmt.Sprint(n, ".html")), []byte(html), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestWhatPeopleTypedStaysText(t *testing.T) {
	r, _, _ := simulated(1)
	r.Entries = append(r.Entries, ledger.Entry{Kind: ledger.KindFreezeSet, Freeze: &ledger.Freeze{By: "<b>", Reason: "<img onerror=x>"}})
	html := page(t, r)
	if strings.Contains(html, "<img") || strings.Contains(html, "<b>") || strings.Count(html, "&lt;img onerror=x&gt;") != 2 {
		t.Error(html)
	}
}
