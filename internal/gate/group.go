package gate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/standing"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var queueRef = regexp.MustCompile(`^(?:refs/heads/)?gh-readonly-queue/(.+)/pr-\d+-[0-9a-f]+$`)

// QueueBase returns the branch that a merge group's ref is headed for.
func QueueBase(ref string) (string, bool) {
	m := queueRef.FindStringSubmatch(ref)
	if m == nil {
		return "", false
	}
	return m[1], true
}

// groupRun is one commit of a merge queue: a pull request with all those ahead of it.
type groupRun struct {
	*Session
	change  judge.Change
	entries []ghclient.QueueEntry
	board   *board
}

// Group evaluates a merge group against its target's tip, and posts each
// selected service's status on the group's commit. A verdict that lets the
// group land is Green or has a Resolution.
func (g *Gate) Group(ctx context.Context, base, commit string) ([]report.Report, error) {
	// The queue is read before the tip: an entry that lands in between is then
	// still a member, rather than a change that nobody answers for.
	queue, queueErr := g.github.Queue(ctx, g.repo, base)
	s, err := g.Open(ctx, control.BranchRef(base))
	if err != nil {
		return nil, err
	}
	r := &groupRun{Session: s, change: judge.Change{Name: s.repo.String() + " merge group", Head: commit, Base: base, BaseTip: s.refs.Commits[control.BranchRef(base)], Merged: true}}
	r.entries = queue[:slices.IndexFunc(queue, func(e ghclient.QueueEntry) bool { return e.GroupHeadSHA == commit })+1]
	commits := []string{commit, r.change.BaseTip}
	for _, entry := range r.entries {
		r.change.Members, commits = append(r.change.Members, entry.Number), append(commits, entry.PullHeadSHA)
	}
	if len(r.entries) == 0 {
		r.change.Fault = hint.With(errors.Join(errors.New("the group's pull requests cannot be identified"), queueErr), "add them to the queue again")
	} else {
		r.change.Fault = s.judge.Clone.Fetch(ctx, commits...)
	}
	if r.board, err = s.boardOf(ctx, commit); err != nil {
		return nil, err
	}
	return r.judgeAll(ctx)
}

func (r *groupRun) judgeAll(ctx context.Context) (verdicts []report.Report, err error) {
	defer func() { err = errors.Join(err, r.board.abandon(ctx)) }()
	for _, service := range r.services {
		verdict, status, ruleErr := r.rule(ctx, service)
		if ruleErr != nil {
			return verdicts, errors.Join(err, ruleErr)
		}
		verdict.Context = status.Context
		verdict.Merge = report.Merge{Action: report.MergeNone, Reason: "the queue merges it once all its checks pass"}
		verdicts = append(verdicts, verdict)
		lasting, cancel := outlive(ctx)
		_, showErr := r.board.show(lasting, status)
		cancel()
		err = errors.Join(err, showErr)
	}
	return verdicts, err
}

func (r *groupRun) rule(ctx context.Context, service config.Service) (report.Report, Shown, error) {
	status := needsReview(r.contextFor(service, r.change.Base), "")
	c := r.judge.Prepare(ctx, service, r.change)
	// A member that is not green gets no eval, and so no look at the holdouts.
	if c.Affected() && c.Change.Fault == nil && r.judge.Rules.Unconfigured == nil {
		view, err := r.judge.Ledger.Sync(ctx)
		if err == nil {
			_, err = r.members(ctx, view, service)
		}
		if err != nil {
			c.Bar(hint.With(err, "make it green again, and add it to the queue"))
		}
	}
	ruling, err := c.Decide(ctx, judge.Options{
		DryRun: r.DryRun, Public: r.Public, Observe: r.observer(),
		Evaluating: func(ctx context.Context) error { return r.board.evaluating(ctx, status.Context) },
	})
	if err != nil {
		return report.Report{}, status, err
	}
	status.Description = ruling.Report.Description()
	switch {
	case ruling.Report.NotAffected:
		status.State = ghclient.StatusSuccess
	case ruling.Report.Recorded:
		ruling.Report.ReportURL = r.reportURL(service.Name, ruling.Report.Result.ID)
		status.TargetURL = ruling.Report.ReportURL
		if why := r.whyRed(ctx, service, c, &ruling); why != "" {
			status.Description = "sigil: REVIEW — " + why
			ruling.Report.Overrule(why)
		} else if ruling.Report.Resolution != "" {
			status.State, status.Description = ghclient.StatusSuccess, fmt.Sprintf("sigil: %s — %s", ruling.Report.Decision.Verdict, ruling.Report.Resolution)
		} else if ruling.Report.Green() {
			status.State = ghclient.StatusSuccess
		}
	}
	status.Verdict = ruling.Report.Decision.Verdict
	return ruling.Report, status, nil
}

