package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Describe says in one inert line what an entry records.
func Describe(e ledger.Entry) string {
	text := describeBody(e)
	if e.PR != 0 {
		text = fmt.Sprintf("#%d %s", e.PR, text)
	}
	return InertLine(text)
}

func describeBody(e ledger.Entry) string {
	byWhom := func(what, by, reason string) string {
		return strings.TrimSuffix(fmt.Sprintf("%s by %s: %s", what, by, reason), ": ")
	}
	switch {
	case e.Eval != nil && !e.Eval.Complete:
		return "eval " + e.Eval.ID + " is incomplete"
	case e.Eval != nil && e.Eval.Failed:
		return "eval " + e.Eval.ID + " has failures"
	case e.Eval != nil:
		return "eval " + e.Eval.ID
	case e.Decision != nil:
		return Short(e.Decision.Head) + " " + strings.TrimPrefix(e.Decision.Description, "sigil: ")
	case e.Outcome != nil:
		return describeOutcome(*e.Outcome)
	case e.Scan != nil:
		return "outcomes are known up to " + e.Scan.Through.UTC().Format(time.RFC3339)
	case e.Override != nil:
		return byWhom(fmt.Sprintf("%s ruled %s", Short(e.Override.Head), e.Override.To), e.Override.By, e.Override.Reason)
	case e.Kind == ledger.KindIncidentOpened:
		return byWhom(fmt.Sprintf("incident %s (cap %s) declared", e.Incident.ID, e.Incident.Cap), e.Incident.By, e.Incident.Reason)
	case e.Incident != nil:
		return byWhom("incident "+e.Incident.ID+" dismissed", e.Incident.By, e.Incident.Reason)
	case e.Kind == ledger.KindFreezeSet:
		return byWhom("frozen", e.Freeze.By, e.Freeze.Reason)
	case e.Freeze != nil:
		return byWhom("freeze cleared", e.Freeze.By, e.Freeze.Reason)
	}
	return fmt.Sprintf("trust went from %s to %s", e.Transition.From, e.Transition.To)
}

func describeOutcome(o ledger.Outcome) string {
	text := strings.ReplaceAll(string(o.Event), "_", " ")
	if o.By != "" {
		text += " by " + o.By
	}
	if o.Commit != "" {
		text += " in " + Short(o.Commit)
	}
	if o.Bypassed {
		text += ", while the status was not green"
	}
	return text
}

// Audit is the result of checking a whole ledger.
type Audit struct {
	SchemaVersion int      `json:"schema_version"`
	Sound         bool     `json:"sound"`
	Commit        *string  `json:"commit"`
	Commits       int      `json:"commits"`
	Entries       int      `json:"entries"`
	Skipped       []string `json:"skipped"`
	Problems      []string `json:"problems"`
	next          string
}

// AuditOf takes what [ledger.Ledger.Verify] returns.
func AuditOf(audit ledger.Audit, problems error) Audit {
	a := Audit{
		SchemaVersion: SchemaVersion, Sound: problems == nil, Commit: orNull(audit.Commit), Commits: audit.Commits, Entries: audit.Entries,
		Skipped: orEmpty(audit.Skipped), Problems: []string{}, next: hint.Of(problems),
	}
	if problems != nil {
		a.Problems = strings.Split(problems.Error(), "\n")
	}
	return a
}

// WriteText names each faulty commit, or says how much was checked.
func (a Audit) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	switch {
	case !a.Sound:
		for _, problem := range a.Problems {
			fmt.Fprintf(&b, "%s  %s\n", style.Passed(false), InertLine(problem))
		}
		labelled(&b, "Next", a.next)
	case a.Commit == nil:
		b.WriteString("There is no ledger yet; the first recorded decision creates it.\n")
	default:
		fmt.Fprintf(&b, "%s  the ledger is sound at %s (commits: %d, entries: %d)\n",
			style.Passed(true), Short(*a.Commit), a.Commits, a.Entries)
		labelled(&b, "Skipped by a repair", strings.Join(a.Skipped, " "))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Repair is the result of mending a ledger.
type Repair struct {
	SchemaVersion int      `json:"schema_version"`
	Changed       bool     `json:"changed"`
	Commit        *string  `json:"commit"`
	Resumed       *string  `json:"resumed"`
	Skipped       []string `json:"skipped"`
	Salvaged      int      `json:"salvaged"`
	Vouched       []string `json:"vouched"`
}

// RepairOf takes what [ledger.Ledger.Repair] returns.
func RepairOf(m ledger.Repaired) Repair {
	return Repair{SchemaVersion, m.Changed, orNull(m.Commit), orNull(m.Resumed), orEmpty(m.Skipped), m.Salvaged, orEmpty(m.Vouched)}
}

// WriteText says where the ledger goes on from, and what it left out.
func (r Repair) WriteText(w io.Writer, _ Style) error {
	var b strings.Builder
	switch {
	case !r.Changed:
		b.WriteString("The ledger needs no repair.\n")
	case r.Resumed == nil:
		b.WriteString("The branch held no ledger, so one was started.\n")
	default:
		fmt.Fprintf(&b, "Resumed from %s.\n", *r.Resumed)
	}
	for _, commit := range r.Skipped {
		labelled(&b, "Skipped", commit)
	}
	for _, key := range r.Vouched {
		labelled(&b, "Kept the commits of a former signer", key)
	}
	if r.Salvaged > 0 {
		labelled(&b, "Signed entries appended again", fmt.Sprint(r.Salvaged))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
