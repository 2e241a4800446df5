package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func waitingFor(format string, args ...any) *report.Merge {
	return &report.Merge{Action: report.MergeWaiting, Reason: "it is waiting for " + fmt.Sprintf(format, args...)}
}

func notMerging(format string, args ...any) *report.Merge {
	return &report.Merge{Action: report.MergeNone, Reason: fmt.Sprintf(format, args...)}
}

// heldByPull returns what the pull request's own state says against merging, or nil.
func (r *pullRun) heldByPull(ctx context.Context) (*report.Merge, error) {
	pull := r.pull
	switch {
	case pull.HeadSHA != r.change.Head:
		return notMerging("the head has moved to %s", report.Short(pull.HeadSHA)), nil
	case pull.BaseBranch != r.change.Base:
		return notMerging("the base has changed"), nil
	case pull.State == ghclient.PullMerged:
		return notMerging("it has already been merged"), nil
	case pull.State != ghclient.PullOpen:
		return notMerging("it has been closed"), nil
	case r.session.judge.Rules.Unconfigured != nil || !r.session.merges():
		return notMerging("the rules have changed, and no longer ask for a merge"), nil
	}
	if n := len(pull.QueueEvents); n > 0 && !pull.InQueue {
		if last := pull.QueueEvents[n-1]; last.Action == ghclient.QueueRemoved && !last.Actor.IsBot {
			return notMerging("a person took it out of the queue, so only a person puts it back"), nil
		}
	}
	return r.session.heldByPeople(ctx, pull)
}

// heldByRepository returns what the base branch, its rules or other checks say against merging, or nil.
func (r *pullRun) heldByRepository(ctx context.Context) (*report.Merge, error) {
	if !r.pull.QueueEnabled && r.session.judge.Rules.Config.CI.MergeMethod == "" {
		return notMerging("the base branch has no merge queue, and merge_method is not set in [ci]"), nil
	}
	if empty, err := change.IsEmpty(ctx, r.session.judge.Clone.Repo, r.change.BaseTip, r.change.Head); empty || err != nil {
		const reason = "it would change nothing: its diff is empty, or has already landed on %s; push a change, or close it"
		return notMerging(reason, r.change.Base), err
	}
	rules, err := r.gate.github.Rules(ctx, r.gate.repo, r.change.Base)
	if err != nil {
		return nil, err
	}
	checks, err := r.session.checksNotPassed(ctx, r.pull, rules.RequiredChecks)
	if held := heldByChecks(checks); held != nil || err != nil {
		return held, err
	}
	return r.heldByRules(ctx, rules)
}

// heldByPeople returns what people or their bots have said against merging now, or nil.
func (s *Session) heldByPeople(ctx context.Context, pull ghclient.Pull) (*report.Merge, error) {
	if pull.Draft {
		return notMerging("it is a draft"), nil
	}
	reviews, err := s.gate.writersReviews(ctx, pull)
	if err != nil {
		return nil, err
	}
	if login, objected := status.Objector(reviews); objected {
		return notMerging("%s has asked for changes", login), nil
	}
	if hold.ByTitle(pull.Title) {
		return waitingFor("a title that does not say WIP or do not merge"), nil
	}
	if label, found := hold.ByLabel(pull.Labels); found {
		return waitingFor("the label %q to be removed", label), nil
	}
	if pull.ReviewRequests > 0 {
		// The names only explain the wait, which the count has settled.
		names, err := s.gate.github.RequestedReviewers(ctx, s.gate.repo, pull.Number)
		if err != nil || len(names) == 0 {
			return waitingFor("%s", decide.Count(pull.ReviewRequests, "requested review")), nil
		}
		return waitingFor("the review requested from %s", decide.Some(names)), nil
	}
	if pull.UnresolvedThreads > 0 {
		return waitingFor("%s to be resolved", decide.Count(pull.UnresolvedThreads, "review thread")), nil
	}
	return nil, nil
}

// queuedByGate reports whether the pull request is in the queue on the gate's word, and not a person's.
func queuedByGate(pull ghclient.Pull) bool {
	n := len(pull.QueueEvents)
	return pull.InQueue && n > 0 && pull.QueueEvents[n-1].Action == ghclient.QueueAdded && pull.QueueEvents[n-1].Actor.Login == pull.Viewer
}

