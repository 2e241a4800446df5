package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
	"github.com/sigil-ci/sigil-ci/internal/gate"
)

// actionsApp is the App that every workflow's own token belongs to.
const actionsApp = 15368

const inRulesets = " (Settings, Rules, Rulesets; sigil-ci init prints the gh commands)"

func (c *checker) remote(ctx context.Context) {
	flows := c.workflows(ctx)
	merges := c.merges(flows)
	if merges {
		c.unheardChecks(flows)
	}
	if c.target.GitHub == nil {
		c.add("github", Skipped, `to check permissions and rules too: GITHUB_TOKEN="$(gh auth token)" sigil-ci doctor`,
			"%v", c.target.NoGitHub)
		return
	}
	name, err := c.target.Workspace.Clone.OriginName(ctx)
	if !c.must("github", hint.With(err, "run this in a clone of the repository"), "") {
		return
	}
	repo, err := ghclient.ParseRepo(name)
	var found ghclient.Repository
	if err == nil {
		found, err = c.target.GitHub.Repository(ctx, repo)
	}
	if !c.must("github", err, "the token can read "+name) {
		return
	}
	c.target.Workspace.Clone.Credentials = gate.GitCredentials(c.target.GitHub, found.Repo)
	c.target.Workspace.RepositoryID = found.ID
	c.target.Workspace.Clone.TokenIsYoung = func() bool { return c.target.GitHub.TokenIsYoung(found.Repo) }
	c.permissions(ctx, found.Repo, c.defaultBranch(ctx), merges)
	rules, err := c.target.GitHub.Rules(ctx, found.Repo, found.DefaultBranch)
	if !c.must("rules", err, "") {
		return
	}
	if rules.NotInPlan {
		c.freePlan(found.Repo)
	} else {
		for _, service := range c.services {
			c.required(ctx, found, service, rules)
		}
		c.ledgerRules(ctx, found.Repo, rules)
	}
	if !rules.MergeQueue {
		c.mergeMethod(ctx, found.Repo, rules)
	}
	c.merging(flows, found.DefaultBranch, rules.MergeQueue)
}

func (c *checker) mergeMethod(ctx context.Context, repo ghclient.Repo, rules ghclient.Rules) {
	method := ghclient.MergeMethod(c.config.CI.MergeMethod)
	if method == "" {
		return
	}
	allowed, err := c.target.GitHub.MergeMethods(ctx, repo)
	allowed = slices.DeleteFunc(allowed, func(m ghclient.MergeMethod) bool { return slices.Contains(rules.ForbiddenMethods, m) })
	switch {
	case !c.must("merge", err, ""):
	case slices.Contains(allowed, method):
		c.ok("merge", "the repository allows merge_method = %q", method)
	default:
		c.add("merge", Failed, fmt.Sprintf("allow it in the repository's settings and rulesets, or set merge_method to one of %q", allowed),
			"merge_method is %q, which the repository has turned off, so nothing would merge", method)
	}
}

// merges reports whether the config or a workflow turns auto-merge on.
func (c *checker) merges(flows []workflow.Workflow) bool {
	return c.config.CI.AutoMerge || slices.ContainsFunc(flows, func(w workflow.Workflow) bool {
		s, _ := w.GateStep()
		return strings.EqualFold(s.With["auto-merge"], "true")
	})
}

// severity grades a gap in GitHub's rules: it is a failure if the gate can merge by itself.
func severity(services ...config.Service) State {
	if slices.ContainsFunc(services, func(s config.Service) bool { return s.Policy.Mode == decide.ModeAuto }) {
		return Failed
	}
	return Warning
}

// freePlan stands in for the checks of rules, whose fixes could not be followed.
func (c *checker) freePlan(repo ghclient.Repo) {
	const fix = "upgrade the plan or make the repository public; until then use sigil-ci init --quick, and not auto mode"
	c.add("plan", severity(c.services...), fix,
		"%s is private on the Free plan, which has no rulesets, branch protection or environments: a BLOCK stops nothing, "+
			"any writer can roll the ledger back, and a workflow's environment: cannot hold the gate's secrets", repo)
}

// defaultBranch checks the default branch's own config and ledger, and returns its commit.
func (c *checker) defaultBranch(ctx context.Context) string {
	current, _, err := c.target.Workspace.Clone.Current(ctx, "")
	if !c.must("config", err, "") {
		return ""
	}
	switch {
	case current.Unconfigured != nil:
		c.add("config", Failed, "merge a valid config into "+current.Branch,
			"the gate reads only the default branch: %v", current.Unconfigured)
	case c.target.Workspace.Identity != nil || len(current.Config.Ledger.Signers) > 0:
		view, err := c.target.Workspace.Judge(current).Ledger.Sync(ctx)
		switch {
		case !c.must("ledger", err, ""):
		case view.Commit() == "":
			c.ok("ledger", "the first decision will create it")
		default:
			c.ok("ledger", "its tip is signed by a trusted key")
		}
	}
	return current.Commit
}

