// Package evidence is how a parent knows that the runner did all its work.
//
// The runner writes a journal with a Writer. The parent puts it in a Record,
// beside what it expected and saw, and calls Check; Record.Write and Verify
// repeat that check through a folder. People upload these folders, so they hold
// no time, no failure text, and nothing of the holdouts but their totals.
//
// The journal is JSON lines, exactly as encoding/json spells a record, each
// ending in LF: one run-plan, a file-start and a file-end for each visible
// scenario, and one run-terminal. Another format would have another version in
// its run-plan.
package evidence

import (
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"
)

const formatVersion = 1

// Plan is the work that the runner is given.
type Plan struct {
	Invocation string `json:"-"`
	Sides      int    `json:"sides"`
	// Runs is the least number of runs of each scenario on each side.
	Runs        int `json:"runs"`
	Concurrency int `json:"concurrency"`
	// Files are the visible scenarios, in the order in which they start.
	Files    []File `json:"files"`
	Holdouts int    `json:"holdouts"`
}

// File identifies a visible scenario.
type File struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

// Count sums up a scenario's runs on one side.
type Count struct {
	Runs   int `json:"runs"`
	Failed int `json:"failed"`
}

// Stop is why the runner stopped.
type Stop string

// The reasons to stop.
const (
	Finished        Stop = "finished"
	HoldoutsSkipped Stop = "holdouts-skipped"
	OutOfBudget     Stop = "out-of-budget"
)

type kind string

const (
	runPlan     kind = "run-plan"
	fileStart   kind = "file-start"
	fileEnd     kind = "file-end"
	runTerminal kind = "run-terminal"
)

// line is one record of the journal.
type line struct {
	Kind       kind   `json:"kind"`
	Invocation string `json:"invocation"`
	Seq        int    `json:"seq"`
	Version    int    `json:"version,omitempty"`
	Plan       *Plan  `json:"plan,omitempty"`
	File       *File  `json:"file,omitempty"`
	// Counts is missing from the file-end of a scenario that did not load.
	Counts   []Count `json:"counts,omitempty"`
	Visible  *totals `json:"visible,omitempty"`
	Holdouts *totals `json:"holdouts,omitempty"`
	Stop     Stop    `json:"stop,omitempty"`
}

type totals struct {
	Selected  int `json:"selected"`
	Started   int `json:"started"`
	Finished  int `json:"finished"`
	Unstarted int `json:"unstarted"`
}

func newTotals(selected, started, finished int) *totals {
	return &totals{Selected: selected, Started: started, Finished: finished, Unstarted: selected - started}
}

// Writer writes a journal. It is safe for concurrent use, and Close returns the
// first error that any write met.
type Writer struct {
	plan                                                 Plan
	started, finished, holdoutsStarted, holdoutsFinished atomic.Int64

	mu  sync.Mutex
	out *json.Encoder
	seq int
	err error
}

// NewWriter starts a journal with its run-plan.
func NewWriter(out io.Writer, plan Plan) *Writer {
	w := &Writer{out: json.NewEncoder(out), plan: plan}
	w.write(line{Kind: runPlan, Version: formatVersion, Plan: &plan})
	return w
}

// StartFile records that a visible scenario is about to load.
func (w *Writer) StartFile(file File) {
	w.started.Add(1)
	w.write(line{Kind: fileStart, File: &file})
}

// EndFile records a visible scenario's counts for each side, or none if it did not load.
func (w *Writer) EndFile(file File, counts []Count) {
	w.finished.Add(1)
	w.write(line{Kind: fileEnd, File: &file, Counts: counts})
}

// StartHoldout counts a holdout that is about to load.
func (w *Writer) StartHoldout() { w.holdoutsStarted.Add(1) }

// EndHoldout counts a holdout that loaded and had all its runs.
func (w *Writer) EndHoldout() { w.holdoutsFinished.Add(1) }

// Close ends the journal with its run-terminal.
func (w *Writer) Close(why Stop) error {
	w.write(line{
		Kind:     runTerminal,
		Visible:  newTotals(len(w.plan.Files), int(w.started.Load()), int(w.finished.Load())),
		Holdouts: newTotals(w.plan.Holdouts, int(w.holdoutsStarted.Load()), int(w.holdoutsFinished.Load())),
		Stop:     why,
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Writer) write(l line) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seq++
	l.Invocation, l.Seq = w.plan.Invocation, w.seq
	if w.err == nil {
		w.err = w.out.Encode(l)
	}
}
