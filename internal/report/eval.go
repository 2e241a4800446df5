package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// Eval is an eval without a decision.
type Eval struct {
	Subject string
	Result  result.Result
}

// Document returns the eval's JSON form.
func (e Eval) Document() EvalDocument {
	r := e.Result
	return EvalDocument{
		SchemaVersion: SchemaVersion, Service: r.Service, EvalID: r.ID, HeadSHA: r.Provenance.Head, BaselineSHA: r.Provenance.Baseline,
		Status: e.Result.Status(), Gaps: orEmpty(r.Gaps),
		EvalFields: evalFieldsOf(r, decide.Decision{}), Warnings: orEmpty(e.Result.Warnings),
	}
}

// WriteText writes the eval for a terminal.
func (e Eval) WriteText(w io.Writer, style Style) error {
	var b strings.Builder
	v := Report{Result: e.Result}
	summary := v.summary()
	if summary == "" && e.Result.Failing() {
		summary = "a check failed"
	} else if summary == "" {
		summary = "no test or scenario counted"
	}
	if words := findingsWords(e.Result.Checks); len(words) > 0 {
		summary += "; " + strings.Join(words, ", ")
	}
	fmt.Fprintf(&b, "%s: %s\n", heading(e.Subject, e.Result), summary)
	for _, gap := range e.Result.Gaps {
		fmt.Fprintf(&b, "  %s  %s\n", gap.Code, InertLine(gap.Cause))
	}
	v.writeDetails(&b, passagesOf(e.Result))
	for _, gap := range e.Result.Gaps {
		labelled(&b, "Next", gap.NextStep())
	}
	for _, step := range findingsSteps(e.Result) {
		labelled(&b, "Next", step)
	}
	labelled(&b, "Eval", v.evalLine())
	for _, warning := range e.Result.Warnings {
		labelled(&b, "Warning", warning)
	}
	colour := map[result.Status]string{result.Pass: green, result.Fail: red, result.Incomplete: yellow}[e.Result.Status()]
	_, err := io.WriteString(w, style.paint(colour, strings.ToUpper(string(e.Result.Status())))+"  "+Inert(b.String()))
	return err
}

// findingsWords names the kinds of finding that the counts do not show, since an eval can pass and still need a person.
func findingsWords(checks []decide.Check) (all []string) {
	for _, c := range checks {
		for _, f := range ownFindings(c) {
			if words := f.Code.Words(); words != "" && !slices.Contains(all, words) {
				all = append(all, words)
			}
		}
	}
	return all
}

// findingsSteps returns the first few next steps of the findings, once each.
func findingsSteps(r result.Result) (steps []string) {
	for _, c := range (decide.Decision{}).WithSteps(r.Facts(0)) {
		for _, f := range c.Findings {
			if len(steps) < maxListed && !slices.Contains(steps, f.Next) {
				steps = append(steps, f.Next)
			}
		}
	}
	return steps
}
