package policytest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

const (
	// Folder is where a working tree keeps its cases.
	Folder = ".sigil/tests"

	maxSize      = 1 << 20
	maxScenarios = 20_000
)

// Case is one set of facts, and what the gate should make of them.
type Case struct {
	Name    string      `yaml:"name"`
	Service string      `yaml:"service"`
	Facts   Facts       `yaml:"facts"`
	Expect  Expectation `yaml:"expect"`

	file string
}

// Facts default to a change that passes its one scenario, at MEDIUM trust.
type Facts struct {
	Paths     []string               `yaml:"paths"`
	Labels    []string               `yaml:"labels"`
	Author    string                 `yaml:"author"`
	Base      string                 `yaml:"base"`
	FromFork  bool                   `yaml:"from_fork"`
	Mode      *decide.Mode           `yaml:"mode"`
	Trust     *decide.Level          `yaml:"trust"`
	Frozen    bool                   `yaml:"frozen"`
	Time      Timestamp              `yaml:"time"`
	Scenarios []Scenario             `yaml:"scenarios"`
	Holdouts  map[decide.Outcome]int `yaml:"holdouts"`
	Missing   []decide.Code          `yaml:"missing"`
	Checks    []Check                `yaml:"checks"`
	Coverage  *Coverage              `yaml:"coverage"`
}

// Scenario is Count visible scenarios with the same result.
type Scenario struct {
	ID       string          `yaml:"id"`
	Outcome  decide.Outcome  `yaml:"outcome"`
	Priority decide.Priority `yaml:"priority"`
	Tags     []string        `yaml:"tags"`
	Intended bool            `yaml:"intended"`
	Feature  string          `yaml:"feature"`
	Count    int             `yaml:"count"`
}

// Expectation is a decision and, unless Reasons is nil, exactly its reasons.
type Expectation struct {
	Decision decide.Verdict `yaml:"decision" json:"decision"`
	Reasons  []decide.Code  `yaml:"reasons" json:"reasons"`
}

// goTypes matches where the YAML library's messages name a Go type.
var goTypes = lazyregexp.New(` (in type|into) \S+`)

// Load reads the cases in files, and in the YAML files of folders. An unknown key or value is an error.
func Load(paths []string) (cases []Case, _ error) {
	const next = "write cases in " + Folder + "/*.yaml; see sigil-ci policy test --help"
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return hint.With(err, next)
			}
			if ext := filepath.Ext(path); entry.IsDir() || path != root && ext != ".yaml" && ext != ".yml" {
				return nil
			}
			more, err := loadFile(path)
			cases = append(cases, more...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(cases) == 0 {
		return nil, hint.With(errors.New("there is no .yaml file of cases"), next)
	}
	return cases, nil
}

func loadFile(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	cases, err := parse(filepath.Base(path), data)
	if err != nil {
		return nil, hint.With(fmt.Errorf("%s: %s", filepath.Base(path), goTypes.ReplaceAllString(err.Error(), " here")),
			"each entry under cases: takes name, service, facts and expect, indented with plain spaces; see sigil-ci policy test --help")
	}
	return cases, nil
}

func parse(file string, data []byte) (cases []Case, _ error) {
	if len(data) > maxSize {
		return nil, errors.New("the file is larger than the limit of 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for {
		var document struct {
			Cases []*Case `yaml:"cases"`
		}
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, c := range document.Cases {
			c = cmp.Or(c, &Case{})
			c.file = file
			c.Name = cmp.Or(c.Name, fmt.Sprint("case ", len(cases)+1))
			if err := c.check(); err != nil {
				return nil, fmt.Errorf("%s: %w", c.Name, err)
			}
			cases = append(cases, *c)
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("it holds no case")
	}
	return cases, nil
}

var outcomes = []decide.Outcome{
	decide.Passed, decide.Skipped, decide.AlreadyFailing, decide.Regressed, decide.NewlyFlaky, decide.Flaky,
	decide.Awaiting, decide.Fulfilled, decide.Replaced,
}

func (c Case) check() error {
	if c.Expect.Decision == decide.Undecided {
		return errors.New("expect needs a decision: ALLOW, REVIEW or BLOCK")
	}
	total := 0
	count := func(outcome decide.Outcome, n int) error {
		if !slices.Contains(outcomes, outcome) {
			return fmt.Errorf("unknown outcome %q (want one of %v)", outcome, outcomes)
		}
		if total += n; n < 0 || n > maxScenarios || total > maxScenarios {
			return fmt.Errorf("counts must be from 0 to %d in all", maxScenarios)
		}
		return nil
	}
	for _, s := range c.Facts.Scenarios {
		if !slices.Contains([]decide.Priority{"", decide.P0, decide.P1, decide.P2}, s.Priority) {
			return fmt.Errorf("unknown priority %q (want P0, P1 or P2)", s.Priority)
		}
		if err := count(cmp.Or(s.Outcome, decide.Passed), s.Count); err != nil {
			return err
		}
	}
	for outcome, n := range c.Facts.Holdouts {
		if err := count(outcome, n); err != nil {
			return err
		}
	}
	for _, code := range c.Facts.Missing {
		if !code.IsGap() {
			return fmt.Errorf("missing cannot hold %q (want a code such as eval_incomplete or pr_deploy_failed)", code)
		}
	}
	return c.Facts.checkChecks()
}

// scenarios spells out the counts, and fills in the defaults.
func (f Facts) scenarios() (all []Scenario) {
	if f.Scenarios == nil {
		f.Scenarios = []Scenario{{}}
	}
	for _, s := range f.Scenarios {
		for range max(s.Count, 1) {
			one := s
			one.ID = cmp.Or(s.ID, fmt.Sprint("scenario-", len(all)+1))
			one.Outcome, one.Priority = cmp.Or(s.Outcome, decide.Passed), cmp.Or(s.Priority, decide.P1)
			all = append(all, one)
		}
	}
	return all
}
