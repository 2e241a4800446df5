package world

import (
	"fmt"
)

// Label adds a label, as the reviewer.
func (p *Pull) Label(name string) {
	p.T.Helper()
	p.API("reviewer", "POST", p.Issue("/labels"), fmt.Sprintf(`{"labels": [%q]}`, name), nil)
}

// Unlabel removes one.
func (p *Pull) Unlabel(name string) {
	p.T.Helper()
	p.API("reviewer", "DELETE", p.Issue("/labels/"+name), "", nil)
}

// PushAs moves the branch, by force if need be, to a new commit on top of parent that login pushes.
func (p *Pull) PushAs(login, parent string, change Files) {
	p.T.Helper()
	p.Head = p.Commit("scratch", parent, change)
	p.PushHeadAs(login)
}

// PushHeadAs moves the branch to p.Head, a commit on the desk, as login.
func (p *Pull) PushHeadAs(login string) {
	p.T.Helper()
	p.SetBranch(login, p.Branch, p.Head)
}

// OpenAs opens a pull request by login, which may be a bot's, from a branch that the maintainer pushed.
func (w *World) OpenAs(login, message string, change Files) *Pull {
	w.T.Helper()
	branch := fmt.Sprint("topic", w.Serial)
	return w.OpenBranchAs(login, branch, w.CommitSaying(branch, w.Tip(w.trunk), message, change), w.trunk, "")
}

// SetRole gives a login the role pull, triage, push, maintain or admin.
func (w *World) SetRole(login, role string) {
	w.T.Helper()
	w.API("maintainer", "PUT", "~/collaborators/"+login, fmt.Sprintf(`{"permission": %q}`, role), nil)
}

// Close closes it without a merge, as the author.
func (p *Pull) Close() {
	p.T.Helper()
	p.API("author", "PATCH", p.Path(""), `{"state": "closed"}`, nil)
}

// Dismiss dismisses a review, as the maintainer.
func (p *Pull) Dismiss(review int64) {
	p.T.Helper()
	p.API("maintainer", "PUT", p.Path(fmt.Sprintf("/reviews/%d/dismissals", review)), `{"message": "Dismissed"}`, nil)
}

// OpenThread comments on the first line of a changed file.
func (p *Pull) OpenThread(login, path string) {
	p.T.Helper()
	p.API(login, "POST", p.Path("/comments"), fmt.Sprintf(`{"body": "Why?", "commit_id": %q, "path": %q, "line": 1}`, p.Head, path), nil)
}

// ResolveThread resolves the latest thread, and returns its id.
func (p *Pull) ResolveThread(login string) string {
	p.T.Helper()
	var reply struct {
		Node struct {
			ReviewThreads struct{ Nodes []struct{ ID string } }
		}
	}
	p.GraphQL(login, fmt.Sprintf(`{ node(id: %q) { ... on PullRequest { reviewThreads(last: 1) { nodes { id } } } } }`, p.NodeID), &reply)
	id := reply.Node.ReviewThreads.Nodes[0].ID
	p.GraphQL(login, fmt.Sprintf(`mutation { resolveReviewThread(input: {threadId: %q}) { clientMutationId } }`, id), nil)
	return id
}
