// Package judge takes a change to a recorded decision: it reuses an earlier eval or runs one, reads
// the service's trust, and asks package decide. It knows nothing of GitHub. Start at [Judge.Prepare], then [Case.Decide].
package judge

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/record"
)

// Workspace is one clone and what the gate works with there.
type Workspace struct {
	Clone control.Clone
	// RepositoryID is GitHub's id of the repository, which survives renames and
	// transfers. It is 0 where a command does not talk to GitHub.
	RepositoryID int64
	Host         eval.Host
	// Identity is nil if there is no usable key; NoIdentity then says why.
	Identity   *keys.Identity
	NoIdentity error
	Now        func() time.Time
	// Version is the evaluator's.
	Version string
}

// Judge decides under one snapshot of the rules.
type Judge struct {
	Clone      *control.Clone
	Rules      *control.Snapshot
	Ledger     *record.Keeper
	Host       eval.Host
	Identity   *keys.Identity
	NoIdentity error
	Now        func() time.Time
	// Home is the repository's page on GitHub, or "" where a command does not talk to GitHub.
	Home string

	version   string
	checksFor func(check.Rules) []check.Check
	// Git's answers about commits never change, and a status is worked out several times in a run.
	paths       map[gitrepo.Span][]string
	scenarioIDs map[scenarioSource][]string
}

type scenarioSource struct{ commit, service string }

// Judge returns a judge under rules that were read from the workspace's clone.
func (w *Workspace) Judge(rules *control.Snapshot) *Judge {
	keeper := &record.Keeper{
		Clone: &w.Clone, Rules: rules, RepositoryID: w.RepositoryID, Identity: w.Identity, NoIdentity: w.NoIdentity, Now: w.Now,
	}
	return &Judge{
		Clone: &w.Clone, Rules: rules, Ledger: keeper, Host: w.Host, Identity: w.Identity, NoIdentity: w.NoIdentity, Now: w.Now,
		version: w.Version, checksFor: eval.Checks, paths: map[gitrepo.Span][]string{}, scenarioIDs: map[scenarioSource][]string{},
	}
}

func (j *Judge) checks(service config.Service) []check.Check {
	return j.checksFor(check.Rules{Config: j.Rules.Config, Service: service, Now: j.Now()})
}

// Deadline is the longest that an eval of the service can take.
func (j *Judge) Deadline(service config.Service) time.Duration {
	return eval.Deadline(service.Deploy, j.checks(service))
}

// LocalChange returns a revision, or pull/N/head, as a change to the control ref.
func (j *Judge) LocalChange(ctx context.Context, ref string) (Change, error) {
	head, pr, err := change.Find(ctx, j.Clone, ref)
	if err == nil {
		err = j.Clone.Fetch(ctx, head, j.Rules.Commit)
	}
	if err != nil {
		next := "name a revision of this clone, a branch of origin, or pull/N/head"
		return Change{}, hint.With(fmt.Errorf("find the commit %s: %w", ref, err), next)
	}
	// Git cannot tell that a pull request is not from a fork.
	return Change{Name: ref, PR: pr, FromFork: pr != 0, Head: head, Base: j.Rules.Branch, BaseTip: j.Rules.Commit}, nil
}

// describer returns [eval.Request.Describe], which lists the tags once. A clone that judges for GitHub may have none of its own.
func (j *Judge) describer() func(ctx context.Context, commit string) (string, error) {
	var (
		once sync.Once
		tags gitrepo.Tags
		err  error
	)
	return func(ctx context.Context, commit string) (string, error) {
		once.Do(func() {
			repo, remote := j.Clone.Repo, ""
			if j.Home != "" {
				remote = control.Origin
				repo, err = j.Clone.Online(ctx)
			}
			if err == nil {
				tags, err = repo.ListTags(ctx, remote)
			}
		})
		if err != nil {
			return "", fmt.Errorf("list the tags: %w", err)
		}
		return j.Clone.Repo.Describe(ctx, commit, tags)
	}
}
