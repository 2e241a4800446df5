package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var errNeverEnded = hint.With(errors.New("two runs in a row began and never ended"),
	"find out what stops the gate's job, then run the check again")

// Refreshed is what bringing one pull request up to date came to.
type Refreshed struct {
	// Verdicts are those of the services that were judged, if any were.
	Verdicts []report.Report
	// Merge is what came of a try that needed no new verdict.
	Merge report.Merge
}

// Refresh brings a pull request's statuses, queue entry and merge up to date. It
// judges only what is unjudged or out of date, and writes nothing if nothing has changed.
// A sweep gives its session, whose rules then apply unless it does not know the pull request's base. Otherwise s is nil.
func (g *Gate) Refresh(ctx context.Context, s *Session, number int) (Refreshed, error) {
	pull, err := g.readPull(ctx, number)
	if err != nil || pull.State != ghclient.PullOpen {
		return Refreshed{}, err
	}
	if s == nil || s.refs.Commits[control.BranchRef(pull.BaseBranch)] == "" {
		if s, err = g.Open(ctx, control.PullRef(number), control.BranchRef(pull.BaseBranch)); err != nil {
			return Refreshed{}, err
		}
	}
	r, err := s.newPullRun(ctx, pull)
	if err != nil {
		return Refreshed{}, err
	}
	if s.judge.Rules.Unconfigured != nil || s.judge.Identity == nil {
		return r.rejudge(ctx, s.services, nil) // the verdict says what is missing
	}
	commandErr := r.recordCommands(ctx)
	view, err := s.judge.Ledger.Sync(ctx)
	if err != nil {
		return Refreshed{}, errors.Join(err, r.revokeGreen(ctx))
	}
	var due []config.Service
	allowed := true
	for _, service := range s.services {
		need, green, refreshErr := r.refresh(ctx, view, service)
		if need {
			due = append(due, service)
		}
		allowed = allowed && green
		err = errors.Join(err, refreshErr)
	}
	err = errors.Join(commandErr, err)
	if len(due) > 0 {
		return r.rejudge(ctx, due, err)
	}
	err = errors.Join(err, r.dequeueIfHeld(ctx))
	if err != nil || !allowed || !s.merges() || s.gate.Options.DryRun || r.pull.InQueue || r.pull.Draft {
		return Refreshed{}, err
	}
	// A revert since the verdict must cost its trust first. A sweep has just looked.
	if s.openPulls == nil {
		if err := s.RecordOutcomes(ctx, nil); err != nil {
			return Refreshed{}, err
		}
	}
	m := r.merge(ctx, nil)
	if m.outdated {
		return r.rejudge(ctx, r.session.services, nil)
	}
	if m.err != nil {
		return Refreshed{Merge: m.Merge}, m.err
	}
	for _, warning := range m.warnings {
		r.session.judge.Host.Progress("warning: " + warning)
	}
	return Refreshed{Merge: m.Merge}, errors.Join(r.commentOnMerge(ctx, view, m), r.afterMerge(ctx, m))
}

func (r *pullRun) rejudge(ctx context.Context, due []config.Service, earlierErr error) (Refreshed, error) {
	// A sweep can be long, and a verdict must be made under the rules of its own time.
	if r.change.BaseTip != "" {
		if err := r.followBase(ctx); err != nil {
			return Refreshed{}, errors.Join(earlierErr, err)
		}
	}
	services := slices.DeleteFunc(slices.Clone(r.session.services), func(s config.Service) bool {
		return !slices.ContainsFunc(due, func(d config.Service) bool { return d.Name == s.Name })
	})
	verdicts, err := r.judgeAndAct(ctx, services, earlierErr)
	return Refreshed{Verdicts: verdicts}, err
}

// refresh posts a service's status from the ledger, or reports that it is due to be judged.
func (r *pullRun) refresh(ctx context.Context, view *ledger.View, service config.Service) (due, allowed bool, err error) {
	entries, err := view.Pull(ctx, service.Name, r.pull.Number)
	if err != nil {
		return false, false, err
	}
	if !r.session.judge.Affects(ctx, service, r.change) {
		return false, true, r.statuses.showAll(ctx, status.NotAffected, r.session.contextFor(service, r.change.Base))
	}
	progress, since := r.session.progress(r.statuses, service, r.change.Base)
	decidedSince := slices.ContainsFunc(entries, func(e ledger.Entry) bool {
		return e.Decision != nil && e.Decision.Head == r.change.Head && !e.Time.Before(since.Truncate(time.Second))
	})
	switch {
	case progress == status.NotPending || decidedSince:
	case progress == status.InProgress:
		return false, false, nil
	case progress == status.StalledTwice:
		r.faults[service.Name] = errNeverEnded
		return true, false, nil
	default:
		return true, false, nil
	}
	now, err := r.session.wantedFor(ctx, view, service, r.pull, r.change)
	if err != nil {
		// Whatever keeps the decision from being made again, a new verdict either gets past it or says so.
		return true, false, nil
	}
	if now.State == status.Unjudged || now.State == status.Expired || now.DecisionDue || judge.RerunGranted(entries, r.change.Head) {
		return true, false, nil
	}
	if now.State == status.Held {
		if retry, err := r.session.judge.WorthRetrying(ctx, view, service, r.change, now.Decision.Recorded); retry || err != nil {
			return retry, false, err
		}
	}
	// A run that died between the status and the comment has left the comment behind.
	if _, posted := r.ownComment(service.Name); r.writesComments() && !posted.Reports(now.Decision.Recorded.EvalID) {
		return true, false, nil
	}
	shown, err := r.syncStatus(ctx, service, view)
	return false, shown.State == status.Allowed, errors.Join(err, r.commentOnAllow(ctx, now.Decision))
}

// revokeGreen turns the green statuses red, when the ledger that they rest on cannot be read.
func (r *pullRun) revokeGreen(ctx context.Context) (err error) {
	for _, service := range r.session.services {
		name := r.session.contextFor(service, r.change.Base)
		if state, kind := r.statuses.latest(name); state == ghclient.StatusSuccess && kind != status.KindNotAffected {
			err = errors.Join(err, r.statuses.showAll(ctx, status.DecideFailed, name))
		}
	}
	return err
}
