package judge

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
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
	*Judge
	Change
	Service config.Service

	provenance result.Provenance
	// exam identifies all that the results depend on.
	exam      string
	changed   []string
	paths     config.Changes
	set       *scenario.Set
	templates map[string][]byte
	edited    map[string]bool
	// obstacle is why no eval can be run, if none can.
	obstacle *decide.Gap
	// stumble is the error behind it, if there is one.
	stumble error
	spared  bool
	// barred is true if the obstacle is one that people can lift, and no fault of the change.
	barred bool
	// past is true in a backtest, where nobody reviews.
	past bool
	// landing is set if the change has been merged already.
	landing *landing
}

// Prepare works out what is to be compared with what. Whatever stands in the
// way becomes the reason of the case's decision.
func (j *Judge) Prepare(ctx context.Context, service config.Service, change Change) *Case {
	c := j.newCase(service, change)
	if j.Unconfigured != nil {
		c.obstacle = &decide.Gap{Code: decide.NotConfigured, Cause: j.Unconfigured.Error(), Next: hint.Of(j.Unconfigured)}
	} else if err := c.prepare(ctx); errors.Is(err, gitrepo.ErrConflict) && ctx.Err() == nil {
		// The error lists paths, and one of them could be a holdout's.
		c.obstacle = &decide.Gap{Code: decide.MergeConflict, Cause: "the change does not merge cleanly into " + change.Base}
	} else if err != nil {
		c.obstacle, c.stumble = new(eval.GapFor(ctx, err)), err
	}
	return c
}

func (j *Judge) newCase(service config.Service, change Change) *Case {
	c := &Case{Judge: j, Change: change, Service: service, paths: config.Changes{Risk: decide.R1}}
	c.provenance = result.Provenance{Head: change.Head, Subject: string(j.Config.Eval.Subject), Control: j.Commit, Evaluator: j.Version, FromFork: change.FromFork}
	if change.Merged {
		c.provenance.Subject = string(config.SubjectMerge)
	}
	return c
}

// Affects is Affected without the rest of a case's preparation.
func (j *Judge) Affects(ctx context.Context, service config.Service, change Change) bool {
	if len(j.Config.Services[service.Name].Paths) == 0 {
		return true
	}
	c := j.newCase(service, change)
	return c.findPaths(ctx) != nil || c.Affected()
}

// findPaths classifies the changed paths, and asks git only the first time.
func (c *Case) findPaths(ctx context.Context) error {
	if c.Fault != nil {
		return c.Fault
	}
	if changed, known := c.answers.paths[c.commits()]; known {
		c.classify(changed)
		return nil
	}
	if err := c.findSides(ctx); !errors.Is(err, gitrepo.ErrConflict) {
		return err
	}
	return nil
}

func (c *Case) commits() gitrepo.Span { return gitrepo.Span{From: c.BaseTip, To: c.Head} }

// Affected reports whether the change concerns the service. Not knowing means that it does.
func (c *Case) Affected() bool { return !c.spared }

// Bar keeps the scenarios from running: the decision will be eval_incomplete, for this cause.
func (c *Case) Bar(cause error) {
	c.barred = true
	c.Fault, c.obstacle = cause, &decide.Gap{Code: decide.EvalIncomplete, Cause: cause.Error(), Next: hint.Of(cause)}
}

func (c *Case) prepare(ctx context.Context) (err error) {
	if c.Fault != nil {
		return c.Fault
	}
	if err := c.findSides(ctx); err != nil || c.spared {
		return err
	}
	if c.set, err = c.Scenarios(ctx, c.Service); err != nil {
		return err
	}
	c.provenance.ScenarioSet = c.set.Hash()
	c.templates = map[string][]byte{}
	for _, path := range c.Service.Deploy.Templates() {
		if c.templates[path], err = c.ReadFile(ctx, path, config.MaxSize); err != nil {
			return err
		}
	}
	if c.exam, err = c.examHash(); err != nil {
		return err
	}
	c.provenance.Seed = randomHex(16)
	if c.Identity != nil {
		c.provenance.Seed = hex.EncodeToString(c.Identity.Hash("seed", c.exam)[:16])
	}
	return nil
}

