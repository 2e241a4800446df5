package judge

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
)

// pastChanges are the changes that a backtest judges, newest first, and what became of them, by their commits.
type pastChanges struct {
	steps   []history.Step
	leftOut int
	reverts map[string]history.Revert
	repairs map[string]history.Repair
}

// lastChanges finds the last n changes of the control branch that are not the gate's own set-up.
func (j *Judge) lastChanges(ctx context.Context, service config.Service, n int) (past pastChanges, err error) {
	repo := j.Clone.Repo
	for tip := j.Rules.Commit; len(past.steps) < n; {
		steps, err := history.LastSteps(ctx, repo, tip, n-len(past.steps))
		if err != nil {
			return past, err
		}
		if len(steps) == 0 {
			break
		}
		for _, step := range steps {
			paths, err := repo.ChangedPaths(ctx, step.Parent, step.Commit)
			if err != nil {
				return past, err
			}
			if tip = step.Parent; onlySetsUp(j.Rules.Config, paths) {
				past.leftOut++
			} else {
				past.steps = append(past.steps, step)
			}
		}
	}
	if past.reverts, err = j.revertsOf(ctx, past.steps); err != nil {
		return past, fmt.Errorf("look for reverts: %w", err)
	}
	aside := slices.Concat(config.UsualTests, service.Coverage.Ignore)
	for _, c := range service.Checks {
		aside = append(aside, c.Tests...)
	}
	ships := func(name string) bool {
		return !config.MatchAny(aside, name) && j.Rules.Config.Classify([]string{name}).Risk > decide.R0
	}
	if past.repairs, err = history.FindRepairs(ctx, repo, past.steps, ships); err != nil {
		return past, fmt.Errorf("look for later fixes: %w", err)
	}
	return past, nil
}

func (j *Judge) revertsOf(ctx context.Context, steps []history.Step) (map[string]history.Revert, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	landings := make([]history.Landing, len(steps))
	for i, step := range steps {
		landings[i] = step.Landing
	}
	name, _ := j.Clone.OriginName(ctx) // without one, "Reverts a/b#1" is taken to be about this repository
	return history.FindReverts(ctx, j.Clone.Repo, name, landings, steps[len(steps)-1].Parent, j.Rules.Commit)
}

// onlySetsUp reports whether a change touches the gate's own files, and besides them only what is set up along with them.
func onlySetsUp(c *config.Config, paths []string) bool {
	folders := []string{".sigil", "scenarios"}
	for _, root := range c.Scenarios {
		folders = append(folders, path.Clean(string(root.Path)))
	}
	own := func(name string) bool {
		return strings.HasPrefix(name, ".github/workflows/sigil") || name == ".luarc.json" ||
			slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name, folder+"/") })
	}
	other := func(name string) bool {
		if base := path.Base(name); own(name) || base == "CODEOWNERS" || base == ".gitignore" {
			return false
		}
		// The other governance paths are the harness, and files that the config names.
		return strings.HasPrefix(name, ".github/") || len(c.Classify([]string{name}).Governance) == 0
	}
	return slices.ContainsFunc(paths, own) && !slices.ContainsFunc(paths, other)
}
