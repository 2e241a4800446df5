package ghclient

import (
	"context"
	"slices"

	"github.com/shurcooL/githubv4"
)

// Scope says whether a pull request is read with the statuses of its head, which takes one more permission.
type Scope bool

// The scopes.
const (
	WithoutStatuses Scope = false
	WithStatuses    Scope = true
)

func (s Scope) needs() string {
	if s == WithStatuses {
		return needReadPulls + " and " + needReadStatuses
	}
	return needReadPulls
}

type pullNode struct {
	summaryNode
	Comments      connection[commentNode]  `graphql:"comments(first: $commentsPage, after: $comments)"`
	TimelineItems connection[timelineNode] `graphql:"timelineItems(first: 100, after: $events, itemTypes: $itemTypes)"`
	ReviewThreads connection[threadNode]   `graphql:"reviewThreads(first: 100, after: $threads)"`
	Assignees     connection[userNode]     `graphql:"assignees(first: 100, after: $assignees)"`
	// An App's token may be refused a requested team's fields, which would fail the whole query.
	ReviewRequests struct{ TotalCount int }
	ReviewDecision ReviewDecision
	HeadRepository struct{ NameWithOwner string }
	Commits        lastCommitNode `graphql:"commits(last: 1) @include(if: $statuses)"`
}

// commentsInList keeps the longest comments that anybody can put on one pull request within [maxReplySize].
const commentsInList = 30

// pullNodeVariables names the repository, and starts each list of a [pullNode] at its first page.
func pullNodeVariables(repo Repo, scope Scope) variables {
	vars := repoVariables(repo, "labels", "reviews", "comments", "events", "threads", "assignees")
	vars["statuses"], vars["commentsPage"] = githubv4.Boolean(scope), githubv4.Int(commentsInList)
	vars["itemTypes"] = []githubv4.PullRequestTimelineItemsItemType{
		"ADDED_TO_MERGE_QUEUE_EVENT", "REMOVED_FROM_MERGE_QUEUE_EVENT",
		"BASE_REF_CHANGED_EVENT", "AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT", "HEAD_REF_FORCE_PUSHED_EVENT",
	}
	return vars
}

// addTo adds the node's page of each list to those of earlier pages.
func (n pullNode) addTo(pull *Pull) {
	pull.PullSummary = n.summary(pull.Labels, pull.Reviews)
	for _, comment := range n.Comments.Nodes {
		pull.Comments = append(pull.Comments, comment.comment())
	}
	for _, item := range n.TimelineItems.Nodes {
		item.addTo(pull)
	}
	pull.ReviewRequests, pull.ReviewDecision = n.ReviewRequests.TotalCount, n.ReviewDecision
	pull.HeadRepo = repoNamed(n.HeadRepository.NameWithOwner)
	for _, thread := range n.ReviewThreads.Nodes {
		if !thread.IsResolved {
			pull.UnresolvedThreads++
		}
	}
	for _, user := range n.Assignees.Nodes {
		pull.Assignees = append(pull.Assignees, user.Login)
	}
}

// advance moves every list's cursor, and reports whether any has another page. One that has ended yields empty pages.
func (n pullNode) advance(vars variables) bool {
	return slices.Contains([]bool{
		n.Labels.advance(vars, "labels"), n.Reviews.advance(vars, "reviews"),
		n.Comments.advance(vars, "comments"), n.TimelineItems.advance(vars, "events"),
		n.ReviewThreads.advance(vars, "threads"), n.Assignees.advance(vars, "assignees"),
	}, true)
}

type pullQuery struct {
	Viewer     userNode
	Repository struct {
		repositoryNode
		PullRequest pullNode             `graphql:"pullRequest(number: $number)"`
		Heads       connection[headNode] `graphql:"heads: pullRequests(first: 100, states: [OPEN], orderBy: $oldestFirst)"`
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
func (c *Client) Pull(ctx context.Context, repo Repo, number int, scope Scope) (Pull, error) {
	var pull Pull
	var last lastCommitNode
	vars := pullNodeVariables(repo, scope)
	vars["number"], vars["oldestFirst"], vars["commentsPage"] = githubv4.Int(number), oldestFirst, githubv4.Int(100)
	err := queryPages(ctx, c, pullOperation("read", repo, number, scope.needs()), vars, func(q pullQuery) bool {
		node := q.Repository.PullRequest
		node.addTo(&pull)
		pull.Repository, pull.Viewer, last = q.Repository.repository(), q.Viewer.Login, node.Commits
		pull.OpenHeads = byHead(q.Repository.Heads.Nodes)
		if q.Repository.Heads.PageInfo.HasNextPage {
			pull.OpenHeads = nil
		}
		return node.advance(vars)
	})
	if err == nil && scope == WithStatuses {
		pull.Statuses, err = c.headStatuses(ctx, repo, pull.HeadSHA, last)
	}
	if err != nil {
		return Pull{}, err
	}
	return pull, nil
}

type headNode struct {
	Number      int
	HeadRefOid  string
	BaseRefName string
}

func byHead(nodes []headNode) Heads {
	heads := Heads{}
	for _, n := range nodes {
		heads[n.HeadRefOid] = append(heads[n.HeadRefOid], PullBase{Number: n.Number, BaseBranch: n.BaseRefName})
	}
	return heads
}

type headsNode struct {
	ID           string
	PullRequests connection[headNode] `graphql:"pullRequests(first: $size, after: $pulls, states: [OPEN], orderBy: $oldestFirst)"`
}

func (n headsNode) complete() bool { return n.ID != "" }

// PullsWithHead lists the open pull requests whose head is the commit, oldest first. It costs a call for each 100
// that are open: GitHub's own map from commits to pull requests omits open ones once the commit is on the default branch.
func (c *Client) PullsWithHead(ctx context.Context, repo Repo, sha string) ([]PullBase, error) {
	vars := repoVariables(repo, "pulls")
	vars["size"], vars["oldestFirst"] = githubv4.Int(100), oldestFirst
	op := commitOperation("find the pull requests of", repo, sha, needReadPulls)
	var nodes []headNode
	err := queryPages(ctx, c, op, vars, func(q ofRepository[headsNode]) bool {
		nodes = append(nodes, q.Repository.PullRequests.Nodes...)
		return q.Repository.PullRequests.advance(vars, "pulls")
	})
	if err != nil {
		return nil, err
	}
	return byHead(nodes)[sha], nil
}
