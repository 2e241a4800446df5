package doctor

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/config"
	"github.com/sigil-ci/sigil-ci/internal/hint"
	"github.com/sigil-ci/sigil-ci/internal/setup"
)

// workflow is the little that is checked of one.
type workflow struct {
	path string
	Name string
	On   yaml.Node
	Jobs map[string]struct{ Steps []step }
}

type step struct {
	Uses, Run string
	With      map[string]string
}

// gateStep returns the step that runs the gate, if there is one.
func (w workflow) gateStep() (step, bool) {
	for _, job := range w.Jobs {
		for _, s := range job.Steps {
			if strings.Contains(s.Uses, "/sigil-ci@") || strings.Contains(s.Run, "sigil-ci ci ") || strings.Contains(s.Run, "sigil-ci sweep") {
				return s, true
			}
		}
	}
	return step{}, false
}

// runsOn reads "on" as a word, a list or a table.
func (w workflow) runsOn(event string) bool {
	return w.On.Value == event || slices.ContainsFunc(w.On.Content, func(n *yaml.Node) bool { return n.Value == event })
}

// follows reports whether it runs after the other workflow.
func (w workflow) follows(other workflow) bool {
	var on struct {
		Run struct{ Workflows []string } `yaml:"workflow_run"`
	}
	return w.On.Decode(&on) == nil && slices.Contains(on.Run.Workflows, other.Name)
}

func (e *exam) workflows(ctx context.Context) (all []workflow) {
	entries, err := e.Judge.Repo.ListTree(ctx, e.Judge.Commit, ".github/workflows")
	e.must("workflows", err, "")
	for _, entry := range entries {
		if ext := path.Ext(entry.Path); ext != ".yml" && ext != ".yaml" {
			continue
		}
		w := workflow{path: entry.Path}
		text, err := e.Judge.ReadFile(ctx, entry.Path, config.MaxSize)
		if err == nil {
			err = yaml.Unmarshal(text, &w)
		}
		if err != nil && strings.Contains(string(text), "sigil") {
			e.must("workflows", hint.With(fmt.Errorf("%s: %w", entry.Path, err), "correct its YAML"), "")
		}
		if s, _ := w.gateStep(); s.Uses == setup.ActionPlaceholder {
			e.add("workflows", Failed, "name the repository where you keep sigil-ci, and a tag or a commit", "%s still uses %s", w.path, s.Uses)
		}
		all = append(all, w)
	}
	return all
}

func (e *exam) queue(all []workflow) {
	gates := slices.DeleteFunc(slices.Clone(all), func(w workflow) bool { _, runs := w.gateStep(); return !runs })
	if len(gates) == 0 {
		e.add("queue", Skipped, "if you do not use the App, add the workflows with sigil-ci init", "no workflow runs the gate; the App hears of merge groups by itself")
		return
	}
	hears := func(gate workflow) bool {
		return gate.runsOn("merge_group") || slices.ContainsFunc(all, func(signal workflow) bool { return signal.runsOn("merge_group") && gate.follows(signal) })
	}
	if !slices.ContainsFunc(gates, hears) {
		e.add("queue", Failed, "add merge_group to its on:, or to that of the workflow that signals it", "%s does not run for merge groups, so every entry would time out", gates[0].path)
		return
	}
	for _, gate := range gates {
		s, _ := gate.gateStep()
		token := strings.ToLower(s.With["token"])
		enqueues := strings.EqualFold(s.With["auto-merge"], "true") || e.Judge.Config.CI.AutoMerge && !strings.EqualFold(s.With["auto-merge"], "false")
		if enqueues && s.Uses != "" && s.With["app-id"] == "" && (token == "" || strings.Contains(token, "github.token") || strings.Contains(token, "secrets.github_token")) {
			e.add("queue", Failed, "give the step app-id and app-private-key", "%s enqueues with the workflow's own token, which starts no merge_group run", gate.path)
			return
		}
	}
	e.add("queue", OK, "", "merge groups start the gate")
}
