package hold

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/workflow"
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

// OwnJobs recognises the check runs of the jobs that run the gate or wake it. GitHub
// gives such a run only its job's name, so the names come from the control ref's workflows.
type OwnJobs struct {
	Current   Job
	Workflows []workflow.Workflow
	// Runs are all those on the commit.
	Runs []ghclient.CheckRun
}

// Has reports whether a check run is one of the gate's own jobs.
func (o OwnJobs) Has(run ghclient.CheckRun) bool {
	if run.AppSlug != actionsSlug {
		return false
	}
	// This process is still running, so if its workflow has just one unfinished job, that is it.
	if o.unfinishedHere(run) && !slices.ContainsFunc(o.Runs, func(other ghclient.CheckRun) bool { return other.ID != run.ID && o.unfinishedHere(other) }) {
		return true
	}
	gates, others := o.Current.ID != "" && (workflow.Job{ID: o.Current.ID}).ReportsAs(run.Name), false
	for _, w := range o.Workflows {
		for _, job := range w.Jobs {
			switch {
			case !job.ReportsAs(run.Name):
			case job.RunsGate() || job.DoesNothing():
				gates = true
			default:
				others = true
			}
		}
	}
	// A name that another job bears too proves nothing.
	return gates && (!others || o.unfinishedHere(run))
}

func (o OwnJobs) unfinishedHere(run ghclient.CheckRun) bool {
	inRun := func(address string) bool { return strings.Contains(address+"/", "/actions/runs/"+o.Current.RunID+"/") }
	return o.Current.RunID != "" && run.AppSlug == actionsSlug && !run.Completed && (inRun(run.URL) || inRun(run.DetailsURL))
}
