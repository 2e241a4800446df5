package reconcile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/gate/command"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
)

// Payload is the little that is taken from an event. Everything that a decision
// depends on is read from GitHub afresh, since an event can be old or replayed.
type Payload struct {
	Action      string `json:"action"`
	PullRequest struct {
		Number int `json:"number"`
	} `json:"pull_request"`
	Changes struct {
		Base  *struct{} `json:"base"`
		Title *struct{} `json:"title"`
	} `json:"changes"`
	Issue struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	Comment struct {
		Body string `json:"body"`
	} `json:"comment"`
	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	WorkflowRun commitOnBranch `json:"workflow_run"`
	CheckSuite  commitOnBranch `json:"check_suite"`
	CheckRun    struct {
		commitOnBranch
		CheckSuite commitOnBranch `json:"check_suite"`
	} `json:"check_run"`
	// SHA, State and Description are a status event's.
	SHA         string `json:"sha"`
	State       string `json:"state"`
	Description string `json:"description"`
	// Ref is a push's.
	Ref        string `json:"ref"`
	Repository struct {
		ID            int64  `json:"id"`
		FullName      string `json:"full_name"`
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
}

type commitOnBranch struct {
	HeadSHA    string `json:"head_sha"`
	HeadBranch string `json:"head_branch"`
	// Event is what started a workflow run.
	Event string `json:"event"`
	App   struct {
		ID int64 `json:"id"`
	} `json:"app"`
}

// WorkFor returns the work that a webhook or an Actions event hints at. Its Kind is Nothing if there is none.
func WorkFor(event string, body []byte) (Work, error) {
	var p Payload
	if err := json.Unmarshal(body, &p); err != nil {
		return Work{}, fmt.Errorf("read the %s event: %w", event, err)
	}
	return p.Work(event)
}

// Work is [WorkFor] for a body that has been decoded.
func (p Payload) Work(event string) (Work, error) {
	w := p.work(event)
	return w, w.validate()
}

// CheckApp returns the App whose check the event is about, or 0.
func (p Payload) CheckApp() int64 { return max(p.CheckRun.App.ID, p.CheckSuite.App.ID) }

func (p Payload) work(event string) Work {
	switch event {
	case "pull_request", "pull_request_target":
		return p.pullWork()
	case "pull_request_review", "pull_request_review_thread":
		return Work{Kind: RefreshPull, Pull: p.PullRequest.Number}
	case "issue_comment":
		if p.Action != "deleted" && p.Issue.PullRequest != nil && command.Addressed(p.Comment.Body) {
			return Work{Kind: RefreshPull, Pull: p.Issue.Number}
		}
	case "merge_group":
		if p.Action == "checks_requested" {
			return Work{Kind: JudgeGroup, Commit: p.MergeGroup.HeadSHA, Base: strings.TrimPrefix(p.MergeGroup.BaseRef, "refs/heads/")}
		}
	case "workflow_run":
		return p.WorkflowRun.work(JudgeCommit, p.WorkflowRun.Event == "merge_group")
	case "check_suite", "check_run":
		return p.checkWork()
	case "status":
		// Our own statuses are left out, or each would start another look. One of them asks for that.
		if kind := status.KindOf(p.Description); p.State != "pending" && (kind == status.KindForeign || kind == status.KindChecksDue) {
			return Work{Kind: RefreshCommit, Commit: p.SHA}
		}
	case "push":
		if p.Ref == "refs/heads/"+p.Repository.DefaultBranch {
			return Work{Kind: SweepAll}
		}
	case "schedule", "workflow_dispatch":
		return Work{Kind: SweepAll}
	}
	return Work{}
}

func (p Payload) pullWork() Work {
	switch {
	case p.Action == "closed":
		return Work{Kind: RecordOutcomes}
	case slices.Contains([]string{"opened", "reopened", "synchronize", "labeled", "unlabeled", "ready_for_review"}, p.Action),
		p.Action == "edited" && p.Changes.Base != nil:
		return Work{Kind: JudgePull, Pull: p.PullRequest.Number}
	case slices.Contains([]string{"enqueued", "dequeued", "review_requested", "review_request_removed"}, p.Action),
		p.Action == "edited" && p.Changes.Title != nil:
		return Work{Kind: RefreshPull, Pull: p.PullRequest.Number}
	}
	return Work{}
}

func (p Payload) checkWork() Work {
	on := p.CheckSuite
	if p.CheckRun.HeadSHA != "" {
		on = commitOnBranch{HeadSHA: p.CheckRun.HeadSHA, HeadBranch: p.CheckRun.CheckSuite.HeadBranch}
	}
	switch p.Action {
	case "rerequested", "requested_action":
		return on.work(JudgeCommit, true)
	case "completed":
		return on.work(RefreshCommit, false)
	}
	return Work{}
}

// queueRef matches a merge group's ref, and gives the branch that it is headed for.
var queueRef = lazyregexp.New(`^(?:refs/heads/)?gh-readonly-queue/(.+)/pr-\d+-[0-9a-f]+$`)

// work finds pull requests by their commit, as an event lists none for a fork.
func (c commitOnBranch) work(kind Kind, mayBeGroup bool) Work {
	if queued := queueRef.FindStringSubmatch(c.HeadBranch); queued != nil && mayBeGroup {
		return Work{Kind: JudgeGroup, Commit: c.HeadSHA, Base: queued[1]}
	}
	return Work{Kind: kind, Commit: c.HeadSHA}
}
