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

func (e *exam) remote(ctx context.Context) {
	flows := e.workflows(ctx)
	if e.GitHub == nil {
		e.add("github", Skipped, `to check permissions and rules too: GITHUB_TOKEN="$(gh auth token)" sigil-ci doctor`, "%v", e.NoGitHub)
		return
	}
	name, err := e.Workspace.Clone.OriginName(ctx)
	if !e.must("github", hint.With(err, "run this in a clone of the repository"), "") {
		return
	}
	repo, err := ghclient.ParseRepo(name)
	var found ghclient.Repository
	if err == nil {
		found, err = e.GitHub.Repository(ctx, repo)
	}
	if !e.must("github", err, "the token can read "+name) {
		return
	}
	e.Workspace.Clone.Credentials = gate.GitCredentials(e.GitHub, found.Repo)
	e.Workspace.RepositoryID = found.ID
	e.Workspace.Clone.TokenIsYoung = func() bool { return e.GitHub.TokenIsYoung(found.Repo) }
	e.permissions(ctx, found.Repo, e.merged(ctx), e.merges(flows))
	rules, err := e.GitHub.Rules(ctx, found.Repo, found.DefaultBranch)
	if !e.must("rules", err, "") {
		return
	}
	if rules.NotInPlan {
		e.freePlan(found.Repo)
	} else {
		for _, service := range e.services {
			e.required(ctx, found, service, rules)
		}
		e.ledgerRules(ctx, found.Repo, rules)
	}
	if rules.MergeQueue {
		e.queue(flows)
	} else if ci := e.Judge.Rules.Config.CI; ci.AutoMerge && ci.MergeMethod == "" {
		e.add("queue", Failed, "turn on a merge queue, or set merge_method in [ci]", "auto_merge is on, and %s has no queue", found.DefaultBranch)
	} else {
		e.directMerges(flows)
	}
}

// merges reports whether the config or a workflow turns auto-merge on.
func (e *exam) merges(flows []workflow.Workflow) bool {
	return e.Judge.Rules.Config.CI.AutoMerge || slices.ContainsFunc(flows, func(w workflow.Workflow) bool {
		s, _ := w.GateStep()
		return strings.EqualFold(s.With["auto-merge"], "true")
	})
}

// freePlan stands in for the checks of rules, whose fixes could not be followed.
func (e *exam) freePlan(repo ghclient.Repo) {
	state := Warning
	if slices.ContainsFunc(e.services, func(s config.Service) bool { return s.Policy.Mode == decide.ModeAuto }) {
		state = Failed
	}
	const fix = "upgrade the plan or make the repository public; until then use sigil-ci init --quick, and not auto mode"
	e.add("plan", state, fix,
		"%s is private on the Free plan, which has no rulesets, branch protection or environments: a BLOCK stops nothing, "+
			"any writer can roll the ledger back, and a workflow's environment: cannot hold the gate's secrets", repo)
}

// merged checks the default branch's own config and ledger, and returns its commit.
func (e *exam) merged(ctx context.Context) string {
	current, _, err := e.Workspace.Clone.Current(ctx, "")
	if !e.must("config", err, "") {
		return ""
	}
	switch {
	case current.Unconfigured != nil:
		e.add("config", Failed, "merge a valid config into "+current.Branch, "the gate reads only the default branch: %v", current.Unconfigured)
	case e.Workspace.Identity != nil || len(current.Config.Ledger.Signers) > 0:
		view, err := e.Workspace.Judge(current).Ledger.Sync(ctx)
		if e.must("ledger", err, "") {
			e.add("ledger", OK, "", "%s", map[bool]string{true: "the first decision will create it", false: "its tip is signed by a trusted key"}[view.Commit() == ""])
		}
	}
	return current.Commit
}

func (e *exam) permissions(ctx context.Context, repo ghclient.Repo, commit string, merges bool) {
	lacking, err := e.GitHub.Lacks(ctx, repo)
	clone, onlineErr := e.Workspace.Clone.Online(ctx)
	if !e.must("permissions", errors.Join(err, onlineErr), "") {
		return
	}
	// A dry run gets as far as GitHub's check of the permission, and sends nothing.
	if _, err := clone.Run(ctx, "push", "--dry-run", "--no-verify", control.Origin, commit+":refs/heads/sigil/doctor"); err != nil && commit != "" {
		lacking = append(lacking, `"contents: write"`)
	}
	if merges && commit != "" {
		// Every merge first reads the head's check runs.
		if _, err := e.GitHub.CheckRuns(ctx, repo, commit); errors.Is(err, ghclient.ErrForbidden) {
			lacking = append(lacking, `"checks: read"`)
		} else if !e.must("permissions", err, "") {
			return
		}
	}
	if len(lacking) > 0 {
		e.add("permissions", Failed, "grant that to the App, or under permissions: in the workflow", "the token lacks %s", strings.Join(lacking, ", "))
	} else {
		e.add("permissions", OK, "", "the token can write contents, statuses and comments")
	}
}

