package judge

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
)

// Change is one head commit, proposed for one base branch.
type Change struct {
	// Name is what people call it, as in acme/api#42.
	Name string
	// PR is 0 for a change that is not a pull request.
	PR            int
	Author        string
	Head          string
	Base, BaseTip string
	Labels        []string
	FromFork      bool
	// UntrustedAuthor says why the author may not get ALLOW, if they may not.
	UntrustedAuthor string
	// Merged asks for the merge result to be judged, whatever the config's subject.
	Merged bool
	// Members are the pull requests of a merge group.
	Members []int
	// Fault is why the commits could not be fetched, if they could not.
	Fault error
}

// Case is one change, set up to be judged for one service.
type Case struct {
	Judge   *Judge
	Change  Change
	Service config.Service

	provenance result.Provenance
	// inputHash identifies all that the results depend on.
	inputHash string
	// paths are all that the change touches, and edited those that differ between the two sides.
	paths     []string
	edited    map[string]bool
	classes   config.PathClasses
	set       *scenario.Set
	templates map[string][]byte
	checks    []check.Check
	// gap is why no eval can be run, if none can, and gapErr the error behind it, if there is one.
	gap    *decide.Gap
	gapErr error
	// barred is true if the gap is one that people can lift, and no fault of the change.
	barred bool
	// past is true in a backtest, where nobody reviews.
	past bool
	// leavesHoldouts is true for an author's own check, which has no key.
	leavesHoldouts bool
	// landing is set if the change has been merged already.
	landing *landing
	// lifted is [eval.Request.Lifted].
	lifted func(next string, soFar decide.Eval) bool
}

// Prepare works out what is to be compared with what. Whatever stands in the
// way becomes the reason of the case's decision.
func (j *Judge) Prepare(ctx context.Context, service config.Service, change Change) *Case {
	c := j.newCase(service, change)
	if why := j.Rules.Unconfigured; why != nil {
		c.gap = &decide.Gap{Code: decide.NotConfigured, Cause: why.Error(), Next: hint.Of(why)}
	} else if err := c.prepare(ctx); errors.Is(err, gitrepo.ErrConflict) && ctx.Err() == nil {
		// The error lists paths, and one of them could be a holdout's.
		c.gap = &decide.Gap{Code: decide.MergeConflict, Cause: "the change does not merge cleanly into " + change.Base}
	} else if err != nil {
		c.gap, c.gapErr = new(eval.GapFor(ctx, err)), err
	}
	return c
}

func (j *Judge) newCase(service config.Service, change Change) *Case {
	subject := j.Rules.Config.Eval.Subject
	if change.Merged {
		subject = config.SubjectMerge
	}
	return &Case{
		Judge: j, Change: change, Service: service, classes: config.PathClasses{Risk: decide.R1},
		provenance: result.Provenance{
			Head: change.Head, Subject: string(subject), Control: j.Rules.Commit, Evaluator: j.version, FromFork: change.FromFork,
		},
	}
}

// Affects is [Case.Affected] without the rest of a case's preparation.
func (j *Judge) Affects(ctx context.Context, service config.Service, change Change) bool {
	if len(j.Rules.Config.Services[service.Name].Paths) == 0 {
		return true
	}
	c := j.newCase(service, change)
	return c.findPaths(ctx) != nil || c.Affected()
}

// Affected reports whether the change concerns the service. Not knowing means that it does.
func (c *Case) Affected() bool { return c.classes.Affects(c.Service.Name) }

// findPaths classifies the changed paths, and asks git only the first time.
func (c *Case) findPaths(ctx context.Context) error {
	if paths, known := c.Judge.paths[c.commits()]; known && c.Change.Fault == nil {
		c.classify(paths)
		return nil
	}
	if err := c.compare(ctx); !errors.Is(err, gitrepo.ErrConflict) {
		return err
	}
	return nil
}

func (c *Case) commits() gitrepo.Span { return gitrepo.Span{From: c.Change.BaseTip, To: c.Change.Head} }

// Bar keeps the checks from running: the decision will be eval_incomplete, for this cause.
func (c *Case) Bar(cause error) {
	c.barred, c.Change.Fault = true, cause
	c.gap = &decide.Gap{Code: decide.EvalIncomplete, Cause: cause.Error(), Next: hint.Of(cause)}
}

