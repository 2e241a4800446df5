package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// EvalStatus sums up an eval that no decision has been made on.
type EvalStatus string

// The statuses of an eval.
const (
	EvalPass       EvalStatus = "pass"
	EvalFail       EvalStatus = "fail"
	EvalIncomplete EvalStatus = "incomplete"
)

// Eval is an eval without a decision.
type Eval struct {
	Subject string
	Result  result.Result
}

// Status returns whether the eval is complete and passing. One in which no
// scenario counted has shown nothing, and is incomplete.
func (e Eval) Status() EvalStatus {
	switch t := e.Result.Tally(); {
	case !e.Result.Complete() || t.Counted() == 0:
		return EvalIncomplete
	case t.Failed > 0:
		return EvalFail
	}
	return EvalPass
}

// Document returns the eval's JSON form.
func (e Eval) Document() EvalDocument {
	r := e.Result
	return EvalDocument{
		SchemaVersion: SchemaVersion, Service: r.Service, EvalID: r.ID, HeadSHA: r.Provenance.Head, BaselineSHA: r.Provenance.Baseline,
		Status: e.Status(), Gaps: orEmpty(r.Gaps), Findings: findingsOf(r), Warnings: orEmpty(e.Result.Warnings),
	}
}

// WriteText writes the eval for a terminal.
func (e Eval) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	v := Verdict{Result: e.Result}
	summary := v.summary()
	if summary == "" {
		summary = "no scenario counted"
	}
	fmt.Fprintf(&b, "%s: %s\n", heading(e.Subject, e.Result), summary)
	for _, gap := range e.Result.Gaps {
		fmt.Fprintf(&b, "  %s  %s\n", gap.Code, InertLine(gap.Cause))
	}
	v.writeDetails(&b)
	for _, gap := range e.Result.Gaps {
		labelled(&b, "Next", gap.NextStep())
	}
	labelled(&b, "Eval", v.evalLine())
	for _, warning := range e.Result.Warnings {
		labelled(&b, "Warning", warning)
	}
	colour := map[EvalStatus]string{EvalPass: green, EvalFail: red, EvalIncomplete: yellow}[e.Status()]
	_, err := io.WriteString(w, style.paint(colour, strings.ToUpper(string(e.Status())))+"  "+Inert(b.String()))
	return err
}
