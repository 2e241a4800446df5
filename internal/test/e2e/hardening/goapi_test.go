package hardening

import (
	"io"
	"net/http"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/twins"
)

// The Go names that the user docs show must keep their names and types. If one changes, this file does not compile.
// Other exported names may change.

// docs/twin.md shows these.
var (
	_ func(twins.Options) (*twins.Server, error) = twins.New

	_ http.Handler = (*twins.Server)(nil)
	_ io.Closer    = (*twins.Server)(nil)

	_ = twins.Options{Dir: "", Now: time.Now, Seed: uint64(0)}
)

// docs/ledger.md leads to Entry, and from there to the types of its fields.
var _ = ledger.Entry{
	Version: int(0), Seq: int64(0), Time: time.Time{}, Kind: ledger.Kind(""), Service: "", PR: int(0),
	Decision: &ledger.Decision{
		Author: "", Base: "", Baseline: "", Clean: false, Control: "", Description: "", EvalID: "", EvaluatedAt: time.Time{},
		Head: "", Members: []int{}, Mode: "", Risk: int(0), Trust: ledger.Level(""), Verdict: ledger.Verdict(""),
		Reasons: []ledger.Reason{{Code: "", Verdict: ledger.Verdict("")}},
	},
	Eval:     &ledger.Eval{Author: "", Complete: false, Exam: "", Failed: false, ID: "", SpentAttempt: false, Transient: false},
	Freeze:   &ledger.Freeze{By: "", Reason: ""},
	Incident: &ledger.Incident{By: "", Cap: ledger.Level(""), ID: "", Reason: ""},
	Outcome: &ledger.Outcome{
		At: time.Time{}, Base: "", By: "", Bypassed: false, Commit: "", Event: ledger.Event(""), Head: "", Landed: []string{},
	},
	Override: &ledger.Override{
		Base: "", By: "", CommentID: int64(0), EvalID: "", Exam: "", Head: "", Reason: "", To: ledger.Ruling(""),
	},
	Scan:       &ledger.Scan{Through: time.Time{}, Tips: map[string]string{}},
	Transition: &ledger.Transition{From: ledger.Level(""), To: ledger.Level("")},
}
