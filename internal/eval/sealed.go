package eval

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	fullReportVersion = 1
	// holdoutDetailSize is the exact room that holdout detail takes. The author
	// can see a sealed file's size, and the service could otherwise signal through it.
	holdoutDetailSize = 64 << 10
	maxVisibleLogs    = 1 << 20
)

// FullReport is what a sealed report holds beyond the public result.
type FullReport struct {
	Version int    `json:"v"`
	EvalID  string `json:"eval_id"`
	// Visible lists the visible scenarios that logged something.
	Visible []FullScenario `json:"visible,omitempty"`
	// Holdouts is set only if one failed or did not finish. Passing costs no
	// attempt, so it must not even show in the report's size.
	Holdouts *HoldoutDetail `json:"holdouts,omitempty"`

	logged int
}

// HoldoutDetail is the part of a report that only key holders may read.
type HoldoutDetail struct {
	// Scenarios are those that did not pass; Omitted counts those that did not fit.
	Scenarios []FullScenario `json:"scenarios"`
	Omitted   int            `json:"omitted,omitempty"`
	// Error says why the holdouts did not all finish, if they did not.
	Error string `json:"error,omitempty"`
	// Output is the end of what the change's service printed, or the baseline's if that did not stay up.
	Output string `json:"output,omitempty"`
}

// FullScenario is a scenario's result with its logs.
type FullScenario struct {
	Label string `json:"label,omitempty"`
	result.Scenario
	Logs []string `json:"logs,omitempty"`
}

func (r *FullReport) addVisible(file wire.FileResult) {
	logs := firstFailed(file.Runs[wire.PR]).Lines()
	for _, line := range logs {
		r.logged += len(line)
	}
	if len(logs) > 0 && r.logged <= maxVisibleLogs {
		r.Visible = append(r.Visible, FullScenario{Scenario: result.Scenario{ID: file.ID}, Logs: logs})
	}
}

// fit sheds detail, the least useful first, and returns the padding that fills its room.
func (d *HoldoutDetail) fit() (padding int, err error) {
	for {
		encoded, err := json.Marshal(d)
		if err != nil || len(encoded) <= holdoutDetailSize {
			return holdoutDetailSize - len(encoded), err
		}
		logged := false
		for i := range d.Scenarios {
			logs := d.Scenarios[i].Logs
			logged = logged || len(logs) > 0
			d.Scenarios[i].Logs = logs[(len(logs)+1)/2:]
		}
		switch {
		case logged:
		case len(d.Output) > 1024:
			d.Output = d.Output[len(d.Output)/2:]
		case len(d.Scenarios) > 0:
			kept := len(d.Scenarios) / 2
			d.Omitted += len(d.Scenarios) - kept
			d.Scenarios = d.Scenarios[:kept]
		default:
			d.Error = d.Error[:len(d.Error)/2]
		}
	}
}

func (r *FullReport) marshal() ([]byte, error) {
	padding := 0
	if r.Holdouts != nil {
		var err error
		if padding, err = r.Holdouts.fit(); err != nil {
			return nil, err
		}
	}
	encoded, err := json.Marshal(r)
	return append(encoded, bytes.Repeat([]byte(" "), padding)...), err
}

// seal encrypts the full report to [keys] or, with none, to the gate itself.
func (e *evaluation) seal() {
	if len(e.full.Visible) == 0 && !e.Result.Holdouts.Started() {
		return
	}
	var recipients []string
	for _, recipient := range e.Config.Keys {
		recipients = append(recipients, string(recipient))
	}
	if len(recipients) == 0 && e.Identity != nil {
		recipients = []string{e.Identity.Recipient()}
	}
	if len(recipients) == 0 {
		return
	}
	e.full.Version, e.full.EvalID = fullReportVersion, e.Result.ID
	plain, err := e.full.marshal()
	if err == nil {
		e.Sealed, err = keys.Seal(plain, recipients)
	}
	if err != nil {
		e.warn("the full report was not kept: %v", err)
	}
}

// OpenReport decrypts a sealed report.
func OpenReport(id *keys.Identity, sealed []byte) (FullReport, error) {
	var r FullReport
	plain, err := id.Open(sealed)
	if err != nil {
		return r, hint.With(fmt.Errorf("open the sealed report: %w", err), "use an identity that was in [keys] when the eval ran")
	}
	if err := json.Unmarshal(plain, &r); err != nil {
		return r, fmt.Errorf("read the sealed report: %w", err)
	}
	if r.Version != fullReportVersion {
		return r, hint.With(fmt.Errorf("the sealed report has format %d, and this version reads %d", r.Version, fullReportVersion), "upgrade sigil-ci")
	}
	return r, nil
}
