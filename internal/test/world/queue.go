package world

import (
	"fmt"
	"slices"
	"strings"
)

// Queue returns the numbers of the queued pull requests, and their groups' commits.
func (w *World) Queue() (numbers []int, groups []string) {
	w.T.Helper()
	var reply struct {
		Repository struct {
			MergeQueue struct {
				Entries struct {
					Nodes []struct {
						PullRequest struct{ Number int }
						HeadCommit  struct{ OID string }
					}
				}
			}
		}
	}
	owner, name, _ := strings.Cut(w.Repo, "/")
	const query = `{ repository(owner: %q, name: %q) { mergeQueue(branch: %q) {
		entries(first: 50) { nodes { pullRequest { number } headCommit { oid } } } } } }`
	w.GraphQL("maintainer", fmt.Sprintf(query, owner, name, w.trunk), &reply)
	for _, entry := range reply.Repository.MergeQueue.Entries.Nodes {
		numbers = append(numbers, entry.PullRequest.Number)
		groups = append(groups, entry.HeadCommit.OID)
	}
	return numbers, groups
}

// Enqueue adds it to the queue as the maintainer.
func (p *Pull) Enqueue() {
	p.T.Helper()
	p.GraphQL("maintainer", `mutation { enqueuePullRequest(input: {pullRequestId: "`+p.NodeID+`"}) { clientMutationId } }`, nil)
}

// Dequeue takes it out of the queue.
func (p *Pull) Dequeue(login string) {
	p.T.Helper()
	p.GraphQL(login, `mutation { dequeuePullRequest(input: {id: "`+p.NodeID+`"}) { clientMutationId } }`, nil)
}

// WantQueue checks which pull requests are queued, and in what order.
func (w *World) WantQueue(want ...int) {
	w.T.Helper()
	if got, _ := w.Queue(); !slices.Equal(got, want) {
		w.T.Fatalf("the queue holds %v, want %v", got, want)
	}
}
