package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

// CheckRun is an App's report on a commit.
type CheckRun struct {
	ID      int64
	Repo    *Repo
	App     *App
	SuiteID int64
	CheckRunFields
}

// suiteKey is what has a check suite on a commit: an App, or one run of a workflow, which its token stands for.
type suiteKey struct {
	sha string
	app *App
	run *Grant
}

func (r *Repo) suiteOf(a Actor, sha string) int64 {
	key := suiteKey{sha: sha, app: a.App}
	if a.App == r.hub.Actions {
		key.run = a.Grant
	}
	if r.suites[key] == 0 {
		r.suites[key] = r.hub.nextID()
	}
	return r.suites[key]
}

// CheckRunFields is the body that creates or updates a check run.
type CheckRunFields struct {
	Name       string        `json:"name"`
	HeadSHA    string        `json:"head_sha"`
	Status     string        `json:"status"`
	Conclusion string        `json:"conclusion"`
	DetailsURL string        `json:"details_url"`
	ExternalID string        `json:"external_id"`
	Started    time.Time     `json:"started_at"`
	Completed  time.Time     `json:"completed_at"`
	Output     *CheckOutput  `json:"output"`
	Actions    []CheckAction `json:"actions"`
}

// CheckOutput is what a check run shows.
type CheckOutput struct {
	Title, Summary, Text string
	Annotations          []Annotation
}

// Annotation marks lines of a file.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// CheckAction is a button on a check run.
type CheckAction struct{ Label, Description, Identifier string }

var conclusions = []string{"success", "neutral", "skipped", "failure", "cancelled", "timed_out", "action_required"}

func (f *CheckRunFields) validate() error {
	long := utf8.RuneCountInString
	switch {
	case !slices.Contains([]string{"", "queued", "in_progress", "completed"}, f.Status):
		return Invalid("CheckRun", "status", "")
	case f.Conclusion != "" && !slices.Contains(conclusions, f.Conclusion),
		f.Conclusion == "" && (f.Status == "completed" || !f.Completed.IsZero()):
		return Invalid("CheckRun", "conclusion", "")
	case len(f.Actions) > 3, slices.ContainsFunc(f.Actions, func(a CheckAction) bool {
		return long(a.Label) > 20 || long(a.Identifier) > 20 || long(a.Description) > 40
	}):
		return Invalid("CheckRun", "actions", "")
	case f.Output != nil:
		return f.Output.validate()
	}
	return nil
}

func (o *CheckOutput) validate() error {
	const maxBytes, maxAnnotations = 65535, 50
	switch {
	case o.Title == "" || o.Summary == "":
		return Unprocessable("Invalid request.\n\n\"summary\", \"title\" weren't supplied.")
	case len(o.Summary) > maxBytes:
		return Invalid("CheckRun", "summary", fmt.Sprintf("summary exceeds a maximum bytesize of %d", maxBytes))
	case len(o.Text) > maxBytes:
		return Invalid("CheckRun", "text", fmt.Sprintf("text exceeds a maximum bytesize of %d", maxBytes))
	case len(o.Annotations) > maxAnnotations:
		return Unprocessable("Invalid request.\n\nNo more than %d items are allowed; %d were supplied.", maxAnnotations, len(o.Annotations))
	case slices.ContainsFunc(o.Annotations, func(a Annotation) bool {
		return a.Path == "" || a.StartLine < 1 || a.EndLine < a.StartLine || a.Message == "" || len(a.Message) > 64<<10 ||
			utf8.RuneCountInString(a.Title) > 255 || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level)
	}):
		return Invalid("CheckRun", "annotations", "")
	}
	return nil
}

var errNeedsApp = Refuse(http.StatusForbidden, "You must authenticate via a GitHub App.")

