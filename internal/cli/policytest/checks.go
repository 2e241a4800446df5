package policytest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Check is what came of one of the config's [[checks]].
type Check struct {
	Name string `yaml:"name"`
	// Tests is nil for a command whose report names none.
	Tests    *decide.TestCounts `yaml:"tests"`
	Findings []Finding          `yaml:"findings"`
}

// Finding is one of a check's.
type Finding struct {
	Code    decide.Code `yaml:"code"`
	Subject string      `yaml:"subject"`
	Message string      `yaml:"message"`
	File    string      `yaml:"file"`
	Line    int         `yaml:"line"`
}

// Coverage is what was measured. The config says whether that is a finding.
type Coverage struct {
	ChangedLines int `yaml:"changed_lines"`
	// RunLines is nil if all ran but those in Unrun.
	RunLines   *int     `yaml:"run_lines"`
	Unrun      []Lines  `yaml:"unrun"`
	Unmeasured []string `yaml:"unmeasured"`
}

// Lines is a range of changed lines.
type Lines struct {
	File    string          `yaml:"file"`
	Line    int             `yaml:"line"`
	EndLine int             `yaml:"end_line"`
	Side    decide.SideName `yaml:"side"`
}

// codes lists those that the check can find.
func (c Check) codes() []decide.Code {
	if c.Name == result.MutationCheck {
		return []decide.Code{decide.ChangeNotChecked, decide.TestsWeakened}
	}
	return []decide.Code{decide.TestFailed, decide.TestsWeakened, decide.NewFlake, decide.ScanFinding}
}

func (f Facts) checkChecks() error {
	for i, c := range f.Checks {
		if c.Name == "" || slices.ContainsFunc(f.Checks[:i], func(other Check) bool { return other.Name == c.Name }) {
			return errors.New("each of checks needs a name of its own, as in the config's [[checks]]")
		}
		if t := c.Tests; t != nil && min(t.Passed, t.Failed, t.Skipped) < 0 {
			return fmt.Errorf("the tests of %s have a count under 0", c.Name)
		}
		for _, finding := range c.Findings {
			if !slices.Contains(c.codes(), finding.Code) {
				return fmt.Errorf("the check %s cannot find %q (want one of %v)", c.Name, finding.Code, c.codes())
			}
		}
	}
	if f.Coverage == nil {
		return nil
	}
	c := f.Coverage.measured()
	for _, at := range c.Unrun {
		if at.File == "" || at.Line < 1 || at.EndLine < at.Line || at.Side != decide.OnPR && at.Side != decide.OnBaseline {
			return errors.New("each of unrun needs a file and a line, and may have a later end_line and the side pr or baseline")
		}
	}
	if c.RunLines < 0 || c.RunLines > c.ChangedLines {
		return fmt.Errorf("coverage cannot have %d of %d changed lines run", c.RunLines, c.ChangedLines)
	}
	return nil
}

// measured fills in the defaults.
func (c Coverage) measured() decide.Coverage {
	m, unrun := decide.Coverage{Unmeasured: c.Unmeasured}, 0
	for _, at := range c.Unrun {
		end := cmp.Or(at.EndLine, at.Line)
		m.Unrun = append(m.Unrun, decide.Lines{File: at.File, Line: at.Line, EndLine: end, Side: cmp.Or(at.Side, decide.OnPR)})
		unrun += end - at.Line + 1
	}
	m.ChangedLines = cmp.Or(c.ChangedLines, unrun+*cmp.Or(c.RunLines, new(0)))
	m.RunLines = *cmp.Or(c.RunLines, new(m.ChangedLines-unrun))
	return m
}

// withChecks adds the team's own checks and the coverage to a result, in the order of a real eval.
func (f Facts) withChecks(r result.Result, service config.Service) (result.Result, error) {
	var commands, mutation []decide.Check
	for _, c := range f.Checks {
		if c.Name == result.MutationCheck {
			mutation = append(mutation, decide.Finished(c.Name, c.findings()))
			continue
		}
		i := slices.IndexFunc(service.Checks, func(known config.Check) bool { return known.Name == c.Name })
		if i < 0 {
			return r, fmt.Errorf("the service %s has no [[checks]] named %q", service.Name, c.Name)
		}
		commands = append(commands, c.finished(service.Checks[i].Format))
	}
	r.Checks = slices.Concat(commands, r.Checks)
	if f.Coverage != nil && service.Coverage.Mode != config.CoverageOff {
		r.Coverage = new(f.Coverage.measured())
		r.Checks = slices.Insert(r.Checks, len(r.Checks)-1, decide.Finished(result.CoverageCheck, notRun(*r.Coverage, service.Coverage)))
	}
	r.Checks = slices.Insert(r.Checks, len(r.Checks)-1, mutation...)
	return r, nil
}

func (c Check) findings() (findings []decide.Finding) {
	for _, f := range c.Findings {
		findings = append(findings, decide.Finding{
			Key: decide.Key{Code: f.Code, Subject: f.Subject}, Message: cmp.Or(f.Message, "the case says so"), File: f.File, Line: f.Line,
		})
	}
	return findings
}

func (c Check) finished(format config.Format) decide.Check {
	done := decide.Finished(c.Name, c.findings())
	done.Tests, done.Counted = c.Tests, format != config.FormatSARIF && (c.Tests == nil || c.Tests.Passed > 0)
	return done
}

// notRun gives the findings that the coverage check would.
func notRun(c decide.Coverage, settings config.Coverage) (findings []decide.Finding) {
	if settings.Mode != config.CoverageReview {
		return nil
	}
	add := func(kind string, at decide.Lines) {
		findings = append(findings, decide.Finding{
			Key: decide.Key{Code: decide.ChangeNotRun, Subject: at.File, Kind: kind}, Message: "the case says that some lines never ran",
			File: at.File, Line: at.Line, EndLine: at.EndLine, OnBaseline: at.Side == decide.OnBaseline,
		})
	}
	if c.ChangedLines-c.RunLines > settings.MaxUnrunLines {
		for _, at := range c.Unrun {
			add(map[decide.SideName]string{decide.OnPR: result.KindUnrun, decide.OnBaseline: result.KindDeleted}[at.Side], at)
		}
		if len(c.Unrun) == 0 {
			add(result.KindUnrun, decide.Lines{})
		}
	}
	for _, file := range c.Unmeasured {
		add(result.KindUnmeasured, decide.Lines{File: file})
	}
	return findings
}
