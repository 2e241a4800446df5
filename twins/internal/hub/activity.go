package hub

import (
	"slices"
	"time"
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