// whyRed gives a reason for red that the decision does not show, and sets the
// Resolution if people have accepted all that it does show.
func (r *groupRun) whyRed(ctx context.Context, service config.Service, c *judge.Case, ruling *judge.Decided) string {
	if c.Change.Fault != nil {
		return c.Change.Fault.Error()
	}
	// The members are checked again, as a freeze or an override can have come during the eval.
	m, err := r.members(ctx, ruling.View, service)
	switch {
	case err != nil:
		return err.Error()
	case ruling.Report.Green() || m.resolution == "" || ruling.Report.Decision.Has(decide.DecideFailed):
	case m.anyAllowed && ruling.Report.Decision.Has(decide.LedgerStale):
	case m.accepted.Covers(ruling.Report.Result.Facts(0), service.DecidePolicy()):
		ruling.Report.Resolution = m.resolution
	}
	return ""
}

// membership is what makes a group's members green.
type membership struct {
	accepted   decide.Accepted
	resolution string
	anyAllowed bool
}

// members returns an error unless every member that affects the service is still green.
func (r *groupRun) members(ctx context.Context, view *ledger.View, service config.Service) (m membership, err error) {
	for _, entry := range r.entries {
		pull, err := r.ReadPull(ctx, entry.Number)
		if err != nil {
			return m, err
		}
		if pull.State == ghclient.PullMerged {
			continue
		}
		if pull.HeadSHA != entry.PullHeadSHA || pull.BaseBranch != r.change.Base || pull.State != ghclient.PullOpen {
			return m, fmt.Errorf("#%d has changed since it was queued", entry.Number)
		}
		if err := r.checkQueued(ctx, entry, pull); err != nil {
			return m, err
		}
		own := judge.Change{Head: pull.HeadSHA, Base: r.change.Base, BaseTip: r.change.BaseTip}
		if !r.judge.Affects(ctx, service, own) {
			continue
		}
		now, err := r.standingOf(ctx, view, service, pull, own)
		switch {
		case err != nil:
			return m, err
		case !now.Green():
			return m, fmt.Errorf("#%d is neither allowed nor approved any more", entry.Number)
		case now.State == standing.Resolved:
			m.resolution = now.Resolution
			if err := judge.Accept(ctx, &m.accepted, view, service.Name, now.Decision.Recorded); err != nil {
				return m, err
			}
		default:
			m.anyAllowed = true
			m.accepted.AddAllowed()
		}
	}
	return m, nil
}

// checkQueued returns an error if the gate queued a member, and would not merge it now.
func (r *groupRun) checkQueued(ctx context.Context, entry ghclient.QueueEntry, pull ghclient.Pull) error {
	held, err := r.heldInQueue(ctx, pull)
	switch {
	case err != nil:
		return err
	case held != nil:
		return fmt.Errorf("#%d is held: %s", entry.Number, held.Reason)
	case !queuedByGate(pull) || entry.GroupHeadSHA == "" || entry.GroupBaseSHA == "":
		return nil
	}
	paths, err := r.judge.Clone.Repo.ChangedPaths(ctx, entry.GroupBaseSHA, entry.GroupHeadSHA)
	if err == nil && len(paths) == 0 {
		return fmt.Errorf("#%d changes nothing after what is ahead of it", entry.Number)
	}
	return err
}
