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

// sweepGap is the least time between two sweeps of a repository. Each push to its default branch asks for one.
func (p *Pool) sweepGap() time.Duration { return min(time.Minute, p.SweepInterval/2) }

// discover has every served repository swept.
func (t *task) discover(ctx context.Context) error {
	repos, err := t.Tenants.GitHub.Installed(ctx, t.Tenants.Serves)
	jobs := make([]store.Job, len(repos))
	for i, repo := range repos {
		jobs[i] = store.NewJob(repo.ID, repo.Repo.String(), reconcile.Work{Kind: reconcile.SweepAll})
		jobs[i].Delay = t.SweepInterval / time.Duration(len(repos)) * time.Duration(i/sweepsAtOnce*sweepsAtOnce)
	}
	if err == nil && len(repos) == 0 {
		t.log.Warn("the App is installed on no repository of the listed owners", "owners", t.Tenants.Owners)
	}
	return errors.Join(err, t.Store.Add(ctx, jobs...), t.Store.ForgetOldTitles(ctx), t.Store.ForgetOldCrashes(ctx))
}

// split stores a job for each part of the work, so that no job holds a worker for long.
func (t *task) split(ctx context.Context) error {
	parts, err := reconcile.Split(ctx, t.gate(gate.Options{}), t.Work)
	jobs := make([]store.Job, len(parts))
	for i, part := range parts {
		jobs[i] = store.NewJob(t.RepoID, t.tenant.Repo.String(), part)
		jobs[i].Rerun = t.Rerun
	}
	if err = errors.Join(err, t.Store.Add(ctx, jobs...)); err == nil && t.Work.Kind == reconcile.SweepAll {
		return t.noteTrust(ctx)
	}
	return err
}

func (t *task) noteTrust(ctx context.Context) error {
	standings, err := t.tenant.Standings(ctx)
	if errors.Is(err, tenant.ErrUnconfigured) {
		err = nil
	}
	if err != nil {
		return err
	}
	services := make([]store.Service, len(standings.Services))
	for i, s := range standings.Services {
		services[i] = store.Service{RepoID: t.RepoID, Name: s.Name, Mode: s.Policy.Mode.String(), Trust: s.Trust.Level.String()}
	}
	return t.Store.NoteServices(ctx, t.RepoID, services)
}
