package ghclient

import (
	"context"

	"github.com/google/go-github/v93/github"
)

// CheckRun is the latest run of a check on a commit.
type CheckRun struct {
	ID    int64
	Name  string
	AppID int64
	// Completed is false while the run is queued, waiting or in progress.
	Completed bool
	// Conclusion is GitHub's word, such as "success" or "timed_out". It is empty until the run completes.
	Conclusion string
}

// Passed reports whether the run satisfies a required check, as "neutral" and "skipped" also do.
func (r CheckRun) Passed() bool {
	return r.Completed && (r.Conclusion == "success" || r.Conclusion == "neutral" || r.Conclusion == "skipped")
}

// CheckRuns lists the latest run of each check on a commit.
func (c *Client) CheckRuns(ctx context.Context, repo Repo, sha string) ([]CheckRun, error) {
	if err := checkCommit(sha); err != nil {
		return nil, err
	}
	op := operation{repo: repo, what: "read the check runs of " + commitName(repo, sha), needs: needReadChecks}
	var runs []CheckRun
	err := c.restPages(ctx, op, func(s session, page github.ListOptions) (*github.Response, error) {
		list, resp, err := s.rest.Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, sha, &github.ListCheckRunsOptions{ListOptions: page})
		if err != nil {
			return nil, err
		}
		for _, run := range list.GetCheckRuns() {
			runs = append(runs, CheckRun{
				ID: run.GetID(), Name: run.GetName(), AppID: run.GetApp().GetID(),
				Completed: run.GetStatus() == "completed", Conclusion: run.GetConclusion(),
			})
		}
		return resp, nil
	})
	if err != nil {
		return nil, err
	}
	return runs, nil
}