func (c *checker) permissions(ctx context.Context, repo ghclient.Repo, commit string, merges bool) {
	lacking, err := c.target.GitHub.Lacks(ctx, repo)
	clone, onlineErr := c.target.Workspace.Clone.Online(ctx)
	if !c.must("permissions", errors.Join(err, onlineErr), "") {
		return
	}
	// A dry run gets as far as GitHub's check of the permission, and sends nothing.
	_, err = clone.Run(ctx, "push", "--dry-run", "--no-verify", control.Origin, commit+":refs/heads/sigil/doctor")
	if err != nil && commit != "" {
		lacking = append(lacking, `"contents: write"`)
	}
	if merges && commit != "" {
		// Every merge first reads the head's check runs.
		if _, err := c.target.GitHub.CheckRuns(ctx, repo, commit); errors.Is(err, ghclient.ErrForbidden) {
			lacking = append(lacking, `"checks: read"`)
		} else if !c.must("permissions", err, "") {
			return
		}
	}
	if len(lacking) > 0 {
		c.add("permissions", Failed, "grant that to the App, or under permissions: in the workflow",
			"the token lacks %s", strings.Join(lacking, ", "))
	} else {
		c.ok("permissions", "the token can write contents, statuses and comments")
	}
}

func (c *checker) required(ctx context.Context, repo ghclient.Repository, service config.Service, rules ghclient.Rules) {
	name, mode := service.StatusContext, service.Policy.Mode
	i := slices.IndexFunc(rules.RequiredChecks, func(check ghclient.RequiredCheck) bool { return strings.EqualFold(check.Context, name) })
	require := fmt.Sprintf("require the status %s on %s", name, repo.DefaultBranch) + inRulesets
	switch {
	case i < 0 && mode == decide.ModeAuto:
		c.add("required", Failed, require,
			"%s is in auto mode and no ruleset requires it, so a BLOCK stops nothing; classic branch protection cannot be read", name)
	case i < 0 && mode == decide.ModeAdvisory:
		c.add("required", Warning, require, "no ruleset requires %s, so a BLOCK stops nothing", name)
	case i < 0:
		c.ok("required", "%s is not required, which suits %s mode", name, mode)
	case mode < decide.ModeAdvisory:
		c.add("required", Warning, `set mode = "advisory" if you mean that, or stop requiring it`,
			"%s is required in %s mode, so every pull request needs an approval", name, mode)
	default:
		c.ok("required", "%s is required", name)
	}
	if i >= 0 {
		c.pinned(service, rules.RequiredChecks[i])
		c.bypass(ctx, repo.Repo, name, rules.RequiredChecks[i])
	}
}

// isPinned reports whether only an App of the team's own can post the status.
func isPinned(check ghclient.RequiredCheck) bool {
	return check.AppID != 0 && check.AppID != actionsApp
}

func (c *checker) pinned(service config.Service, check ghclient.RequiredCheck) {
	name := service.StatusContext
	pin := "name your App as the source of " + name + inRulesets
	switch {
	case !isPinned(check):
		c.add("pinned", severity(service), pin, "a pull request's own workflow could post %s", name)
	case c.target.AppID != 0 && check.AppID != c.target.AppID:
		c.add("pinned", Failed, pin, "%s must come from App %d, and this is App %d", name, check.AppID, c.target.AppID)
	default:
		c.ok("pinned", "only App %d can post %s", check.AppID, name)
	}
}

func (c *checker) bypass(ctx context.Context, repo ghclient.Repo, name string, check ghclient.RequiredCheck) {
	switch count, visible, err := c.target.GitHub.Bypassers(ctx, repo, check.RulesetID); {
	case !c.must("bypass", err, ""):
	case !visible:
		c.add("bypass", Skipped, "run this with an admin's token", "this token cannot see who may bypass the ruleset")
	case count == 0:
		c.add("bypass", Failed, "add your admins to the ruleset's bypass list"+inRulesets,
			"if the gate is down, nobody can merge past %s", name)
	default:
		c.ok("bypass", "somebody can merge past %s in an emergency", name)
	}
}

func (c *checker) ledgerRules(ctx context.Context, repo ghclient.Repo, trunk ghclient.Rules) {
	settings := c.config.Ledger
	if settings.Remote != control.Origin {
		c.add("ledger", Skipped, "forbid force-pushes and deletion of its branch there", "the ledger is not on origin")
		return
	}
	hasApp := c.target.AppID != 0 || slices.ContainsFunc(trunk.RequiredChecks, func(check ghclient.RequiredCheck) bool {
		return isPinned(check) && slices.ContainsFunc(c.services, func(s config.Service) bool { return s.StatusContext == check.Context })
	})
	switch rules, err := c.target.GitHub.Rules(ctx, repo, string(settings.Branch)); {
	case !c.must("ledger", err, ""):
	case !rules.ForbidsForcePush || !rules.ForbidsDeletion:
		c.add("ledger", Failed, "forbid force-pushes and deletion there"+inRulesets,
			"any writer can roll %s back, and a fresh clone would not know", settings.Branch)
	case hasApp && !rules.RestrictsUpdates:
		c.add("ledger", Warning, "in a ruleset of its own, restrict updates, and let the App and those who sign bypass it",
			"any writer can stop the gate by pushing to %s", settings.Branch)
	default:
		c.ok("ledger", "%s is protected", settings.Branch)
	}
}
