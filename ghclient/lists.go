package ghclient

import (
	"context"
	"slices"
	"time"

	"github.com/shurcooL/githubv4"
)

const (
	pullsPerPage = 50
	// firstPage keeps the survey of a quiet repository at one point: GitHub charges for full pages, whatever they hold.
	firstPage = 10
)

var (
	oldestFirst = githubv4.IssueOrder{Field: githubv4.IssueOrderFieldCreatedAt, Direction: githubv4.OrderDirectionAsc}
	latestFirst = githubv4.IssueOrder{Field: githubv4.IssueOrderFieldUpdatedAt, Direction: githubv4.OrderDirectionDesc}
)

// Survey is a repository with all its open pull requests, and the last few that were closed.
type Survey struct {
	Repository Repository
	// Open runs oldest first.
	Open   []Pull
	closed connection[summaryNode]
}

type surveyQuery struct {
	Viewer     userNode
	Repository struct {
		repositoryNode
		PullRequests struct {
			connection[pullNode]
			TotalCount int
		} `graphql:"pullRequests(first: $size, after: $pulls, states: [OPEN], orderBy: $oldestFirst)"`
		Closed connection[summaryNode] `graphql:"closed: pullRequests(first: $closedSize, states: [CLOSED, MERGED], orderBy: $latestFirst)"`
	} `graphql:"repository(owner: $owner, name: $name)"`
}

func (q surveyQuery) complete() bool { return q.Repository.complete() }

// Survey costs one call for ten open pull requests, and one for each further 50, or fewer once GitHub has timed out.
func (c *Client) Survey(ctx context.Context, repo Repo, scope Scope) (Survey, error) {
	vars := pullNodeVariables(repo, scope)
	vars["pulls"], vars["oldestFirst"], vars["latestFirst"] = (*githubv4.String)(nil), oldestFirst, latestFirst
	vars["size"], vars["closedSize"] = githubv4.Int(firstPage), githubv4.Int(firstPage)
	op := operation{repo: repo, what: "list the open pull requests of " + repo.String(), needs: scope.needs()}
	var survey Survey
	var listed pullList
	err := queryPages(ctx, c, op, vars, func(q surveyQuery) bool {
		open := q.Repository.PullRequests
		if listed.nodes == nil {
			survey.closed = q.Repository.Closed
			vars["size"] = githubv4.Int(min(max(open.TotalCount-len(open.Nodes), firstPage), pullsPerPage))
			vars["closedSize"] = githubv4.Int(1) // later pages have no use for it
		}
		listed = pullList{q.Repository.repository(), q.Viewer.Login, append(listed.nodes, open.Nodes...)}
		return open.advance(vars, "pulls")
	})
	if err == nil {
		survey.Repository = listed.repository
		survey.Open, err = c.pullsOf(ctx, repo, listed, scope)
	}
	if err != nil {
		return Survey{}, err
	}
	return survey, nil
}

// ClosedSince is [Client.ClosedPulls] at no cost. It reports false if the survey does not reach back that far.
func (s Survey) ClosedSince(since time.Time) (pulls []PullSummary, reached bool) {
	for _, n := range s.closed.Nodes {
		if n.updatedBefore(since) {
			return pulls, true
		}
		if n.overflows() {
			return nil, false
		}
		pulls = append(pulls, n.summary(nil, nil))
	}
	return pulls, !s.closed.PageInfo.HasNextPage
}

// updatedBefore allows for GitHub's whole seconds, by which an update just after a time can be stamped just before it.
func (n summaryNode) updatedBefore(t time.Time) bool {
	return n.UpdatedAt.Before(t.Truncate(time.Second))
}

type severalQuery struct {
	Viewer     userNode
	Repository repositoryNode `graphql:"repository(owner: $owner, name: $name)"`
	Nodes      []struct {
		Pull pullNode `graphql:"... on PullRequest"`
	} `graphql:"nodes(ids: $ids)"`
}

func (q severalQuery) complete() bool { return q.Repository.complete() }

