package wire

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// Report is one message from the runner. Exactly one field is set.
type Report struct {
	Result *FileResult `json:"result,omitempty"`
	// Recheck amends a result that was sent earlier in the phase.
	Recheck *Recheck `json:"recheck,omitempty"`
	// Redone replaces one that was UsedUp. The journal keeps the counts of the first.
	Redone *FileResult `json:"redone,omitempty"`
	// Inspect and Restart are questions, which each get an Answer. Restart lists sides.
	Inspect *Inspection `json:"inspect,omitempty"`
	Restart []int       `json:"restart,omitempty"`
	// Ran lists the scenarios that have been running since the last such list. None begins before its empty Answer.
	Ran []string `json:"ran,omitempty"`
	// Explored is the only result of a job with an exploration.
	Explored *Explored `json:"explored,omitempty"`
	// Declared is the only result of a job that only loads its scenarios.
	Declared *Declared `json:"declared,omitempty"`
	// PhaseEnd says that the phase is over, and why.
	PhaseEnd evidence.Stop `json:"phase_end,omitempty"`
}

// FileResult is what became of one scenario.
type FileResult struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// Digest is of the bytes that the runner loaded.
	Digest string `json:"digest"`
	Meta   Meta   `json:"meta"`
	// Unbuilt is that of its file.
	Unbuilt bool `json:"unbuilt,omitempty"`
	// LoadError is a fault of the scenario and not of the service, even if it
	// only showed during a run. When it is set there are no Runs.
	LoadError *Failure `json:"load_error,omitempty"`
	// Runs holds each side's runs, indexed as Job.Targets. The sides have equally many.
	Runs [][]Run `json:"runs,omitempty"`
	// OutOfTime is true if the runs called for another, and there was no time for it.
	OutOfTime bool `json:"out_of_time,omitempty"`
	// Found holds the indexes in Job.Sought of the texts that each side's replies have had so far, in any scenario.
	// For one of Job.Apart, it holds those of its own replies.
	Found [2][]int `json:"found,omitzero"`
	// Called lists the endpoints that it called on the change, if it is unbuilt, passed only there, and replies are compared.
	Called []string `json:"called,omitempty"`
	Provisional
}

// Provisional is the part of a result that fresh starts can change. Until they do, it errs against the change.
type Provisional struct {
	FreshStart FreshStart `json:"fresh_start,omitempty"`
	// Replayed counts the runs after fresh starts, which are not among Runs.
	Replayed chance.Failures `json:"replayed,omitzero"`
	// Changes are the differences between the sides' replies, in the runs that passed on both.
	Changes []diff.Change `json:"changes,omitempty"`
}

// Recheck is what fresh starts have shown of a scenario so far.
type Recheck struct {
	ID string `json:"id"`
	Provisional
}

// FreshStart is what became of the change's failures when the same requests were sent to sides that were started afresh.
type FreshStart int

// What fresh starts can show.
const (
	// NotRepeated: there was no failure to try, or it did not come back, or it came back on both sides.
	NotRepeated FreshStart = iota
	// Doubtful: it came back only at times, or it was in the first run on sides that cannot be started afresh.
	Doubtful
	// Pending: it has not been tried often enough to tell.
	Pending
	// Repeated: it came back every time, on the change alone.
	Repeated
	// UsedUp: every run failed on the baseline, perhaps only as other scenarios' extra runs had used something up.
	UsedUp
)

// Meta is what a scenario says about itself.
type Meta struct {
	Title string `json:"title,omitempty"`
	// Priority is "P0", "P1" or "P2".
	Priority  string   `json:"priority,omitempty"`
	Tags      []string `json:"tags,omitempty"`
	Endpoints []string `json:"endpoints,omitempty"`
	// Awaiting is the feature that it describes, in lower case. Replaces holds the ids of scenarios that may fail once that is built.
	Awaiting string   `json:"awaiting,omitempty"`
	Replaces []string `json:"replaces,omitempty"`
}

// FeatureName returns a feature's name as it is compared. Letter case and spacing do not make another feature of it.
func FeatureName(typed string) string {
	isSpace := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) } // pasted text has invisible ones
	return strings.ToLower(strings.Join(strings.FieldsFunc(typed, isSpace), " "))
}

// Declared holds what each scenario that loads says about itself, by its id.
type Declared struct {
	Scenarios map[string]Meta `json:"scenarios"`
}

