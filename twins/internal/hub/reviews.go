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
}

// AddReview submits a review of commitID, or of the head if that is "".
func (p *Pull) AddReview(by *Account, event, body, commitID string) (*Review, error) {
	state := map[string]string{"APPROVE": Approved, "REQUEST_CHANGES": ChangesRequested, "COMMENT": Commented}[event]
	commit := p.Repo.Git.Objects().Commit(cmp.Or(commitID, p.Head.SHA))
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
	case state != Approved && strings.TrimSpace(body) == "":
		return nil, unprocessableNote("Review You need to leave a comment indicating the requested changes.")
	}
	h := p.Repo.hub
	review := &Review{ID: h.nextID(), Pull: p, Author: by, State: state, Body: body, Commit: commit, Submitted: h.Now()}
	p.Reviews = append(p.Reviews, review)
	review.announce("submitted", by)
	return review, nil
}

func (v *Review) announce(action string, by *Account) {
	v.Pull.Updated = v.Pull.Repo.hub.Now()
	v.Pull.Repo.emit(Event{Name: "pull_request_review", Action: action, Sender: by, Pull: v.Pull, Review: v})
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
	review.dismiss(by)
	return review, nil
}

func (v *Review) dismiss(by *Account) {
	v.State = Dismissed
	v.announce("dismissed", by)
}

func (p *Pull) dismissStaleReviews(by *Account) {
	if !slices.ContainsFunc(parameters[ReviewRule](p.Repo.branchRules(p.BaseRef)), func(r *ReviewRule) bool { return r.DismissStale }) {
		return
	}
	for _, review := range p.Reviews {
		if review.State == Approved {
			review.dismiss(by)
		}
	}
}

// Opinions lists each reviewer's standing approval or request for changes.
func (p *Pull) Opinions() []*Review {
	verdicts := slices.DeleteFunc(slices.Clone(p.Reviews), func(v *Review) bool { return v.State == Commented })
	latest := latestBy(verdicts, func(v *Review) *Account { return v.Author })
	return slices.DeleteFunc(latest, func(v *Review) bool { return v.State == Dismissed })
}

// unmetReviews is GitHub's sentence about the reviews that p lacks, or "".
func (p *Pull) unmetReviews(rules []Rule) string {
	tally := map[string]int{}
	for _, review := range p.Opinions() {
		if p.Repo.RoleOf(review.Author) >= RoleWrite {
			tally[review.State]++
		}
	}
	for _, rule := range parameters[ReviewRule](rules) {
		switch {
		case tally[ChangesRequested] > 0:
			return "Changes requested by reviewers with write access."
		case tally[Approved] >= rule.Approvals:
		case rule.Approvals == 1:
			return "At least 1 approving review is required by reviewers with write access."
		default:
			return fmt.Sprintf("At least %d approving reviews are required by reviewers with write access.", rule.Approvals)
		}
	}
	return ""
}
