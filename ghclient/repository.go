package ghclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/google/go-github/v93/github"
)

// Repository reads a repository's current name, id and default branch.
func (c *Client) Repository(ctx context.Context, repo Repo) (Repository, error) {
	op := operation{repo: repo, what: "read " + repo.String(), needs: `"contents: read"`}
	q, err := query[ofRepository[repositoryNode]](ctx, c, op, repoVariables(repo))
	return q.Repository.repository(), err
}

var mergeMethods = []MergeMethod{MethodMerge, MethodSquash, MethodRebase}

type mergeSettings struct{ MergeCommitAllowed, SquashMergeAllowed, RebaseMergeAllowed bool }

// complete relies on GitHub letting no repository turn off every method.
func (s mergeSettings) complete() bool { return s != mergeSettings{} }

// MergeMethods returns the methods that a repository's settings allow.
func (c *Client) MergeMethods(ctx context.Context, repo Repo) (allowed []MergeMethod, _ error) {
	op := operation{repo: repo, what: "read the settings of " + repo.String(), needs: needMetadata}
	q, err := query[ofRepository[mergeSettings]](ctx, c, op, repoVariables(repo))
	for i, on := range []bool{q.Repository.MergeCommitAllowed, q.Repository.SquashMergeAllowed, q.Repository.RebaseMergeAllowed} {
		if on {
			allowed = append(allowed, mergeMethods[i])
		}
	}
	return allowed, err
}

// Permission is a person's access to a repository. Maintain shows as write, and triage as read.
type Permission string

// The levels of access. Everybody can read a public repository.
const (
	PermissionNone  Permission = "none"
	PermissionRead  Permission = "read"
	PermissionWrite Permission = "write"
	PermissionAdmin Permission = "admin"
)

// CanWrite reports whether the level includes write access.
func (p Permission) CanWrite() bool { return p == PermissionWrite || p == PermissionAdmin }

// Permission reads a login's access. A deleted account, whose login is empty, has none; a login that GitHub does not
// know gives [ErrNotFound].
func (c *Client) Permission(ctx context.Context, repo Repo, login string) (Permission, error) {
	if login == "" {
		return PermissionNone, nil
	}
	if !loginPattern.MatchString(login) {
		return PermissionNone, fmt.Errorf("%.200q is not a GitHub login", login)
	}
	op := operation{repo: repo, what: fmt.Sprintf("read the access of %s to %s", login, repo), needs: needMetadata}
	permission, err := get(ctx, c, op, func(s session) (Permission, error) {
		level, _, err := s.rest.Repositories.GetPermissionLevel(ctx, repo.Owner, repo.Name, url.PathEscape(login))
		return Permission(level.GetPermission()), confirm(err, level.GetPermission() != "")
	})
	return cmp.Or(permission, PermissionNone), err
}

// Rules is what the active rulesets demand of a branch. Classic branch protection is not included: reading it takes
// a permission that a workflow's token cannot have.
type Rules struct {
	MergeQueue       bool
	RequiredChecks   []RequiredCheck
	ForbidsForcePush bool
	ForbidsDeletion  bool
	// RestrictsUpdates says that only those who can bypass the rule may push.
	RestrictsUpdates bool
	// Strict says that a pull request must be up to date with the branch.
	Strict bool
	// RequiredApprovals is the most that any rule asks for.
	RequiredApprovals       int
	DismissesStaleApprovals bool
	// ForbiddenMethods may name a method more than once.
	ForbiddenMethods []MergeMethod
	// NotInPlan says that the repository can have no rules, being private on the Free plan. All else is then zero.
	NotInPlan bool
}

// RequiredCheck is a status context or check name that must pass.
type RequiredCheck struct {
	Context string
	// AppID is the App that must report it. Zero means that any writer can.
	AppID int64
	// RulesetID is the ruleset that requires it.
	RulesetID int64
}

// Rules reads the rules of a branch, which need not exist yet.
func (c *Client) Rules(ctx context.Context, repo Repo, branch string) (Rules, error) {
	op := operation{repo: repo, what: fmt.Sprintf("read the rules for %q in %s", branch, repo), needs: needMetadata}
	pages, err := restList(ctx, c, op, func(s session, page github.ListOptions) ([]*github.BranchRules, *github.Response, error) {
		found, resp, err := s.rest.Repositories.ListRulesForBranch(ctx, repo.Owner, repo.Name, branch, &page)
		return []*github.BranchRules{found}, resp, confirm(err, found != nil)
	})
	if f, ok := errors.AsType[*failure](err); ok && f.notInPlan {
		return Rules{NotInPlan: true}, nil
	} else if err != nil {
		return Rules{}, err
	}
	var rules Rules
	for _, found := range pages {
		rules.add(found)
	}
	return rules, nil
}

func (r *Rules) add(found *github.BranchRules) {
	r.ForbidsForcePush = r.ForbidsForcePush || len(found.NonFastForward) > 0
	r.ForbidsDeletion = r.ForbidsDeletion || len(found.Deletion) > 0
	r.RestrictsUpdates = r.RestrictsUpdates || len(found.Update) > 0
	r.MergeQueue = r.MergeQueue || len(found.MergeQueue) > 0
	if len(found.RequiredLinearHistory) > 0 {
		r.ForbiddenMethods = append(r.ForbiddenMethods, MethodMerge)
	}
	for _, rule := range found.PullRequest {
		for _, method := range mergeMethods {
			allowed := rule.Parameters.AllowedMergeMethods
			if len(allowed) > 0 && !slices.Contains(allowed, github.PullRequestMergeMethod(method)) {
				r.ForbiddenMethods = append(r.ForbiddenMethods, method)
			}
		}
		r.RequiredApprovals = max(r.RequiredApprovals, rule.Parameters.RequiredApprovingReviewCount)
		r.DismissesStaleApprovals = r.DismissesStaleApprovals || rule.Parameters.DismissStaleReviewsOnPush
	}
	for _, rule := range found.RequiredStatusChecks {
		// The flag has no effect in a rule that requires no check.
		r.Strict = r.Strict || rule.Parameters.StrictRequiredStatusChecksPolicy && len(rule.Parameters.RequiredStatusChecks) > 0
		for _, check := range rule.Parameters.RequiredStatusChecks {
			required := RequiredCheck{Context: check.Context, AppID: check.GetIntegrationID(), RulesetID: rule.RulesetID}
			r.RequiredChecks = append(r.RequiredChecks, required)
		}
	}
}
