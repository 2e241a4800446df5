package command

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command/sarif"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

const (
	// maxScanned is the size of the largest file whose lines are compared. In a larger one, a result's message stands for its line.
	maxScanned = 16 << 20
	// maxMessage is in characters.
	maxMessage = 300
)

// alert is one of a scanner's errors or warnings. The exported fields tell it from others, wherever its line has moved.
type alert struct {
	Rule, File string
	// Content is a digest of the line.
	Content string

	message       string
	line, endLine int
	// inTree is false if the file is not one of the side's own.
	inTree bool
}

func (s *session) readScan(ctx context.Context, v *version, reports map[string][]byte, ended side.Result) (*run, error) {
	paths, err := v.reportPaths(ctx)
	if err != nil {
		return nil, err
	}
	results, err := sarif.Read(reports, paths)
	switch {
	case err != nil:
		return nil, s.unreadable(v, "report", err)
	case len(results) == 0 && ended.Status != 0:
		return nil, s.gap("read the scanner's output",
			"exited with status %d on %s, and reported no error or warning", ended.Status, v.name)
	}
	named := map[string]bool{}
	for _, r := range results {
		named[r.File] = true
	}
	sources, err := v.tree.Read(ctx, slices.Collect(maps.Keys(named)), maxScanned)
	if err != nil {
		return nil, check.Transient{Err: err}
	}
	lines := map[string][][]byte{}
	for file, source := range sources {
		lines[file] = bytes.Split(source, []byte("\n"))
	}
	scanned := &run{}
	for _, r := range results {
		content := r.Message
		if r.Line >= 1 && r.Line <= len(lines[r.File]) {
			content = strings.Join(strings.Fields(string(lines[r.File][r.Line-1])), " ")
		}
		scanned.Alerts = append(scanned.Alerts, alert{
			Rule: r.Rule, File: r.File, Content: decide.Digest(content),
			message: r.Message, line: r.Line, endLine: r.EndLine, inTree: lines[r.File] != nil,
		})
	}
	return scanned, nil
}

// scan judges a command that runs a scanner.
func (s *session) scan(ctx context.Context) ([]decide.Finding, error) {
	s.eval.Progress(fmt.Sprintf("running %s on the change", s.check.Name()))
	if err := s.runOn(ctx, s.pr, options{}); err != nil || len(s.pr.runs[0].Alerts) == 0 {
		return nil, err
	}
	s.baseline.measure = nil
	if err := s.beginBaseline(ctx); err != nil {
		return nil, err
	}
	added, err := s.addedAlerts(ctx)
	if len(added) > 0 && s.baseline.kept { // the scanner may have changed since
		if err = s.runOn(ctx, s.baseline, options{}); err == nil {
			added, err = s.addedAlerts(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	s.keep()
	var findings []decide.Finding
	for _, a := range added {
		rule := s.public(a.Rule)
		f := decide.Finding{
			Key:     decide.Key{Code: decide.ScanFinding, Subject: s.public(a.File), Kind: rule, Digest: a.Content},
			Message: fmt.Sprintf("%s: %.*s", rule, maxMessage, s.pr.side.Mask(a.message)),
		}
		if a.inTree {
			f.File, f.Line, f.EndLine = a.File, a.line, a.endLine
		}
		findings = append(findings, f)
	}
	return bounded(findings), nil
}

// addedAlerts returns the change's alerts beyond as many of the same as the baseline has.
func (s *session) addedAlerts(ctx context.Context) (added []alert, _ error) {
	key := func(a alert, other *version) (alert, error) {
		files, err := other.tree.Files(ctx)
		// A file that only one side has may have been renamed.
		if _, onBoth := files[a.File]; !onBoth {
			a.File = ""
		}
		return alert{Rule: a.Rule, File: a.File, Content: a.Content}, err
	}
	known := map[alert]int{}
	for _, a := range s.baseline.runs[0].Alerts {
		k, err := key(a, s.pr)
		if err != nil {
			return nil, check.Transient{Err: err}
		}
		known[k]++
	}
	for _, a := range s.pr.runs[0].Alerts {
		k, err := key(a, s.baseline)
		if err != nil {
			return nil, check.Transient{Err: err}
		}
		if known[k]--; known[k] < 0 {
			added = append(added, a)
		}
	}
	return added, nil
}
