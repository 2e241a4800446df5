package ghclient

import (
	"context"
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
		Nodes []reviewNode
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
	Commits lastCommitNode `graphql:"commits(last: 1)"`
}

type standingsNode struct {
	repositoryNode
	PullRequests connection[standingNode] `graphql:"pullRequests(first: $size, after: $pulls, states: [OPEN], orderBy: $oldestFirst)"`
}

// Standings lists a repository's open pull requests, oldest first, at 50 a call. It needs only read access.
func (c *Client) Standings(ctx context.Context, repo Repo) (found Repository, pulls []Standing, _ error) {
	vars := repoVariables(repo, "pulls")
	vars["size"], vars["oldestFirst"] = githubv4.Int(pullsPerPage), oldestFirst
	op := operation{repo: repo, what: "list the open pull requests of " + repo.String(), needs: WithStatuses.needs()}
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
		if !n.IsDraft {
			if pull.Statuses, err = c.headStatuses(ctx, found.Repo, n.HeadRefOid, n.Commits); err != nil {
				return Repository{}, nil, err
			}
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
		review := r.review()
		if forced := n.Forced.Nodes; len(forced) > 0 && !r.SubmittedAt.After(forced[0].Event.CreatedAt) {
			review.CommitSHA = ""
		}
		if review.ByWriter && !review.Author.IsBot {
			pull.Reviews = append(pull.Reviews, review)
		}
	}
	return pull
}
