package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

type fuzzing struct {
	filter, results string
	each            time.Duration
	cpu, jobs       int
	asJSON          bool
}

type fuzzResult struct {
	target
	Passed     bool `json:"passed"`
	Executions int  `json:"executions"`
	// Replay is the command that shows a failure again.
	Replay string `json:"replay,omitempty"`
}

func (r fuzzResult) words() string {
	if r.Passed {
		return "passed"
	}
	return "failed; replay with `" + r.Replay + "`"
}

func fuzzCommand() *cobra.Command {
	var f fuzzing
	list, run := leaf("list", "List the fuzz targets", f.list), leaf("run", "Fuzz each target", f.run)
	list.Flags().BoolVar(&f.asJSON, "json", false, "print a JSON list, for a workflow's matrix")
	run.Flags().DurationVar(&f.each, "time", 2*time.Minute, "how long to fuzz each target")
	run.Flags().IntVar(&f.jobs, "jobs", 1, "targets at once")
	run.Flags().IntVar(&f.cpu, "cpu", 0, "processors for each target (default: its share of them all)")
	run.Flags().StringVar(&f.results, "results", "results/fuzz", "the folder for logs, summary.md and metadata.json")
	cmd := group("fuzz", "Run Go's fuzzer, and share its inputs", list, run, corpusCommand())
	cmd.PersistentFlags().StringVar(&f.filter, "filter", "", "a pattern for PACKAGE:NAME")
	return cmd
}

func (f *fuzzing) targets(t tree) ([]target, error) {
	targets, err := t.targets("Fuzz", f.filter)
	if err == nil && len(targets) == 0 {
		err = fmt.Errorf("no fuzz target matches %q", f.filter)
	}
	return targets, err
}

func (f *fuzzing) list(t tree) error {
	targets, err := f.targets(t)
	if err == nil && f.asJSON {
		return json.NewEncoder(os.Stdout).Encode(targets)
	}
	for _, g := range targets {
		fmt.Println(g)
	}
	return err
}

func (f *fuzzing) run(t tree) (err error) {
	if f.jobs < 1 || f.cpu < 0 {
		return errors.New("--jobs and --cpu are above 0")
	}
	f.cpu = cmp.Or(f.cpu, max(runtime.NumCPU()/f.jobs, 1))
	report := struct {
		metadata
		Seconds float64      `json:"seconds_each"`
		CPU     int          `json:"cpu"`
		Results []fuzzResult `json:"results"`
	}{Seconds: f.each.Seconds(), CPU: f.cpu}
	targets, targetsErr := f.targets(t)
	dir, dirErr := t.folder(f.results)
	report.metadata, err = t.metadata()
	if err = errors.Join(targetsErr, dirErr, err); err != nil {
		return err
	}
	report.Results = make([]fuzzResult, len(targets))
	failures := make([]error, len(targets))
	var jobs errgroup.Group
	jobs.SetLimit(f.jobs)
	for i, g := range targets {
		jobs.Go(func() error {
			report.Results[i], failures[i] = f.fuzzAndLog(t, g, dir)
			return nil
		})
	}
	_ = jobs.Wait() // each keeps its own failure
	summary := "| Target | Executions | Result |\n|---|---|---|\n"
	for _, r := range report.Results {
		summary += fmt.Sprintf("| `%s` | %d | %s |\n", r.target, r.Executions, r.words())
	}
	err = errors.Join(failures...)
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "summary.md"), []byte(summary), 0o644))
	return errors.Join(err, writeJSON(filepath.Join(dir, "metadata.json"), report))
}

// fuzzAndLog prints one line of progress, and leaves the target's log in dir.
func (f *fuzzing) fuzzAndLog(t tree, g target, dir string) (fuzzResult, error) {
	log, runErr := f.fuzz(t, g)
	if trippedOnItsDeadline.Match(log) {
		log, runErr = f.fuzz(t, g)
	}
	r := readFuzzLog(g, string(log), runErr)
	fmt.Printf("%s: %d executions, %s\n", g, r.Executions, r.words())
	err := os.WriteFile(filepath.Join(dir, strings.ReplaceAll(g.String()[2:], "/", "-")+".log"), log, 0o644)
	if !r.Passed {
		err = errors.Join(fmt.Errorf("%s failed:\n%s", g, log), err)
	}
	return r, err
}

func (f *fuzzing) fuzz(t tree, g target) ([]byte, error) {
	return t.slow().command("go", "test", "-vet=off", "-run=^$", "-fuzz=^"+g.Name+"$", "-fuzztime="+f.each.String(),
		"-fuzzminimizetime=5s", fmt.Sprint("-parallel=", f.cpu), g.Package).CombinedOutput()
}

var (
	executions   = regexp.MustCompile(`execs: (\d+)`)
	failingInput = regexp.MustCompile(`go test -run=(\S+)`)
	// Before Go 1.27 the fuzzer now and then takes the end of -fuzztime for a failure, with no input to blame.
	trippedOnItsDeadline = regexp.MustCompile(`(?m)^--- FAIL: \w+ \(\S+\)\n    context deadline exceeded\nFAIL$`)
)

func readFuzzLog(g target, log string, err error) fuzzResult {
	r := fuzzResult{target: g}
	for _, m := range executions.FindAllStringSubmatch(log, -1) {
		r.Executions, _ = strconv.Atoi(m[1])
	}
	r.Passed = err == nil && r.Executions > 0
	if !r.Passed {
		name := g.Name
		if m := failingInput.FindStringSubmatch(log); m != nil {
			name = m[1]
		}
		r.Replay = fmt.Sprintf("go test -run=%s %s", name, g.Package)
	}
	return r
}
