package report

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// SchemaVersion is the version of every JSON object that the commands print.
const SchemaVersion = 1

// Document is a verdict as JSON. Fields may be added, but never changed or removed.
type Document struct {
	SchemaVersion int             `json:"schema_version"`
	Service       string          `json:"service"`
	EvalID        string          `json:"eval_id"`
	HeadSHA       string          `json:"head_sha"`
	BaselineSHA   string          `json:"baseline_sha"`
	Decision      decide.Verdict  `json:"decision"`
	Reasons       []decide.Reason `json:"reasons"`
	PolicyMode    decide.Mode     `json:"policy_mode"`
	ModeCeiling   string          `json:"mode_ceiling"`
	ModeCapped    bool            `json:"mode_capped"`
	ModeCapReason *decide.Code    `json:"mode_cap_reason"`
	DecideError   *string         `json:"decide_error"`
	TrustLevel    decide.Level    `json:"trust_level"`
	Reading       Reading         `json:"reading"`
	EvalFields
	Affected  bool     `json:"affected"`
	DryRun    bool     `json:"dry_run"`
	ReportURL *string  `json:"report_url"`
	Merge     Merge    `json:"merge"`
	Warnings  []string `json:"warnings"`
}

// EvalFields is the part of a document that comes from the eval alone.
type EvalFields struct {
	Checks          []decide.Check         `json:"checks"`
	Tests           []result.Test          `json:"tests"`
	Coverage        *decide.Coverage       `json:"coverage"`
	Mutation        *result.Mutation       `json:"mutation"`
	Satisfaction    float64                `json:"satisfaction"`
	Confidence      float64                `json:"confidence"`
	Counts          decide.Tally           `json:"counts"`
	Scenarios       []result.Scenario      `json:"scenarios"`
	Features        []decide.Feature       `json:"features"`
	AddedScenarios  []result.AddedScenario `json:"added_scenarios"`
	Holdouts        Holdouts               `json:"holdouts"`
	Provenance      result.Provenance      `json:"provenance"`
	ReusedFrom      string                 `json:"reused_from,omitempty"`
	Output          string                 `json:"output,omitempty"`
	ResponseChanges []result.Change        `json:"response_changes"`
	Exploration     *result.Exploration    `json:"exploration"`
	Preview         *result.Preview        `json:"preview,omitempty"`
}

// Holdouts is what JSON says about the hidden scenarios.
type Holdouts struct {
	State  result.HoldoutState `json:"state"`
	Total  int                 `json:"total"`
	Failed int                 `json:"failed"`
	// Uncounted are those that await a feature which the change does not build, or that are replaced.
	Uncounted int                   `json:"uncounted"`
	Steps     []result.HoldoutSteps `json:"steps,omitempty"`
}

func evalFieldsOf(r result.Result, d decide.Decision) EvalFields {
	facts, h := r.Facts(0), r.Holdouts
	return EvalFields{
		Satisfaction: facts.Satisfaction(), Confidence: facts.Confidence(), Counts: facts.Tally(), Scenarios: orEmpty(r.Scenarios),
		Tests: orEmpty(r.Tests), Coverage: r.Coverage.WithLists(), Mutation: r.Mutation,
		Checks:     orEmpty(d.WithSteps(facts)),
		Holdouts:   Holdouts{h.State, h.Total, h.Failed(), h.Uncounted(), h.Steps},
		Provenance: r.Provenance, ReusedFrom: r.ReusedFrom, Output: r.Output, ResponseChanges: orEmpty(r.Diff.List), Preview: r.Preview,
		Exploration: r.Exploration, Features: facts.Features(), AddedScenarios: orEmpty(r.Added),
	}
}

// Document returns the verdict's JSON form.
func (v Report) Document() Document {
	capCode, capped := v.Decision.Cap()
	return Document{
		SchemaVersion: SchemaVersion, Service: v.Result.Service, EvalID: v.Result.ID,
		HeadSHA: v.Result.Provenance.Head, BaselineSHA: v.Result.Provenance.Baseline,
		Decision: v.Decision.Verdict, Reasons: orEmpty(v.Decision.Reasons),
		PolicyMode: v.Mode, ModeCeiling: strings.ToLower(v.Mode.Ceiling().String()), ModeCapped: capped, ModeCapReason: orNull(capCode),
		DecideError: orNull(v.Decision.Failure), TrustLevel: v.Trust.Level, Reading: v.Reading(),
		EvalFields: evalFieldsOf(v.Result, v.Decision),
		Affected:   !v.NotAffected, DryRun: v.DryRun, ReportURL: orNull(v.ReportURL), Merge: v.Merge, Warnings: orEmpty(v.Warnings),
	}
}

// EvalDocument is an eval without a decision, as JSON.
type EvalDocument struct {
	SchemaVersion int           `json:"schema_version"`
	Service       string        `json:"service"`
	EvalID        string        `json:"eval_id"`
	HeadSHA       string        `json:"head_sha"`
	BaselineSHA   string        `json:"baseline_sha"`
	Status        result.Status `json:"status"`
	Gaps          []decide.Gap  `json:"gaps"`
	EvalFields
	Warnings []string `json:"warnings"`
}

// WriteJSON writes a document on one line.
func WriteJSON[T any](w io.Writer, document T) error {
	line, err := marshalInert(document)
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

// marshalInert encodes a document so that an Actions log finds no command in it,
// and a Markdown fence no end. Both can only occur inside strings.
func marshalInert[T any](document T) ([]byte, error) {
	line, err := json.Marshal(document)
	line = bytes.ReplaceAll(line, []byte("##["), []byte(`#\u0023[`))
	return bytes.ReplaceAll(line, []byte("`"), []byte(`\u0060`)), err
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func orNull[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}
