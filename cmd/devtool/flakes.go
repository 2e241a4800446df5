package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

// A flakeCase is a kind of pull request to a service whose requests fail by chance on both sides.
type flakeCase struct {
	name string
	// requests lists how many each scenario sends. The evals take them in turn.
	requests []int
	// faultRate is the share of one scenario's runs that the change breaks; faultAtStart breaks its first run after each start.
	faultRate    float64
	faultAtStart bool
	// leastStopped and mostStopped are the goal, in percent.
	leastStopped, mostStopped int
}

// An eval of long scenarios takes four times as long.
var oneInEightLong = []int{1, 5, 1, 1, 1, 1, 1, 1}

var flakeCases = []flakeCase{
	{name: "harmless-1", requests: []int{1}, mostStopped: 2},
	{name: "harmless-5", requests: []int{5}, mostStopped: 2},
	{name: "fault-30", requests: oneInEightLong, faultRate: 0.3, leastStopped: 90, mostStopped: 100},
	{name: "fault-at-start", requests: oneInEightLong, faultAtStart: true, leastStopped: 100, mostStopped: 100},
}

type flakeCampaign struct {
	seed        uint64
	evals, jobs int
	cases       []string
	binary      string
	out         io.Writer
}

func flakesCommand() *cobra.Command {
	f := flakeCampaign{out: os.Stdout}
	cmd := leaf("flakes", "Measure how often harmless and faulty changes to a flaky service are stopped", f.run)
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "what the changes are made from")
	cmd.Flags().IntVar(&f.evals, "evals", 200, "evals for each case")
	cmd.Flags().StringSliceVar(&f.cases, "cases", flakeCaseNames(), "the cases to run")
	cmd.Flags().IntVar(&f.jobs, "jobs", runtime.NumCPU(), "evals at once")
	cmd.Flags().StringVar(&f.binary, "binary", "", "the sigil-ci to measure (default: one built from this clone)")
	return cmd
}

func flakeCaseNames() (names []string) {
	for _, c := range flakeCases {
		names = append(names, c.name)
	}
	return names
}

func (f *flakeCampaign) run(t tree) error {
	unknown := func(name string) bool { return !slices.Contains(flakeCaseNames(), name) }
	if f.evals < 1 || f.jobs < 1 || len(f.cases) == 0 || slices.ContainsFunc(f.cases, unknown) {
		return fmt.Errorf("--evals and --jobs are above 0, and --cases are among %s", strings.Join(flakeCaseNames(), ", "))
	}
	programs, err := f.build(t)
	if err != nil {
		return err
	}
	github, err := t.serveEmptyTwin()
	if err != nil {
		return err
	}
	defer github.Close()
	programs.github = github.URL
	table := tabwriter.NewWriter(f.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "case\tstopped\tgoal\tseconds\treasons")
	var missed error
	for _, c := range flakeCases {
		if !slices.Contains(f.cases, c.name) {
			continue
		}
		started := time.Now()
		verdicts, err := f.judgeAll(t, programs, c)
		if err != nil {
			return errors.Join(err, table.Flush())
		}
		stopped, reasons := tallyStops(verdicts)
		fmt.Fprintf(table, "%s\t%d of %d (%.1f%%)\t%d to %d%%\t%.0f\t%s\n", c.name, stopped, f.evals, 100*float64(stopped)/float64(f.evals),
			c.leastStopped, c.mostStopped, time.Since(started).Seconds(), reasons)
		if 100*stopped < c.leastStopped*f.evals || 100*stopped > c.mostStopped*f.evals {
			missed = errors.Join(missed, fmt.Errorf("%s %w", c.name, errMissedGoal))
		}
	}
	return errors.Join(missed, table.Flush())
}

var errMissedGoal = errors.New("misses its goal")

func (f *flakeCampaign) build(t tree) (p flakePrograms, err error) {
	p.service = filepath.Join(t.scratch, "service", "flaky")
	p.gate, err = t.gateToMeasure(f.binary)
	return p, errors.Join(err, t.with("CGO_ENABLED=0").run("go", "build", "-o", p.service, "./cmd/devtool/testdata/flaky"))
}

// judgeAll returns the reasons that stopped each of a case's evals.
func (f *flakeCampaign) judgeAll(t tree, programs flakePrograms, c flakeCase) ([][]string, error) {
	verdicts := make([][]string, f.evals)
	jobs, ctx := errgroup.WithContext(t.ctx)
	jobs.SetLimit(f.jobs)
	t.ctx = ctx
	for i := range verdicts {
		jobs.Go(func() (err error) {
			started := time.Now()
			if verdicts[i], err = programs.judge(t, c.draw(f.seed, i)); err != nil {
				return fmt.Errorf("%s, eval %d: %w", c.name, i, err)
			}
			fmt.Fprintf(os.Stderr, "%s, eval %d: %.1f s %v\n", c.name, i, time.Since(started).Seconds(), verdicts[i])
			return nil
		})
	}
	return verdicts, jobs.Wait()
}

// tallyStops counts the evals that were stopped, and how many each reason had a part in.
func tallyStops(verdicts [][]string) (stopped int, reasons string) {
	counts := map[string]int{}
	for _, codes := range verdicts {
		stopped += min(1, len(codes))
		for _, code := range slices.Compact(slices.Sorted(slices.Values(codes))) {
			counts[code]++
		}
	}
	var words []string
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		words = append(words, fmt.Sprint(code, " ", counts[code]))
	}
	return stopped, strings.Join(words, ", ")
}
