package rest

import (
	"cmp"
	"slices"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

type reviewersBody struct {
	Reviewers []string
	Teams     []string `json:"team_reviewers"`
}

// onRequests applies change to the people and teams that the body names.
func onRequests(change func(*hub.Pull, *hub.Account, []hub.ReviewRequest) error) func(*call, *hub.Pull) (any, error) {
	return andBody(func(c *call, p *hub.Pull, body reviewersBody) (any, error) {
		var requests []hub.ReviewRequest
		for _, login := range body.Reviewers {
			account, err := c.hub.Account(login, hub.User)
			if err != nil {
				return nil, hub.Invalid("PullRequest", "reviewers", "")
			}
			requests = append(requests, hub.ReviewRequest{Reviewer: account})
		}
		for _, slug := range body.Teams {
			requests = append(requests, hub.ReviewRequest{Team: slug})
		}
		return reply(p, change(p, c.actor.Account, requests), c.site.PullSummary)
	})
}

func listReviewRequests(c *call, p *hub.Pull) (any, error) {
	users, teams := c.site.Requested(p)
	return wire.Object{"users": users, "teams": teams}, nil
}

// onAssignees applies change to each account that the body names.
func onAssignees(change func(p *hub.Pull, by, who *hub.Account)) func(*call, *hub.Pull) (any, error) {
	return andBody(func(c *call, p *hub.Pull, body struct{ Assignees []string }) (any, error) {
		for _, login := range body.Assignees {
			if account, err := c.hub.Account(login, hub.User); err == nil {
				change(p, c.actor.Account, account)
			}
		}
		return c.site.Issue(p), nil
	})
}

type reviewCommentBody struct {
	hub.NewReviewComment
	CommitID string `json:"commit_id"`
}

// createReviewComment submits a review of one comment, as GitHub does.
func createReviewComment(c *call, p *hub.Pull, body reviewCommentBody) (any, error) {
	if body.CommitID == "" && body.InReplyTo == 0 {
		return nil, hub.Unprocessable("Invalid request.\n\n\"commit_id\" wasn't supplied.")
	}
	review, err := p.AddReview(c.actor.Account, "COMMENT", "", body.CommitID, body.NewReviewComment)
	if err != nil {
		return nil, err
	}
	return c.site.ReviewComment(review.Comments[0]), nil
}

func listReviewComments(c *call, p *hub.Pull) (any, error) {
	var comments []*hub.ReviewComment
	for _, thread := range p.Threads {
		comments = append(comments, thread.Comments...)
	}
	slices.SortFunc(comments, func(a, b *hub.ReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	return page(c, comments, c.site.ReviewComment), nil
}
