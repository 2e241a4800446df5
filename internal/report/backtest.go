package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Backtest is what the gate would have said of a service's past changes.
type Backtest struct {
	SchemaVersion int    `json:"schema_version"`
	Service       string `json:"service"`
	ControlCommit string `json:"control_commit"`
	// Changes run from newest to oldest.
	Changes []PastChange `json:"changes"`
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
}

// Fates counts changes by what became of them.
type Fates struct {
	Stayed   int `json:"stayed"`
	Reverted int `json:"reverted"`
}

// PastChange is one merged change, with the gate's verdict on it.
type PastChange struct {
	Commit     string          `json:"commit"`
	PR         int             `json:"pr,omitempty"`
	Subject    string          `json:"subject"`
	MergedAt   time.Time       `json:"merged_at"`
	Affected   bool            `json:"affected"`
	Decision   decide.Verdict  `json:"decision"`
	Reasons    []decide.Reason `json:"reasons"`
	Counts     decide.Tally    `json:"counts"`
	RevertedBy *string         `json:"reverted_by"`
}

// NewBacktest returns a backtest with no change in it yet.
func NewBacktest(service, control string) Backtest {
	return Backtest{SchemaVersion: SchemaVersion, Service: service, ControlCommit: control, Changes: []PastChange{}}
}

// Add counts a change. revertedBy is the commit that undid it, or "".
func (t *Backtest) Add(c PastChange, v Report, revertedBy string) {
	c.Decision, c.Reasons, c.Counts = v.Decision.Verdict, orEmpty(v.Decision.Reasons), v.Result.Tally()
	c.Affected, c.RevertedBy = !v.NotAffected, orNull(revertedBy)
	t.Changes = append(t.Changes, c)
	if v.Result.ReusedFrom != "" {
		t.Resumed++
	}
	row := &t.Summary.Review
	switch {
	case v.NotAffected:
		row = &t.Summary.NotAffected
	case c.Decision == decide.Allow:
		row = &t.Summary.Allow
	case c.Decision == decide.Block:
		row = &t.Summary.Block
	case v.Decision.Failure != "", slices.ContainsFunc(c.Reasons, func(r decide.Reason) bool { return r.Code.MeansMissingEvidence() }):
		row = &t.Summary.Unjudged
	}
	if revertedBy != "" {
		row.Reverted++
	} else {
		row.Stayed++
	}
}

// WriteText lists the changes, then sets the verdicts against the reverts.
func (t Backtest) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: the last %s, as if in auto mode with full trust\n\n", t.Service, decide.Count(len(t.Changes), "change"))
	for _, c := range t.Changes {
		verdict, fate := style.Verdict(c.Decision)+strings.Repeat(" ", len("REVIEW")-len(c.Decision.String())), ""
		if !c.Affected {
			verdict = "-     "
		}
		if c.RevertedBy != nil {
			fate = "  [reverted by " + Short(*c.RevertedBy) + "]"
		}
		subject := clip(InertLine(c.Subject), 60) + fate
		fmt.Fprintf(&b, "%s  %s  %s  %s\n", verdict, Short(c.Commit), c.MergedAt.Format(time.DateOnly), subject)
		for _, r := range c.Reasons {
			fmt.Fprintf(&b, "        %s: %s\n", r.Code, brief(r.Message))
		}
	}
	s := t.Summary
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nThe gate would have said\tStayed\tReverted\n")
	writeRow := func(name string, row Fates) { fmt.Fprintf(table, "%s\t%d\t%d\n", name, row.Stayed, row.Reverted) }
	writeRow("ALLOW", s.Allow)
	writeRow("REVIEW", s.Review)
	writeRow("BLOCK", s.Block)
	if s.Unjudged != (Fates{}) {
		writeRow("REVIEW, for lack of evidence", s.Unjudged)
	}
	if s.NotAffected != (Fates{}) {
		writeRow("not affected", s.NotAffected)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	if missed := s.Allow.Reverted; missed > 0 {
		fmt.Fprintf(&b, "\nThe gate would have allowed %s that did not stay. Write a scenario for each.\n", decide.Count(missed, "change"))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
