package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/sigil-ci/sigil-ci/app/internal/pages"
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

var errSuperseded = errors.New("a newer head has arrived")

// task is a job that has its claim.
type task struct {
	pool    *Pool
	job     store.Job
	jobID   int64
	attempt int
	log     *slog.Logger
	repo    ghclient.Repo
	tenant  *tenant.Tenant
}

func (p *Pool) work(ctx context.Context, job *river.Job[store.Job]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(*p.lease.Load(), cancel)()
	t := &task{pool: p, job: job.Args, jobID: job.ID, attempt: job.Attempt}
	t.log = p.Log.With("job", job.ID, "repo", t.job.Repo, "work", t.job.Work.Kind)
	if t.job.Work.Pull != 0 {
		t.log = t.log.With("pull", t.job.Work.Pull)
	}
	if claimed, err := p.Store.Claim(ctx, t.job.Subject, p.id, job.ID); err != nil || !claimed {
		return river.JobSnooze(busyPause)
	}
	defer p.Store.Release(ctx, t.job.Subject, p.id, job.ID)

	began := time.Now()
	err := errors.Join(p.Store.Coalesce(ctx, t.job), p.Store.Yield(ctx, t.job.RepoID))
	if err == nil {
		err = t.try(ctx)
	}
	if wait, early := errors.AsType[notDue](err); early {
		return river.JobSnooze(time.Duration(wait))
	}
	result := "done"
	switch {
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
	p.Metrics.Job(string(t.job.Work.Kind), result, time.Since(began))
	t.log.Debug("a job ended", "result", result, "seconds", time.Since(began).Seconds())
	return err
}

func (t *task) do(ctx context.Context) error {
	if t.job.Work.Kind == store.Discover {
		return t.discover(ctx)
	}
	if t.job.Work.Kind == reconcile.SweepAll {
		// The least time between two sweeps of a repository. Each push to its default branch asks for one.
		gap := min(time.Minute, t.pool.SweepInterval/2)
		if due, err := t.pool.Store.BeginSweep(ctx, t.job.RepoID, gap); err != nil {
			return err
		} else if !due {
			return notDue(min(gap/4+busyPause, gap))
		}
	}
	if t.job.Work.Compound() {
		return t.withTenant(ctx, t.split)
	}
	return t.withTenant(ctx, t.judge)
}

// withTenant does work under the name that the job gives. The gate's first reading shows whether that
// still holds, and stops it if not. Only then is GitHub asked what has become of the repository.
func (t *task) withTenant(ctx context.Context, work func(context.Context) error) error {
	err := t.inTenant(ctx, t.pool.Tenants.Assume, work)
	if t.tenant != nil && !t.tenant.Confirmed() && (errors.Is(err, tenant.ErrRenamed) || errors.Is(err, ghclient.ErrNotFound)) {
		return t.inTenant(ctx, t.pool.Tenants.Open, work)
	}
	return err
}

// opener is one of the two ways to open a tenant.
type opener func(ctx context.Context, name ghclient.Repo, id int64) (*tenant.Tenant, error)

func (t *task) inTenant(ctx context.Context, open opener, work func(context.Context) error) (err error) {
	if t.tenant, err = open(ctx, t.repo, t.job.RepoID); err != nil {
		return err
	}
	defer t.tenant.Close()
	t.tenant.Workspace.Host.Progress = func(line string) { t.log.Debug(line) }
	return work(ctx)
}

func (t *task) gate(options gate.Options) *gate.Gate {
	repo := t.tenant.Repo
	options.Sole, options.Public, options.EveryService = true, true, true
	options.Admit = t.tenant.Admit
	if t.pool.PublicURL != "" {
		options.ReportPage = func(service, id string) string { return t.pool.PublicURL + pages.EvalPath(repo.String(), service, id) }
	}
	return gate.New(t.tenant.Workspace, t.pool.Tenants.GitHub, repo, options)
}

func (t *task) judge(ctx context.Context) error {
	evalCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	checks := &checkRuns{task: t}
	var watch sync.Once
	shown := func(ctx context.Context, commit string, status gate.Shown, wrote bool) {
		checks.shown(ctx, commit, status, wrote)
		if status.State == ghclient.StatusPending && t.job.Work.Pull != 0 {
			watch.Do(func() { go t.watchHead(evalCtx, commit, cancel) })
		}
	}
	done, err := reconcile.Do(evalCtx, t.gate(gate.Options{Turn: t.mergeTurn, Merging: checks.concludeAll, Shown: shown}), t.job.Work)
	cancel(nil)
	// The check runs must be concluded even if the job has been cancelled.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer stop()
	err = errors.Join(err, checks.conclude(ctx, done.Verdicts))
	if cause := context.Cause(evalCtx); errors.Is(cause, errSuperseded) {
		return cause
	}
	for _, v := range done.Verdicts {
		err = errors.Join(err, t.saveVerdict(ctx, v))
	}
	for _, m := range done.Merges {
		t.log.Info("a waiting merge went on", "merge", m.Action, "why", m.Reason)
	}
	return err
}

// watchHead cancels the eval of a head that is no longer the pull request's. A new job is
// only the cue to ask GitHub, since its event could be an old one.
func (t *task) watchHead(ctx context.Context, head string, cancel context.CancelCauseFunc) {
	for seen := t.jobID; sleep(ctx, watchEvery); {
		newest, err := t.pool.Store.Newest(ctx, t.job.Subject)
		if err != nil || newest <= seen {
			continue
		}
		pull, err := t.pool.Tenants.GitHub.Pull(ctx, t.tenant.Repo, t.job.Work.Pull, ghclient.WithoutStatuses)
		if err == nil && pull.HeadSHA != head {
			cancel(errSuperseded)
		}
		seen = newest
	}
}

// mergeTurn lets one job at a time merge into a branch.
func (t *task) mergeTurn(ctx context.Context, base string) (end func(), _ error) {
	subject := fmt.Sprint(t.job.RepoID, "/merge/", base)
	for {
		claimed, err := t.pool.Store.Claim(ctx, subject, t.pool.id, t.jobID)
		if claimed || err != nil {
			return func() { t.pool.Store.Release(ctx, subject, t.pool.id, t.jobID) }, err
		}
		sleep(ctx, 100*time.Millisecond)
	}
}

// saveVerdict keeps what the pages and the metrics show of a verdict.
func (t *task) saveVerdict(ctx context.Context, v report.Report) (err error) {
	if v.NotAffected {
		return nil
	}
	t.pool.Metrics.Decision(v.Decision.Verdict.String())
	t.log.Info("decided", "service", v.Result.Service, "head", v.Result.Provenance.Head, "eval", v.Result.ID,
		"status", v.Description(), "merge", v.Merge.Action)
	if t.job.Work.Pull != 0 {
		err = t.pool.Store.SaveTitle(ctx, t.job.RepoID, t.job.Work.Pull, v.Title)
	}
	if v.Recorded {
		service := store.Service{RepoID: t.job.RepoID, Name: v.Result.Service, Mode: v.Mode.String(), Trust: v.Trust.Level.String()}
		err = errors.Join(err, t.pool.Store.SaveService(ctx, service))
	}
	return err
}
