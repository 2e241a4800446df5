// Package coverage is the check that asks whether the earlier checks ran the lines that a change alters.
package coverage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Bounds on the texts that are sought in one side's replies. A file that does not fit is unmeasured.
const (
	maxTexts     = 2000
	maxTextBytes = 4 << 20
)

// Check holds what decides which lines have to run, and what could run them.
type Check struct {
	Coverage config.Coverage
	Scope    config.Scope
	Tests    []config.Glob
	// Commands is true if a check of the team's own could run code, and Reports if one writes coverage files.
	Commands, Reports bool
	// Service is the line that starts a process backend's service, or "".
	Service string
	// Step replaces the usual next step for lines that never ran, if set.
	Step string
}

// For returns the check under some rules.
func For(r check.Rules) Check {
	c := Check{Coverage: r.Service.Coverage, Scope: r.Config.ScopeOf(r.Service.Name), Tests: r.TestGlobs(), Step: r.StepWithoutTests()}
	for _, command := range r.Service.Checks {
		c.Commands, c.Reports = c.Commands || command.Format != config.FormatSARIF, c.Reports || command.Coverage != ""
	}
	if d := r.Service.Deploy; d.Backend == config.BackendProcess {
		c.Service = strings.Join(append([]string{d.Process.Command}, d.Process.Args...), " ")
	}
	return c
}

// Name implements [check.Check].
func (Check) Name() string { return result.CoverageCheck }

// Needs implements [check.Check].
func (c Check) Needs() check.Needs {
	if c.Coverage.Mode == config.CoverageOff {
		return check.Needs{}
	}
	return check.Needs{Follows: true, Time: time.Minute}
}

// Prepare finds the changed lines, and tells the other checks what to record.
func (c Check) Prepare(ctx context.Context, e *check.Eval) (check.Run, error) {
	if c.Coverage.Mode == config.CoverageOff {
		return nil, check.ErrNothingToCheck
	}
	files, err := c.changedFiles(ctx, e)
	if err != nil {
		return nil, c.gap(ctx, e, check.Transient{Err: fmt.Errorf("find the changed lines: %w", err)})
	}
	served := len(e.Given.Set.Visible) > 0 || e.Added != nil
	edited := slices.DeleteFunc(slices.Clone(files), func(f changed.File) bool { return f.OnBaseline })
	deleted := slices.DeleteFunc(slices.Clone(files), func(f changed.File) bool { return !f.OnBaseline || len(f.Hunks) == 0 })
	e.Measures = check.Measures{PR: c.measure(edited, served), Baseline: c.measure(deleted, served)}
	return func(ctx context.Context) ([]decide.Finding, error) {
		pr, prErr := c.evidenceOf(ctx, e, e.Measures.PR, edited)
		baseline, err := c.evidenceOf(ctx, e, e.Measures.Baseline, deleted)
		if err != nil && prErr == nil {
			prErr = fmt.Errorf("on the baseline, %w", err)
		}
		if prErr != nil {
			return nil, c.gap(ctx, e, prErr)
		}
		var t tally
		for _, f := range files {
			if f.OnBaseline {
				t.add(f, baseline)
			} else {
				t.add(f, pr)
			}
		}
		t.noteUnrun(e.Measures)
		e.Result.Coverage, e.Result.Measured = t.summary(), t.measuredFiles()
		if c.Coverage.Mode == config.CoverageReport {
			return nil, nil
		}
		return c.findings(t), nil
	}, nil
}

// gap returns err, unless the check only reports: then it warns, and is skipped.
func (c Check) gap(ctx context.Context, e *check.Eval, err error) error {
	if c.Coverage.Mode != config.CoverageReport || ctx.Err() != nil {
		return err
	}
	e.Warn("coverage was not measured: %v", err)
	return check.ErrNothingToCheck
}

func (c Check) changedFiles(ctx context.Context, e *check.Eval) ([]changed.File, error) {
	tests, err := e.ChangedTests(ctx, c.Tests)
	if err != nil {
		return nil, err
	}
	inScope := c.Scope.Includes()
	includes := func(path string) bool {
		return inScope(path) && !tests[path] && !config.MatchAny(c.Coverage.Ignore, path)
	}
	return changed.Read(ctx, e.Given.Trees, changed.Options{Includes: includes, AnyLanguage: c.Reports})
}

// measure returns what to record of one side, or nil if nothing that ran there could vouch for a line.
func (c Check) measure(files []changed.File, served bool) *check.Measure {
	m := &check.Measure{Files: files, Reported: profile.Profile{}, Texts: map[string]bool{}}
	m.Discounted, m.Own, m.Unrun = map[string]bool{}, map[string]bool{}, map[string]map[int]bool{}
	sources, units := map[string][]byte{}, map[string][]*source.Unit{}
	reported, textBytes := false, 0
	for _, f := range files {
		if f.Source != nil && probe.Measures(f.Path) && (c.Commands || served && c.Service != "") {
			sources[f.Path], units[f.Path] = f.Content, f.Units()
		}
		reported = reported || f.Source != nil && c.Reports
		for _, h := range f.Hunks {
			for _, text := range h.Texts {
				if served && len(m.Texts) < maxTexts && textBytes+len(text) <= maxTextBytes {
					m.Texts[text], textBytes = false, textBytes+len(text)
				}
			}
		}
	}
	if len(sources) > 0 {
		m.Probe = probe.New(sources)
		m.Probe.Confirm(units)
	}
	if m.Probe == nil && !reported && len(m.Texts) == 0 {
		return nil
	}
	return m
}

// evidenceOf gathers what was recorded of one side.
func (c Check) evidenceOf(ctx context.Context, e *check.Eval, m *check.Measure, files []changed.File) (evidence, error) {
	if m == nil {
		return evidence{}, nil
	}
	found := evidence{texts: m.Texts}
	found.add(m.Reported)
	if m.Probe == nil {
		return found, nil
	}
	if c.Service != "" && (len(e.Given.Set.Visible) > 0 && e.Runner != nil || e.Added != nil) {
		m.Lines = append(m.Lines, c.Service)
		if err := m.Probe.Collect(ctx); err != nil {
			return found, fmt.Errorf("read the service's coverage: %w", err)
		}
	}
	// Nothing is missing if the team's own reports describe every file that the probe watched.
	needsProbe := slices.ContainsFunc(files, func(f changed.File) bool {
		return probe.Measures(f.Path) && f.Source != nil && found.readingsOf(f) == nil
	})
	found.add(m.Probed())
	if needsProbe {
		return found, m.Probe.Missing(m.Lines)
	}
	return found, nil
}
