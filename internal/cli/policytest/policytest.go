// Package policytest runs YAML cases against a config and its Rego: facts in,
// the expected decision and reasons out. Nothing is deployed.
package policytest

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Outcome is how one case went for one service.
type Outcome struct {
	File     string          `json:"file"`
	Name     string          `json:"name"`
	Service  string          `json:"service"`
	Passed   bool            `json:"passed"`
	Expected Expectation     `json:"expected"`
	Decision decide.Verdict  `json:"decision"`
	Reasons  []decide.Reason `json:"reasons"`
}

// Report is the outcome of every case.
type Report struct {
	SchemaVersion int       `json:"schema_version"`
	Failed        int       `json:"failed"`
	Cases         []Outcome `json:"cases"`
}

// Run judges each case. service is for the cases that name none, and may be "".
func Run(ctx context.Context, j *judge.Judge, service string, cases []Case) (Report, error) {
	all := Report{SchemaVersion: report.SchemaVersion}
	for _, c := range cases {
		services, err := j.Rules.Config.Select(cmp.Or(c.Service, service))
		if err != nil {
			return all, fmt.Errorf("%s: %s: %w", c.file, c.Name, err)
		}
		for _, service := range services {
			decision, err := c.Facts.decide(ctx, j, service)
			if err != nil {
				return all, fmt.Errorf("%s: %s: %w", c.file, c.Name, err)
			}
			passed := c.Expect.metBy(decision)
			reasons := append([]decide.Reason{}, decision.Reasons...)
			all.Cases = append(all.Cases, Outcome{c.file, c.Name, service.Name, passed, c.Expect, decision.Verdict, reasons})
			if !passed {
				all.Failed++
			}
		}
	}
	return all, ctx.Err()
}

func (f Facts) decide(ctx context.Context, j *judge.Judge, service config.Service) (decide.Decision, error) {
	if f.Mode != nil {
		service.Policy.Mode = *f.Mode
	}
	now := cmp.Or(f.Time.Time, j.Now())
	r := result.Result{Service: service.Name}
	for _, s := range f.scenarios() {
		runs := result.Runs{Total: 2}
		if s.Outcome == decide.Flaky || s.Outcome == decide.NewlyFlaky {
			runs.Failed = 1
		} else if !s.Outcome.Counts() {
			runs.Failed = runs.Total
		}
		r.Scenarios = append(r.Scenarios, result.Scenario{
			ID: s.ID, Outcome: s.Outcome, Priority: s.Priority, Tags: s.Tags, PR: runs, Intended: s.Intended, Feature: s.Feature,
			Quarantined: j.Rules.Config.Eval.Quarantined(s.ID, now),
		})
	}
	result.MarkOwed(r.Scenarios)
	for outcome, count := range f.Holdouts {
		r.Holdouts.State = result.HoldoutsRan
		for range count {
			r.Holdouts.Add(outcome, false)
		}
	}
	for _, code := range f.Missing {
		r = r.WithGap(decide.Gap{Code: code, Cause: "the case says so"})
	}
	r, err := f.withChecks(r.WithChecks(), service)
	if err != nil {
		return decide.Decision{}, err
	}
	change := judge.Change{PR: 1, Author: f.Author, Base: cmp.Or(f.Base, j.Rules.Branch), Labels: f.Labels, FromFork: f.FromFork}
	if f.Author != "" {
		change.UntrustedAuthor = service.Policy.WhyUnlisted(f.Author)
	}
	supposed := judge.Supposition{Paths: f.Paths, Trust: *cmp.Or(f.Trust, new(decide.TrustMedium)), Frozen: f.Frozen, Time: now}
	return j.Suppose(ctx, service, change, r, supposed).Decision, nil
}

// metBy takes a decide failure for a pass only where the case names it: it is
// REVIEW too, and would hide a policy that does not compile.
func (e Expectation) metBy(d decide.Decision) bool {
	if e.Reasons == nil {
		return d.Verdict == e.Decision && !d.Has(decide.DecideFailed)
	}
	return d.Verdict == e.Decision && len(d.Reasons) == len(slices.Compact(slices.Sorted(slices.Values(e.Reasons)))) &&
		!slices.ContainsFunc(e.Reasons, func(code decide.Code) bool { return !d.Has(code) })
}

// WriteText lists the cases, and explains each that failed.
func (r Report) WriteText(w io.Writer, style report.Style) error {
	b := bufio.NewWriter(w)
	for _, c := range r.Cases {
		fmt.Fprintf(b, "%s  %s (%s)\n", style.Passed(c.Passed), report.InertLine(c.Name), c.Service)
		if c.Passed {
			continue
		}
		want := c.Expected.Decision.String()
		for _, code := range c.Expected.Reasons {
			want += " " + string(code)
		}
		fmt.Fprintf(b, "      %s expects %s, and the gate says %s\n", report.InertLine(c.File), report.InertLine(want), c.Decision)
		for _, reason := range c.Reasons {
			fmt.Fprintf(b, "        %s: %s\n", reason.Code, report.InertLine(reason.Message))
		}
	}
	fmt.Fprintf(b, "%d of %s passed\n", len(r.Cases)-r.Failed, decide.Count(len(r.Cases), "case"))
	return b.Flush()
}
