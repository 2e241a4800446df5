package hub

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// Thread is a conversation about a file of a pull request.
type Thread struct {
	Pull     *Pull
	Path     string
	Line     int
	Comments []*ReviewComment // never empty
	// ResolvedBy is nil while it is unresolved.
	ResolvedBy *Account
}

// ReviewComment is a comment in a thread.
type ReviewComment struct {
	ID     int64
	Thread *Thread
	Review *Review
	Body   string
}

// NewReviewComment opens a thread on Path or, with InReplyTo, adds to that comment's thread.
type NewReviewComment struct {
	Body, Path string
	Line       int
	InReplyTo  int64 `json:"in_reply_to"`
}

// NodeID is the thread's GraphQL id.
func (t *Thread) NodeID() string {
	return NodeID("PRRT", t.Pull.Repo.ID, int64(t.Pull.Number), t.Comments[0].ID)
}

// ThreadOf returns the thread that holds a comment, or nil.
func (p *Pull) ThreadOf(commentID int64) *Thread {
	return find(p.Threads, func(t *Thread) bool {
		return slices.ContainsFunc(t.Comments, func(c *ReviewComment) bool { return c.ID == commentID })
	})
}

func (p *Pull) checkReviewComment(n NewReviewComment) error {
	const resource = "PullRequestReviewComment"
	changes, err := p.Changes()
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(n.Body) == "":
		return Invalid(resource, "body", "")
	case n.InReplyTo != 0 && p.ThreadOf(n.InReplyTo) == nil:
		return Invalid(resource, "in_reply_to", "")
	case n.InReplyTo == 0 && !slices.ContainsFunc(changes, func(c gitstore.Change) bool { return c.Path == n.Path }):
		return Invalid(resource, "pull_request_review_thread.path", "could not be resolved")
	}
	return checkBodyLength(resource, n.Body)
}

func (v *Review) addComment(n NewReviewComment) {
	p := v.Pull
	thread := p.ThreadOf(n.InReplyTo)
	if thread == nil {
		thread = &Thread{Pull: p, Path: n.Path, Line: n.Line}
		p.Threads = append(p.Threads, thread)
	}
	comment := &ReviewComment{ID: p.Repo.hub.nextID(), Thread: thread, Review: v, Body: n.Body}
	thread.Comments, v.Comments = append(thread.Comments, comment), append(v.Comments, comment)
	p.Repo.emit(Event{Name: "pull_request_review_comment", Action: "created", Sender: v.Author, Pull: p, ReviewComment: comment})
}

// SetResolved resolves the thread, or opens it again. The pull request's time of update stays as it is.
func (t *Thread) SetResolved(by *Account, resolved bool) {
	if resolved == (t.ResolvedBy != nil) {
		return
	}
	action := "unresolved"
	t.ResolvedBy = nil
	if resolved {
		t.ResolvedBy, action = by, "resolved"
	}
	t.Pull.Repo.emit(Event{Name: "pull_request_review_thread", Action: action, Sender: by, Pull: t.Pull, Thread: t})
}
