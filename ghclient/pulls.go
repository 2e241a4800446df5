package ghclient

import (
	"context"
	"slices"
	"time"

	"github.com/shurcooL/githubv4"
)

type pullQuery struct {
	Viewer     struct{ Login string }
	Repository struct {
		repositoryNode
		PullRequest struct {
			summaryNode
			Comments      connection[commentNode]  `graphql:"comments(first: 100, after: $comments)"`
			TimelineItems connection[timelineNode] `graphql:"timelineItems(first: 100, after: $events, itemTypes: $itemTypes)"`
			ReviewThreads connection[threadNode]   `graphql:"reviewThreads(first: 100, after: $threads)"`
			Assignees     connection[userNode]     `graphql:"assignees(first: 100, after: $assignees)"`
			// An App's token may be refused a requested team's fields, which would fail the whole query.
			ReviewRequests struct{ TotalCount int }
			ReviewDecision ReviewDecision
			HeadRepository struct{ NameWithOwner string }
		} `graphql:"pullRequest(number: $number)"`
	} `graphql:"repository(owner: $owner, name: $name)"`
}

func (q pullQuery) complete() bool { return q.Repository.PullRequest.HeadRefOid != "" }

func pullVariables(repo Repo, number int, cursors ...string) variables {
	vars := repoVariables(repo, cursors...)
	vars["number"] = githubv4.Int(number)
	return vars
}

func pullOperation(verb string, repo Repo, number int, needs string) operation {
	return operation{repo: repo, what: verb + " " + PullRef{Repo: repo, Number: number}.String(), needs: needs}
}

// Pull reads a pull request in one call, and one more for each further 100 items in its longest list.
func (c *Client) Pull(ctx context.Context, repo Repo, number int) (Pull, error) {
	var pull Pull
	vars := pullVariables(repo, number, "labels", "reviews", "comments", "events", "threads", "assignees")
	vars["itemTypes"] = []githubv4.PullRequestTimelineItemsItemType{
		"ADDED_TO_MERGE_QUEUE_EVENT", "REMOVED_FROM_MERGE_QUEUE_EVENT",
		"BASE_REF_CHANGED_EVENT", "AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT", "HEAD_REF_FORCE_PUSHED_EVENT",
	}
	err := queryPages(ctx, c, pullOperation("read", repo, number, needReadPulls), vars, func(q pullQuery) bool {
		node := q.Repository.PullRequest
		pull.PullSummary = node.summary(pull.Labels, pull.Reviews)
		pull.Repository, pull.Viewer = q.Repository.repository(), q.Viewer.Login
		for _, n := range node.Comments.Nodes {
			pull.Comments = append(pull.Comments, n.comment())
		}
		for _, n := range node.TimelineItems.Nodes {
			n.addTo(&pull)
		}
		pull.ReviewRequests, pull.ReviewDecision = node.ReviewRequests.TotalCount, node.ReviewDecision
		pull.HeadRepo = repoNamed(node.HeadRepository.NameWithOwner)
		for _, thread := range node.ReviewThreads.Nodes {
			if !thread.IsResolved {
				pull.UnresolvedThreads++
			}
		}
		for _, user := range node.Assignees.Nodes {
			pull.Assignees = append(pull.Assignees, user.Login)
		}
		// The lists page together; one that has ended yields empty pages.
		return slices.Contains([]bool{
			node.Labels.advance(vars, "labels"), node.Reviews.advance(vars, "reviews"),
			node.Comments.advance(vars, "comments"), node.TimelineItems.advance(vars, "events"),
			node.ReviewThreads.advance(vars, "threads"), node.Assignees.advance(vars, "assignees"),
		}, true)
	})
	if err != nil {
		return Pull{}, err
	}
	return pull, nil
}

const summariesPerPage = 50

type summariesNode struct {
	ID           string
	PullRequests connection[summaryNode] `graphql:"pullRequests(first: $size, after: $pulls, states: $states, orderBy: $order)"`
}

func (n summariesNode) complete() bool { return n.ID != "" }

func summariesVariables(repo Repo, order githubv4.IssueOrder, states ...githubv4.PullRequestState) variables {
	vars := repoVariables(repo, "pulls", "labels", "reviews")
	vars["size"], vars["order"], vars["states"] = githubv4.Int(summariesPerPage), order, states
	return vars
}

