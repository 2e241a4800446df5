package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Record is a journal, with all that its observer expected and saw.
type Record struct {
	Journal []byte `json:"-"`
	// ExecutableHash is called only by Write, so that nothing else waits for it.
	ExecutableHash func() (string, error) `json:"-"`

	Plan    Plan    `json:"expected"`
	Process Process `json:"process"`
	// Reported holds, by id, the counts of each visible result that reached the
	// observer: none for a scenario that did not load.
	Reported map[string][]Count `json:"reported"`
	// HoldoutsFinished counts the holdouts whose runs reached the observer.
	HoldoutsFinished int `json:"holdouts_finished"`
	// HoldoutsSkipped says why the observer did not send the holdouts, if it did not.
	HoldoutsSkipped string `json:"holdouts_skipped,omitempty"`
	// Fault is what made the observer give up on the runner, if anything did.
	Fault string `json:"fault,omitempty"`
}

// Process is how the runner was started and how it ended.
type Process struct {
	Arguments []string `json:"arguments"`
	// ExitStatus is -1 if a signal ended it.
	ExitStatus  int    `json:"exit_status"`
	Signal      string `json:"signal"`
	TimedOut    bool   `json:"timed_out"`
	OutOfMemory bool   `json:"out_of_memory"`
}

const raiseBudget = "raise [eval] budget_seconds or scenario_concurrency, or shorten the slow scenarios"

// Check returns nil if the runner did all that it was asked to do, whatever the
// results, and otherwise the cause, in words that the author may read.
func (r *Record) Check() error {
	switch p := r.Process; {
	case p.TimedOut:
		return hint.With(errors.New("the runner did not stop when its time budget ran out, and was killed"), raiseBudget)
	case p.OutOfMemory:
		return hint.With(errors.New("the runner passed its memory cap"), "look for a scenario that builds very large strings or tables")
	case r.Fault != "":
		return errors.New(r.Fault)
	case p.Signal != "":
		return hint.With(fmt.Errorf("the runner was ended by a signal (%s)", p.Signal),
			"run it again; if this repeats, check that the machine has enough memory")
	case p.ExitStatus != 0:
		return fmt.Errorf("the runner exited with status %d", p.ExitStatus)
	case r.Plan.Invocation == "" || r.Plan.Sides < 1 || r.Plan.Runs < 1:
		return errors.New("there is no plan to check the journal against")
	}
	walk := walk{record: r, running: map[string]File{}}
	if err := walk.journal(); err != nil {
		return err
	}
	return walk.allDone()
}

// walk follows a journal. For each record it works out the one that should be
// there and compares bytes, so that no field and no spelling goes unchecked.
type walk struct {
	record                 *Record
	seq, started, finished int
	running                map[string]File
	stop                   Stop
	holdoutsStarted        int
}

func (w *walk) journal() error {
	for text := range bytes.Lines(w.record.Journal) {
		w.seq++
		var got line
		if json.Unmarshal(text, &got) != nil {
			return fmt.Errorf("journal record %d is cut or is not a record", w.seq)
		}
		want, fits := w.expect(got)
		want.Invocation, want.Seq = w.record.Plan.Invocation, w.seq
		if !fits || got.Seq != w.seq {
			return fmt.Errorf("journal record %d is out of place: a record is missing, doubled or moved", w.seq)
		}
		if spelled, err := json.Marshal(want); err != nil || !bytes.Equal(append(spelled, '\n'), text) {
			return fmt.Errorf("journal record %d (%s) differs from what the observer expected", w.seq, want.Kind)
		}
	}
	if w.stop == "" {
		return errors.New("the journal ends before its run-terminal record")
	}
	return nil
}

// expect returns the record that belongs here, given the choices that got is
// free to make, or false if no record of its kind can come now.
func (w *walk) expect(got line) (line, bool) {
	switch {
	case w.seq == 1:
		return line{Kind: runPlan, Version: formatVersion, Plan: &w.record.Plan}, got.Kind == runPlan
	case w.stop != "":
		return line{}, false
	case got.Kind == fileStart && w.started < len(w.record.Plan.Files) && len(w.running) < w.record.Plan.Concurrency:
		file := w.record.Plan.Files[w.started]
		w.running[file.ID] = file
		w.started++
		return line{Kind: fileStart, File: &file}, true
	case got.Kind == fileEnd && got.File != nil:
		file, running := w.running[got.File.ID]
		delete(w.running, file.ID)
		w.finished++
		return line{Kind: fileEnd, File: &file, Counts: w.record.Reported[file.ID]}, running
	case got.Kind == runTerminal && got.Holdouts != nil:
		w.stop, w.holdoutsStarted = Finished, w.record.Plan.Holdouts
		if got.Stop == OutOfBudget {
			w.stop, w.holdoutsStarted = OutOfBudget, got.Holdouts.Started
		} else if w.record.skippedHoldouts() {
			w.stop, w.holdoutsStarted = HoldoutsSkipped, 0
		}
		return line{
			Kind:     runTerminal,
			Visible:  newTotals(len(w.record.Plan.Files), w.started, w.finished),
			Holdouts: newTotals(w.record.Plan.Holdouts, w.holdoutsStarted, w.record.HoldoutsFinished),
			Stop:     w.stop,
		}, true
	}
	return line{}, false
}

// allDone checks that a journal which is true to the observer is also complete.
func (w *walk) allDone() error {
	plan, reported := w.record.Plan, w.record.Reported
	selected := len(plan.Files)
	if w.stop == OutOfBudget {
		return hint.With(fmt.Errorf("the time budget ran out with %d of %d visible scenarios finished", w.finished, selected), raiseBudget)
	}
	if w.finished != selected || len(reported) != selected {
		return fmt.Errorf("the runner finished %d and reported %d of %d visible scenarios", w.finished, len(reported), selected)
	}
	for _, file := range plan.Files {
		counts := reported[file.ID]
		if len(counts) == 0 {
			return hint.With(fmt.Errorf("scenario %q could not load", file.ID), "fix the scenario on the control branch")
		}
		miscounted := func(c Count) bool {
			return c.Runs < plan.Runs || c.Runs != counts[0].Runs || c.Failed < 0 || c.Failed > c.Runs
		}
		if len(counts) != plan.Sides || slices.ContainsFunc(counts, miscounted) {
			return fmt.Errorf("scenario %q did not have all its runs", file.ID)
		}
	}
	if w.record.HoldoutsFinished != w.holdoutsStarted {
		return hint.With(errors.New("a holdout could not load"), "a key holder can see why in the sealed report")
	}
	return nil
}

func (r *Record) skippedHoldouts() bool { return r.HoldoutsSkipped != "" && r.Plan.Holdouts > 0 }
