package world

import (
	"fmt"
	"path/filepath"
	"regexp"
)

// StepOutcome is how the Action's step ended.
type StepOutcome struct {
	Outcome
	Outputs map[string]string
	Summary string
}

var stepOutput = regexp.MustCompile(`(?m)^([\w-]+)<<.*\n(.*)\n`)

// Step runs the Action's own step on an event, in a job of its own with no checkout.
func (w *World) Step(event, payload string, env Files) StepOutcome {
	w.T.Helper()
	dir, plain, clone := w.T.TempDir(), w.Env, w.Clone
	WriteFiles(w.T, dir, Files{"event.json": payload, "output": "", "summary": ""})
	w.Clone, w.Env = dir, Files(plain).With(Files{
		"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": event, "GITHUB_REPOSITORY": w.Repo,
		"GITHUB_EVENT_PATH": filepath.Join(dir, "event.json"), "RUNNER_TEMP": dir,
		"GITHUB_OUTPUT": filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"),
	}).With(env)
	defer func() { w.Env, w.Clone = plain, clone }()
	s := StepOutcome{w.Run("action"), map[string]string{}, ReadFile(dir, "summary")}
	for _, m := range stepOutput.FindAllStringSubmatch(ReadFile(dir, "output"), -1) {
		s.Outputs[m[1]] = m[2]
	}
	return s
}

// JudgeGroup runs the Action on a merge group.
func (w *World) JudgeGroup(commit string) Outcome {
	w.T.Helper()
	const event = `{"action": "checks_requested", "merge_group": {"head_sha": %q, "base_ref": "refs/heads/%s"}}`
	return w.Step("merge_group", fmt.Sprintf(event, commit, w.trunk), nil).Outcome
}