// OpenPulls lists the open pull requests, oldest first, at 50 a call, or fewer once GitHub has timed out.
func (c *Client) OpenPulls(ctx context.Context, repo Repo) ([]PullSummary, error) {
	order := githubv4.IssueOrder{Field: githubv4.IssueOrderFieldCreatedAt, Direction: githubv4.OrderDirectionAsc}
	vars := summariesVariables(repo, order, githubv4.PullRequestStateOpen)
	op := operation{repo: repo, what: "list the open pull requests of " + repo.String(), needs: needReadPulls}
	var nodes []summaryNode
	err := queryPages(ctx, c, op, vars, func(q ofRepository[summariesNode]) bool {
		nodes = append(nodes, q.Repository.PullRequests.Nodes...)
		return q.Repository.PullRequests.advance(vars, "pulls")
	})
	if err != nil {
		return nil, err
	}
	return c.summaries(ctx, repo, nodes)
}

// ClosedPulls lists the closed and merged pull requests that were updated at or after since, latest update first.
// It reads at most maxPages times 50 of them, and always 50. reached is false if older ones were left unread.
func (c *Client) ClosedPulls(ctx context.Context, repo Repo, since time.Time, maxPages int) (pulls []PullSummary, reached bool, err error) {
	order := githubv4.IssueOrder{Field: githubv4.IssueOrderFieldUpdatedAt, Direction: githubv4.OrderDirectionDesc}
	vars := summariesVariables(repo, order, githubv4.PullRequestStateClosed, githubv4.PullRequestStateMerged)
	op := operation{repo: repo, what: "list the closed pull requests of " + repo.String(), needs: needReadPulls}
	// GitHub keeps whole seconds, so an update just after since can be stamped just before it.
	since = since.Truncate(time.Second)
	most, callsLeft := summariesPerPage*min(max(maxPages, 1), pageLimit), pageLimit
	var nodes []summaryNode
	err = queryPages(ctx, c, op, vars, func(q ofRepository[summariesNode]) bool {
		for _, n := range q.Repository.PullRequests.Nodes {
			if n.UpdatedAt.Before(since) {
				reached = true
				return false
			}
			if len(nodes) == most {
				return false
			}
			nodes = append(nodes, n)
		}
		reached = !q.Repository.PullRequests.advance(vars, "pulls")
		callsLeft--
		return !reached && len(nodes) < most && callsLeft > 0
	})
	if err == nil {
		pulls, err = c.summaries(ctx, repo, nodes)
	}
	return pulls, reached && err == nil, err
}

// summaries converts a list, rereading the rare pull request whose reviews or labels overflow their page.
func (c *Client) summaries(ctx context.Context, repo Repo, nodes []summaryNode) ([]PullSummary, error) {
	var pulls []PullSummary
	seen := map[int]bool{}
	for _, n := range nodes {
		// A list that shifts between pages can repeat an item.
		if seen[n.Number] {
			continue
		}
		seen[n.Number] = true
		summary := n.summary(nil, nil)
		if n.Reviews.PageInfo.HasNextPage || n.Labels.PageInfo.HasNextPage {
			pull, err := c.Pull(ctx, repo, n.Number)
			if err != nil {
				return nil, err
			}
			summary = pull.PullSummary
		}
		pulls = append(pulls, summary)
	}
	return pulls, nil
}

// PullBase is an open pull request and the branch that it targets.
type PullBase struct {
	Number     int
	BaseBranch string
}

type headsNode struct {
	ID           string
	PullRequests connection[struct {
		Number      int
		HeadRefOid  string
		BaseRefName string
	}] `graphql:"pullRequests(first: $size, after: $pulls, states: [OPEN], orderBy: {field: CREATED_AT, direction: ASC})"`
}

func (n headsNode) complete() bool { return n.ID != "" }

// PullsWithHead lists the open pull requests whose head is the commit, oldest first. It costs a call for each 100
// that are open: GitHub's own map from commits to pull requests omits open ones once the commit is on the default branch.
func (c *Client) PullsWithHead(ctx context.Context, repo Repo, sha string) ([]PullBase, error) {
	vars := repoVariables(repo, "pulls")
	vars["size"] = githubv4.Int(100)
	op := commitOperation("find the pull requests of", repo, sha, needReadPulls)
	var pulls []PullBase
	err := queryPages(ctx, c, op, vars, func(q ofRepository[headsNode]) bool {
		for _, n := range q.Repository.PullRequests.Nodes {
			if n.HeadRefOid == sha {
				pulls = append(pulls, PullBase{Number: n.Number, BaseBranch: n.BaseRefName})
			}
		}
		return q.Repository.PullRequests.advance(vars, "pulls")
	})
	if err != nil {
		return nil, err
	}
	return pulls, nil
}
