package hub

import (
	"slices"
	"strings"
)

// ReviewRequest asks for a review by Reviewer or, if that is nil, by the team with the slug Team.
type ReviewRequest struct {
	Reviewer *Account
	Team     string
}

// RequestReviews adds the requests that p does not have yet.
func (p *Pull) RequestReviews(by *Account, requests []ReviewRequest) error {
	for _, request := range requests {
		switch who := request.Reviewer; {
		case who == p.Author:
			return Unprocessable("Review cannot be requested from pull request author.")
		case who == nil && (strings.TrimSpace(request.Team) == "" || p.Repo.Owner.Type != Organization),
			who != nil && who.Type != Bot && p.Repo.RoleOf(who) == RoleNone:
			return Unprocessable("Reviews may only be requested from collaborators. "+
				"One or more of the users or teams you specified is not a collaborator of the %s repository.", p.Repo.FullName())
		}
	}
	for _, request := range requests {
		if !slices.Contains(p.Requests, request) {
			p.Requests = append(p.Requests, request)
			p.announce(Event{Action: "review_requested", Sender: by, Request: &request})
		}
	}
	return nil
}

// RemoveRequests withdraws those of the requests that p has.
func (p *Pull) RemoveRequests(by *Account, requests []ReviewRequest) error {
	for _, request := range requests {
		if i := slices.Index(p.Requests, request); i >= 0 {
			p.Requests = slices.Delete(p.Requests, i, i+1)
			p.announce(Event{Action: "review_request_removed", Sender: by, Request: &request})
		}
	}
	return nil
}

// Assign adds an assignee. Like GitHub, it silently passes over an eleventh, and a person with no access.
func (p *Pull) Assign(by, who *Account) {
	const maxAssignees = 10
	if !slices.Contains(p.Assignees, who) && len(p.Assignees) < maxAssignees && (who.Type == Bot || p.Repo.RoleOf(who) != RoleNone) {
		p.Assignees = append(p.Assignees, who)
		p.announce(Event{Action: "assigned", Sender: by, Assignee: who})
	}
}

// Unassign removes an assignee, if it is one.
func (p *Pull) Unassign(by, who *Account) {
	if i := slices.Index(p.Assignees, who); i >= 0 {
		p.Assignees = slices.Delete(p.Assignees, i, i+1)
		p.announce(Event{Action: "unassigned", Sender: by, Assignee: who})
	}
}
