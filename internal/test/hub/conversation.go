package hub

import (
	"fmt"
	"net/http"
)

// Verdict is what a review says.
type Verdict string

// The verdicts of a review.
const (
	Approve        Verdict = "APPROVE"
	RequestChanges Verdict = "REQUEST_CHANGES"
	Remark         Verdict = "COMMENT"
)

// Review reviews the present head as a login, and returns the review's id.
func (p *Pull) Review(login string, verdict Verdict) int64 {
	p.repo.t.Helper()
	var review struct{ ID int64 }
	p.repo.hub.Call(login, http.MethodPost, p.path("pulls", "/reviews"), object{"event": verdict, "body": "Reviewed."}, &review)
	return review.ID
}

// DismissReview dismisses a review.
func (p *Pull) DismissReview(id int64) {
	p.repo.t.Helper()
	p.repo.hub.Call(Admin, http.MethodPut, p.path("pulls", fmt.Sprintf("/reviews/%d/dismissals", id)), object{"message": "Dismissed."}, nil)
}

// Comment is a comment in a pull request's conversation.
type Comment struct {
	ID   int64
	User User
	Body string
}

// Comment comments as a login, and returns the comment's id.
func (p *Pull) Comment(login, body string) int64 {
	p.repo.t.Helper()
	var comment Comment
	p.repo.hub.Call(login, http.MethodPost, p.path("issues", "/comments"), object{"body": body}, &comment)
	return comment.ID
}

// EditComment replaces a comment's text as a login.
func (p *Pull) EditComment(login string, id int64, body string) {
	p.repo.t.Helper()
	p.repo.hub.Call(login, http.MethodPatch, p.repo.Path(fmt.Sprintf("/issues/comments/%d", id)), object{"body": body}, nil)
}

// Comments returns every comment, oldest first.
func (p *Pull) Comments() []Comment {
	p.repo.t.Helper()
	return list[Comment](p.repo.hub, p.path("issues", "/comments"))
}

// RequestReviews asks people, and teams by their slugs, for a review.
func (p *Pull) RequestReviews(logins, teams []string) {
	p.repo.t.Helper()
	p.repo.hub.Call(Admin, http.MethodPost, p.path("pulls", "/requested_reviewers"), reviewers(logins, teams), nil)
}

// RemoveRequests withdraws requests for a review.
func (p *Pull) RemoveRequests(logins, teams []string) {
	p.repo.t.Helper()
	p.repo.hub.Call(Admin, http.MethodDelete, p.path("pulls", "/requested_reviewers"), reviewers(logins, teams), nil)
}

func reviewers(logins, teams []string) object {
	return object{"reviewers": append([]string{}, logins...), "team_reviewers": append([]string{}, teams...)}
}

// OpenThread comments on the first line of a changed file as a login, and returns the new thread's id.
func (p *Pull) OpenThread(login, path string) string {
	p.repo.t.Helper()
	comment := object{"body": "Why?", "commit_id": p.Head, "path": path, "line": 1}
	p.repo.hub.Call(login, http.MethodPost, p.path("pulls", "/comments"), comment, nil)
	var data struct {
		Node struct {
			ReviewThreads struct{ Nodes []struct{ ID string } }
		}
	}
	const query = `query($id: ID!) { node(id: $id) { ... on PullRequest { reviewThreads(last: 1) { nodes { id } } } } }`
	p.repo.hub.graphQL(login, query, object{"id": p.NodeID}, &data)
	return data.Node.ReviewThreads.Nodes[0].ID
}

// ResolveThread resolves a thread as a login.
func (p *Pull) ResolveThread(login, id string) {
	p.repo.t.Helper()
	p.repo.hub.graphQL(login, `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }`, object{"id": id}, nil)
}

// UnresolveThread opens a thread again as a login.
func (p *Pull) UnresolveThread(login, id string) {
	p.repo.t.Helper()
	p.repo.hub.graphQL(login, `mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { clientMutationId } }`,
		object{"id": id}, nil)
}
