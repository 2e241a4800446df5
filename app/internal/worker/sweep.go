package worker

import (
	"context"
	"errors"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

// sweepsAtOnce is how many repositories' sweeps are due together; more are spread over the interval.
const sweepsAtOnce = 20

// discover has every served repository swept.
func (t *task) discover(ctx context.Context) error {
	repos, err := t.pool.Tenants.GitHub.Installed(ctx, t.pool.Tenants.Serves)
	jobs := make([]store.Job, len(repos))
	for i, repo := range repos {
		jobs[i] = store.NewJob(repo.ID, repo.Repo.String(), reconcile.Work{Kind: reconcile.SweepAll})
		firstOfBatch := i - i%sweepsAtOnce
		jobs[i].Delay = t.pool.SweepInterval / time.Duration(len(repos)) * time.Duration(firstOfBatch)
	}
	if err == nil && len(repos) == 0 {
		t.log.Warn("the App is installed on no repository of the listed owners", "owners", t.pool.Tenants.Owners)
	}
	return errors.Join(err, t.pool.Store.Add(ctx, jobs...), t.pool.Store.Expire(ctx))
}

// split stores a job for each part of the work, so that no job holds a worker for long.
func (t *task) split(ctx context.Context) error {
	parts, err := reconcile.Split(ctx, t.gate(gate.Options{}), t.job.Work)
	jobs := make([]store.Job, len(parts))
	for i, part := range parts {
		jobs[i] = store.NewJob(t.job.RepoID, t.tenant.Repo.String(), part)
		jobs[i].Rerun = t.job.Rerun
	}
	if err = errors.Join(err, t.pool.Store.Add(ctx, jobs...)); err == nil && t.job.Work.Kind == reconcile.SweepAll {
		return t.saveTrust(ctx)
	}
	return err
}

func (t *task) saveTrust(ctx context.Context) error {
	_, assessed, err := t.tenant.ReadTrust(ctx)
	if err != nil && !errors.Is(err, tenant.ErrUnconfigured) {
		return err
	}
	services := make([]store.Service, len(assessed))
	for i, s := range assessed {
		mode, level := s.Service.Policy.Mode.String(), s.Trust.Level.String()
		services[i] = store.Service{RepoID: t.job.RepoID, Name: s.Service.Name, Mode: mode, Trust: level}
	}
	return t.pool.Store.ReplaceServices(ctx, t.job.RepoID, services)
}
