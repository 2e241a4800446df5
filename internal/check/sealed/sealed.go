// Package sealed is the part of an eval's report that only key holders can open: the
// scenarios' logs, and all that is known of the holdouts.
package sealed

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	version = 1
	// holdoutDetailSize is the exact room that holdout detail takes. The author
	// can see a sealed file's size, and the service could otherwise signal through it.
	holdoutDetailSize = 64 << 10
	maxVisibleLogs    = 1 << 20
)

// Report is what a sealed report holds beyond the public result.
type Report struct {
	Version int    `json:"v"`
	EvalID  string `json:"eval_id"`
	// Visible lists the visible scenarios that logged something.
	Visible []Scenario `json:"visible,omitempty"`
	// Holdouts is set only if one failed or did not finish. Passing costs no
	// attempt, so it must not even show in the report's size.
	Holdouts *HoldoutDetail `json:"holdouts,omitempty"`

	logged int
}

// HoldoutDetail is the part of a report that only key holders may read.
type HoldoutDetail struct {
	// Scenarios are those that did not pass; Omitted counts those that did not fit.
	Scenarios []Scenario `json:"scenarios"`
	Omitted   int        `json:"omitted,omitempty"`
	// Error says why the holdouts did not all finish, if they did not.
	Error string `json:"error,omitempty"`
	// Output is the end of what the change's service printed, or the baseline's if that did not stay up.
	Output string `json:"output,omitempty"`
}

// Scenario is a scenario's result with its logs.
type Scenario struct {
	Label string `json:"label,omitempty"`
	result.Scenario
	Logs []string `json:"logs,omitempty"`
}

// AddVisible keeps a visible scenario's logs, as long as there is room.
func (r *Report) AddVisible(id string, logs []string) {
	for _, line := range logs {
		r.logged += len(line)
	}
	if len(logs) > 0 && r.logged <= maxVisibleLogs {
		r.Visible = append(r.Visible, Scenario{Scenario: result.Scenario{ID: id}, Logs: logs})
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
			d.Output = logtext.Tail(d.Output, len(d.Output)/2)
		case len(d.Scenarios) > 0:
			kept := len(d.Scenarios) / 2
			d.Omitted += len(d.Scenarios) - kept
			d.Scenarios = d.Scenarios[:kept]
		default:
			d.Error = d.Error[:len(d.Error)/2]
		}
	}
}

func (r *Report) marshal() ([]byte, error) {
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

// Seal encrypts the report to the key holders or, with none, to the gate itself.
// It returns nil if there is nobody, or nothing to add to the public result.
func (r *Report) Seal(public result.Result, holders map[string]config.Recipient, gate *keys.Identity) ([]byte, error) {
	var recipients []string
	for _, recipient := range holders {
		recipients = append(recipients, string(recipient))
	}
	if len(recipients) == 0 && gate != nil {
		recipients = []string{gate.Recipient()}
	}
	if len(recipients) == 0 || len(r.Visible) == 0 && !public.Holdouts.Started() {
		return nil, nil
	}
	r.Version, r.EvalID = version, public.ID
	plain, err := r.marshal()
	if err != nil {
		return nil, err
	}
	return keys.Seal(plain, recipients)
}

// Open decrypts a sealed report.
func Open(id *keys.Identity, sealed []byte) (Report, error) {
	var r Report
	plain, err := id.Open(sealed)
	if err != nil {
		return r, hint.With(fmt.Errorf("open the sealed report: %w", err), "use an identity that was in [keys] when the eval ran")
	}
	if err := json.Unmarshal(plain, &r); err != nil {
		return r, fmt.Errorf("read the sealed report: %w", err)
	}
	if r.Version != version {
		return r, hint.With(fmt.Errorf("the sealed report has format %d, and this version reads %d", r.Version, version),
			"upgrade sigil-ci")
	}
	return r, nil
}
