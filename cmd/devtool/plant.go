package main

import (
	_ "embed" // for the bugs
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"gopkg.in/yaml.v3"
)

//go:embed bugs.yaml
var bugList []byte

// bug is an edit that a test must catch.
type bug struct {
	Name, File, Old, New string
	bugTest              `yaml:",inline"`
}

// bugTest is the test that must catch a bug.
type bugTest struct {
	Package, Test string
	// Slow lets the test be one that the quick suite skips.
	Slow bool
}

func bugs() (all []bug, err error) {
	err = yaml.Unmarshal(bugList, &all)
	return all, err
}

type planting struct {
	filter string
	jobs   int
}

func plantCommand() *cobra.Command {
	var p planting
	cmd := leaf("plant", "Plant each known bug alone, and check that a test catches it", p.run)
	cmd.Flags().StringVar(&p.filter, "filter", "", "a part of a bug's name")
	cmd.Flags().IntVar(&p.jobs, "jobs", runtime.NumCPU(), "tests at once")
	return cmd
}

func (p *planting) run(t tree) error {
	all, err := bugs()
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(all, func(b bug) bool { return !strings.Contains(b.Name, p.filter) })
	switch {
	case p.jobs < 1:
		return errors.New("--jobs is above 0")
	case len(chosen) == 0:
		return fmt.Errorf("no bug has %q in its name", p.filter)
	}
	return p.tryAll(t, chosen)
}

// tryAll runs each test once without a bug, however many it has to catch.
func (p *planting) tryAll(t tree, chosen []bug) error {
	passes := map[bugTest]func() error{}
	for _, b := range chosen {
		passes[b.bugTest] = sync.OnceValue(func() error { return b.passesUnplanted(t) })
	}
	failures := make([]error, len(chosen))
	var jobs errgroup.Group
	jobs.SetLimit(p.jobs)
	for i, b := range chosen {
		jobs.Go(func() error {
			if err := passes[b.bugTest](); err != nil {
				failures[i] = fmt.Errorf("%s: %w", b.Name, err)
			} else {
				failures[i] = b.try(t)
			}
			return nil
		})
	}
	_ = jobs.Wait() // each keeps its own failure
	return errors.Join(failures...)
}

func (b bugTest) run(t tree, flags ...string) (string, error) {
	t = t.with("SIGIL_TEST_SLOW=", "SIGIL_TEST_FULL=", "SIGIL_TEST_STRICT=")
	if b.Slow {
		t = t.slow()
	}
	return t.output("go", append([]string{"test", "-count=1", "-vet=off", "-run", "^" + b.Test + "$", b.Package}, flags...)...)
}

// passesUnplanted is an error for a test that skips or fails anyway, and so says nothing about a bug.
func (b bugTest) passesUnplanted(t tree) error {
	out, err := b.run(t, "-v")
	if err != nil {
		return fmt.Errorf("%s does not pass without the bug: %w", b.Test, err)
	}
	if !strings.Contains(out, "\n--- PASS: "+b.Test+" ") {
		return fmt.Errorf("%s did not run; if it is a slow test, the bug needs \"slow: true\"\n%s", b.Test, out)
	}
	return nil
}

func (b bug) planted(top string) ([]byte, error) {
	source, err := os.ReadFile(filepath.Join(top, b.File))
	if n := strings.Count(string(source), b.Old); err == nil && n != 1 {
		err = fmt.Errorf("%s: %s has its text %d times; update bugs.yaml", b.Name, b.File, n)
	}
	return []byte(strings.Replace(string(source), b.Old, b.New, 1)), err
}

// try gives the compiler an overlay, so the working tree stays as it is.
func (b bug) try(t tree) error {
	source, err := b.planted(t.dir)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(t.scratch, "bug")
	if err != nil {
		return err
	}
	edited, overlay := filepath.Join(dir, "edited.go"), filepath.Join(dir, "overlay.json")
	replacement := map[string]map[string]string{"Replace": {filepath.Join(t.dir, b.File): edited}}
	if err := errors.Join(os.WriteFile(edited, source, 0o644), writeJSON(overlay, replacement)); err != nil {
		return err
	}
	out, err := b.run(t.with("GOFLAGS=-overlay=" + overlay + " " + os.Getenv("GOFLAGS")))
	why := regexp.MustCompile(`(?s)--- FAIL: ` + b.Test + `.*?(\w+_test\.go:\d+: [^\n]{0,100})`).FindStringSubmatch(out)
	if why == nil {
		return errors.Join(fmt.Errorf("%s: %s did not catch it", b.Name, b.Test), err)
	}
	fmt.Printf("%s: caught by %s\n  %s\n", b.Name, b.Test, why[1])
	return nil
}
