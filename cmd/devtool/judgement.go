package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sigil-ci/sigil-ci/cmd/devtool/judgement"
)

type judgementCampaign struct {
	judgement.Selection
	jobs        int
	list        bool
	binary, dir string
	out         io.Writer
}

func judgementCommand() *cobra.Command {
	j := judgementCampaign{out: os.Stdout}
	cmd := leaf("judgement", "Measure how many bad pull requests are stopped, and how many harmless ones are clean", j.run)
	cmd.Flags().Uint64Var(&j.Seed, "seed", 1, "what the gate's key and the sample are made from")
	cmd.Flags().IntVar(&j.Sample, "sample", 0, "run only this many, spread over the services and both labels")
	cmd.Flags().StringSliceVar(&j.Cases, "cases", nil, "globs for SERVICE/KIND/NAME")
	cmd.Flags().StringSliceVar(&j.Kinds, "kinds", nil, "globs for kinds")
	cmd.Flags().StringSliceVar(&j.Services, "services", nil, "globs for services")
	cmd.Flags().BoolVar(&j.list, "list", false, "list the chosen cases, and run none")
	cmd.Flags().IntVar(&j.jobs, "jobs", runtime.NumCPU(), "evals at once")
	cmd.Flags().StringVar(&j.binary, "binary", "", "the sigil-ci to measure (default: one built from this clone)")
	cmd.Flags().StringVar(&j.dir, "out", "", "a folder that keeps each verdict and the build caches, and from which a run resumes")
	return cmd
}

func (j *judgementCampaign) run(t tree) error {
	cases, err := j.choose()
	if err != nil {
		return err
	}
	if j.list {
		for _, c := range cases {
			fmt.Fprintf(j.out, "%s\t%s\n", c.ID, c.Reason)
		}
		return nil
	}
	results, err := j.judgeAll(t, cases)
	if len(results) == 0 {
		return err
	}
	text, missedGoals := judgement.Report(results)
	fmt.Fprint(j.out, text)
	if err != nil {
		fmt.Fprintf(j.out, "\nThese figures are incomplete: %d of the %d cases have no verdict.\n", len(cases)-len(results), len(cases))
	}
	return errors.Join(err, missedGoals)
}

func (j *judgementCampaign) choose() ([]judgement.Case, error) {
	if j.jobs < 1 || j.Sample < 0 {
		return nil, errors.New("--jobs is above 0, and --sample is not below 0")
	}
	cases, err := judgement.Load()
	if err == nil {
		cases, err = j.From(cases)
	}
	if err == nil && len(cases) == 0 {
		err = errors.New("no case matches all of --cases, --kinds and --services")
	}
	return cases, err
}

// judgeAll returns the results of the cases that got a verdict. One that gets none is an error, and the rest still run.
func (j *judgementCampaign) judgeAll(t tree, cases []judgement.Case) ([]judgement.Result, error) {
	gate, err := j.prepare(t, cases)
	if err != nil {
		return nil, err
	}
	github, err := t.serveEmptyTwin()
	if err != nil {
		return nil, err
	}
	defer github.Close()
	gate.github = github.URL

	queue := make(chan int, len(cases))
	for i := range cases {
		queue <- i
	}
	close(queue)
	results, failures := make([]judgement.Result, len(cases)), make([]error, len(cases))
	var jobs errgroup.Group
	for range j.jobs {
		jobs.Go(func() error {
			repos := serviceRepos{}
			for i := range queue {
				if results[i], failures[i] = gate.result(t, repos, cases[i]); t.ctx.Err() != nil {
					return t.ctx.Err()
				}
			}
			return nil
		})
	}
	err = cmp.Or(jobs.Wait(), errors.Join(failures...))
	return slices.DeleteFunc(results, func(r judgement.Result) bool { return r.Case.ID == "" }), err
}

// measuredGate is the command under test, and where its results go.
type measuredGate struct {
	binary, digest, github, dir string
	seed                        uint64
}

func (j *judgementCampaign) prepare(t tree, cases []judgement.Case) (g measuredGate, err error) {
	for _, c := range cases {
		for _, program := range c.Service.Programs {
			if _, err := exec.LookPath(program); err != nil {
				return g, fmt.Errorf("%s needs %s; install it, or choose other --services", c.Service.Name, program)
			}
		}
	}
	g.seed = j.Seed
	if g.dir, err = t.folder(cmp.Or(j.dir, filepath.Join(t.scratch, "out"))); err != nil {
		return g, err
	}
	if g.binary, err = t.gateToMeasure(j.binary); err != nil {
		return g, err
	}
	program, err := os.ReadFile(g.binary)
	g.digest = fmt.Sprintf("%x", sha256.Sum256(program))
	return g, err
}

// A keptCase is what --out holds for a case. It is used again only if its inputs are the same.
type keptCase struct {
	Inputs        caseInputs      `json:"inputs"`
	Seconds       float64         `json:"seconds"`
	TestsFail     bool            `json:"tests_fail"`
	ScenariosFail bool            `json:"scenarios_fail"`
	Verdict       json.RawMessage `json:"verdict"`
}

type caseInputs struct {
	Binary string `json:"binary"`
	Case   string `json:"case"`
	Seed   uint64 `json:"seed"`
}

// result takes a case's result from an earlier run, or else judges it. It prints one line of progress.
func (g measuredGate) result(t tree, repos serviceRepos, c judgement.Case) (judgement.Result, error) {
	file, inputs, note := filepath.Join(g.dir, c.ID+".json"), caseInputs{g.digest, c.Digest(), g.seed}, " (kept)"
	kept, err := readJSON[keptCase](file)
	if err != nil || kept.Inputs != inputs {
		started := time.Now()
		if kept, err = g.judge(t, repos, c); err == nil {
			kept.Inputs, kept.Seconds, note = inputs, time.Since(started).Seconds(), ""
			err = writeJSON(file, kept)
		}
	}
	r := judgement.Result{Case: c, TestsFail: kept.TestsFail, ScenariosFail: kept.ScenariosFail}
	if err == nil {
		err = json.Unmarshal(kept.Verdict, &r.Verdict)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: no verdict: %.200q\n", c.ID, err)
		return judgement.Result{}, fmt.Errorf("%s: %w", c.ID, err)
	}
	if r.Missed() {
		note += " MISSED"
	}
	fmt.Fprintf(os.Stderr, "%s: %.1f s %v%s\n", c.ID, kept.Seconds, r.Verdict.Codes(), note)
	return r, nil
}
