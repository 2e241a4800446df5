package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

const (
	// busyPause is how long a job waits for the one that has its subject.
	busyPause  = time.Second
	watchEvery = 500 * time.Millisecond
)

var (
	errSuperseded = errors.New("a newer head has arrived")
	errNotYet     = errors.New("the repository has just been swept")
)

// task is a job that has its claim.
type task struct {
	*Pool
	store.Job
	jobID   int64
	attempt int
	log     *slog.Logger
	tenant  *tenant.Tenant
}

func (p *Pool) work(ctx context.Context, job *river.Job[store.Job]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.currentLease(), cancel)()
	t := &task{Pool: p, Job: job.Args, jobID: job.ID, attempt: job.Attempt, log: p.Log.With("job", job.ID, "repo", job.Args.Repo, "work", job.Args.Work.Kind)}
	if t.Work.Pull != 0 {
		t.log = t.log.With("pull", t.Work.Pull)
	}
	if claimed, err := p.Store.Claim(ctx, t.Subject, p.id, job.ID); err != nil || !claimed {
		return river.JobSnooze(busyPause)
	}
	defer p.Store.Release(ctx, t.Subject, p.id, job.ID)

	began := time.Now()
	err := errors.Join(p.Store.Absorb(ctx, t.Job), p.Store.Yield(ctx, t.RepoID))
	if err == nil {
		err = t.try(ctx)
	}
	if wait, early := errors.AsType[notDue](err); early {
		return river.JobSnooze(time.Duration(wait))
	}
	result := "done"
	switch {
	case errors.Is(err, errNotYet):
		return river.JobSnooze(min(p.sweepGap()/4+busyPause, p.sweepGap()))
	case errors.Is(ctx.Err(), context.Canceled):
		result, err = "interrupted", river.JobSnooze(0)
	case errors.Is(err, errSuperseded):
		result, err = "superseded", nil
	case errors.Is(err, tenant.ErrNotServed):
		result, err = "not_served", nil
	case errors.Is(err, errGivenUp):
		t.log.Error("a job is given up", "error", err.Error(), "hint", "look for a trace earlier in this log, or for a lack of memory")
		result, err = "given_up", nil
	case err != nil:
		result = "failed"
		t.log.Error("a job failed", "attempt", t.attempt, "error", err.Error(), "hint", hint.Of(err))
	}
	p.Metrics.Job(string(t.Work.Kind), result, time.Since(began))
	t.log.Debug("a job ended", "result", result, "seconds", time.Since(began).Seconds())
	return err
}

func (t *task) do(ctx context.Context) error {
	if t.Work.Kind == store.Discover {
		return t.discover(ctx)
	}
	if t.Work.Kind == reconcile.SweepAll {
		if due, err := t.Store.BeginSweep(ctx, t.RepoID, t.sweepGap()); err != nil {
			return err
		} else if !due {
			return errNotYet
		}
	}
	if err := t.enter(ctx); err != nil {
		return err
	}
	defer t.tenant.Close()
	if t.Work.Compound() {
		return t.split(ctx)
	}
	return t.judge(ctx)
}

// enter sets the tenant, which the caller must close.
func (t *task) enter(ctx context.Context) error {
	name, err := ghclient.ParseRepo(t.Repo)
	if err != nil {
		return err
	}
	if t.tenant, err = t.Tenants.Enter(ctx, name, t.RepoID); err != nil {
		return err
	}
	t.tenant.Workspace.Host.Progress = func(line string) { t.log.Debug(line) }
	return nil
}

func (t *task) gate(options gate.Options) *gate.Gate {
	repo := t.tenant.Repo
	options.Sole, options.Public, options.EveryService = true, true, true
	if t.ReportPage != nil {
		options.ReportPage = func(service, evalID string) string { return t.ReportPage(repo.String(), service, evalID) }
	}
	return gate.New(t.tenant.Workspace, t.Tenants.GitHub, repo, options)
}

func (t *task) judge(ctx context.Context) error {
	evalCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	checks, watching := &checkRuns{task: t}, false
	done, err := reconcile.Do(evalCtx, t.gate(gate.Options{Turn: t.mergeTurn, Merging: checks.concludeAll, Shown: func(ctx context.Context, commit string, status gate.Shown, wrote bool) {
		checks.shown(ctx, commit, status, wrote)
		if status.State == ghclient.StatusPending && t.Work.Pull != 0 && !watching {
			watching = true
			go t.watchHead(evalCtx, commit, cancel)
		}
	}}), t.Work)
	cancel(nil)
	// The last words must be said even if the job has been cancelled.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer stop()
	err = errors.Join(err, checks.conclude(ctx, done.Verdicts))
	if cause := context.Cause(evalCtx); errors.Is(cause, errSuperseded) {
		return cause
	}
	for _, v := range done.Verdicts {
		err = errors.Join(err, t.note(ctx, v))
	}
	for _, m := range done.Merges {
		t.log.Info("a waiting merge went on", "merge", m.Action, "why", m.Reason)
	}
	return err
}

// watchHead cancels the eval of a head that is no longer the pull request's. A new job is
// only the cue to ask GitHub, since its event could be an old one.
func (t *task) watchHead(ctx context.Context, head string, cancel context.CancelCauseFunc) {
	for seen := t.jobID; pause(ctx, watchEvery); {
		newest, err := t.Store.Newest(ctx, t.Subject)
		if err != nil || newest <= seen {
			continue
		}
		if pull, err := t.Tenants.GitHub.Pull(ctx, t.tenant.Repo, t.Work.Pull); err == nil && pull.HeadSHA != head {
			cancel(errSuperseded)
		}
		seen = newest
	}
}

// mergeTurn lets one job at a time merge into a branch.
func (t *task) mergeTurn(ctx context.Context, base string) (end func(), _ error) {
	subject := fmt.Sprint(t.RepoID, "/merge/", base)
	for {
		claimed, err := t.Store.Claim(ctx, subject, t.id, t.jobID)
		if claimed || err != nil {
			return func() { t.Store.Release(ctx, subject, t.id, t.jobID) }, err
		}
		pause(ctx, 100*time.Millisecond)
	}
}

// note keeps what the pages and the metrics show of a verdict.
func (t *task) note(ctx context.Context, v report.Report) (err error) {
	if v.NotAffected {
		return nil
	}
	t.Metrics.Decision(v.Decision.Verdict.String())
	t.log.Info("decided", "service", v.Result.Service, "head", v.Result.Provenance.Head, "eval", v.Result.ID, "status", v.Description(), "merge", v.Merge.Action)
	if t.Work.Pull != 0 {
		err = t.Store.NoteTitle(ctx, t.RepoID, t.Work.Pull, v.Title)
	}
	if v.Recorded {
		err = errors.Join(err, t.Store.NoteService(ctx, store.Service{RepoID: t.RepoID, Name: v.Result.Service, Mode: v.Mode.String(), Trust: v.Trust.Level.String()}))
	}
	return err
}
