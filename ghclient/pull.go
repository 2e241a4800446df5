package ghclient

import "time"

// Actor is a person or a bot. A deleted account is the zero Actor.
type Actor struct {
	// Login is spelled as REST and webhooks spell it: a bot's ends in "[bot]".
	Login string
	IsBot bool
}

// PullState says whether a pull request is open, closed without merging, or merged.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "OPEN"
	PullClosed PullState = "CLOSED"
	PullMerged PullState = "MERGED"
)

// PullSummary is a pull request as lists give it. A time that does not apply is zero.
type PullSummary struct {
	NodeID     string
	Number     int
	Title      string
	Body       string
	URL        string
	State      PullState
	Draft      bool
	Author     Actor
	HeadSHA    string
	HeadBranch string
	BaseBranch string
	// FromFork stays true after the fork is deleted.
	FromFork bool
	Labels   []string
	// Reviews are the submitted ones, oldest first.
	Reviews   []Review
	CreatedAt time.Time
	ClosedAt  time.Time
	MergedAt  time.Time
	MergedBy  Actor
	// MergeCommit is the merge commit, the squashed commit or the last rebased one. It is empty until the merge.
	MergeCommit string
	// QueueEnabled says that the base branch has a merge queue.
	QueueEnabled bool
	InQueue      bool
}

// Pull is everything that the gate reads about one pull request.
type Pull struct {
	PullSummary
	// Comments and QueueEvents run oldest first.
	Comments    []Comment
	QueueEvents []QueueEvent
	// RetargetedAt is when the base branch was last changed, if ever.
	RetargetedAt time.Time
	// ForcePushedAt and ForcePushedBy describe the last force-push to the head, if any. One can make an earlier
	// review name the new head, so that only its time shows what it is about.
	ForcePushedAt time.Time
	ForcePushedBy Actor
	// ReviewRequests counts the people and teams who have not answered. [Client.RequestedReviewers] names them.
	ReviewRequests    int
	UnresolvedThreads int
	ReviewDecision    ReviewDecision
	Assignees         []string
	// HeadRepo holds the head branch. It is zero if that repository was deleted.
	HeadRepo   Repo
	Repository Repository
	// Viewer is the login that the client's token acts as.
	Viewer string
	// Statuses are those of the head, if they were asked for. They may be only the latest of each context.
	Statuses Statuses
	// OpenHeads is nil if the repository has over 100 open pull requests, and in a list.
	OpenHeads Heads
	// Partial marks an entry of a list that could not be read whole. Only its number, head and base can be relied on.
	Partial bool
}

// PullBase is an open pull request and the branch that it targets.
type PullBase struct {
	Number     int
	BaseBranch string
}

// Heads lists all the open pull requests of a repository by their head commits, oldest first.
type Heads map[string][]PullBase

// ReviewDecision is how a pull request stands with the reviews that its base branch requires. It is empty where
// GitHub has no view, which does not prove that no rule asks for a review: see [Rules].
type ReviewDecision string

// The review decisions.
const (
	ReviewDecisionRequired         ReviewDecision = "REVIEW_REQUIRED"
	ReviewDecisionChangesRequested ReviewDecision = "CHANGES_REQUESTED"
	ReviewDecisionApproved         ReviewDecision = "APPROVED"
)

// Repository describes a repository as it is now.
type Repository struct {
	// Repo is the current name, which differs from the one asked for after a rename.
	Repo Repo
	// ID survives renames and transfers.
	ID            int64
	DefaultBranch string
}

// ReviewState is what a review concluded.
type ReviewState string

// The states of a submitted review.
const (
	ReviewApproved         ReviewState = "APPROVED"
	ReviewChangesRequested ReviewState = "CHANGES_REQUESTED"
	ReviewCommented        ReviewState = "COMMENTED"
	ReviewDismissed        ReviewState = "DISMISSED"
)

// Review is a submitted review.
type Review struct {
	Author Actor
	State  ReviewState
	// CommitSHA is the commit that was reviewed. It is empty if GitHub no longer has it. See [Pull.ForcePushedAt].
	CommitSHA   string
	SubmittedAt time.Time
	// ByWriter says that its author can push to the repository now.
	ByWriter bool
}

// Comment is a comment in a pull request's conversation.
type Comment struct {
	ID     int64
	Author Actor
	// Mine says that the client's own identity wrote it. Anyone with write access may have edited it since.
	Mine      bool
	Body      string
	CreatedAt time.Time
	Edited    bool
}

// QueueAction says which way a pull request moved.
type QueueAction string

// The actions of a [QueueEvent].
const (
	QueueAdded   QueueAction = "added"
	QueueRemoved QueueAction = "removed"
)

// QueueEvent records a pull request entering or leaving the merge queue.
type QueueEvent struct {
	Action QueueAction
	Actor  Actor
	At     time.Time
}
