package ghclient

import (
	"context"
	"strings"
	"time"

	"github.com/shurcooL/githubv4"
)

// Standing is where an open pull request stands with its statuses and its reviewers.
type Standing struct {
	Number              int
	Title, URL          string
	Draft               bool
	Author              Actor
	HeadSHA, BaseBranch string
	// ReadyAt is when it was opened, or last ceased to be a draft.
	ReadyAt, UpdatedAt time.Time
	// Statuses are those of the head, and may be only the latest of each context. A draft has none.
	Statuses Statuses
	// Reviews are the latest that took a side, by people who can push, oldest first. One from before a force-push names no commit.
	Reviews []Review
	// ReviewRequests counts the people and teams who have not answered.
	ReviewRequests int
	// Labels are the first 100.
	Labels []string
}

type standingNode struct {
	Number               int
	Title, URL           string
	IsDraft              bool
	Author               actorNode
	HeadRefOid           string
	BaseRefName          string
	CreatedAt, UpdatedAt time.Time
	ReviewRequests       struct{ TotalCount int }
	Labels               struct{ Nodes []struct{ Name string } } `graphql:"labels(first: 100)"`
	Reviews              struct {
		Nodes []struct {
			reviewNode
			AuthorCanPushToRepository bool
		}
	} `graphql:"reviews(last: 50, states: [APPROVED, CHANGES_REQUESTED, DISMISSED])"`
	Readied struct {
		Nodes []struct {
			Event struct{ CreatedAt time.Time } `graphql:"... on ReadyForReviewEvent"`
		}
	} `graphql:"readied: timelineItems(last: 1, itemTypes: [READY_FOR_REVIEW_EVENT])"`
	Forced struct {
		Nodes []struct {
			Event struct{ CreatedAt time.Time } `graphql:"... on HeadRefForcePushedEvent"`
		}
	} `graphql:"forced: timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT])"`
	Commits struct {
		Nodes []struct {
			Commit struct {
				Oid string
				// The roll-up has the same, but a token needs "checks: read" for it.
				Status struct{ Contexts []statusNode }
			}
		}
	} `graphql:"commits(last: 1)"`
}

type statusNode struct {
	Context, State, Description, TargetURL string
	Creator                                actorNode
	CreatedAt                              time.Time
}

type standingsNode struct {
	repositoryNode
	PullRequests connection[standingNode] `graphql:"pullRequests(first: $size, after: $pulls, states: [OPEN], orderBy: $order)"`
}

// Standings lists a repository's open pull requests, oldest first, at 50 a call. It needs only read access.
func (c *Client) Standings(ctx context.Context, repo Repo) (found Repository, pulls []Standing, _ error) {
	vars := repoVariables(repo, "pulls")
	vars["size"] = githubv4.Int(summariesPerPage)
	vars["order"] = githubv4.IssueOrder{Field: githubv4.IssueOrderFieldCreatedAt, Direction: githubv4.OrderDirectionAsc}
	op := operation{repo: repo, what: "list the open pull requests of " + repo.String(), needs: needReadPulls + " and " + needReadStatuses}
	var nodes []standingNode
	err := queryPages(ctx, c, op, vars, func(q ofRepository[standingsNode]) bool {
		found, nodes = q.Repository.repository(), append(nodes, q.Repository.PullRequests.Nodes...)
		return q.Repository.PullRequests.advance(vars, "pulls")
	})
	if err != nil {
		return Repository{}, nil, err
	}
	for _, n := range nodes {
		pull := n.standing()
		if pull.Statuses, err = c.headStatuses(ctx, found.Repo, n); err != nil {
			return Repository{}, nil, err
		}
		pulls = append(pulls, pull)
	}
	return found, pulls, nil
}

func (n standingNode) standing() Standing {
	pull := Standing{
		Number: n.Number, Title: n.Title, URL: n.URL, Draft: n.IsDraft, Author: n.Author.actor(), HeadSHA: n.HeadRefOid,
		BaseBranch: n.BaseRefName, ReadyAt: n.CreatedAt, UpdatedAt: n.UpdatedAt, ReviewRequests: n.ReviewRequests.TotalCount,
	}
	for _, label := range n.Labels.Nodes {
		pull.Labels = append(pull.Labels, label.Name)
	}
	for _, readied := range n.Readied.Nodes {
		pull.ReadyAt = readied.Event.CreatedAt
	}
	for _, r := range n.Reviews.Nodes {
		review := Review{Author: r.Author.actor(), State: r.State, CommitSHA: r.Commit.Oid, SubmittedAt: r.SubmittedAt}
		if forced := n.Forced.Nodes; len(forced) > 0 && !r.SubmittedAt.After(forced[0].Event.CreatedAt) {
			review.CommitSHA = ""
		}
		if r.AuthorCanPushToRepository && !review.Author.IsBot {
			pull.Reviews = append(pull.Reviews, review)
		}
	}
	return pull
}

// headStatuses asks again only if the last commit that GitHub lists is not the head, as in a very long pull request.
func (c *Client) headStatuses(ctx context.Context, repo Repo, n standingNode) (list Statuses, _ error) {
	switch last := n.Commits.Nodes; {
	case n.IsDraft:
	case len(last) == 0 || last[0].Commit.Oid != n.HeadRefOid:
		return c.Statuses(ctx, repo, n.HeadRefOid)
	default:
		for _, s := range last[0].Commit.Status.Contexts {
			list = append(list, Status{
				Context: s.Context, State: StatusState(strings.ToLower(s.State)), Description: s.Description, TargetURL: s.TargetURL,
				Creator: s.Creator.actor(), CreatedAt: s.CreatedAt,
			})
		}
	}
	return list, nil
}
