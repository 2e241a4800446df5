package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
)

const (
	samples   = 10
	tolerance = 0.10
	alpha     = 0.01
	// goalPrefix marks the long benchmarks of docs/performance.md, which carry their own baselines.
	goalPrefix = "BenchmarkGoal"
)

var gatedUnits = []string{"sec/op", "B/op", "allocs/op"}

type benching struct{ filter, baseline, time string }

func benchCommand() *cobra.Command {
	var b benching
	run := leaf("run", "Run the benchmarks, or compare them with another revision's", b.run)
	run.Flags().StringVar(&b.baseline, "baseline", "", "the revision to compare the working tree with; it leaves the Goal benchmarks out")
	run.Flags().StringVar(&b.time, "time", "300ms", "the length of one sample")
	cmd := group("bench", "Measure speed and memory", run, leaf("list", "List the benchmarks", func(t tree) error {
		targets, err := t.targets("Benchmark", b.filter)
		for _, g := range targets {
			fmt.Println(g)
		}
		return err
	}))
	cmd.PersistentFlags().StringVar(&b.filter, "filter", "", "a pattern for PACKAGE:NAME")
	return cmd
}

func (b *benching) run(t tree) error {
	t = t.slow()
	targets, err := t.targets("Benchmark", b.filter)
	if b.baseline != "" {
		targets = slices.DeleteFunc(targets, func(g target) bool { return strings.HasPrefix(g.Name, goalPrefix) })
	}
	if err != nil || len(targets) == 0 {
		return errors.Join(err, fmt.Errorf("no benchmark matches %q", b.filter))
	}
	if b.baseline != "" {
		return b.compare(t, targets)
	}
	for _, g := range targets {
		cmd := t.command("go", "test", "-run=^$", "-bench=^"+g.Name+"$", "-benchtime="+b.time, "-timeout=1h", g.Package)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		err = errors.Join(err, cmd.Run())
	}
	return err
}

// revision is one side of a comparison.
type revision struct {
	tree
	binaries map[string]string
	// measured holds the samples by benchmark and unit.
	measured map[string]map[string][]float64
}

func (b *benching) compare(t tree, targets []target) error {
	baseTree, err := t.checkout(b.baseline, filepath.Join(t.scratch, "base"))
	if err != nil {
		return err
	}
	known, err := baseTree.targets("Benchmark", b.filter)
	if err != nil {
		return err
	}
	targets = slices.DeleteFunc(targets, func(g target) bool {
		if !slices.Contains(known, g) {
			fmt.Printf("%s: not compared, as %s lacks it\n", g, b.baseline)
		}
		return !slices.Contains(known, g)
	})
	sides := []*revision{{tree: baseTree}, {tree: t}}
	for i, side := range sides {
		if err := side.build(targets, filepath.Join(t.scratch, fmt.Sprint("bin", i))); err != nil {
			return err
		}
	}
	for _, g := range targets {
		for turn := range 2 * samples { // base, head, head, base, base, head, …
			if err := sides[(turn+1)/2%2].sample(g, b.time); err != nil {
				return err
			}
		}
	}
	return judgeSamples(sides[0].measured, sides[1].measured)
}

func (r *revision) build(targets []target, dir string) error {
	r.binaries, r.measured = map[string]string{}, map[string]map[string][]float64{}
	for _, g := range targets {
		if r.binaries[g.Package] == "" {
			r.binaries[g.Package] = filepath.Join(dir, g.Package, "test")
			if err := r.run("go", "test", "-c", "-vet=off", "-o", r.binaries[g.Package], g.Package); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *revision) sample(g target, length string) error {
	out, err := r.in(filepath.Join(r.dir, g.Package)).output(r.binaries[g.Package],
		"-test.run=^$", "-test.bench=^"+g.Name+"$", "-test.benchmem", "-test.benchtime="+length)
	found := false
	for lines := benchfmt.NewReader(strings.NewReader(out), g.String()); lines.Scan(); {
		if result, ok := lines.Result().(*benchfmt.Result); ok {
			name := g.Package + ":" + result.Name.String()
			found = true
			if r.measured[name] == nil {
				r.measured[name] = map[string][]float64{}
			}
			for _, v := range result.Values {
				r.measured[name][v.Unit] = append(r.measured[name][v.Unit], v.Value)
			}
		}
	}
	if err == nil && !found {
		err = fmt.Errorf("%s measured nothing in %s", g, r.dir)
	}
	return err
}

// judgeSamples applies benchstat's test, Mann-Whitney's U, to each benchmark of the base.
func judgeSamples(base, head map[string]map[string][]float64) (err error) {
	for _, name := range slices.Sorted(maps.Keys(head)) {
		if base[name] == nil {
			fmt.Printf("%s: not compared, as the base lacks it\n", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(base)) {
		for _, unit := range gatedUnits {
			if len(base[name][unit]) != samples || len(head[name][unit]) != samples {
				err = errors.Join(err, fmt.Errorf("%s: a measurement of %s is missing", name, unit))
				continue
			}
			thresholds, test := &benchmath.Thresholds{CompareAlpha: alpha}, benchmath.AssumeNothing
			before, after := benchmath.NewSample(base[name][unit], thresholds), benchmath.NewSample(head[name][unit], thresholds)
			was, now := test.Summary(before, 0.95).Center, test.Summary(after, 0.95).Center
			p := test.Compare(before, after).P
			line := fmt.Sprintf("%s: %s was %.4g, is %.4g (p = %.3f)", name, unit, was, now, p)
			fmt.Println(line)
			if now > was*(1+tolerance) && p < alpha {
				err = errors.Join(err, errors.New(line+", which is more than 10% worse"))
			}
		}
	}
	return err
}
