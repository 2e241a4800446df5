package hub

import (
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// TimelineKind is a kind of timeline item, by its GraphQL names.
type TimelineKind struct{ ItemType, TypeName string }

// The kinds of timeline item.
var (
	Enqueued    = TimelineKind{"ADDED_TO_MERGE_QUEUE_EVENT", "AddedToMergeQueueEvent"}
	Dequeued    = TimelineKind{"REMOVED_FROM_MERGE_QUEUE_EVENT", "RemovedFromMergeQueueEvent"}
	Retargeted  = TimelineKind{"BASE_REF_CHANGED_EVENT", "BaseRefChangedEvent"}
	ForcePushed = TimelineKind{"HEAD_REF_FORCE_PUSHED_EVENT", "HeadRefForcePushedEvent"}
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
