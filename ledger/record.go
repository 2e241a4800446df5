package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

const (
	maxEntrySize  = 1 << 20
	maxReportSize = 32 << 20
)

// record is an entry with its stored line. Indexes copy the line, so that they
// can be recomputed byte for byte whatever wrote it.
type record struct {
	Entry
	line []byte
}

func newRecord(e Entry) (record, error) {
	line, err := json.Marshal(e)
	if err = cmp.Or(e.validate(), err); err != nil {
		return record{}, fmt.Errorf("invalid %s entry: %w", e.Kind, err)
	}
	if len(line) > maxEntrySize {
		return record{}, fmt.Errorf("the %s entry has %d bytes, and the limit is %d", e.Kind, len(line), maxEntrySize)
	}
	// Reading it back makes the indexes depend on nothing but what is stored.
	return parseRecord(append(line, '\n'))
}

func parseRecord(line []byte) (record, error) {
	r := record{line: line}
	// A field of an unexpected type does not keep the version from being read.
	err := json.Unmarshal(line, &r.Entry)
	if r.Version > FormatVersion {
		return record{}, fmt.Errorf("%w: an entry has format %d", ErrNewerFormat, r.Version)
	}
	if err == nil && (r.Version < 1 || !bytes.HasSuffix(line, []byte("\n"))) {
		err = errors.New("it has no format version or no end of line")
	}
	if err == nil {
		err = r.validate()
	}
	if err != nil {
		return record{}, fmt.Errorf("%w: malformed entry: %w", ErrUntrusted, err)
	}
	return r, nil
}

// parseLines reads each line of a file, and stops at the first that is refused.
func parseLines[T any](file []byte, parse func(line []byte) (T, error)) ([]T, error) {
	var all []T
	for line := range bytes.Lines(file) {
		parsed, err := parse(line)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	return all, nil
}

func parseEntries(file []byte) ([]Entry, error) {
	return parseLines(file, func(line []byte) (Entry, error) {
		r, err := parseRecord(line)
		return r.Entry, err
	})
}

func inLedgerOrder(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Seq, b.Seq))
}

func (e Entry) validate() error {
	if err := cmp.Or(checkService(e.Service), require(e.PR >= 0, "%d is no pull request's number", e.PR)); err != nil {
		return err
	}
	bodies := []bool{
		e.Eval != nil, e.Decision != nil, e.Outcome != nil, e.Scan != nil,
		e.Override != nil, e.Incident != nil, e.Freeze != nil, e.Transition != nil,
	}
	if n := len(slices.DeleteFunc(bodies, func(set bool) bool { return !set })); n != 1 {
		return fmt.Errorf("it has %d bodies (want 1)", n)
	}
	switch {
	case e.Kind == KindEvalComplete && e.Eval != nil:
		return cmp.Or(checkEvalID(e.Eval.ID), require(!e.Eval.Failed || e.Eval.Exam != "", "a failed eval needs its exam"))
	case e.Kind == KindEvalDecision && e.Decision != nil:
		return e.Decision.validate()
	case e.Kind == KindPROutcome && e.Outcome != nil:
		return cmp.Or(require(e.PR > 0, "it needs a pull request"), e.Outcome.validate())
	case e.Kind == KindScanComplete && e.Scan != nil:
		return nil
	case e.Kind == KindOverrideHuman && e.Override != nil:
		return cmp.Or(oneOf("ruling", e.Override.To, RuleAllow, RuleIntended, RuleReview, RuleBlock, RuleRerun),
			require(e.Override.To != RuleRerun || e.Override.Exam != "", "a rerun needs its exam"))
	case e.Kind == KindIncidentOpened && e.Incident != nil:
		return cmp.Or(require(e.Incident.ID != "", "it needs an id"), oneOf("cap", e.Incident.Cap, "NONE", "LOW", "MEDIUM", "HIGH"))
	case e.Kind == KindIncidentDismissed && e.Incident != nil:
		return require(e.Incident.ID != "", "it needs an id")
	case (e.Kind == KindFreezeSet || e.Kind == KindFreezeCleared) && e.Freeze != nil,
		e.Kind == KindTrustTransition && e.Transition != nil:
		return nil
	}
	return fmt.Errorf("the kind %q is unknown, or does not go with its body", e.Kind)
}

func (d *Decision) validate() error {
	return cmp.Or(
		require(d.Head != "" && d.Base != "", "it needs a head and a base"),
		require(d.Risk >= 0 && d.Risk <= 3, "its risk is not from 0 to 3"),
		oneOf("verdict", d.Verdict, Allow, Review, Block),
	)
}

func (o *Outcome) validate() error {
	ends := o.Event == Merged || o.Event == Closed
	return cmp.Or(
		oneOf("event", o.Event, Merged, Closed, ChangesRequested, Reverted),
		require(!ends || o.Head != "" && o.Base != "" && !o.At.IsZero(), "a merge or close needs a head, a base and a time"),
		require(o.Event != ChangesRequested || o.Head != "", "a request for changes needs a head"),
	)
}

func checkService(name string) error {
	return require(servicePattern.MatchString(name) && utf8.RuneCountInString(name) <= 100,
		"%q is no service name (want up to 100 letters, digits, dots, dashes and underscores)", name)
}

func checkEvalID(id string) error {
	return require(evalIDPattern.MatchString(id), "%q is no eval id (want one such as 20261225-3f9c2ab41d07)", id)
}

func require(holds bool, format string, args ...any) error {
	if !holds {
		return fmt.Errorf(format, args...)
	}
	return nil
}

func oneOf[T ~string](what string, value T, known ...T) error {
	return require(slices.Contains(known, value), "unknown %s %q (want one of %v)", what, value, known)
}
