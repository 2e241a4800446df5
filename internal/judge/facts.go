package judge

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/opa"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// noMerge is what a verdict says until the gate has tried to merge.
var noMerge = report.Merge{Action: report.MergeNone, Reason: "merging was not asked for"}

// authority is what the gate may do for a service, as far as that could be read.
type authority struct {
	facts decide.Authority
	trust trust.Standing
	// failure is why deciding cannot be finished, if it cannot.
	failure error
}

// authorityIn reads a service's trust and freeze.
func (j *Judge) authorityIn(ctx context.Context, view *ledger.View, service config.Service) (authority, error) {
	state, err := view.State(ctx, service.Name)
	if err != nil {
		return authority{}, err
	}
	assessed, err := trust.Assess(ctx, view, service.Name, record.TrustPolicy(service), j.Now())
	facts := decide.Authority{Trust: assessed.Level, SyncAge: j.Now().Sub(view.SyncedAt())}
	if state.Freeze != nil {
		facts.Frozen, facts.FreezeReason = true, state.Freeze.Freeze.Reason
	}
	return authority{facts: facts, trust: assessed}, err
}

// report decides on a result of the given age. now is the time that Rego is told.
func (c *Case) report(ctx context.Context, r result.Result, age time.Duration, a authority, now time.Time) report.Report {
	governance := c.governance(r)
	facts := decide.Facts{
		Policy: c.Service.DecidePolicy(), Eval: r.Facts(age), Authority: a.facts,
		Change: decide.Change{
			Base: c.Change.Base, BaseGated: c.baseGated(), GovernancePaths: publicPaths(governance),
			EditsConfig: c.classes.EditsConfig, Risk: c.classes.Risk, Tags: slices.Concat(c.Change.Labels, c.classes.Tags),
			UntrustedAuthor: c.Change.UntrustedAuthor, OnlyGovernance: len(c.classes.Governance) == len(c.paths),
		},
	}
	facts.Authority.AuditDraw, r.Guarded = c.auditDraw(), c.guarded(governance)
	if a.failure == nil {
		facts.Rego, a.failure = c.askRego(ctx, facts, now)
	}
	if a.failure != nil {
		facts.Failure, facts.AfterFailure = a.failure.Error(), hint.Of(a.failure)
	}
	return report.Report{
		Subject: c.Change.Name, Result: r, Decision: decide.Decide(facts), Mode: c.Service.Policy.Mode, Trust: a.trust,
		KeyHolders: slices.Sorted(maps.Keys(c.Judge.Rules.Config.Keys)), Reproduce: c.reproduce(), Warnings: slices.Clone(r.Warnings),
		Merge: noMerge,
	}
}

// governance returns the changed paths that control the gate, without the scenarios that an eval has admitted if the policy still does.
func (c *Case) governance(r result.Result) []string {
	if c.Service.Policy.NewScenarios != config.NewScenariosAllow {
		return c.classes.Governance
	}
	admitted := r.Admitted()
	return slices.DeleteFunc(slices.Clone(c.classes.Governance), func(path string) bool { return admitted[path] })
}

// askRego leaves a merge group alone: it has no author or labels, and each member has had its answer.
func (c *Case) askRego(ctx context.Context, facts decide.Facts, now time.Time) (decide.RegoAnswer, error) {
	if !c.Service.Policy.OPA.Enabled || len(c.Change.Members) > 0 {
		return decide.RegoAnswer{}, nil
	}
	policy, err := c.Judge.Rules.Rego(ctx, c.Service)
	if err != nil {
		return decide.RegoAnswer{}, err
	}
	of := c.Change
	pull := opa.PullRequest{Number: of.PR, Author: of.Author, Base: of.Base, Labels: of.Labels, FromFork: of.FromFork}
	change := opa.Change{Paths: slices.DeleteFunc(slices.Clone(c.paths), isSealed), Risk: c.classes.Risk, Tags: c.classes.Tags}
	return policy.Ask(ctx, opa.InputFor(c.Service.Name, facts, pull, change, now))
}

