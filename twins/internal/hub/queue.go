package hub

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

const queueBranchPrefix = "gh-readonly-queue/"

// QueueEntry is a pull request's place in a merge queue.
type QueueEntry struct {
	ID       int64
	Pull     *Pull
	Enqueuer *Account
	Enqueued time.Time
	// Group is the commit under test, built on Base and kept at Ref; nil until built.
	Group, Base *gitstore.Commit
	Ref         string

	built  time.Time
	silent bool // a workflow's token starts no merge_group run
}

// removal is a reason to leave a queue, as the timeline and as webhooks spell it.
type removal struct{ timeline, webhook string }

var (
	removedManually = removal{"manual", "MANUAL"}
	removedMerged   = removal{"merged", "MERGE"}
	removedConflict = removal{"merge_conflict", "MERGE_CONFLICT"}
	removedFailed   = removal{"failed_checks", "CI_FAILURE"}
	removedTimedOut = removal{"checks_timed_out", "CI_TIMEOUT"}
	removedCleared  = removal{"queue_cleared", "QUEUE_CLEARED"}
	removedInvalid  = removal{"invalid_merge_commit", "INVALID_MERGE_COMMIT"}
	removedUnknown  = removal{"unknown", "UNKNOWN_REMOVAL_REASON"}
)

// Enqueue adds p to its base's queue. Like GitHub it refuses rather than waits.
func (p *Pull) Enqueue(a Actor, expectedHead string, jump bool) error {
	r := p.Repo
	testMerge, err := p.TestMerge()
	switch {
	case err != nil:
		return err
	case p.stacked():
		return Unprocessable("This pull request is part of a stack and must be enqueued using the asynchronous merge REST API")
	case r.QueueRule(p.BaseRef) == nil:
		return Unprocessable("No merge queue found for branch '%s'", p.BaseRef)
	case !p.Open():
		return Unprocessable("Pull request is closed")
	case expectedHead != "" && expectedHead != p.Head.SHA:
		return Unprocessable("Failed to add PR #%d: expected head oid does not match the current head oid", p.Number)
	case p.Entry != nil:
		return Unprocessable("Pull request is already in the queue")
	case p.Draft:
		return Unprocessable("Pull request is in draft")
	case p.MergeabilityPending:
		return Unprocessable("Pull request mergeability check has not yet completed")
	case testMerge == nil:
		return Unprocessable("Pull request has merge conflicts")
	}
	if broken := p.unmetRules(r.branchRules(p.BaseRef)); len(broken) > 0 {
		return Unprocessable("Pull request %s", strings.Join(broken, " "))
	}
	p.Entry = &QueueEntry{ID: r.hub.nextID(), Pull: p, Enqueuer: a.Account, Enqueued: r.hub.Now(), silent: a.App == r.hub.Actions}
	place := len(r.Queues[p.BaseRef])
	if jump {
		place = 0
	}
	r.Queues[p.BaseRef] = slices.Insert(r.Queues[p.BaseRef], place, p.Entry)
	p.record(TimelineItem{Kind: Enqueued, Actor: a.Account})
	p.announce(Event{Action: "enqueued", Sender: a.Account})
	return nil
}

// Dequeue takes p out of its queue.
func (p *Pull) Dequeue(by *Account) error {
	if p.Entry == nil {
		return Unprocessable("Failed to remove PR #%d '%s' from the merge queue: it is not in the queue", p.Number, p.Title)
	}
	p.leaveQueue(by, removedManually)
	return nil
}

func (p *Pull) leaveQueue(by *Account, why removal) {
	entry, r := p.Entry, p.Repo
	if entry == nil {
		return
	}
	if why == removedMerged {
		entry.destroyGroup("merged")
	} else {
		entry.destroyGroup("dequeued")
	}
	p.record(TimelineItem{Kind: Dequeued, Actor: by, Head: p.Head, Reason: why.timeline})
	p.Entry = nil
	r.Queues[p.BaseRef] = slices.DeleteFunc(slices.Clone(r.Queues[p.BaseRef]), func(e *QueueEntry) bool { return e == entry })
	p.announce(Event{Action: "dequeued", Sender: by, Reason: why.webhook})
}

func (e *QueueEntry) announce(action, reason string) {
	if !e.silent {
		e.Pull.Repo.emit(Event{Name: "merge_group", Action: action, Sender: e.Enqueuer, Entry: e, Reason: reason})
	}
}

func (e *QueueEntry) destroyGroup(reason string) {
	if e.Group == nil {
		return
	}
	r := e.Pull.Repo
	_ = r.moveRef(r.hub.queueBot, e.Ref, "") // a ref left behind blocks nothing
	e.announce("destroyed", reason)
	e.Group, e.Base, e.Ref = nil, nil, ""
}

func (e *QueueEntry) buildGroup(base *gitstore.Commit, rule *QueueRule) error {
	p, r := e.Pull, e.Pull.Repo
	group, err := p.buildOn(base, e.Enqueuer, MergeRequest{Method: MergeMethod(strings.ToLower(rule.Method))})
	if err != nil {
		return err
	}
	e.Group, e.Base, e.built = group, base, r.hub.Now()
	e.Ref = fmt.Sprintf("refs/heads/%s%s/pr-%d-%s", queueBranchPrefix, p.BaseRef, p.Number, base.SHA)
	if err := r.moveRef(r.hub.queueBot, e.Ref, group.SHA); err != nil {
		return err
	}
	e.announce("checks_requested", "")
	return nil
}

// State is GraphQL's MergeQueueEntryState.
func (e *QueueEntry) State() string {
	if e.Group == nil {
		return "QUEUED"
	}
	return entryWords[e.checks()]
}

// checks is the worst state of the required checks on the group commit.
func (e *QueueEntry) checks() checkState {
	r, worst := e.Pull.Repo, checkPassed
	for _, check := range r.RequiredChecks(e.Pull.BaseRef) {
		worst = max(worst, r.stateOf(check, e.Group.SHA))
	}
	return worst
}