// CreateCheckRun adds a check run for a's App.
func (r *Repo) CreateCheckRun(a Actor, f CheckRunFields) (*CheckRun, error) {
	switch {
	case a.App == nil:
		return nil, errNeedsApp
	case f.Name == "":
		return nil, Invalid("CheckRun", "name", "")
	case r.Git.Objects.Commit(f.HeadSHA) == nil:
		return nil, Unprocessable("No commit found for SHA: %s", f.HeadSHA)
	}
	if err := f.validate(); err != nil {
		return nil, err
	}
	run := &CheckRun{ID: r.hub.nextID(), Repo: r, App: a.App, SuiteID: r.suiteOf(a, f.HeadSHA)}
	run.CheckRunFields = CheckRunFields{HeadSHA: f.HeadSHA, Status: "queued", Started: r.hub.Now(), Output: &CheckOutput{}}
	run.apply(f, r.hub.Now())
	r.checkRuns = append(r.checkRuns, run)
	const keptPerName = 1000
	if same := slices.DeleteFunc(r.CheckRuns(f.HeadSHA), func(c *CheckRun) bool { return c.key() != run.key() }); len(same) > keptPerName {
		r.checkRuns = slices.DeleteFunc(r.checkRuns, func(c *CheckRun) bool { return c == same[0] })
	}
	r.emit(Event{Name: "check_run", Action: "created", Sender: a.Account, CheckRun: run})
	r.announceConclusion(run, f)
	return run, nil
}

// UpdateCheckRun changes the fields that f sets. Annotations are appended.
func (r *Repo) UpdateCheckRun(a Actor, run *CheckRun, f CheckRunFields) error {
	if a.App == nil {
		return errNeedsApp
	}
	if a.App != run.App {
		return Refuse(http.StatusForbidden,
			"Invalid app_id `%d` - check run can only be modified by the GitHub App that created it.", a.App.ID)
	}
	if err := f.validate(); err != nil {
		return err
	}
	run.apply(f, r.hub.Now())
	r.announceConclusion(run, f)
	return nil
}

// RerequestCheckRun asks the run's App to run it again.
func (r *Repo) RerequestCheckRun(by *Account, run *CheckRun) {
	r.emit(Event{Name: "check_run", Action: "rerequested", Sender: by, CheckRun: run})
}

func (r *Repo) announceConclusion(run *CheckRun, f CheckRunFields) {
	if f.Conclusion != "" {
		r.emit(Event{Name: "check_run", Action: "completed", Sender: run.App.Bot, CheckRun: run})
	}
}

func (c *CheckRun) apply(f CheckRunFields, now time.Time) {
	c.Name, c.DetailsURL, c.ExternalID = cmp.Or(f.Name, c.Name), cmp.Or(f.DetailsURL, c.DetailsURL), cmp.Or(f.ExternalID, c.ExternalID)
	c.Started = cmp.Or(f.Started, c.Started)
	if f.Conclusion != "" {
		c.Status, c.Conclusion, c.Completed = "completed", f.Conclusion, cmp.Or(f.Completed, now)
	} else if f.Status != "" {
		c.Status, c.Conclusion, c.Completed = f.Status, "", time.Time{}
	}
	if f.Output != nil {
		f.Output.Annotations = slices.Concat(c.Output.Annotations, f.Output.Annotations)
		c.Output = f.Output
	}
}

func (c *CheckRun) key() string { return fmt.Sprint(c.SuiteID, "/", c.Name) }

// CheckRun returns the check run with that id.
func (r *Repo) CheckRun(id int64) (*CheckRun, error) {
	return Lookup(r.checkRuns, func(c *CheckRun) bool { return c.ID == id })
}

// CheckRuns lists a commit's check runs, oldest first.
func (r *Repo) CheckRuns(sha string) []*CheckRun {
	return slices.DeleteFunc(slices.Clone(r.checkRuns), func(c *CheckRun) bool { return c.HeadSHA != sha })
}

// LatestCheckRuns keeps the newest run of each suite and name.
func (r *Repo) LatestCheckRuns(sha string) []*CheckRun {
	return latestBy(r.CheckRuns(sha), (*CheckRun).key)
}
