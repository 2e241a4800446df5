package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
)

func (c *checker) workflows(ctx context.Context) (all []workflow.Workflow) {
	entries, err := c.target.Judge.Clone.Repo.ListTree(ctx, c.target.Judge.Rules.Commit, workflow.Folder)
	c.must("workflows", err, "")
	for _, entry := range entries {
		if !workflow.IsFile(entry.Path) {
			continue
		}
		w := workflow.Workflow{Path: entry.Path}
		text, err := c.target.Judge.Rules.ReadFile(ctx, entry.Path, config.MaxSize)
		if err == nil {
			w, err = workflow.Parse(entry.Path, text)
		}
		if err != nil && strings.Contains(string(text), "sigil") {
			c.must("workflows", hint.With(fmt.Errorf("%s: %w", entry.Path, err), "correct its YAML"), "")
		}
		if s, _ := w.GateStep(); s.Uses == setup.ActionPlaceholder {
			c.add("workflows", Failed, "name the repository where you keep sigil-ci, and a tag or a commit",
				"%s still uses %s", w.Path, s.Uses)
		}
		all = append(all, w)
	}
	if !slices.ContainsFunc(all, runsGate) {
		c.add("workflows", Warning, "unless you use the App, add them with sigil-ci init, and commit them", "no workflow runs the gate")
	}
	return all
}

// merging checks that the gate's merges can land, and start the workflows that follow them.
func (c *checker) merging(all []workflow.Workflow, branch string, hasQueue bool) {
	const useAnApp = "give the step app-id and app-private-key"
	ownToken := slices.IndexFunc(all, c.mergesWithOwnToken)
	first := slices.IndexFunc(all, runsGate)
	hearsOfGroups := func(w workflow.Workflow) bool {
		signals := func(signal workflow.Workflow) bool { return signal.RunsOn("merge_group") && w.Follows(signal) }
		return runsGate(w) && (w.RunsOn("merge_group") || slices.ContainsFunc(all, signals))
	}
	switch {
	case !hasQueue && c.config.CI.AutoMerge && c.config.CI.MergeMethod == "":
		c.add("queue", Failed, "turn on a merge queue, or set merge_method in [ci]", "auto_merge is on, and %s has no queue", branch)
	case !hasQueue && ownToken >= 0:
		c.add("merge", Warning, useAnApp,
			"%s merges with the workflow's own token, which starts no push workflow, so nothing deploys", all[ownToken].Path)
	case !hasQueue:
	case first < 0:
		c.add("queue", Skipped, "if you do not use the App, add the workflows with sigil-ci init",
			"no workflow runs the gate; the App hears of merge groups by itself")
	case !slices.ContainsFunc(all, hearsOfGroups):
		c.add("queue", Failed, "add merge_group to its on:, or to that of the workflow that signals it",
			"%s does not run for merge groups, so every entry would time out", all[first].Path)
	case ownToken >= 0:
		c.add("queue", Failed, useAnApp, "%s enqueues with the workflow's own token, which starts no merge_group run", all[ownToken].Path)
	default:
		c.ok("queue", "merge groups start the gate")
	}
}

// unheardChecks finds those whose end starts no workflow of the gate's, so that a merge would wait for the next sweep.
func (c *checker) unheardChecks(all []workflow.Workflow) {
	gates := slices.DeleteFunc(slices.Clone(all), func(w workflow.Workflow) bool { return !runsGate(w) })
	for _, other := range all {
		heard := slices.ContainsFunc(gates, func(w workflow.Workflow) bool { return w.Follows(other) })
		if len(gates) > 0 && other.RunsOn("pull_request") && !runsGate(other) && !heard {
			c.add("merge", Warning, "add its name to workflows: under workflow_run in "+gates[0].Path,
				"the gate does not hear when %s ends, so a merge that waits for it goes on only at the next sweep", other.Path)
		}
	}
}

func runsGate(w workflow.Workflow) bool {
	_, runs := w.GateStep()
	return runs
}

// mergesWithOwnToken reports whether the Action merges or enqueues there with GITHUB_TOKEN.
func (c *checker) mergesWithOwnToken(w workflow.Workflow) bool {
	s, _ := w.GateStep()
	token, asked := strings.ToLower(s.With["token"]), strings.ToLower(s.With["auto-merge"])
	merges := asked == "true" || c.config.CI.AutoMerge && asked != "false"
	ownToken := token == "" || strings.Contains(token, "github.token") || strings.Contains(token, "secrets.github_token")
	return merges && s.Uses != "" && s.With["app-id"] == "" && ownToken
}
