package hold

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
)

// actionsSlug is the App that reports every workflow's jobs.
const actionsSlug = "github-actions"

// Job is the job of GitHub Actions that this process runs in. It is zero elsewhere.
type Job struct {
	// ID is its key in the workflow's file, and RunID the number of the workflow's run.
	ID, RunID string
}

// JobIn reads the job from the runner's variables.
func JobIn(getenv func(string) string) Job {
	return Job{ID: getenv("GITHUB_JOB"), RunID: getenv("GITHUB_RUN_ID")}
}

// Jobs tells which job made a check run. GitHub gives the run only its job's
// name, so the rest comes from the control ref's workflows.
type Jobs struct {
	Current Job
	Known   []workflow.Check
	// Runs are all those on the commit.
	Runs []ghclient.CheckRun
}

func (j Jobs) named(run ghclient.CheckRun) []workflow.Check {
	return slices.DeleteFunc(slices.Clone(j.Known), func(c workflow.Check) bool { return !c.Named(run.Name) })
}

// IsOwn reports whether a check run is this job's, or that of a job which does nothing but run or wake the gate.
func (j Jobs) IsOwn(run ghclient.CheckRun) bool {
	if run.AppSlug != actionsSlug {
		return false
	}
	candidates := j.named(run)
	if j.unfinishedHere(run) {
		// This process is still running, so if its workflow has just one unfinished job, that is it.
		only := !slices.ContainsFunc(j.Runs, func(other ghclient.CheckRun) bool { return other.ID != run.ID && j.unfinishedHere(other) })
		runsGate := slices.ContainsFunc(candidates, func(c workflow.Check) bool { return c.Role != workflow.Unrelated })
		if only || runsGate || j.Current.couldBe(run.Name) {
			return true
		}
	}
	if len(candidates) == 0 {
		return run.Name == j.Current.ID
	}
	// A name that another job bears too proves nothing.
	return !slices.ContainsFunc(candidates, func(c workflow.Check) bool { return c.Role != workflow.Dedicated })
}

// couldBe allows for a matrix's values after the job's id, and for a calling job before it.
func (j Job) couldBe(name string) bool {
	name, _, _ = strings.Cut(name, " (")
	return j.ID != "" && (name == j.ID || strings.HasSuffix(name, " / "+j.ID))
}

// IsOneJob reports whether every check run of this name repeats the same job on the same tree, so that the last has the last word.
func (j Jobs) IsOneJob(run ghclient.CheckRun) bool {
	candidates := j.named(run)
	return run.AppSlug == actionsSlug && len(candidates) == 1 && !candidates[0].RunsTwice
}

func (j Jobs) unfinishedHere(run ghclient.CheckRun) bool {
	inRun := func(address string) bool { return strings.Contains(address+"/", "/actions/runs/"+j.Current.RunID+"/") }
	return j.Current.RunID != "" && run.AppSlug == actionsSlug && !run.Completed && (inRun(run.URL) || inRun(run.DetailsURL))
}