func (c *Case) prepare(ctx context.Context) (err error) {
	j := c.Judge
	if err := c.compare(ctx); err != nil || !c.Affected() {
		return err
	}
	if c.set, err = j.Rules.Scenarios(ctx, c.Service); err != nil {
		return err
	}
	// A merge group must not run out of mutants where none of its members did.
	service := c.Service
	service.Coverage.Mutants *= max(1, len(c.Change.Members))
	c.provenance.ScenarioSet, c.checks = c.set.Hash(), j.checks(service)
	c.templates = map[string][]byte{}
	for _, path := range c.Service.Deploy.Templates() {
		if c.templates[path], err = j.Rules.ReadFile(ctx, path, config.MaxSize); err != nil {
			return err
		}
	}
	if c.inputHash, err = c.request().InputHash(); err != nil {
		return err
	}
	c.provenance.Seed = record.RandomHex(16)
	if j.Identity != nil {
		c.provenance.Seed = hex.EncodeToString(j.Identity.Hash("seed", c.inputHash)[:16])
	}
	return nil
}

// compare settles the baseline, the tree to judge and the changed paths.
func (c *Case) compare(ctx context.Context) error {
	if c.Change.Fault != nil {
		return c.Change.Fault
	}
	p := &c.provenance
	found, err := change.Compare(ctx, c.Judge.Clone.Repo, c.Change.Base, c.Change.BaseTip, p.Head, p.Subject == string(config.SubjectMerge))
	p.Baseline, p.HeadTree, p.SubjectTree, c.edited = found.Baseline, found.HeadTree, found.SubjectTree, found.Edited
	if err != nil && !errors.Is(err, gitrepo.ErrConflict) {
		return err
	}
	c.Judge.paths[c.commits()] = found.Paths
	c.classify(found.Paths)
	if !c.Affected() {
		return nil
	}
	p.BaselineTree = found.BaselineTree
	return err
}

func (c *Case) classify(paths []string) {
	c.paths, c.classes = paths, c.Judge.Rules.Config.Classify(paths)
}

// blank returns a result with a new id and nothing in it yet.
func (c *Case) blank() result.Result {
	now := c.Judge.Now().UTC()
	return result.Result{
		ID: now.Format("20060102") + "-" + record.RandomHex(6), Service: c.Service.Name, FinishedAt: now,
		Provenance: c.provenance, Checks: []decide.Check{}, Holdouts: result.Holdouts{State: result.HoldoutsNone},
	}
}

func (c *Case) notRun(why decide.Gap, fault error) eval.Outcome {
	return eval.Outcome{Result: c.blank().WithGap(why), Evidence: &evidence.Record{}, Fault: fault, Transient: c.barred}
}

// Eval runs the checks, and records nothing. barred, if set, says why holdouts must not run.
func (c *Case) Eval(ctx context.Context, barred *decide.Gap) eval.Outcome {
	if c.gap != nil {
		return c.notRun(*c.gap, c.gapErr)
	}
	newer, err := change.Paths(ctx, c.Judge.Clone.Repo, c.provenance.Baseline, c.Judge.Rules.Commit)
	if err != nil {
		return c.notRun(eval.GapFor(ctx, err), err)
	}
	request := c.request()
	request.Given.Newer, request.Given.HoldoutsBarred, request.Given.LeaveHoldouts = newer, barred, c.leavesHoldouts
	outcome := eval.Run(ctx, c.Judge.Host, request)
	outcome.Result.Preview = c.preview(ctx, request, outcome.Result)
	return outcome
}

func (c *Case) request() eval.Request {
	j := c.Judge
	trees := change.TreesOf(j.Clone.Repo, c.provenance.SubjectTree, c.provenance.BaselineTree)
	return eval.Request{
		Config: j.Rules.Config, Service: c.Service, Checks: c.checks, Templates: c.templates, Blank: c.blank(),
		Given:    check.Given{Trees: trees, Tip: c.Change.BaseTip, Merged: c.past, Set: c.set, Edited: c.edited, Identity: j.Identity},
		Export:   change.Checkout{Clone: j.Clone, Control: j.Rules.Commit, Deploy: c.Service.Deploy, FromFork: c.Change.FromFork}.Write,
		Describe: j.describer(), BaselineGated: c.baseGated(), Lifted: c.lifted, Now: j.Now,
	}
}

func (c *Case) baseGated() bool { return slices.Contains(c.Judge.Rules.GatedBranches(), c.Change.Base) }
