package ledger

import (
	"bytes"
	"errors"
	"testing"
)

// Property: a line is refused as untrusted or too new, or else it is an entry that can be written, and then reads back the same.
func FuzzEntry(f *testing.F) {
	for _, e := range []Entry{
		{Kind: KindEvalDecision, PR: 1, Decision: &Decision{Head: "a", Base: "main", Verdict: Allow, Reasons: []Reason{{Code: "frozen"}}}},
		{Kind: KindOverrideHuman, Override: &Override{To: RuleRerun, Exam: "e"}},
		{Kind: KindScanComplete, Scan: &Scan{Tips: map[string]string{"main": "a"}}},
		{Kind: KindPROutcome, PR: 2, Outcome: &Outcome{Event: Reverted}},
	} {
		e.Version, e.Service = FormatVersion, "api"
		r, err := newRecord(e)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(r.line)
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		read, err := parseRecord(line)
		if errors.Is(err, ErrUntrusted) || errors.Is(err, ErrNewerFormat) {
			return
		}
		written, writeErr := newRecord(read.Entry)
		again, againErr := newRecord(written.Entry)
		if err = errors.Join(err, writeErr, againErr); err != nil || !bytes.Equal(written.line, again.line) ||
			bytes.Count(written.line, []byte("\n")) != 1 {
			t.Errorf("%q is written as %q and then %q: %v", line, written.line, again.line, err)
		}
	})
}