// Supposition stands in for the ledger and the clock, to ask what the gate would say.
type Supposition struct {
	Trust  decide.Level
	Frozen bool
	Time   time.Time
	// Paths are the changed ones.
	Paths []string
}

// Suppose decides on made-up facts, by the same rules as a real run. It runs and records nothing.
func (j *Judge) Suppose(ctx context.Context, service config.Service, change Change, r result.Result, s Supposition) report.Report {
	c := j.newCase(service, change)
	c.classify(s.Paths)
	if !c.Affected() {
		return c.notAffected()
	}
	for _, registered := range j.checks(service) {
		if name := registered.Name(); !slices.ContainsFunc(r.Checks, func(given decide.Check) bool { return given.Name == name }) {
			r.Checks = append(slices.Clip(r.Checks), decide.WithoutFindings(name, decide.CheckSkipped))
		}
	}
	return c.supposing(ctx, r, s)
}

func (c *Case) supposing(ctx context.Context, r result.Result, s Supposition) report.Report {
	// The draw is by chance, and says nothing about the change.
	c.Service.Policy.AuditRate = 0
	a := authority{facts: decide.Authority{Trust: s.Trust, Frozen: s.Frozen, Recorded: true}, trust: trust.Standing{Level: s.Trust}}
	v := c.report(ctx, r, 0, a, s.Time)
	v.DryRun = true
	return v
}

// notAffected is the verdict for a service whose paths the change does not touch.
func (c *Case) notAffected() report.Report {
	r := c.blank()
	r.ID = ""
	return report.Report{
		Subject: c.Change.Name, Result: r, NotAffected: true, Mode: c.Service.Policy.Mode, Decision: decide.Decision{Verdict: decide.Allow},
		Merge: noMerge,
	}
}

// auditDraw is 0 without a key, which counts as drawn at any rate above 0.
func (c *Case) auditDraw() float64 {
	switch {
	case len(c.Change.Members) > 0:
		return 1 // each member had its own draw
	case c.Judge.Identity == nil:
		return 0
	}
	return float64(binary.BigEndian.Uint64(c.Judge.Identity.Hash("audit", strconv.Itoa(c.Change.PR)))>>11) / (1 << 53)
}

// guarded lists the changed files that need a person, without the names of sealed ones.
func (c *Case) guarded(governance []string) result.Guarded {
	policy := c.Service.DecidePolicy()
	listed := func(paths []string) []string { return paths[:min(len(paths), result.MaxListed)] }
	public := slices.DeleteFunc(slices.Clone(governance), isSealed)
	g := result.Guarded{Governance: listed(public), Sealed: len(governance) - len(public)}
	tags := slices.DeleteFunc(slices.Clone(c.classes.Tags), func(tag string) bool { return len(policy.NeverAutoAmong(tag)) == 0 })
	tagged := c.Judge.Rules.Config.Tagged(c.paths, tags)
	if len(policy.NeverAutoAmong(c.Change.Labels...)) == 0 && !slices.ContainsFunc(tagged, isSealed) {
		g.NeverAuto = listed(tagged)
	}
	return g
}

// publicPaths replaces sealed files' names, which are part of what a holdout hides.
func publicPaths(paths []string) []string {
	public := slices.DeleteFunc(slices.Clone(paths), isSealed)
	if sealed := len(paths) - len(public); sealed > 0 {
		public = append(public, decide.Count(sealed, "sealed file"))
	}
	return public
}

func isSealed(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".age") }

func (c *Case) serviceFlags() string {
	flags := " --service " + c.Service.Name
	if c.Service.Deploy.Backend == config.BackendExternal {
		flags += " --pr-endpoint URL --baseline-endpoint URL"
	}
	return flags
}

func (c *Case) reproduce() string {
	flags := c.serviceFlags()
	command := "sigil-ci check" + flags
	if c.Change.FromFork {
		const forOthers = "\n# If the fork is not yours, this withholds build_env from it: sigil-ci eval pull/%d/head%s"
		command += fmt.Sprintf(forOthers, c.Change.PR, flags)
	}
	return command
}