// Run is one run of a scenario on one side.
type Run struct {
	Passed bool `json:"passed"`
	// Failure is set exactly when Passed is false.
	Failure *Failure `json:"failure,omitempty"`
	// NoReply says how the side left a request unanswered, even if the scenario caught that.
	NoReply httpclient.NoReply `json:"no_reply,omitempty"`
	// Exit says how the service ended, if this run ends it even when nothing else runs.
	Exit string `json:"exit,omitempty"`
	// ServerError is true if any of the side's replies had the status 500.
	ServerError bool `json:"server_error,omitempty"`
	// Steps are the first MaxSteps expectations, and then the one that failed.
	// They and the Notes are kept for a side's first run and its first failed run.
	Steps []Step `json:"steps,omitempty"`
	Notes
	Elapsed time.Duration `json:"elapsed"`
	// Exchanges never leave the runner.
	Exchanges []diff.Exchange `json:"-"`
}

// Unanswered reports whether the side gave no reply to some request.
func (r Run) Unanswered() bool { return r.NoReply != httpclient.Replied }

// Disconnected reports whether the side refused or dropped a connection.
func (r Run) Disconnected() bool { return r.NoReply == httpclient.Disconnected }

// FailedWith500 reports whether the run failed, and one of its replies had that status.
func (r Run) FailedWith500() bool { return !r.Passed && r.ServerError }

// Exited reports whether the run ended the service.
func (r Run) Exited() bool { return r.Exit != "" }

// Costly reports whether the run ended in a time-out or an exit.
func (r Run) Costly() bool { return r.Exited() || r.Failure != nil && r.Failure.Class == Timeout }

// Notes is what a run records that has no bearing on its outcome.
type Notes struct {
	Logs        []string     `json:"logs,omitempty"`
	Checks      []Check      `json:"checks,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Check is one call of sigil.check.
type Check struct {
	Label  string `json:"label"`
	Passed bool   `json:"passed"`
	// Error is what its condition raised, if anything.
	Error string `json:"error,omitempty"`
}

// Attachment is one call of sigil.attach. A value that is no string is JSON.
type Attachment struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Base64 is true if the value was not text, and has been encoded.
	Base64 bool `json:"base64,omitempty"`
}

// Lines lays the notes out as a log, without the checks that passed.
func (n Notes) Lines() []string {
	lines := slices.Clone(n.Logs)
	for _, c := range n.Checks {
		if !c.Passed {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("check failed: %s: %s", c.Label, c.Error), ": "))
		}
	}
	for _, a := range n.Attachments {
		if a.Base64 {
			a.Name += " (base64)"
		}
		lines = append(lines, fmt.Sprintf("attachment %s: %s", a.Name, a.Value))
	}
	return lines
}

// MaxSteps bounds the passing steps that are listed for a run.
const MaxSteps = 200

// Step is one call of expect.
type Step struct {
	Passed      bool   `json:"passed"`
	Description string `json:"description,omitempty"`
}

// Failed counts the runs that did not pass.
func Failed(runs []Run) int {
	failed := 0
	for _, run := range runs {
		if !run.Passed {
			failed++
		}
	}
	return failed
}

// Failures compares the two sides' runs. With one side, it is empty.
func (r *FileResult) Failures() (f chance.Failures) {
	if len(r.Runs) < 2 {
		return f
	}
	for i, pr := range r.Runs[PR] {
		baseline := r.Runs[Baseline][i]
		f.Add(!pr.Passed, !baseline.Passed)
		f.Costly = f.Costly || pr.Costly() || baseline.Costly()
	}
	return f
}

// Failure returns why the file did not load, or else the first failure on the first side, or nil.
func (r *FileResult) Failure() *Failure {
	if r.LoadError != nil {
		return r.LoadError
	}
	if i := slices.IndexFunc(r.Runs[PR], func(run Run) bool { return !run.Passed }); i >= 0 {
		return r.Runs[PR][i].Failure
	}
	return nil
}

// Counts returns the journal's counts for each side; none if the file did not load.
func (r *FileResult) Counts() []evidence.Count {
	var counts []evidence.Count
	for _, runs := range r.Runs {
		counts = append(counts, evidence.Count{Runs: len(runs), Failed: Failed(runs)})
	}
	return counts
}
