package hub

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

func (n *network) advanceQueues() {
	for _, r := range n.repos {
		for _, branch := range slices.Sorted(maps.Keys(r.Queues)) {
			for moved := true; moved && len(r.Queues[branch]) > 0; {
				moved = r.stepQueue(branch)
			}
		}
	}
}

// stepQueue builds what is missing, and reports whether an entry then left.
func (r *Repo) stepQueue(branch string) bool {
	rule, entries, bot := r.QueueRule(branch), r.Queues[branch], r.hub.queueBot
	if rule == nil {
		entries[0].Pull.leaveQueue(bot, removedCleared)
		return true
	}
	base := r.Tip(branch)
	for i, e := range entries {
		if e.Base != base {
			e.destroyGroup("invalidated")
		}
		if e.Group == nil && i < rule.MaxToBuild {
			if err := e.buildGroup(base, rule); errors.Is(err, gitstore.ErrConflict) {
				e.Pull.leaveQueue(bot, removedConflict)
				return true
			} else if err != nil {
				e.Pull.leaveQueue(bot, removedInvalid)
				return true
			}
		}
		base = e.Group
	}
	built := entries[:min(len(entries), rule.MaxToBuild)]
	return r.ejectOne(built, rule) || r.landBatch(built, rule)
}

// ejectOne removes the first entry that has failed or run out of time. Under
// HEADGREEN an entry stays while one behind it may still pass, and so merge it.
func (r *Repo) ejectOne(entries []*QueueEntry, rule *QueueRule) bool {
	late := func(e *QueueEntry) bool {
		return !r.hub.Now().Before(e.built.Add(time.Duration(rule.TimeoutMinutes) * time.Minute))
	}
	mayPass := func(e *QueueEntry) bool { return e.checks() == checkPassed || e.checks() != checkFailing && !late(e) }
	for i, e := range entries {
		carriers := entries[i:max(i, min(len(entries), rule.MaxToMerge))]
		if mayPass(e) || rule.Grouping == "HEADGREEN" && slices.ContainsFunc(carriers, mayPass) {
			continue
		}
		if e.checks() == checkFailing {
			e.Pull.leaveQueue(r.hub.queueBot, removedFailed)
		} else {
			e.Pull.leaveQueue(r.hub.queueBot, removedTimedOut)
		}
		return true
	}
	return false
}

func (r *Repo) landBatch(entries []*QueueEntry, rule *QueueRule) bool {
	ready := 0
	for i, e := range entries[:min(len(entries), rule.MaxToMerge)] {
		if e.checks() == checkPassed && (ready == i || rule.Grouping == "HEADGREEN") {
			ready = i + 1
		}
	}
	waited := !r.hub.Now().Before(entries[0].Enqueued.Add(time.Duration(rule.WaitMinutes) * time.Minute))
	if ready == 0 || ready < rule.MinToMerge && !waited {
		return false
	}
	for _, e := range entries[:ready] {
		// Landing one entry can merge another that shares its commits.
		if e.Group == nil || e.Base != r.Tip(e.Pull.BaseRef) || e.Pull.land(e.Enqueuer, e.Group) != nil {
			break
		}
	}
	return true
}
