package gate

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Plan is the pull requests of a survey that need a refresh, in an order that lets
// sweeps which are cut short starve nobody, though they remember nothing of each other.
type Plan struct {
	// Queued are in a merge queue, and go before its groups, which rest on them.
	Queued []ghclient.PullSummary
	// Due starts with the commands, the corrections and the greens in doubt. Then come the verdicts, of which
	// those that have waited longest go first, in turns with the tries.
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
	// taskTry is what can fail without a trace, and so be due in every sweep, as a merge can.
	taskTry
	taskNone
)

// fewTries is how many go oldest first. More start at a random one, so that those which always fail cannot use up every sweep.
const fewTries = 20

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
		if pull.Partial {
			next = taskTry
		} else if r, err := v.session.newPullRun(ctx, pull); err == nil && view != nil {
			var held *report.Merge
			if next, held = r.nextTask(ctx, view); held != nil {
				plan.Held = append(plan.Held, HeldMerge{pull.Number, *held})
			}
			waitingSince[pull.Number] = r.lastServed(ctx, view)
		}
		byTask[next] = append(byTask[next], pull.PullSummary)
	}
	verdicts, tries := byTask[taskVerdict], byTask[taskTry]
	slices.SortStableFunc(verdicts, func(a, b ghclient.PullSummary) int { return waitingSince[a.Number].Compare(waitingSince[b.Number]) })
	if len(tries) > fewTries {
		start := rand.IntN(len(tries))
		tries = slices.Concat(tries[start:], tries[:start])
	}
	plan.Due = slices.Concat(byTask[taskUrgent], inTurns(tries, verdicts))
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
	commands, refusals := unanswered(r.pull)
	if len(commands) > 0 && refusals < maxRefusals {
		return taskUrgent, nil
	}
	next, allowed := taskNone, true
	for _, service := range r.session.services {
		forService, allows := r.taskFor(ctx, view, service)
		next, allowed = min(next, forService), allowed && allows
	}
	if len(commands) > 0 {
		next = min(next, taskTry) // one that is refused gets no more replies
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
		return taskTry, nil
	}
	return taskNone, held
}

// taskFor says what one service's status needs, and whether the service leaves the pull request free to merge.
func (r *pullRun) taskFor(ctx context.Context, view *ledger.View, service config.Service) (_ task, allows bool) {
	posted, found := r.statuses.posted.Latest(r.session.contextFor(service, r.change.Base))
	said := status.Read(posted.Description)
	switch {
	case said.Kind == status.KindUsedUp && posted.State == ghclient.StatusFailure:
		return taskNone, false
	case !found, posted.State == ghclient.StatusPending, said.Failed && !r.isRecorded(ctx, view, service, posted):
		// No run has got through with this head. Its commits are left to its own, which in the App cannot take the sweep down with it.
		return urgentIfGreen(posted), false
	}
	switch now, err := r.standing(ctx, view, service); {
	case err != nil, now.need == needsVerdict:
		return urgentIfGreen(posted), false
	case now.need == needsCorrection:
		return taskUrgent, false
	default:
		return taskNone, now.allows()
	}
}

// urgentIfGreen is the task of a status that is due a verdict.
func urgentIfGreen(posted ghclient.Status) task {
	if posted.State == ghclient.StatusSuccess {
		return taskUrgent
	}
	return taskVerdict
}

// isRecorded reports whether a status has the words of the head's latest decision.
func (r *pullRun) isRecorded(ctx context.Context, view *ledger.View, service config.Service, posted ghclient.Status) bool {
	entries, err := view.Pull(ctx, service.Name, r.pull.Number)
	latest := history.LatestDecision(entries, r.change.Head, r.change.Base)
	return err == nil && latest != nil && ghclient.FitDescription(latest.Description) == posted.Description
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
