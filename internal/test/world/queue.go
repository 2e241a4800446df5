package world

import (
	"fmt"
	"slices"
	"strings"
)

// Ruleset applies rules to a branch. The repository's admin can bypass them.
func (w *World) Ruleset(branch string, rules ...string) {
	w.T.Helper()
	w.API("maintainer", "POST", "~/rulesets", fmt.Sprintf(`{"name": "rules %d", "enforcement": "active",
		"bypass_actors": [{"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"}],
		"conditions": {"ref_name": {"include": ["refs/heads/%s"], "exclude": []}}, "rules": [%s]}`,
		w.Serial, branch, strings.Join(rules, ",")), nil)
	w.Serial++
}

// QueueRule is the rule for a merge queue that squashes.
func QueueRule(strategy string) string {
	return fmt.Sprintf(`{"type": "merge_queue", "parameters": {"merge_method": "SQUASH", "grouping_strategy": %q}}`, strategy)
}

// RequiredChecks is the rule that requires these statuses.
func RequiredChecks(contexts ...string) string {
	var checks []string
	for _, name := range contexts {
		checks = append(checks, fmt.Sprintf(`{"context": %q}`, name))
	}
	return `{"type": "required_status_checks", "parameters": {"required_status_checks": [` + strings.Join(checks, ",") + `]}}`
}

// Queue returns the numbers of the queued pull requests, and their groups' commits.
func (w *World) Queue() (numbers []int, groups []string) {
	w.T.Helper()
	var reply struct {
		Data struct {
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
	}
	owner, name, _ := strings.Cut(w.Repo, "/")
	const query = `{ repository(owner: %q, name: %q) { mergeQueue(branch: %q) {
		entries(first: 50) { nodes { pullRequest { number } headCommit { oid } } } } } }`
	w.GraphQL("maintainer", fmt.Sprintf(query, owner, name, w.trunk), &reply)
	for _, entry := range reply.Data.Repository.MergeQueue.Entries.Nodes {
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

// WantQueue checks which pull requests are queued, and in what order.
func (w *World) WantQueue(want ...int) {
	w.T.Helper()
	if got, _ := w.Queue(); !slices.Equal(got, want) {
		w.T.Fatalf("the queue holds %v, want %v", got, want)
	}
}