// heldInQueue returns what has come to stand against a pull request since the gate queued it, or nil.
func (s *Session) heldInQueue(ctx context.Context, pull ghclient.Pull) (*report.Merge, error) {
	if !queuedByGate(pull) {
		return nil, nil
	}
	if held, err := s.heldByPeople(ctx, pull); held != nil || err != nil {
		return held, err
	}
	checks, err := s.checksNotPassed(ctx, pull, nil)
	// Joining the queue can itself start checks, so only a failure counts here.
	return heldByChecks(slices.DeleteFunc(checks, func(c hold.Check) bool { return c.State != hold.Failed })), err
}

// ReportPrefix and a status's name make the name of the App's check run. The two must
// differ, since a required check has to pass under every kind that has its name.
const ReportPrefix = "Report for "

// checksNotPassed reads the statuses and check runs of a pull request's head, and returns those that a merge waits for.
func (s *Session) checksNotPassed(ctx context.Context, pull ghclient.Pull, required []ghclient.RequiredCheck) ([]hold.Check, error) {
	checks := hold.Checks{Required: required, Ignored: s.judge.Rules.Config.CI.IgnoreChecks, OwnStatus: s.isOwnStatus}
	var err error
	if checks.Statuses, err = s.gate.github.Statuses(ctx, s.gate.repo, pull.HeadSHA); err != nil {
		return nil, err
	}
	if checks.Runs, err = s.gate.github.CheckRuns(ctx, s.gate.repo, pull.HeadSHA); err != nil {
		return nil, err
	}
	if checks.Apps, err = s.gate.appsBehind(ctx, checks.Statuses, required); err != nil {
		return nil, err
	}
	jobs := hold.Jobs{Current: s.gate.Options.Job, Runs: checks.Runs}
	if slices.ContainsFunc(checks.Runs, func(run ghclient.CheckRun) bool { return !run.Passed() }) {
		workflows, err := s.judge.Rules.Workflows(ctx)
		if err != nil {
			return nil, err
		}
		jobs.Known = workflow.Checks(workflows)
	}
	checks.OneJob = jobs.IsOneJob
	checks.OwnRun = func(run ghclient.CheckRun) bool {
		about, isReport := strings.CutPrefix(run.Name, ReportPrefix)
		return isReport && (s.isOwnContext(about) || isDefaultContext(about)) || jobs.IsOwn(run)
	}
	return checks.NotPassed(), nil
}

// isOwnContext reports whether a status's name is that of any service, on any base.
func (s *Session) isOwnContext(name string) bool {
	name, _, _ = strings.Cut(name, "@")
	return slices.ContainsFunc(s.allServices(), func(one config.Service) bool { return strings.EqualFold(one.StatusContext, name) })
}

// isDefaultContext covers what the gate posted before it had a config, or for a service that is gone.
func isDefaultContext(name string) bool {
	name, _, _ = strings.Cut(name, "@")
	return name == "sigil" || strings.HasPrefix(name, "sigil/")
}

func (s *Session) isOwnStatus(posted ghclient.Status) bool {
	return s.isOwnContext(posted.Context) || isDefaultContext(posted.Context) && status.KindOf(posted.Description) != status.KindForeign
}

// appsBehind looks up the bots that posted a status which the rules pin to an App.
func (g *Gate) appsBehind(ctx context.Context, statuses ghclient.Statuses, required []ghclient.RequiredCheck) (map[string]int64, error) {
	apps := map[string]int64{}
	for _, rule := range required {
		posted, _ := statuses.Latest(rule.Context)
		if _, known := apps[posted.Creator.Login]; known || rule.AppID == 0 || !posted.Creator.IsBot {
			continue
		}
		switch id, err := g.github.AppID(ctx, g.repo, posted.Creator.Login); {
		case err == nil:
			apps[posted.Creator.Login] = id
		case !errors.Is(err, ghclient.ErrNotFound):
			return nil, err
		}
	}
	return apps, nil
}

// heldByChecks names the checks that have not passed, or returns nil if there are none.
func heldByChecks(checks []hold.Check) *report.Merge {
	var names []string
	next := "a later event or sweep will finish the merge"
	for _, check := range checks {
		switch {
		case check.State != hold.Failed:
		case check.Required:
			reason := fmt.Sprintf("GitHub refused: %.100s is required, and has failed; the merge goes on once it passes", check.Name)
			return &report.Merge{Action: report.MergeFailed, Reason: reason}
		default:
			next = "re-run what failed, or list it in [ci] ignore_checks"
		}
		names = append(names, fmt.Sprintf("%.100s (%s)", check.Name, check.State))
	}
	if len(names) == 0 {
		return nil
	}
	return waitingFor("other checks: %s; %s", decide.Some(names), next)
}
