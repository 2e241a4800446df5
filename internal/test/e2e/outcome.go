package e2e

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

// Want checks that the output is one verdict with this summary and its exit code.
func (o Outcome) Want(verdict string) report.Document {
	o.T.Helper()
	docs, exit := o.Docs(), map[string]int{"ALLOW": 0, "REVIEW": 1, "BLOCK": 2}[strings.Fields(verdict)[0]]
	if len(docs) != 1 || Summary(docs[0]) != verdict || o.Exit != exit {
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
