package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// Pull is a pull request.
type Pull struct {
	ID               int64
	Number           int
	Repo, HeadRepo   *Repo
	Author           *Account
	Title, Body      string
	Draft            bool
	BaseRef, HeadRef string
	// Base and Head follow their branches while the pull request is open.
	Base, Head               *gitstore.Commit
	Created, Updated, Closed time.Time
	MergedBy                 *Account
	MergeCommit              *gitstore.Commit
	Labels                   []*Label
	Reviews                  []*Review
	Comments                 []*Comment
	Entry                    *QueueEntry // nil unless queued
	Timeline                 []TimelineItem
	Requests                 []ReviewRequest
	Assignees                []*Account
	Threads                  []*Thread
	// MergeabilityPending says that GitHub is still working out whether it can merge.
	MergeabilityPending bool
	// LastTestMerge is nil until TestMerge is called, and after a conflict.
	LastTestMerge *gitstore.Commit

	landedOn           *gitstore.Commit // the base's tip just before the merge
	changes            []gitstore.Change
	mergedAs, diffedAs [2]*gitstore.Commit // the base and head that LastTestMerge and changes are for
}

// Open reports whether p is neither closed nor merged.
func (p *Pull) Open() bool { return p.Closed.IsZero() }

// Merged reports whether p was merged.
func (p *Pull) Merged() bool { return p.MergeCommit != nil }

// NodeID is the pull request's GraphQL id.
func (p *Pull) NodeID() string { return NodeID("PR", p.Repo.ID, int64(p.Number)) }

// HeadLabel is OWNER:BRANCH.
func (p *Pull) HeadLabel() string { return p.HeadRepo.Owner.Login + ":" + p.HeadRef }

func (p *Pull) ref(kind string) string { return fmt.Sprintf("refs/pull/%d/%s", p.Number, kind) }

// Pull returns the pull request with that number.
func (r *Repo) Pull(number int) (*Pull, error) {
	if number < 1 || number > len(r.Pulls) {
		return nil, ErrNotFound
	}
	return r.Pulls[number-1], nil
}

// NewPull is a request to open a pull request. Head is BRANCH or OWNER:BRANCH.
type NewPull struct {
	Title, Body, Head, Base string
	Draft                   bool
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(author *Account, n NewPull) (*Pull, error) {
	now := r.hub.Now()
	p := &Pull{
		ID: r.hub.nextID(), Number: len(r.Pulls) + 1, Repo: r, HeadRepo: r, HeadRef: n.Head, BaseRef: n.Base,
		Author: author, Title: n.Title, Body: n.Body, Draft: n.Draft, Created: now,
	}
	if owner, branch, qualified := strings.Cut(n.Head, ":"); qualified {
		p.HeadRepo, p.HeadRef = r.forkOf(owner), branch
	}
	if err := checkText(n.Title, n.Body); err != nil {
		return nil, err
	}
	if err := p.attach(n.Base); err != nil {
		return nil, err
	}
	r.Pulls = append(r.Pulls, p)
	p.announce(Event{Action: "opened", Sender: author})
	return p, nil
}

func checkText(title, body string) error {
	switch {
	case strings.TrimSpace(title) == "":
		return Invalid("PullRequest", "title", "")
	case utf8.RuneCountInString(title) > 256:
		return Invalid("PullRequest", "title", "title is too long (maximum is 256 characters)")
	}
	return checkBodyLength("PullRequest", body)
}

// attach points p at the tips of its head and of baseRef, if GitHub would.
func (p *Pull) attach(baseRef string) error {
	if p.HeadRepo == nil || p.HeadRepo.Tip(p.HeadRef) == nil {
		return Invalid("PullRequest", "head", "")
	}
	base, head := p.Repo.Tip(baseRef), p.HeadRepo.Tip(p.HeadRef)
	duplicate := func(other *Pull) bool {
		return other != p && other.Open() && other.HeadRepo == p.HeadRepo && other.HeadRef == p.HeadRef && other.BaseRef == baseRef
	}
	switch {
	case base == nil:
		return Invalid("PullRequest", "base", "")
	case slices.ContainsFunc(p.Repo.Pulls, duplicate):
		return Invalid("PullRequest", "", fmt.Sprintf("A pull request already exists for %s.", p.HeadLabel()))
	case base.Contains(head):
		return Invalid("PullRequest", "", fmt.Sprintf("No commits between %s and %s", baseRef, p.HeadRef))
	case !gitstore.Related(base, head):
		return Invalid("PullRequest", "", fmt.Sprintf("The %s branch has no history in common with %s", p.HeadRef, baseRef))
	}
	if baseRef != p.BaseRef {
		p.leaveQueue(p.Repo.hub.queueBot, removedUnknown)
	}
	p.BaseRef, p.Base, p.Head = baseRef, base, head
	return p.Repo.Git.Set(p.ref("head"), head.SHA)
}

// announce records a change to p and sends its event, which is pull_request unless it has a name.
func (p *Pull) announce(e Event) {
	p.Updated = p.Repo.hub.Now()
	e.Name, e.Pull = cmp.Or(e.Name, "pull_request"), p
	p.Repo.emit(e)
}

// Edit sets the title, the body and the base branch.
func (p *Pull) Edit(by *Account, title, body, baseRef string) error {
	if err := checkText(title, body); err != nil {
		return err
	}
	former := map[string]string{}
	if baseRef != p.BaseRef {
		if !p.Open() {
			return Invalid("PullRequest", "base", "Cannot change the base branch of a closed pull request.")
		}
		former["base_ref"], former["base_sha"] = p.BaseRef, p.Base.SHA
		if err := p.attach(baseRef); err != nil {
			return err
		}
		p.record(TimelineItem{Kind: Retargeted, Actor: by})
	}
	if title != p.Title {
		former["title"], p.Title = p.Title, title
	}
	if body != p.Body {
		former["body"], p.Body = p.Body, body
	}
	if len(former) > 0 {
		p.announce(Event{Action: "edited", Sender: by, Former: former})
	}
	return nil
}

// SetOpen closes or reopens p.
func (p *Pull) SetOpen(by *Account, open bool) error {
	switch {
	case open == p.Open():
		return nil
	case !open:
		return p.close(by)
	case p.Merged():
		return Invalid("PullRequest", "state", "state cannot be changed. The pull request has been merged.")
	}
	if err := p.attach(p.BaseRef); err != nil {
		return err
	}
	p.Closed = time.Time{}
	p.announce(Event{Action: "reopened", Sender: by})
	return nil
}

func (p *Pull) close(by *Account) error {
	p.leaveQueue(by, removedManually)
	p.Closed, p.mergedAs = p.Repo.hub.Now(), [2]*gitstore.Commit{}
	p.announce(Event{Action: "closed", Sender: by})
	return p.Repo.Git.Set(p.ref("merge"), "")
}

// SetDraft converts p to a draft, or marks it ready.
func (p *Pull) SetDraft(by *Account, draft bool) error {
	switch {
	case !p.Open():
		return Unprocessable("Pull request is closed")
	case draft == p.Draft:
	case draft:
		p.Draft = true
		p.leaveQueue(by, removedManually)
		p.announce(Event{Action: "converted_to_draft", Sender: by})
	default:
		p.Draft = false
		p.record(TimelineItem{Kind: Readied, Actor: by})
		p.announce(Event{Action: "ready_for_review", Sender: by})
	}
	return nil
}
