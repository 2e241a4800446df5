package main

import (
	_ "embed" // for the bugs
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"
)

//go:embed bugs.yaml
var bugList []byte

// bug is an edit that a test must catch.
type bug struct {
	Name, File, Old, New, Package, Test string
	// Slow lets the test be one that the quick suite skips.
	Slow bool
}

func bugs() (all []bug, err error) {
	err = yaml.Unmarshal(bugList, &all)
	return all, err
}

func plantCommand() *cobra.Command {
	var filter string
	cmd := leaf("plant", "Plant known bugs, one at a time, and check that a test catches each", func(t tree) error {
		all, err := bugs()
		tried := 0
		for _, b := range all {
			if strings.Contains(b.Name, filter) {
				tried++
				err = errors.Join(err, b.try(t))
			}
		}
		if tried == 0 {
			err = errors.Join(err, fmt.Errorf("no bug has %q in its name", filter))
		}
		return err
	})
	cmd.Flags().StringVar(&filter, "filter", "", "a part of a bug's name")
	return cmd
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
	t = t.with("SIGIL_TEST_SLOW=", "SIGIL_TEST_FULL=", "SIGIL_TEST_STRICT=")
	if b.Slow {
		t = t.slow()
	}
	test := []string{"test", "-count=1", "-vet=off", "-run", "^" + b.Test + "$", b.Package}
	// A test that skips or fails anyway says nothing about the bug.
	out, err := t.output("go", append(test, "-v")...)
	if err != nil {
		return fmt.Errorf("%s: %s does not pass without the bug: %w", b.Name, b.Test, err)
	}
	if !strings.Contains(out, "\n--- PASS: "+b.Test+" ") {
		return fmt.Errorf("%s: %s did not run; if it is a slow test, the bug needs \"slow: true\"\n%s", b.Name, b.Test, out)
	}
	source, err := b.planted(t.dir)
	edited, overlay := filepath.Join(t.scratch, "edited.go"), filepath.Join(t.scratch, "overlay.json")
	replacement := map[string]map[string]string{"Replace": {filepath.Join(t.dir, b.File): edited}}
	if err = errors.Join(err, os.WriteFile(edited, source, 0o644), writeJSON(overlay, replacement)); err != nil {
		return err
	}
	out, err = t.with("GOFLAGS=-overlay="+overlay+" "+os.Getenv("GOFLAGS")).output("go", test...)
	why := regexp.MustCompile(`(?s)--- FAIL: ` + b.Test + `.*?(\w+_test\.go:\d+: [^\n]{0,100})`).FindStringSubmatch(out)
	if why == nil {
		return errors.Join(fmt.Errorf("%s: %s did not catch it", b.Name, b.Test), err)
	}
	fmt.Printf("%s: caught by %s\n  %s\n", b.Name, b.Test, why[1])
	return nil
}
