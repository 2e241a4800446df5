package world

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// LedgerBranch is the ledger's default.
const LedgerBranch = "sigil/ledger"

// EarnTrust merges five clean pull requests by hand, which with window = 1 makes the next decision's trust MEDIUM.
func (w *World) EarnTrust() {
	w.T.Helper()
	for range 5 {
		p := w.Open(w.Harmless())
		p.CI("--auto-merge=false").WantExit(1)
		p.Merge("squash")
	}
}

// TrustedWorld returns a project in auto mode at MEDIUM. tables follow [policy.api].
func TrustedWorld(t testing.TB, tables string) *World {
	t.Helper()
	w := NewWorld(t, Project(2, AutoPolicy+tables))
	w.SeedTrust(w.Identity)
	return w
}

// SeedTrust gives the ledger the five good samples that EarnTrust would, at a fraction of its cost.
func (w *World) SeedTrust(gate *keys.Identity) {
	w.T.Helper()
	ctx, at := w.T.Context(), w.Now().Add(-time.Minute)
	scan := &ledger.Scan{Through: at, Tips: map[string]string{w.trunk: w.Tip(w.trunk)}}
	batch := ledger.Batch{Entries: []ledger.Entry{{Kind: ledger.KindScanComplete, Service: "api", Scan: scan}}}
	for pr := SeededPull; pr < SeededPull+5; pr++ {
		head := fmt.Sprintf("%040d", pr)
		decision := &ledger.Decision{Head: head, Base: w.trunk, Verdict: ledger.Review, Clean: true, Risk: 1}
		outcome := &ledger.Outcome{Event: ledger.Merged, Head: head, Base: w.trunk, Commit: head, At: at}
		batch.Entries = append(batch.Entries,
			ledger.Entry{Kind: ledger.KindEvalDecision, Service: "api", PR: pr, Decision: decision},
			ledger.Entry{Kind: ledger.KindPROutcome, Service: "api", PR: pr, Outcome: outcome})
	}
	options := ledger.Options{Dir: w.T.TempDir(), URL: w.PushURL(), Branch: LedgerBranch, Key: gate.SigningKey(), Now: w.Now}
	book := Must(ledger.Open(ctx, options))
	Must(book.Append(ctx, func(*ledger.View) (ledger.Batch, error) { return batch, nil }))
}

// SeededPull is the first of the five numbers that SeedTrust uses.
const SeededPull = 9001

// Entries reads the ledger's day logs with git alone.
func (w *World) Entries() (entries []ledger.Entry) {
	w.T.Helper()
	for line := range strings.Lines(w.Git(w.Desk, "grep", "-h", "", w.Tip(LedgerBranch), "--", "api/log")) {
		var e ledger.Entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			w.T.Fatal(err)
		}
		entries = append(entries, e)
	}
	return entries
}

// Samples maps pull requests to how they count, with no time to settle.
func (w *World) Samples() map[int]trust.Class {
	classes := map[int]trust.Class{}
	for _, s := range trust.Samples(w.Entries(), trust.Policy{Window: 1, DecayDays: 7}) {
		classes[s.PR] = s.Class
	}
	return classes
}

// LedgerText returns the names and the contents of the files on the ledger's remote, if it exists.
func (w *World) LedgerText() string {
	if status, _ := w.Try("maintainer", "GET", "~/branches/"+LedgerBranch, ""); status == http.StatusNotFound {
		return ""
	}
	return w.Git(w.Desk, "archive", w.Tip(LedgerBranch))
}
