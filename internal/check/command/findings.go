package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
)

const (
	// maxFindings bounds each code's findings, so that a result stays small when a whole suite breaks.
	maxFindings = 100
	// maxID is in characters.
	maxID = 200
)

// public returns a test's id as it may be shown.
func (s *session) public(id string) string { return fmt.Sprintf("%.*s", maxID, s.pr.side.Mask(id)) }

func (s *session) finding(code decide.Code, of subject, kind, message string) decide.Finding {
	key := decide.Key{Code: code, Subject: s.public(of.ID), Kind: strings.TrimSpace(kind + " " + string(of.Level))}
	if key.Subject != of.ID {
		key.Digest = decide.Digest(of.ID)
	}
	return decide.Finding{Key: key, Message: message}
}

// locate points a finding at the line that the change's report names, if that is in the tree.
func (s *session) locate(ctx context.Context, f *decide.Finding, e *entry) error {
	if e.file == "" || e.Status != testreport.Failed {
		return nil
	}
	paths, err := s.pr.reportPaths(ctx)
	if err != nil {
		return err
	}
	if file, found := paths.Find(e.file); found {
		f.File, f.Line = file, e.line
	}
	return nil
}

// bounded gives each code its own share of the findings that are listed.
func bounded(findings []decide.Finding) (kept []decide.Finding) {
	var codes []decide.Code
	byCode := map[decide.Code][]decide.Finding{}
	for _, f := range findings {
		if byCode[f.Code] = append(byCode[f.Code], f); len(byCode[f.Code]) == 1 {
			codes = append(codes, f.Code)
		}
	}
	for _, code := range codes {
		kept = append(kept, check.Bounded(byCode[code], maxFindings, decide.Key{Kind: "more"}, "are not listed")...)
	}
	return kept
}
