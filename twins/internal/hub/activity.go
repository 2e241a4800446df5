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

// Activity lists the moves of every branch, newest first.
func (r *Repo) Activity() []*Activity {
	all := slices.Clone(r.activity)
	slices.Reverse(all)
	return all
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
	r.activity = append(r.activity, &Activity{ID: r.hub.nextID(), RefUpdate: u, Type: kind, Actor: by, At: r.hub.Now()})
}

// lastPusher is who moved p's branch last. A branch that came with its fork counts as the author's.
func (p *Pull) lastPusher() *Account {
	if last := find(p.HeadRepo.Activity(), func(a *Activity) bool { return a.Ref == "refs/heads/"+p.HeadRef }); last != nil {
		return last.Actor
	}
	return p.Author
}
