// Package workflow reads the little that the gate needs to know of a GitHub Actions workflow.
package workflow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Folder holds a repository's workflows.
const Folder = ".github/workflows"

// IsFile reports whether GitHub takes a file in [Folder] for a workflow.
func IsFile(name string) bool {
	return path.Dir(name) == Folder && (path.Ext(name) == ".yml" || path.Ext(name) == ".yaml")
}

// Workflow is one file.
type Workflow struct {
	Path, Name string
	// Jobs are in the order of their ids.
	Jobs []Job
	on   yaml.Node
}

// Job is one of a workflow's jobs.
type Job struct {
	ID   string `yaml:"-"`
	Name string
	// Uses names the reusable workflow that it calls, in place of having steps.
	Uses     string
	Strategy struct{ Matrix yaml.Node }
	Steps    []Step
}

// Step is one of a job's steps.
type Step struct {
	Uses, Run string
	With      map[string]string
}

// Parse reads a workflow. After an error it still returns what it could read.
func Parse(name string, text []byte) (Workflow, error) {
	var file struct {
		Name string
		On   yaml.Node
		Jobs map[string]Job
	}
	err := yaml.Unmarshal(text, &file)
	w := Workflow{Path: name, Name: file.Name, on: file.On}
	for _, id := range slices.Sorted(maps.Keys(file.Jobs)) {
		job := file.Jobs[id]
		job.ID = id
		w.Jobs = append(w.Jobs, job)
	}
	return w, err
}

// RunsOn reads "on" as a word, a list or a table.
func (w Workflow) RunsOn(event string) bool {
	return w.on.Value == event || slices.ContainsFunc(w.on.Content, func(n *yaml.Node) bool { return n.Value == event })
}

// Follows reports whether it runs after the other workflow.
func (w Workflow) Follows(other Workflow) bool {
	var on struct {
		Run struct{ Workflows []string } `yaml:"workflow_run"`
	}
	return w.on.Decode(&on) == nil && slices.Contains(on.Run.Workflows, other.Name)
}

// GateStep returns the step that runs the gate, if there is one.
func (w Workflow) GateStep() (Step, bool) {
	for _, job := range w.Jobs {
		if i := slices.IndexFunc(job.Steps, Step.runsGate); i >= 0 {
			return job.Steps[i], true
		}
	}
	return Step{}, false
}

var gateCommand = lazyregexp.New(`sigil-ci"?[\s\\]+(ci|sweep)\b`)

// runsGate knows the Action by its key as well, since teams keep copies of it under other names.
func (s Step) runsGate() bool {
	_, hasKey := s.With["age-key"]
	return strings.Contains(s.Uses, "/sigil-ci@") || hasKey && (s.Uses == "./" || strings.Contains(strings.ToLower(s.Uses), "sigil")) ||
		gateCommand.MatchString(s.Run)
}
