package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Plan is the pull requests of a survey that need a refresh. The order holds no state of its own,
// and whatever a sweep has served moves back in it, so that sweeps which are cut short starve nobody.
type Plan struct {
	// Queued are in a merge queue, and go before its groups, which rest on them.
	Queued []ghclient.PullSummary
	// Due starts with the commands, the corrections and the greens in doubt. Then come the verdicts that have
	// waited longest, in turns with the merges, which can fail without a trace.
	Due []ghclient.PullSummary
	// Held are the merges that wait, for a reason that has been published.
	Held []HeldMerge
}

// HeldMerge is an allowed pull request, and what keeps it from merging.
type HeldMerge struct {
	Number int
	Merge  report.Merge
}

// task is what one pull request needs most.
type task int

const (
	taskUrgent task = iota
	taskVerdict
	taskMerge
	taskNone
)

// Plan sorts out the open pull requests from the survey and the ledger. Any that it cannot tell about is due.
func (v *Survey) Plan(ctx context.Context) (plan Plan) {
	defer v.assumeWriters()()
	var view *ledger.View
	if j := v.session.judge; j.Rules.Unconfigured == nil && j.Identity != nil && v.Open() > 0 {
		view, _ = j.Ledger.Sync(ctx) // each refresh meets the same error, and takes its green away
	}
	byTask, waitingSince := map[task][]ghclient.PullSummary{}, map[int]time.Time{}
	for _, pull := range v.listed.Open {
		if pull.InQueue {
			plan.Queued = append(plan.Queued, pull.PullSummary)
			continue
		}
		next := taskUrgent
		if r, err := v.session.newPullRun(ctx, pull); err == nil && view != nil {
			var held *report.Merge
			if next, held = r.nextTask(ctx, view); held != nil {
				plan.Held = append(plan.Held, HeldMerge{pull.Number, *held})
			}
			waitingSince[pull.Number] = r.lastServed(ctx, view)
		}
		byTask[next] = append(byTask[next], pull.PullSummary)
	}
	verdicts, merges := byTask[taskVerdict], byTask[taskMerge]
	slices.SortStableFunc(verdicts, func(a, b ghclient.PullSummary) int { return waitingSince[a.Number].Compare(waitingSince[b.Number]) })
	plan.Due = slices.Concat(byTask[taskUrgent], inTurns(merges, verdicts))
	return plan
}

func inTurns[T any](first, second []T) (all []T) {
	both := min(len(first), len(second))
	for i := range both {
		all = append(all, first[i], second[i])
	}
	return slices.Concat(all, first[both:], second[both:])
}

// nextTask says what [Gate.Refresh] would do. If that is nothing because the merge is held, it returns why.
func (r *pullRun) nextTask(ctx context.Context, view *ledger.View) (task, *report.Merge) {
	if hasCommands(r.pull) {
		return taskUrgent, nil
	}
	// The commits of a new head are left to its own run, which in the App cannot take the sweep down with it.
	if r.session.isNew(r.pull) {
		return taskVerdict, nil
	}
	next, allowed := taskNone, true
	for _, service := range r.session.services {
		now, err := r.standing(ctx, view, service)
		state, _ := r.statuses.latest(r.session.contextFor(service, r.change.Base))
		switch {
		case now.need == needsCorrection, now.need == needsVerdict && state == ghclient.StatusSuccess:
			return taskUrgent, nil
		case now.need == needsVerdict, err != nil:
			next = taskVerdict
		}
		allowed = allowed && now.allows()
	}
	if next != taskNone || !allowed || !r.mayTryMerge() {
		return next, nil
	}
	held, err := r.heldByPull(ctx)
	if held == nil && err == nil {
		held, err = r.heldByRepository(ctx)
	}
	if held == nil || err != nil ||
		slices.ContainsFunc(r.session.services, func(s config.Service) bool { return r.mergeCommentOutdated(ctx, s, *held) }) {
		return taskMerge, nil
	}
	return taskNone, held
}

// isNew reports whether a pull request's head has none of the services' statuses.
func (s *Session) isNew(pull ghclient.Pull) bool {
	return !slices.ContainsFunc(s.services, func(service config.Service) bool {
		_, posted := pull.Statuses.Latest(s.contextFor(service, pull.BaseBranch))
		return posted
	})
}

// lastServed returns when the gate last decided on the pull request or posted on its head, or else when it was opened.
func (r *pullRun) lastServed(ctx context.Context, view *ledger.View) time.Time {
	times := []time.Time{r.pull.CreatedAt}
	for _, posted := range r.pull.Statuses {
		if status.KindOf(posted.Description) != status.KindForeign {
			times = append(times, posted.CreatedAt)
		}
	}
	decisions, _ := r.decisionsSince(ctx, view, time.Time{}) // only the order is at stake
	for _, decision := range decisions {
		times = append(times, decision.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// decisionsSince returns those of all the services on the pull request.
func (r *pullRun) decisionsSince(ctx context.Context, view *ledger.View, since time.Time) (decisions []ledger.Entry, _ error) {
	for _, service := range r.session.services {
		entries, err := view.Pull(ctx, service.Name, r.pull.Number)
		if err != nil {
			return nil, err
		}
		decisions = append(decisions, decisionsSince(entries, since)...)
	}
	return decisions, nil
}
