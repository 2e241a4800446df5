package eval

import (
	"os"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
)

// EvidenceDir is where a run's evidence goes. With no Path, it goes nowhere.
type EvidenceDir struct {
	Path string
	// Shared gives each service a folder of its own below Path.
	Shared bool
}

// Write writes the journal and observed.json. published is the result as the
// author gets to see it, since people upload the folder.
func (d EvidenceDir) Write(record *evidence.Record, published result.Result) error {
	dir := d.Path
	if dir == "" {
		return nil
	}
	if d.Shared {
		dir = filepath.Join(dir, published.Service)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	claim := evidence.Settlement{Verdict: evidence.CompletePass}
	switch status := published.Status(); {
	case !published.Complete():
		claim = evidence.Settlement{Verdict: evidence.Incomplete, Cause: published.Gaps[0].Cause}
	case status == result.Incomplete:
		claim = evidence.Settlement{Verdict: evidence.Incomplete, Cause: "no scenario counted"}
	case len(record.Journal) == 0:
		claim = evidence.Settlement{Verdict: evidence.Incomplete, Cause: "no scenario ran, and the journal does not record [[checks]]"}
	case status == result.Fail:
		claim.Verdict = evidence.CompleteFail
	}
	for _, s := range published.Scenarios {
		// The journal has a scenario's first runs, even if they were made again on fresh sides and then passed.
		passed := s.Outcome == decide.Passed || s.Outcome == decide.Fulfilled
		redone := passed && len(record.Reported[s.ID]) > 0 && record.Reported[s.ID][0].Failed > 0
		if s.Outcome == decide.Flaky || s.Outcome == decide.Skipped || !s.Outcome.Counts() || s.Quarantined || redone {
			claim.Excused = append(claim.Excused, s.ID)
		}
	}
	// The journal's totals would show how far holdouts got whose results are withheld.
	if published.Holdouts.State == result.HoldoutsWithheld {
		record = &evidence.Record{}
	}
	return record.Write(dir, claim)
}
