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

func (e *exam) workflows(ctx context.Context) (all []workflow.Workflow) {
	entries, err := e.Judge.Clone.Repo.ListTree(ctx, e.Judge.Rules.Commit, workflow.Folder)
	e.must("workflows", err, "")
	for _, entry := range entries {
		if !workflow.IsFile(entry.Path) {
			continue
		}
		w := workflow.Workflow{Path: entry.Path}
		text, err := e.Judge.Rules.ReadFile(ctx, entry.Path, config.MaxSize)
		if err == nil {
			w, err = workflow.Parse(entry.Path, text)
		}
		if err != nil && strings.Contains(string(text), "sigil") {
			e.must("workflows", hint.With(fmt.Errorf("%s: %w", entry.Path, err), "correct its YAML"), "")
		}
		if s, _ := w.GateStep(); s.Uses == setup.ActionPlaceholder {
			e.add("workflows", Failed, "name the repository where you keep sigil-ci, and a tag or a commit", "%s still uses %s", w.Path, s.Uses)
		}
		all = append(all, w)
	}
	return all
}

func (e *exam) queue(all []workflow.Workflow) {
	gates := slices.DeleteFunc(slices.Clone(all), func(w workflow.Workflow) bool { _, runs := w.GateStep(); return !runs })
	if len(gates) == 0 {
		e.add("queue", Skipped, "if you do not use the App, add the workflows with sigil-ci init", "no workflow runs the gate; the App hears of merge groups by itself")
		return
	}
	hears := func(gate workflow.Workflow) bool {
		return gate.RunsOn("merge_group") || slices.ContainsFunc(all, func(signal workflow.Workflow) bool { return signal.RunsOn("merge_group") && gate.Follows(signal) })
	}
	if !slices.ContainsFunc(gates, hears) {
		e.add("queue", Failed, "add merge_group to its on:, or to that of the workflow that signals it", "%s does not run for merge groups, so every entry would time out", gates[0].Path)
		return
	}
	if path, found := e.mergesWithOwnToken(all); found {
		e.add("queue", Failed, useAnApp, "%s enqueues with the workflow's own token, which starts no merge_group run", path)
		return
	}
	e.add("queue", OK, "", "merge groups start the gate")
}

const useAnApp = "give the step app-id and app-private-key"

// directMerges looks at a repository with no queue.
func (e *exam) directMerges(all []workflow.Workflow) {
	if path, found := e.mergesWithOwnToken(all); found {
		e.add("merge", Warning, useAnApp, "%s merges with the workflow's own token, which starts no push workflow, so nothing deploys", path)
	}
}

// mergesWithOwnToken returns a workflow in which the Action merges or enqueues with GITHUB_TOKEN.
func (e *exam) mergesWithOwnToken(all []workflow.Workflow) (path string, found bool) {
	for _, w := range all {
		s, _ := w.GateStep()
		token, asked := strings.ToLower(s.With["token"]), strings.ToLower(s.With["auto-merge"])
		merges := asked == "true" || e.Judge.Rules.Config.CI.AutoMerge && asked != "false"
		ownToken := token == "" || strings.Contains(token, "github.token") || strings.Contains(token, "secrets.github_token")
		if merges && s.Uses != "" && s.With["app-id"] == "" && ownToken {
			return w.Path, true
		}
	}
	return "", false
}
