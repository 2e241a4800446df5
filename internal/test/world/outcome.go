package world

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Outcome is how one run of the command ended.
type Outcome struct {
	T              testing.TB
	Exit           int
	Stdout, Stderr string
}

func (o Outcome) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s--- stderr\n%s", o.Exit, o.Stdout, o.Stderr)
}

// Docs decodes each line of the output as a verdict.
func (o Outcome) Docs() (docs []report.Document) {
	o.T.Helper()
	for line := range strings.Lines(o.Stdout) {
		var doc report.Document
		if err := json.Unmarshal([]byte(line), &doc); err != nil {
			o.T.Fatalf("%v in\n%s", err, o)
		}
		docs = append(docs, doc)
	}
	return docs
}

// Summary spells a verdict as its decision and its reason codes, as in "BLOCK regression".
func Summary(doc report.Document) string {
	words := []string{doc.Decision.String()}
	for _, reason := range doc.Reasons {
		words = append(words, string(reason.Code))
	}
	return strings.Join(words, " ")
}

var exitCodes = map[string]int{"ALLOW": 0, "REVIEW": 1, "BLOCK": 2}

// Want checks that the output is one verdict with this summary and its exit code.
func (o Outcome) Want(verdict string) report.Document {
	o.T.Helper()
	decision, _, _ := strings.Cut(verdict, " ")
	docs := o.Docs()
	if len(docs) != 1 || Summary(docs[0]) != verdict || o.Exit != exitCodes[decision] {
		o.T.Fatalf("want %s, got %s", verdict, o)
	}
	return docs[0]
}

// WantExit checks the exit code, and that the output holds each of the texts.
func (o Outcome) WantExit(exit int, texts ...string) Outcome {
	o.T.Helper()
	if o.Exit != exit {
		o.T.Fatalf("want exit %d, got %s", exit, o)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.T.Errorf("want %q in %s", text, o)
		}
	}
	return o
}

// CI judges the pull request, with JSON output.
func (p *Pull) CI(flags ...string) Outcome {
	p.T.Helper()
	return p.Run(append([]string{"ci", p.Name(), "--format", "json"}, flags...)...)
}

// WantMerge judges it, and checks that it is allowed and what the gate then did.
func (p *Pull) WantMerge(action report.MergeAction, reason string) {
	p.T.Helper()
	if got := p.CI().Want("ALLOW").Merge; got.Action != action || !strings.Contains(got.Reason, reason) {
		p.T.Fatalf("the merge is %+v, want %s %q", got, action, reason)
	}
}

// WantHeld judges it, and checks that it is allowed, neither merged nor queued, and that the reason has these words.
func (p *Pull) WantHeld(words string) {
	p.T.Helper()
	got := p.CI().Want("ALLOW").Merge
	if p.Merged() || got.Action == "enqueued" || !strings.Contains(got.Reason, words) {
		p.T.Fatalf("the merge is %+v, want it held with %q", got, words)
	}
}

// WantSweepMerges sweeps, and checks whether it has then been merged.
func (p *Pull) WantSweepMerges(want bool) {
	p.T.Helper()
	if out := p.Run("sweep").WantExit(0); p.Merged() != want {
		p.T.Fatalf("want merged to be %v after %s", want, out)
	}
}
