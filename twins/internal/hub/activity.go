package hub

import (
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// Activity is one move of a branch.
type Activity struct {
	ID int64
	RefUpdate
	// Type is GitHub's activity_type.
	Type  string
	Actor *Account
	At    time.Time
}

func (r *Repo) recordActivity(by *Account, u RefUpdate) {
	lands := func(p *Pull) bool {
		return p.Merged() && p.MergeCommit.SHA == u.New && "refs/heads/"+p.BaseRef == u.Ref
	}
	kind := "push"
	switch {
	case u.Old == "":
		kind = "branch_creation"
	case u.New == "":
		kind = "branch_deletion"
	case r.Forced(u):
		kind = "force_push"
	case slices.ContainsFunc(r.Pulls, lands):
		kind = "pr_merge"
	}
	r.Activity = slices.Insert(r.Activity, 0, &Activity{ID: r.hub.nextID(), RefUpdate: u, Type: kind, Actor: by, At: r.hub.Now()})
}

// lastPusher is who moved p's branch last. A branch that came with its fork counts as the author's.
func (p *Pull) lastPusher() *Account {
	if last := find(p.HeadRepo.Activity, func(a *Activity) bool { return a.Ref == "refs/heads/"+p.HeadRef }); last != nil {
		return last.Actor
	}
	return p.Author
}

// TimelineKind is a kind of timeline item, by its GraphQL names.
type TimelineKind struct{ ItemType, TypeName string }

// The kinds of timeline item.
var (
	Enqueued    = TimelineKind{"ADDED_TO_MERGE_QUEUE_EVENT", "AddedToMergeQueueEvent"}
	Dequeued    = TimelineKind{"REMOVED_FROM_MERGE_QUEUE_EVENT", "RemovedFromMergeQueueEvent"}
	Retargeted  = TimelineKind{"BASE_REF_CHANGED_EVENT", "BaseRefChangedEvent"}
	ForcePushed = TimelineKind{"HEAD_REF_FORCE_PUSHED_EVENT", "HeadRefForcePushedEvent"}
	Readied     = TimelineKind{"READY_FOR_REVIEW_EVENT", "ReadyForReviewEvent"}
)

// TimelineItem is something that happened to a pull request.
type TimelineItem struct {
	Kind  TimelineKind
	ID    int64
	Actor *Account
	At    time.Time
	// Head is the head that left the queue, or that a force-push replaced.
	Head *gitstore.Commit
	// Reason is why it left the queue.
	Reason string
}

func (p *Pull) record(item TimelineItem) {
	item.ID, item.At = p.Repo.hub.nextID(), p.Repo.hub.Now()
	p.Timeline = append(p.Timeline, item)
}
