package hub

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// RefUpdate moves a ref. Old is "" for a new ref, and New for a deletion.
type RefUpdate struct{ Ref, Old, New string }

// Rejection is why a ref did not move. The zero value means that it did.
type Rejection struct {
	// Reason is what git prints in brackets; Detail goes on "remote:" lines.
	Reason, Detail string
}

// Push applies the updates that the rules allow, whose objects must already be
// stored, and returns a Rejection for each.
func (r *Repo) Push(a Actor, updates []RefUpdate, atomic bool) ([]Rejection, error) {
	rejections := make([]Rejection, len(updates))
	for i, u := range updates {
		rejections[i] = r.checkUpdate(a, u)
	}
	failed := slices.ContainsFunc(rejections, func(r Rejection) bool { return r.Reason != "" })
	first := len(r.Git.Names()) == 0
	for i, u := range updates {
		switch {
		case rejections[i].Reason != "":
		case atomic && failed:
			rejections[i].Reason = "atomic transaction failed"
		default:
			if err := r.moveRef(a.Account, u.Ref, u.New); err != nil {
				return nil, err
			}
		}
	}
	// The first branch that a repository receives becomes its default.
	if branches := r.Git.Branches(); first && len(branches) > 0 && r.Git.Branch(r.DefaultBranch) == "" {
		return rejections, r.SetDefaultBranch(branches[0])
	}
	return rejections, nil
}

func (r *Repo) checkUpdate(a Actor, u RefUpdate) Rejection {
	branch, isBranch := strings.CutPrefix(u.Ref, "refs/heads/")
	switch current := r.Git.Get(u.Ref); {
	case !gitstore.ValidName(u.Ref):
		return Rejection{Reason: "funny refname"}
	case strings.HasPrefix(u.Ref, "refs/pull/"):
		return Rejection{Reason: "deny updating a hidden ref"}
	case current != u.Old && u.Old == "":
		return Rejection{Reason: fmt.Sprintf("cannot lock ref '%s': reference already exists", u.Ref)}
	case current != u.Old:
		return Rejection{Reason: fmt.Sprintf("cannot lock ref '%s': is at %s but expected %s", u.Ref, current, u.Old)}
	case u.Old == "" && r.Git.Clashes(u.Ref):
		return Rejection{Reason: "directory file conflict"}
	case isBranch && u.New != "" && r.Git.Objects.Commit(u.New) == nil:
		return Rejection{Reason: "failed to update ref"}
	case isBranch && u.New == "" && branch == r.DefaultBranch:
		return Rejection{Reason: "refusing to delete the current branch: " + u.Ref}
	case isBranch && strings.HasPrefix(branch, queueBranchPrefix):
		return protectedBranch(u.Ref, "Cannot change this read-only branch.")
	case isBranch && slices.ContainsFunc(r.Pulls, func(p *Pull) bool { return p.Entry != nil && p.HeadRepo == r && p.HeadRef == branch }):
		return protectedBranch(u.Ref, "A pull request for this branch has been added to a merge queue. "+
			"Branches that are queued for merging cannot be updated. To modify this branch, dequeue the associated pull request.")
	}
	if broken := r.pushViolations(a, u); len(broken) > 0 {
		return Rejection{
			Reason: "push declined due to repository rule violations",
			Detail: fmt.Sprintf("error: GH013: Repository rule violations found for %s.\n\n- %s\n", u.Ref, strings.Join(broken, "\n\n- ")),
		}
	}
	return Rejection{}
}

func protectedBranch(ref, why string) Rejection {
	detail := fmt.Sprintf("error: GH006: Protected branch update failed for %s.\n\n- %s\n", ref, why)
	return Rejection{"protected branch hook declined", detail}
}

const (
	violationUpdate = "Cannot update this protected ref."
	violationQueue  = "Changes must be made through the merge queue"
)

func (r *Repo) pushViolations(a Actor, u RefUpdate) []string {
	rules := r.rulesBinding(a, u.Ref, false)
	moves := u.Old != "" && u.New != ""
	var broken []string
	for _, rule := range rules {
		switch {
		case rule.Type == "creation" && u.Old == "":
			broken = append(broken, "Cannot create ref due to creations being restricted.")
		case rule.Type == "deletion" && u.New == "":
			broken = append(broken, "Cannot delete this branch")
		case rule.Type == "update" && moves:
			broken = append(broken, violationUpdate)
		case rule.Type == "non_fast_forward" && r.Forced(u):
			broken = append(broken, "Cannot force-push to this branch")
		case rule.Type == "pull_request" && moves:
			broken = append(broken, "Changes must be made through a pull request.")
		case rule.Type == "merge_queue" && moves:
			broken = append(broken, violationQueue)
		}
	}
	if unmet := r.unmetChecks(requiredChecks(rules), u.New); moves && unmet != "" {
		broken = append(broken, unmet)
	}
	return broken
}

// Forced reports whether u drops commits from its ref.
func (r *Repo) Forced(u RefUpdate) bool {
	before, after := r.Git.Objects.Commit(u.Old), r.Git.Objects.Commit(u.New)
	return u.Old != "" && u.New != "" && (before == nil || after == nil || !after.Contains(before))
}

// moveRef sets a ref whatever the rules say, and has pull requests follow.
func (r *Repo) moveRef(by *Account, ref, sha string) error {
	u := RefUpdate{Ref: ref, Old: r.Git.Get(ref), New: sha}
	if u.Old == u.New {
		return nil
	}
	if err := r.Git.Set(ref, sha); err != nil {
		return err
	}
	r.Pushed = r.hub.Now()
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	if isBranch || strings.HasPrefix(ref, "refs/tags/") {
		r.emit(Event{Name: "push", Sender: by, Update: u})
	}
	if !isBranch {
		return nil
	}
	r.recordActivity(by, u)
	for _, repo := range r.network.repos {
		for _, p := range repo.Pulls {
			if p.Open() && (p.HeadRepo == r && p.HeadRef == branch || repo == r && p.BaseRef == branch) {
				if err := p.follow(by); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// follow brings an open pull request up to date with its two branches.
func (p *Pull) follow(by *Account) error {
	base, head := p.Repo.Tip(p.BaseRef), p.HeadRepo.Tip(p.HeadRef)
	if base == nil || head == nil {
		return p.close(by)
	}
	if base != p.Base && base.Contains(head) && !p.Base.Contains(head) {
		return p.markMerged(by, base)
	}
	p.Base = base
	if head == p.Head {
		return nil
	}
	u := RefUpdate{Old: p.Head.SHA, New: head.SHA}
	p.leaveQueue(p.Repo.hub.queueBot, removedUnknown)
	p.Head = head
	if err := p.Repo.Git.Set(p.ref("head"), head.SHA); err != nil {
		return err
	}
	p.dismissStaleReviews(by)
	if p.Repo.Forced(u) {
		p.record(TimelineItem{Kind: ForcePushed, Actor: by, Head: p.Repo.Git.Objects.Commit(u.Old)})
		p.moveApprovals()
	}
	p.announce(Event{Action: "synchronize", Sender: by, Update: u})
	if base.Contains(head) {
		return p.close(by) // nothing is left to merge
	}
	return nil
}
