package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// The states of a submitted review.
const (
	Approved         = "APPROVED"
	ChangesRequested = "CHANGES_REQUESTED"
	Commented        = "COMMENTED"
	Dismissed        = "DISMISSED"
)

// Review is a submitted review.
type Review struct {
	ID          int64
	Pull        *Pull
	Author      *Account
	State, Body string
	Commit      *gitstore.Commit
	Submitted   time.Time
	Comments    []*ReviewComment

	reviewed *gitstore.Commit // Commit, before any force-push moved it
}

// AddReview submits a review of commitID, or of the head if that is "". It answers a request to its author.
func (p *Pull) AddReview(by *Account, event, body, commitID string, comments ...NewReviewComment) (*Review, error) {
	state := map[string]string{"APPROVE": Approved, "REQUEST_CHANGES": ChangesRequested, "COMMENT": Commented}[event]
	commit := p.Repo.Git.Objects.Commit(cmp.Or(commitID, p.Head.SHA))
	switch {
	case event == "":
		return nil, Refuse(http.StatusNotImplemented, "The twin has no pending reviews: give an event")
	case state == "":
		return nil, Invalid("PullRequestReview", "event", "")
	case commit == nil:
		return nil, unprocessableNote("The commitOID is not part of the pull request")
	case by == p.Author && state == Approved:
		return nil, unprocessableNote("Review Can not approve your own pull request")
	case by == p.Author && state == ChangesRequested:
		return nil, unprocessableNote("Review Can not request changes on your own pull request")
	case state != Approved && strings.TrimSpace(body) == "" && len(comments) == 0:
		return nil, unprocessableNote("Review You need to leave a comment indicating the requested changes.")
	}
	for _, comment := range comments {
		if err := p.checkReviewComment(comment); err != nil {
			return nil, err
		}
	}
	h := p.Repo.hub
	review := &Review{ID: h.nextID(), Pull: p, Author: by, State: state, Body: body, Commit: commit, Submitted: h.Now(), reviewed: commit}
	p.Reviews = append(p.Reviews, review)
	p.Requests = slices.DeleteFunc(p.Requests, func(r ReviewRequest) bool { return r.Reviewer == by })
	for _, comment := range comments {
		review.addComment(comment)
	}
	p.announce(Event{Name: "pull_request_review", Action: "submitted", Sender: by, Review: review})
	return review, nil
}

// DismissReview withdraws an approval or a request for changes.
func (p *Pull) DismissReview(by *Account, id int64) (*Review, error) {
	review := find(p.Reviews, func(v *Review) bool { return v.ID == id })
	if review == nil {
		return nil, ErrNotFound
	}
	if review.State != Approved && review.State != ChangesRequested {
		return nil, unprocessableNote(fmt.Sprintf("Can not dismiss a %s pull request review", strings.ToLower(review.State)))
	}
	review.State = Dismissed
	p.announce(Event{Name: "pull_request_review", Action: "dismissed", Sender: by, Review: review})
	return review, nil
}

func (p *Pull) dismissStaleReviews(by *Account) {
	if !slices.ContainsFunc(parameters[ReviewRule](p.Repo.branchRules(p.BaseRef)), func(r *ReviewRule) bool { return r.DismissStale }) {
		return
	}
	for _, review := range p.Reviews {
		if review.State == Approved {
			review.State = Dismissed
			p.announce(Event{Name: "pull_request_review", Action: "dismissed", Sender: by, Review: review})
		}
	}
}

// moveApprovals makes the approvals of commits that a force-push dropped name the new head, as GitHub may.
func (p *Pull) moveApprovals() {
	for _, review := range p.Reviews {
		if review.State == Approved && !p.Head.Contains(review.Commit) {
			review.Commit = p.Head
		}
	}
}

// counted lists the reviews in one state that rules count: each writer's latest, comments aside.
func (p *Pull) counted(state string) []*Review {
	verdicts := slices.DeleteFunc(slices.Clone(p.Reviews), func(v *Review) bool { return v.State == Commented })
	latest := latestBy(verdicts, func(v *Review) *Account { return v.Author })
	return slices.DeleteFunc(latest, func(v *Review) bool { return v.State != state || p.Repo.RoleOf(v.Author) < RoleWrite })
}

// unmetReviews is GitHub's sentence about the reviews that p lacks, or "".
func (p *Pull) unmetReviews(rules []Rule) string {
	approvals := p.counted(Approved)
	coversLastPush := func(v *Review) bool { return v.reviewed == p.Head && v.Author != p.lastPusher() }
	for _, rule := range parameters[ReviewRule](rules) {
		switch {
		case len(p.counted(ChangesRequested)) > 0:
			return "Changes requested by reviewers with write access."
		case len(approvals) < rule.Approvals && rule.Approvals == 1:
			return "At least 1 approving review is required by reviewers with write access."
		case len(approvals) < rule.Approvals:
			return fmt.Sprintf("At least %d approving reviews are required by reviewers with write access.", rule.Approvals)
		case rule.LastPushApproval && !slices.ContainsFunc(approvals, coversLastPush):
			return "New changes require approval from someone other than the last pusher."
		}
	}
	return ""
}

// ReviewDecision is GraphQL's reviewDecision, or "" where no rule asks for a review.
func (p *Pull) ReviewDecision() string {
	rules := p.Repo.branchRules(p.BaseRef)
	switch unmet := p.unmetReviews(rules) != ""; {
	case unmet && len(p.counted(ChangesRequested)) > 0:
		return ChangesRequested
	case unmet:
		return "REVIEW_REQUIRED"
	case slices.ContainsFunc(parameters[ReviewRule](rules), func(r *ReviewRule) bool { return r.Approvals > 0 || r.LastPushApproval }):
		return Approved
	}
	return ""
}
