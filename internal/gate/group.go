package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// What judging a group for one service takes of each of GitHub's quotas, at most, unless its members have many reviewers.
const callsPerGroup, callsPerMember = 5, 4

// groupRun is one commit of a merge queue: a pull request with all those ahead of it.
type groupRun struct {
	gate     *Gate
	session  *Session
	change   judge.Change
	entries  []ghclient.QueueEntry
	statuses *commitStatuses
}

// Group evaluates a merge group against its target's tip, and posts each
// selected service's status on the group's commit. A verdict that lets the
// group land is Green or has a Resolution. A group that has landed gets no verdict.
func (g *Gate) Group(ctx context.Context, base, commit string) ([]report.Report, error) {
	// The queue is read before the tip: an entry that lands in between is then
	// still a member, rather than a change that nobody answers for.
	queue, queueErr := g.github.Queue(ctx, g.repo, base)
	s, err := g.Open(ctx, control.BranchRef(base))
	if err != nil {
		return nil, err
	}
	r := &groupRun{gate: g, session: s, change: judge.Change{
		Name: g.repo.String() + " merge group", Head: commit, Base: base, BaseTip: s.refs.Commits[control.BranchRef(base)], Merged: true,
	}}
	r.entries = queue[:slices.IndexFunc(queue, func(e ghclient.QueueEntry) bool { return e.GroupHeadSHA == commit })+1]
	commits := []string{commit, r.change.BaseTip}
	for _, entry := range r.entries {
		r.change.Members = append(r.change.Members, entry.Number)
		commits = append(commits, entry.PullHeadSHA)
	}
	switch {
	case len(r.entries) > 0:
		r.change.Fault = s.judge.Clone.Fetch(ctx, commits...)
	case r.landed(ctx):
		return nil, nil
	default:
		unknown := errors.New("the group's pull requests cannot be identified")
		r.change.Fault = hint.With(errors.Join(unknown, queueErr), "add them to the queue again")
	}
	if r.statuses, err = g.statusesOf(ctx, commit); err != nil {
		return nil, err
	}
	// A group that ran out of calls would turn red or stay pending, and either ejects it.
	if err := g.github.Afford(g.repo, len(s.services)*(callsPerGroup+callsPerMember*len(r.entries))); err != nil {
		return nil, fmt.Errorf("%s was not judged: %w", r.change.Name, err)
	}
	return r.judgeAll(ctx)
}

// landed reports whether the group's commit is known to be on its target. A late event or a re-run must not turn that commit red.
func (r *groupRun) landed(ctx context.Context) bool {
	clone := r.session.judge.Clone
	if clone.Fetch(ctx, r.change.BaseTip) != nil {
		return false
	}
	landed, err := clone.Repo.IsAncestor(ctx, r.change.Head, r.change.BaseTip)
	return err == nil && landed
}

func (r *groupRun) judgeAll(ctx context.Context) (verdicts []report.Report, err error) {
	defer func() { err = errors.Join(err, r.statuses.failPending(ctx)) }()
	for _, service := range r.session.services {
		verdict, wanted, decideErr := r.judgeService(ctx, service)
		if decideErr != nil {
			return verdicts, errors.Join(err, decideErr)
		}
		verdict.Merge = report.Merge{Action: report.MergeNone, Reason: "the queue merges it once all its checks pass"}
		verdicts = append(verdicts, verdict)
		lasting, cancel := withGrace(ctx)
		_, showErr := r.statuses.show(lasting, verdict.Context, wanted, verdict.ReportURL)
		cancel()
		err = errors.Join(err, showErr)
	}
	return verdicts, err
}

func (r *groupRun) judgeService(ctx context.Context, service config.Service) (report.Report, status.Wanted, error) {
	name := r.session.contextFor(service, r.change.Base)
	c := r.session.judge.Prepare(ctx, service, r.change)
	var members status.Members
	// A member that is not green gets no eval, and so no look at the holdouts.
	if c.Affected() && c.Change.Fault == nil && r.session.judge.Rules.Unconfigured == nil {
		view, err := r.session.judge.Ledger.Sync(ctx)
		if err == nil {
			members, err = r.members(ctx, view, service)
		}
		if err != nil {
			c.Bar(hint.With(err, "make it green again, and add it to the queue"))
		}
	}
	decided, err := r.statuses.decide(ctx, name, c, judge.Options{
		DryRun: r.gate.Options.DryRun, Public: r.gate.Options.Public, Accepted: members.Accepted,
		Observe: r.session.observer(r.session.closedPages(outcomePages)),
	})
	if err != nil {
		return report.Report{}, status.Wanted{}, err
	}
	verdict := decided.Report
	group := status.Group{Report: decided.Report, Policy: service.DecidePolicy(), Fault: c.Change.Fault}
	if verdict.Recorded && !verdict.NotAffected {
		verdict.ReportURL = r.session.reportURL(service.Name, verdict.Result.ID)
		if group.Fault == nil {
			// The members are checked again, as a freeze or an override can have come during the eval.
			group.Members, group.Fault = r.members(ctx, decided.View, service)
		}
		if group.Fault != nil {
			verdict.Overrule(group.Fault.Error())
		}
	}
	wanted := status.OfGroup(group)
	verdict.Context, verdict.Resolution = name, wanted.Resolution
	return verdict, wanted, nil
}

// members returns an error unless every member that affects the service is still green.
func (r *groupRun) members(ctx context.Context, view *ledger.View, service config.Service) (m status.Members, err error) {
	for _, entry := range r.entries {
		pull, err := r.gate.readPull(ctx, entry.Number, ghclient.WithoutStatuses)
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
		if !r.session.judge.Affects(ctx, service, own) {
			continue
		}
		now, err := r.session.wantedFor(ctx, view, service, pull, own)
		switch {
		case err != nil:
			return m, err
		case !now.Green():
			return m, fmt.Errorf("#%d is neither allowed nor approved any more", entry.Number)
		case now.State == status.Resolved:
			m.Resolution = now.Resolution
			if err := judge.Accept(ctx, &m.Accepted, view, service.Name, now.Decision.Recorded.EvalID); err != nil {
				return m, err
			}
		default:
			m.AnyAllowed = true
			m.Accepted.AddAllowed()
		}
	}
	return m, nil
}

// checkQueued returns an error if the gate queued a member, and would not merge it now.
func (r *groupRun) checkQueued(ctx context.Context, entry ghclient.QueueEntry, pull ghclient.Pull) error {
	held, err := r.session.heldInQueue(ctx, pull)
	switch {
	case err != nil:
		return err
	case held != nil:
		return fmt.Errorf("#%d is held: %s", entry.Number, held.Reason)
	case !queuedByGate(pull) || entry.GroupHeadSHA == "" || entry.GroupBaseSHA == "":
		return nil
	}
	paths, err := r.session.judge.Clone.Repo.ChangedPaths(ctx, entry.GroupBaseSHA, entry.GroupHeadSHA)
	if err == nil && len(paths) == 0 {
		return fmt.Errorf("#%d changes nothing after what is ahead of it", entry.Number)
	}
	return err
}
