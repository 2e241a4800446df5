package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
)

// outcome is how a campaign ended.
type outcome string

const (
	passed          outcome = "passed"
	mismatched      outcome = "mismatch"
	harnessFailed   outcome = "harness_failed"
	budgetExhausted outcome = "budget_exhausted"
)

type hardenReport struct {
	metadata
	Mode      string  `json:"mode"`
	Outcome   outcome `json:"outcome"`
	Generator int     `json:"generator"`
	Seed      uint64  `json:"seed"`
	Ops       int     `json:"ops"`
	harden.Findings
	Changes []string `json:"changes,omitempty"`
}

// modes gives each its test in internal/test/e2e/hardening, and its usual number of cases.
var modes = map[string]struct {
	test  string
	cases int
}{"fuzz": {"TestCampaign", 100}, "compat": {"TestRecordedCases", 0}, "baseline": {"TestEachStageIsTimed", 11}}

type hardening struct {
	harden.Plan
	mode, previous string
	budget         time.Duration
}

func hardenCommand() *cobra.Command {
	var h hardening
	cmd := leaf("harden", "Run made-up histories, replay recorded cases, or time each stage", h.run)
	cmd.Flags().StringVar(&h.mode, "mode", "fuzz", "fuzz, compat or baseline")
	cmd.Flags().Uint64Var(&h.Seed, "seed", 1, "what the histories are made from")
	cmd.Flags().IntVar(&h.Cases, "cases", 0, "how many histories or timed runs (default: 100, or 11)")
	cmd.Flags().IntVar(&h.Ops, "ops", 10, "events in each history")
	cmd.Flags().IntVar(&h.Jobs, "jobs", harden.UsualJobs(), "histories at once")
	cmd.Flags().DurationVar(&h.budget, "budget", time.Hour, "the time after which no case is begun")
	cmd.Flags().StringVar(&h.Replay, "replay", "", "a reproducer to run in place of new histories")
	cmd.Flags().BoolVar(&h.Record, "record", false, "with compat, add what is new to the recorded cases")
	cmd.Flags().StringVar(&h.Dir, "results", "results/harden", "the folder for MODE.json and reproducers")
	cmd.Flags().StringVar(&h.previous, "previous", "", "an earlier report, to list what has changed")
	return cmd
}

func (h *hardening) run(t tree) (err error) {
	t = t.slow()
	mode, known := modes[h.mode]
	if !known || h.Cases < 0 || h.Ops < 1 || h.Jobs < 1 {
		return errors.New("--mode is fuzz, compat or baseline, and --cases, --ops and --jobs are above 0")
	}
	h.Cases = cmp.Or(h.Cases, mode.cases)
	if h.Replay != "" {
		h.Cases = 1
		h.Replay, _ = filepath.Abs(h.Replay) // the test says if it is not there
	}
	var previous hardenReport
	if h.previous != "" {
		if previous, err = readJSON[hardenReport](h.previous); err != nil {
			return err
		}
	}
	r := hardenReport{Mode: h.mode, Generator: harden.Generator, Seed: h.Seed, Ops: h.Ops}
	if r.metadata, err = t.metadata(); err != nil {
		return err
	}
	if h.Dir, err = t.folder(h.Dir); err != nil {
		return err
	}
	h.Deadline = r.Started.Add(h.budget)
	r.Findings, err = h.carryOut(t, mode.test)
	if h.mode == "compat" && err == nil {
		err = checkStoresAndBuilds(t, &r.Findings)
	}
	r.Outcome = outcomeOf(r.Findings, err)
	r.Seconds["total"] = time.Since(r.Started).Seconds()
	if h.previous != "" {
		r.Changes = changes(previous, r)
	}
	for _, line := range slices.Concat(r.Mismatches, r.Changes) {
		fmt.Println(line)
	}
	path := filepath.Join(h.Dir, h.mode+".json")
	fmt.Printf("%s: %d of %d cases in %.0f s; see %s\n", r.Outcome, r.Completed, r.Planned, r.Seconds["total"], path)
	if r.Outcome != passed {
		err = errors.Join(errors.New(string(r.Outcome)), err)
	}
	return errors.Join(err, writeJSON(path, r))
}

func (h *hardening) carryOut(t tree, test string) (harden.Findings, error) {
	path := filepath.Join(h.Dir, harden.FindingsFile)
	_ = os.Remove(path) // there is seldom one
	defer os.Remove(path)
	plan, _ := json.Marshal(h.Plan) // plain values
	timeout := h.budget + 30*time.Minute
	testErr := t.with(harden.PlanVariable+"="+string(plan)).
		run("go", "test", "-count=1", "-vet=off", "-timeout", timeout.String(), "-run", "^"+test+"$", "./internal/test/e2e/hardening")
	findings, err := readJSON[harden.Findings](path)
	if err != nil {
		findings = *harden.NewFindings(h.Cases)
	}
	return findings, errors.Join(testErr, err)
}

func outcomeOf(f harden.Findings, err error) outcome {
	switch {
	case len(f.Mismatches) > 0:
		return mismatched
	case err != nil || f.Planned == 0:
		return harnessFailed
	case f.Completed < f.Planned:
		return budgetExhausted
	}
	return passed
}

// checkStoresAndBuilds opens the stored ledgers and databases, and builds the command twice with nothing shared.
func checkStoresAndBuilds(t tree, f *harden.Findings) error {
	if err := t.run("go", "test", "-count=1", "-run", "Fixture", "./ledger", "./app/internal/store"); err != nil {
		f.Mismatches = append(f.Mismatches, "a stored format no longer opens: "+err.Error())
	}
	var sums []string
	for _, name := range []string{"first", "second"} {
		clean, err := t.with("GOCACHE="+filepath.Join(t.scratch, name+"-cache")).checkout("HEAD", filepath.Join(t.scratch, name))
		if err != nil {
			return err
		}
		binary, err := clean.buildRelease("compat")
		if err != nil {
			return err
		}
		sums = append(sums, fmt.Sprintf("%x", sha256.Sum256(binary)))
	}
	f.Planned++
	f.Complete("build", sums[:1])
	if sums[0] != sums[1] {
		f.Mismatches = append(f.Mismatches, fmt.Sprint("two clean builds differ: ", sums))
	}
	return nil
}

// changes lists the cases that went otherwise, and the times that moved by more than a fifth.
func changes(was, now hardenReport) (lines []string) {
	setup := func(r hardenReport) string {
		return fmt.Sprintf("format %d, mode %s, generator %d, seed %d, %d ops, %s, %s",
			r.SchemaVersion, r.Mode, r.Generator, r.Seed, r.Ops, r.Toolchain, r.Outcome)
	}
	if setup(was) != setup(now) {
		lines = append(lines, fmt.Sprintf("was: %s; is: %s", setup(was), setup(now)))
	}
	all := map[string]string{}
	maps.Copy(all, was.Observations)
	maps.Copy(all, now.Observations)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch before, after := was.Observations[name], now.Observations[name]; {
		case before == "":
			lines = append(lines, "new: "+name)
		case after == "":
			lines = append(lines, "gone: "+name)
		case before != after:
			lines = append(lines, "changed: "+name)
		}
	}
	for _, stage := range slices.Sorted(maps.Keys(now.Seconds)) {
		if before, after := was.Seconds[stage], now.Seconds[stage]; before > 0 && math.Abs(after-before) > before/5 {
			lines = append(lines, fmt.Sprintf("%s: took %.3f s, takes %.3f s", stage, before, after))
		}
	}
	return lines
}