// findSides settles the baseline, the tree to judge and the changed paths.
func (c *Case) findSides(ctx context.Context) (err error) {
	repo, p := c.Repo, &c.provenance
	if p.Baseline, err = repo.MergeBase(ctx, c.BaseTip, c.Head); err != nil {
		return hint.With(fmt.Errorf("find the merge-base with %s: %w", c.Base, err), "branch from the base branch")
	}
	if p.HeadTree, err = repo.TreeOf(ctx, c.Head); err != nil {
		return err
	}
	changed, err := repo.ChangedPaths(ctx, p.Baseline, c.Head)
	if err != nil {
		return err
	}
	p.SubjectTree, c.edited = p.HeadTree, setOf(changed)
	all, judgeMerge := maps.Clone(c.edited), p.Subject == string(config.SubjectMerge)
	var conflict error
	if p.Baseline != c.BaseTip {
		// With several merge-bases, or a renamed folder, a merge can change paths
		// that the head's own diff does not show.
		merged, landing, err := c.mergeResult(ctx)
		if err != nil && !errors.Is(err, gitrepo.ErrConflict) {
			return err
		}
		maps.Copy(all, landing)
		if judgeMerge {
			p.Baseline, p.SubjectTree, c.edited, conflict = c.BaseTip, merged, landing, err
		}
	}
	c.classify(slices.Sorted(maps.Keys(all)))
	c.answers.keepPaths(c.commits(), c.changed)
	if c.spared {
		return nil
	}
	p.BaselineTree, err = repo.TreeOf(ctx, p.Baseline)
	return errors.Join(conflict, err)
}

func (c *Case) classify(changed []string) {
	c.changed, c.paths = changed, c.Config.Classify(changed)
	c.spared = !c.paths.Affects(c.Service.Name)
}

func (c *Case) mergeResult(ctx context.Context) (tree string, changed map[string]bool, err error) {
	if tree, err = c.Repo.MergeTree(ctx, c.BaseTip, c.Head); err != nil {
		return "", nil, err
	}
	paths, err := c.Repo.ChangedPaths(ctx, c.BaseTip, tree)
	return tree, setOf(paths), err
}

// examHash covers trees and not commits, so that an empty commit sits the same exam.
func (c *Case) examHash() (string, error) {
	settings := c.Config.Eval
	quarantined := slices.DeleteFunc(slices.Sorted(maps.Keys(settings.Quarantine)), func(id string) bool { return !settings.Quarantined(id, c.Now()) })
	settings.Subject, settings.Quarantine, settings.MaxEvalAge = "", nil, 0
	encoded, err := json.Marshal(struct {
		Service, Subject, Baseline, Set, Evaluator string
		Deploy                                     config.Deploy
		Templates                                  map[string][]byte
		Scenario                                   config.Scenario
		Eval                                       config.Eval
		Quarantined                                []string
		Feedback                                   config.Feedback
		// The rate settles whether holdouts are skipped.
		MaxRegressionRate float64
		BuildEnvWithheld  bool
	}{
		c.Service.Name, c.provenance.SubjectTree, c.provenance.BaselineTree, c.provenance.ScenarioSet, c.Version,
		c.Service.Deploy, c.templates, c.Config.Scenario, settings, quarantined, c.Config.Holdout.Feedback,
		c.Service.Policy.MaxRegressionRate, c.FromFork && len(c.Service.Deploy.BuildEnv) > 0,
	})
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded)), err
}

// blank returns a result with a new id and nothing in it yet.
func (c *Case) blank() result.Result {
	now := c.Now().UTC()
	return result.Result{
		ID: now.Format("20060102") + "-" + randomHex(6), Service: c.Service.Name, FinishedAt: now,
		Provenance: c.provenance, Holdouts: result.Holdouts{State: result.HoldoutsNone},
	}
}

func (c *Case) notRun(why decide.Gap, fault error) eval.Outcome {
	return eval.Outcome{Result: c.blank().WithGap(why), Evidence: &evidence.Record{}, Fault: fault, Transient: c.barred}
}

// Eval runs the scenarios, and records nothing. barred, if set, says why holdouts must not run.
func (c *Case) Eval(ctx context.Context, barred *decide.Gap) eval.Outcome {
	if c.obstacle != nil {
		return c.notRun(*c.obstacle, c.stumble)
	}
	newer, err := c.Repo.ChangedPaths(ctx, c.provenance.Baseline, c.Commit)
	if err != nil {
		return c.notRun(eval.GapFor(ctx, err), err)
	}
	request := c.request()
	request.Newer, request.HoldoutsBarred = setOf(newer), barred
	outcome := eval.Run(ctx, c.Host, request)
	outcome.Result.Preview = c.preview(ctx, request, outcome.Result)
	return outcome
}

func (c *Case) request() eval.Request {
	return eval.Request{
		Config: c.Config, Service: c.Service, Set: c.set, Templates: c.templates, Blank: c.blank(), Export: c.Repo.Export,
		Edited: c.edited, BaselineGated: c.baseGated(), FromFork: c.FromFork, Identity: c.Identity, Now: c.Now,
	}
}

func (c *Case) baseGated() bool { return slices.Contains(c.GatedBranches(), c.Base) }

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // it never fails
	return hex.EncodeToString(random)
}
