package report

import (
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// Backtest is what the gate would have said of a service's past changes.
type Backtest struct {
	SchemaVersion int    `json:"schema_version"`
	Service       string `json:"service"`
	ControlCommit string `json:"control_commit"`
	// Changes run from newest to oldest.
	Changes []PastChange `json:"changes"`
	// LeftOut counts the commits among them that only set up the gate.
	LeftOut int `json:"left_out"`
	// Resumed counts the changes whose results an earlier run had kept.
	Resumed int `json:"resumed"`
	Summary struct {
		Allow  Fates `json:"allow"`
		Review Fates `json:"review"`
		Block  Fates `json:"block"`
		// Unjudged are those for which evidence was missing. They count in no other row.
		Unjudged    Fates `json:"unjudged"`
		NotAffected Fates `json:"not_affected"`
	} `json:"summary"`
	// Unread is the changes that would have been allowed, of those that affect the service.
	Unread  Share          `json:"merged_unread"`
	Reasons ReasonCounts   `json:"reason_counts"`
	Trust   trust.Forecast `json:"trust"`
}

// Fates counts changes by what became of them.
type Fates struct {
	Stayed   int `json:"stayed"`
	Reverted int `json:"reverted"`
	// Repaired counts those that stayed, and that a later fix probably repaired.
	Repaired int `json:"repaired"`
}

// PastChange is one merged change, with the gate's verdict on it.
type PastChange struct {
	Commit   string           `json:"commit"`
	PR       int              `json:"pr,omitempty"`
	Subject  string           `json:"subject"`
	MergedAt time.Time        `json:"merged_at"`
	Affected bool             `json:"affected"`
	Decision decide.Verdict   `json:"decision"`
	Reasons  []decide.Reason  `json:"reasons"`
	Findings []decide.Finding `json:"findings"`
	Coverage *decide.Coverage `json:"coverage"`
	Counts   decide.Tally     `json:"counts"`
	// Fulfils names the features whose visible scenarios it all fulfils.
	Fulfils    []string `json:"fulfils"`
	RevertedBy *string  `json:"reverted_by"`
	// RepairedBy is nil for a change that was reverted.
	RepairedBy *LaterFix `json:"repaired_by"`
}

// LaterFix is a later commit that probably mended a fault of a change.
type LaterFix struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	// Files are where it touched the change's work.
	Files []string `json:"files"`
}

// NewBacktest returns a backtest with no change in it yet.
func NewBacktest(service, control string) Backtest {
	return Backtest{
		SchemaVersion: SchemaVersion, Service: service, ControlCommit: control, Changes: []PastChange{}, Reasons: ReasonCounts{},
	}
}

// Add counts a change that is newer than those so far. revertedBy is the commit that undid it, or "".
func (t *Backtest) Add(c PastChange, v Report, revertedBy string) {
	c.Decision, c.Reasons, c.Counts = v.Decision.Verdict, orEmpty(v.Decision.Reasons), v.Result.Tally()
	c.Affected, c.RevertedBy, c.Fulfils = !v.NotAffected, orNull(revertedBy), orEmpty(v.Result.BuiltFeatures())
	c.Findings, c.Coverage = []decide.Finding{}, v.Result.Coverage.WithLists()
	for _, check := range v.Decision.WithSteps(v.Result.Facts(0)) {
		c.Findings = append(c.Findings, check.Findings...)
	}
	if v.Result.ReusedFrom != "" {
		t.Resumed++
	}
	row := t.rowFor(v)
	if revertedBy != "" {
		row.Reverted++
		c.RepairedBy = nil
	} else {
		row.Stayed++
	}
	if c.RepairedBy != nil {
		row.Repaired++
	}
	t.Changes = slices.Insert(t.Changes, 0, c)
	if c.Affected {
		t.Unread.Add(c.Decision == decide.Allow)
	}
	t.Reasons.Add(v.Decision.Codes())
}

func (t *Backtest) rowFor(v Report) *Fates {
	switch d := v.Decision; {
	case v.NotAffected:
		return &t.Summary.NotAffected
	case d.Verdict == decide.Allow:
		return &t.Summary.Allow
	case d.Verdict == decide.Block:
		return &t.Summary.Block
	case d.Failure != "", slices.ContainsFunc(d.Reasons, func(r decide.Reason) bool { return r.Code.MeansMissingEvidence() }):
		return &t.Summary.Unjudged
	}
	return &t.Summary.Review
}
