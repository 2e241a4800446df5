package ghclient

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/shurcooL/githubv4"
)

// QueueEntry is a pull request's place in a merge queue.
type QueueEntry struct {
	Number int
	// PullHeadSHA is the pull request's own head.
	PullHeadSHA string
	// GroupHeadSHA is the commit that holds this entry and all those ahead of it. It is empty until GitHub builds it.
	GroupHeadSHA string
	// GroupBaseSHA is the commit that the group was built on: the previous entry's group head, or the branch's tip.
	GroupBaseSHA string
}

type queueEntryNode struct {
	Position    int
	HeadCommit  commitNode
	BaseCommit  commitNode
	PullRequest struct {
		Number     int
		HeadRefOid string
	}
}

type queueNode struct {
	ID         string
	MergeQueue *struct {
		Entries connection[queueEntryNode] `graphql:"entries(first: 100, after: $entries)"`
	} `graphql:"mergeQueue(branch: $branch)"`
}

// complete also refuses an entry without its pull request, so that no member of a group goes unjudged.
func (n queueNode) complete() bool {
	return n.ID != "" && (n.MergeQueue == nil ||
		!slices.ContainsFunc(n.MergeQueue.Entries.Nodes, func(e queueEntryNode) bool { return e.PullRequest.Number == 0 }))
}

// Queue lists a branch's merge queue, the next to merge first. It gives [ErrNoQueue] if the branch has none.
func (c *Client) Queue(ctx context.Context, repo Repo, branch string) ([]QueueEntry, error) {
	op := operation{repo: repo, what: fmt.Sprintf("read the merge queue of %q in %s", branch, repo), needs: needReadPulls}
	vars := repoVariables(repo, "entries")
	vars["branch"] = githubv4.String(branch)
	var nodes []queueEntryNode
	exists := false
	err := queryPages(ctx, c, op, vars, func(q ofRepository[queueNode]) bool {
		queue := q.Repository.MergeQueue
		if exists = queue != nil; !exists {
			return false
		}
		nodes = append(nodes, queue.Entries.Nodes...)
		return queue.Entries.advance(vars, "entries")
	})
	if err != nil {
		return nil, err
	}
	if !exists {
		return nil, op.explain(noQueue())
	}
	slices.SortStableFunc(nodes, func(a, b queueEntryNode) int { return cmp.Compare(a.Position, b.Position) })
	var entries []QueueEntry
	for _, n := range nodes {
		entries = append(entries, QueueEntry{
			Number: n.PullRequest.Number, PullHeadSHA: n.PullRequest.HeadRefOid,
			GroupHeadSHA: n.HeadCommit.Oid, GroupBaseSHA: n.BaseCommit.Oid,
		})
	}
	return entries, nil
}

func noQueue() *failure {
	return &failure{kind: ErrNoQueue, message: "the branch has no merge queue", hint: noQueueHint}
}

// Enqueue adds a pull request to its base branch's queue, provided that its head is sha. It also succeeds if that
// head is already queued or merged. GitHub refuses rather than waits: see [ErrChecksPending].
func (c *Client) Enqueue(ctx context.Context, repo Repo, pull PullSummary, sha string) error {
	op := pullOperation("enqueue", repo, pull.Number, needMerge)
	op.invalid = checkCommit(sha)
	input := githubv4.EnqueuePullRequestInput{PullRequestID: pull.NodeID, ExpectedHeadOid: new(githubv4.GitObjectID(sha))}
	return c.change(ctx, op, pull.Number, func(s session) error {
		var m struct {
			EnqueuePullRequest struct{ MergeQueueEntry struct{ ID string } } `graphql:"enqueuePullRequest(input: $input)"`
		}
		err := s.graphQL.Mutate(ctx, &m, input, nil)
		return confirm(err, m.EnqueuePullRequest.MergeQueueEntry.ID != "")
	}, func(now progressNode) (bool, error) {
		switch {
		case now.HeadRefOid != sha:
			return false, headMoved(sha, now.HeadRefOid)
		case now.IsInMergeQueue || now.State == PullMerged:
			return true, nil
		case !now.IsMergeQueueEnabled:
			return false, noQueue()
		}
		return false, nil
	})
}

// Dequeue takes a pull request out of the queue. It succeeds if the pull request is not queued afterwards, which
// includes its having merged in the meantime.
func (c *Client) Dequeue(ctx context.Context, repo Repo, pull PullSummary) error {
	// The id is the pull request's, not the entry's.
	input := githubv4.DequeuePullRequestInput{ID: pull.NodeID}
	return c.change(ctx, pullOperation("dequeue", repo, pull.Number, needDequeue), pull.Number, func(s session) error {
		var m struct {
			DequeuePullRequest *struct{ ClientMutationID string } `graphql:"dequeuePullRequest(input: $input)"`
		}
		err := s.graphQL.Mutate(ctx, &m, input, nil)
		return confirm(err, m.DequeuePullRequest != nil)
	}, func(now progressNode) (bool, error) { return !now.IsInMergeQueue, nil })
}