func (e *exam) required(ctx context.Context, repo ghclient.Repository, service config.Service, rules ghclient.Rules) {
	name, mode := service.StatusContext, service.Policy.Mode
	i := slices.IndexFunc(rules.RequiredChecks, func(c ghclient.RequiredCheck) bool { return strings.EqualFold(c.Context, name) })
	require := fmt.Sprintf("require the status %s on %s", name, repo.DefaultBranch) + inRulesets
	switch {
	case i < 0 && mode == decide.ModeAuto:
		e.add("required", Failed, require, "%s is in auto mode and no ruleset requires it, so a BLOCK stops nothing; classic branch protection cannot be read", name)
	case i < 0 && mode == decide.ModeAdvisory:
		e.add("required", Warning, require, "no ruleset requires %s, so a BLOCK stops nothing", name)
	case i < 0:
		e.add("required", OK, "", "%s is not required, which suits %s mode", name, mode)
	case mode < decide.ModeAdvisory:
		e.add("required", Warning, `set mode = "advisory" if you mean that, or stop requiring it`, "%s is required in %s mode, so every pull request needs an approval", name, mode)
	default:
		e.add("required", OK, "", "%s is required", name)
	}
	if i < 0 {
		return
	}
	pin := "name your App as the source of " + name + inRulesets
	switch check := rules.RequiredChecks[i]; {
	case check.AppID == 0 || check.AppID == actionsApp:
		e.add("pinned", map[bool]State{true: Failed, false: Warning}[mode == decide.ModeAuto], pin, "a pull request's own workflow could post %s", name)
	case e.AppID != 0 && check.AppID != e.AppID:
		e.add("pinned", Failed, pin, "%s must come from App %d, and this is App %d", name, check.AppID, e.AppID)
	default:
		e.add("pinned", OK, "", "only App %d can post %s", check.AppID, name)
	}
	switch count, visible, err := e.GitHub.Bypassers(ctx, repo.Repo, rules.RequiredChecks[i].RulesetID); {
	case !e.must("bypass", err, ""):
	case !visible:
		e.add("bypass", Skipped, "run this with an admin's token", "this token cannot see who may bypass the ruleset")
	case count == 0:
		e.add("bypass", Failed, "add your admins to the ruleset's bypass list"+inRulesets, "if the gate is down, nobody can merge past %s", name)
	default:
		e.add("bypass", OK, "", "somebody can merge past %s in an emergency", name)
	}
}

func (e *exam) ledgerRules(ctx context.Context, repo ghclient.Repo, trunk ghclient.Rules) {
	settings := e.Judge.Rules.Config.Ledger
	if settings.Remote != control.Origin {
		e.add("ledger", Skipped, "forbid force-pushes and deletion of its branch there", "the ledger is not on origin")
		return
	}
	hasApp := e.AppID != 0 || slices.ContainsFunc(trunk.RequiredChecks, func(c ghclient.RequiredCheck) bool {
		return c.AppID != 0 && c.AppID != actionsApp && slices.ContainsFunc(e.services, func(s config.Service) bool { return s.StatusContext == c.Context })
	})
	switch rules, err := e.GitHub.Rules(ctx, repo, string(settings.Branch)); {
	case !e.must("ledger", err, ""):
	case !rules.ForbidsForcePush || !rules.ForbidsDeletion:
		e.add("ledger", Failed, "forbid force-pushes and deletion there"+inRulesets, "any writer can roll %s back, and a fresh clone would not know", settings.Branch)
	case hasApp && !rules.RestrictsUpdates:
		e.add("ledger", Warning, "in a ruleset of its own, restrict updates, and let the App and those who sign bypass it", "any writer can stop the gate by pushing to %s", settings.Branch)
	default:
		e.add("ledger", OK, "", "%s is protected", settings.Branch)
	}
}