// Pulls reads up to 100 pull requests again, in one call.
func (c *Client) Pulls(ctx context.Context, repo Repo, pulls []PullSummary, scope Scope) ([]Pull, error) {
	var ids []githubv4.ID
	for _, pull := range pulls {
		ids = append(ids, pull.NodeID)
	}
	vars := pullNodeVariables(repo, scope)
	vars["ids"] = ids
	op := operation{repo: repo, what: "read pull requests of " + repo.String(), needs: scope.needs()}
	q, err := query[severalQuery](ctx, c, op, vars)
	if err != nil {
		return nil, err
	}
	listed := pullList{repository: q.Repository.repository(), viewer: q.Viewer.Login}
	for _, n := range q.Nodes {
		listed.nodes = append(listed.nodes, n.Pull)
	}
	return c.pullsOf(ctx, repo, listed, scope)
}

// pullList is the first page of each list of several pull requests.
type pullList struct {
	repository Repository
	viewer     string
	nodes      []pullNode
}

// pullsOf converts a list, rereading the rare pull request that has more than its page holds.
func (c *Client) pullsOf(ctx context.Context, repo Repo, listed pullList, scope Scope) (pulls []Pull, _ error) {
	for _, n := range withoutRepeats(listed.nodes, func(n pullNode) int { return n.Number }) {
		pull := Pull{Repository: listed.repository, Viewer: listed.viewer}
		n.addTo(&pull)
		whole := pull
		var err error
		switch {
		case n.HeadRefOid == "":
			return nil, incomplete()
		case n.advance(variables{}):
			whole, err = c.Pull(ctx, repo, n.Number, scope)
		case scope == WithStatuses:
			whole.Statuses, err = c.headStatuses(ctx, repo, pull.HeadSHA, n.Commits)
		}
		if err != nil {
			whole = pull
			whole.Partial = true // one pull request must not hide all the others
		}
		pulls = append(pulls, whole)
	}
	return pulls, nil
}

// withoutRepeats mends a list that shifted between two pages.
func withoutRepeats[T any](nodes []T, number func(T) int) []T {
	seen := map[int]bool{}
	return slices.DeleteFunc(nodes, func(n T) bool {
		repeated := seen[number(n)]
		seen[number(n)] = true
		return repeated
	})
}

type closedNode struct {
	ID     string
	Closed connection[summaryNode] `graphql:"pullRequests(first: $size, after: $pulls, states: [CLOSED, MERGED], orderBy: $latestFirst)"`
}

func (n closedNode) complete() bool { return n.ID != "" }

// ClosedPulls lists the closed and merged pull requests that were updated at or after since, latest update first.
// It reads at most maxPages times 50 of them, and always 50. reached is false if older ones were left unread.
func (c *Client) ClosedPulls(ctx context.Context, repo Repo, since time.Time, maxPages int) (pulls []PullSummary, reached bool, err error) {
	vars := repoVariables(repo, "pulls", "labels", "reviews")
	vars["size"], vars["latestFirst"] = githubv4.Int(pullsPerPage), latestFirst
	op := operation{repo: repo, what: "list the closed pull requests of " + repo.String(), needs: needReadPulls}
	most, callsLeft := pullsPerPage*min(max(maxPages, 1), pageLimit), pageLimit
	var nodes []summaryNode
	err = queryPages(ctx, c, op, vars, func(q ofRepository[closedNode]) bool {
		for _, n := range q.Repository.Closed.Nodes {
			if n.updatedBefore(since) {
				reached = true
				return false
			}
			if len(nodes) == most {
				return false
			}
			nodes = append(nodes, n)
		}
		reached = !q.Repository.Closed.advance(vars, "pulls")
		callsLeft--
		return !reached && len(nodes) < most && callsLeft > 0
	})
	if err != nil {
		return nil, false, err
	}
	for _, n := range withoutRepeats(nodes, func(n summaryNode) int { return n.Number }) {
		pull := Pull{PullSummary: n.summary(nil, nil)}
		if n.overflows() {
			if pull, err = c.Pull(ctx, repo, n.Number, WithoutStatuses); err != nil {
				return nil, false, err
			}
		}
		pulls = append(pulls, pull.PullSummary)
	}
	return pulls, reached, nil
}
