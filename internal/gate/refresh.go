package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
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
func (g *Gate) Refresh(ctx context.Context, number int) (Refreshed, error) {
	pull, err := g.readPull(ctx, number, g.scope())
	if err != nil {
		return Refreshed{}, err
	}
	return g.refresh(ctx, pull, nil)
}

// refresh starts from a reading, and in is the batch that it came in, if any. In a sweep it goes
// by the sweep's rules, unless those do not know the pull request's base.
func (g *Gate) refresh(ctx context.Context, pull ghclient.Pull, in *batch) (_ Refreshed, err error) {
	if pull.State != ghclient.PullOpen {
		return Refreshed{}, nil
	}
	var s *Session
	if g.survey != nil && g.survey.session.refs.Commits[control.BranchRef(pull.BaseBranch)] != "" {
		s = g.survey.session
	} else if s, err = g.Open(ctx, control.PullRef(pull.Number), control.BranchRef(pull.BaseBranch)); err != nil {
		return Refreshed{}, err
	}
	r, err := s.newPullRun(ctx, pull)
	if err != nil {
		return Refreshed{}, err
	}
	r.batch = in
	if s.judge.Rules.Unconfigured != nil || s.judge.Identity == nil {
		return r.rejudge(ctx, s.services, nil) // the verdict says what is missing
	}
	commandErr := r.recordCommands(ctx)
	view, err := s.judge.Ledger.Sync(ctx)
	if err != nil {
		return Refreshed{}, errors.Join(err, r.revokeGreen(ctx))
	}
	if r.batchOutdated(ctx, view) {
		return g.Refresh(ctx, pull.Number)
	}
	var due []config.Service
	allowed := true
	for _, service := range s.services {
		need, green, refreshErr := r.refreshStatus(ctx, view, service)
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
	if err != nil || !allowed || !r.mayTryMerge() {
		return Refreshed{}, err
	}
	// A revert since the verdict must cost its trust first. A sweep may just have looked.
	if !g.survey.recordedOutcomesLately() {
		if err := s.RecordOutcomes(ctx); err != nil {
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

// mayTryMerge reports whether a merge is tried once every service allows it.
func (r *pullRun) mayTryMerge() bool {
	return r.session.merges() && !r.gate.Options.DryRun && !r.pull.InQueue && !r.pull.Draft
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

// refreshStatus posts a service's status from the ledger, or reports that it is due to be judged.
func (r *pullRun) refreshStatus(ctx context.Context, view *ledger.View, service config.Service) (due, allowed bool, err error) {
	now, err := r.standing(ctx, view, service)
	if err != nil || now.need == needsVerdict || now.need == needsWaiting {
		return err == nil && now.need == needsVerdict, false, err
	}
	name := r.session.contextFor(service, r.change.Base)
	if now.unaffected {
		return false, true, r.statuses.showAll(ctx, status.NotAffected, name)
	}
	shown := now.shown
	if now.need == needsNothing {
		_, err = r.statuses.show(ctx, name, shown, r.linkFor(service, shown)) // only the listener hears of it
	} else {
		shown, err = r.syncStatus(ctx, service, view)
	}
	return false, shown.State == status.Allowed, errors.Join(err, r.commentOnAllow(ctx, now.own.Decision))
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
