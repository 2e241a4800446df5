package world

import (
	"fmt"
	"time"
)

// Status is a commit status.
type Status struct {
	Context, State, Description string
	TargetURL                   string `json:"target_url"`
}

// Statuses returns a commit's statuses, newest first.
func (w *World) Statuses(commit string) (listed []Status) {
	w.T.Helper()
	w.API("maintainer", "GET", "~/commits/"+commit+"/statuses?per_page=100", "", &listed)
	return listed
}

// Status returns the status that counts for a context, or the zero status.
func (w *World) Status(commit, context string) Status {
	w.T.Helper()
	for _, s := range w.Statuses(commit) {
		if s.Context == context {
			return s
		}
	}
	return Status{}
}

// WantStatus checks the head's sigil/api status.
func (p *Pull) WantStatus(state, description string) {
	p.T.Helper()
	if got := p.Status(p.Head, "sigil/api"); got.State != state || got.Description != description {
		p.T.Errorf("the status is %s %q, want %s %q", got.State, got.Description, state, description)
	}
}

// Check posts another tool's status.
func (w *World) Check(commit, context, state string) {
	w.T.Helper()
	w.API("builder", "POST", "~/statuses/"+commit, fmt.Sprintf(`{"context": %q, "state": %q}`, context, state), nil)
}

// AwaitStatus waits for the description of the head's sigil/api status.
func (p *Pull) AwaitStatus(description string) {
	p.T.Helper()
	Eventually(p.T, 2*time.Minute, description, func() string { return p.Status(p.Head, "sigil/api").Description })
}

// CheckRun is the App's report on a head.
type CheckRun struct {
	ID                       int64
	Name, Status, Conclusion string
	DetailsURL               string `json:"details_url"`
	Output                   struct {
		Title, Summary string
		Annotations    int `json:"annotations_count"`
	}
}

// CheckRun returns the latest on the head.
func (p *Pull) CheckRun() CheckRun {
	var listed struct {
		Runs []CheckRun `json:"check_runs"`
	}
	p.API("maintainer", "GET", "~/commits/"+p.Head+"/check-runs", "", &listed)
	if len(listed.Runs) == 0 {
		return CheckRun{}
	}
	return listed.Runs[0]
}
