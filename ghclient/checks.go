package ghclient

import (
	"context"
	"strings"

	"github.com/google/go-github/v93/github"
)

// CheckRun is the latest run of a check on a commit.
type CheckRun struct {
	ID    int64
	Name  string
	AppID int64
	// AppSlug is "github-actions" for a workflow's job.
	AppSlug string
	// URL is the run's page on GitHub, and DetailsURL the page that its App gave.
	URL, DetailsURL string
	// Completed is false while the run is queued, waiting or in progress.
	Completed bool
	// Conclusion is GitHub's word, such as "success" or "timed_out". It is empty until the run completes.
	Conclusion string
	// ExternalID, Title and Summary are as its App wrote them.
	ExternalID, Title, Summary string
}

// Passed reports whether the run satisfies a required check, as "neutral" and "skipped" also do.
func (r CheckRun) Passed() bool {
	return r.Completed && (r.Conclusion == "success" || r.Conclusion == "neutral" || r.Conclusion == "skipped")
}

// CheckRuns lists the latest run of each name in each suite of a commit.
func (c *Client) CheckRuns(ctx context.Context, repo Repo, sha string) ([]CheckRun, error) {
	op := commitOperation("read the check runs of", repo, sha, needReadChecks)
	runs, err := restList(ctx, c, op, func(s session, page github.ListOptions) (runs []CheckRun, _ *github.Response, _ error) {
		options := &github.ListCheckRunsOptions{ListOptions: page}
		list, resp, err := s.rest.Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, sha, options)
		for _, run := range list.GetCheckRuns() {
			runs = append(runs, newCheckRun(run))
		}
		return runs, resp, err
	})
	if err != nil {
		return nil, err
	}
	return runs, nil
}

func newCheckRun(run *github.CheckRun) CheckRun {
	return CheckRun{
		ID: run.GetID(), Name: run.GetName(), AppID: run.GetApp().GetID(), AppSlug: run.GetApp().GetSlug(),
		URL: run.GetHTMLURL(), DetailsURL: run.GetDetailsURL(),
		Completed: run.GetStatus() == "completed", Conclusion: run.GetConclusion(),
		ExternalID: run.GetExternalID(), Title: run.GetOutput().GetTitle(), Summary: run.GetOutput().GetSummary(),
	}
}

// GitHub's limits on a check run.
const (
	maxSummaryBytes = 65535
	maxAnnotations  = 50
)

// Conclusion is how a check run ends. GitHub's "neutral" and "skipped" are left out, as they pass a required check.
type Conclusion string

// The conclusions. A run with none is in progress.
const (
	ConclusionSuccess        Conclusion = "success"
	ConclusionFailure        Conclusion = "failure"
	ConclusionActionRequired Conclusion = "action_required"
)

// CheckReport is what a check run is to show.
type CheckReport struct {
	Name, ExternalID, DetailsURL string
	Conclusion                   Conclusion
	// Summary is Markdown. Past GitHub's limit it is cut.
	Title, Summary string
	// Annotations are added to those that the run has. Only the first 50 are sent.
	Annotations []Annotation
}

// Annotation marks lines of a file.
type Annotation struct {
	Path string
	// EndLine may be 0 for a single line.
	Line, EndLine  int
	Title, Message string
	// Failure is false for a warning.
	Failure bool
}

// WriteCheckRun updates the run with the given id or, with 0, creates one on the commit, and returns it as stored.
// It needs an App's token.
func (c *Client) WriteCheckRun(ctx context.Context, repo Repo, sha string, id int64, r CheckReport) (CheckRun, error) {
	summary := strings.ToValidUTF8(r.Summary[:min(len(r.Summary), maxSummaryBytes)], "")
	output := &github.CheckRunOutput{Title: &r.Title, Summary: &summary}
	for _, a := range r.Annotations[:min(len(r.Annotations), maxAnnotations)] {
		level := "warning"
		if a.Failure {
			level = "failure"
		}
		output.Annotations = append(output.Annotations, &github.CheckRunAnnotation{
			Path: &a.Path, StartLine: &a.Line, EndLine: new(max(a.Line, a.EndLine)),
			AnnotationLevel: &level, Title: &a.Title, Message: &a.Message,
		})
	}
	status := "completed"
	if r.Conclusion == "" {
		status = "in_progress"
	}
	conclusion, details, external := optional(string(r.Conclusion)), optional(r.DetailsURL), optional(r.ExternalID)
	op := commitOperation("write a check run on", repo, sha, `"checks: write"`)
	return get(ctx, c, op, func(s session) (CheckRun, error) {
		if id != 0 {
			run, _, err := s.rest.Checks.UpdateCheckRun(ctx, repo.Owner, repo.Name, id, github.UpdateCheckRunOptions{
				Name: r.Name, Status: &status, Conclusion: conclusion, DetailsURL: details, ExternalID: external, Output: output,
			})
			return newCheckRun(run), err
		}
		run, _, err := s.rest.Checks.CreateCheckRun(ctx, repo.Owner, repo.Name, github.CreateCheckRunOptions{
			Name: r.Name, HeadSHA: sha, Status: &status, Conclusion: conclusion, DetailsURL: details, ExternalID: external, Output: output,
		})
		return newCheckRun(run), err
	})
}

// optional leaves empty text out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
