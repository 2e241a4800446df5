// Package worker does the App's jobs on River, with the same loop as the command
// line. It adds only what many workers need: turns, claims, and rescue of a dead one's jobs.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"github.com/sigil-ci/sigil-ci/app/internal/metrics"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

const (
	beatEvery = 3 * time.Second
	// A worker gives its jobs up after deadAfter / 2 without the database, before another takes them.
	deadAfter = 30 * time.Second
	// jobTimeout only ends a job that hangs. An eval has its own, shorter, time-outs.
	jobTimeout = 6 * time.Hour
)

// Pool is one process's workers.
type Pool struct {
	Store         *store.Store
	Tenants       *tenant.Host
	Metrics       *metrics.Metrics
	Log, RiverLog *slog.Logger
	AppID         int64
	// DataDir belongs to this process alone.
	DataDir string
	// ReportPage, if set, gives the address of an eval's page.
	ReportPage           func(repo, service, evalID string) string
	Size                 int
	SweepInterval, Drain time.Duration

	id string
	// slots has one for each worker. A job that must run alone takes them all.
	slots *semaphore.Weighted
	mu    sync.Mutex
	// lease ends when the other workers are about to take this one for dead.
	lease context.Context
}

// Run works until ctx ends, and then gives running jobs the time to drain.
func (p *Pool) Run(ctx context.Context) error {
	if err := p.enlist(ctx); err != nil {
		return err
	}
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	var beating sync.WaitGroup
	defer beating.Wait()
	defer die()
	end := p.renewLease(alive)
	beating.Go(func() { p.beat(alive, end) })

	p.slots = semaphore.NewWeighted(int64(p.Size))
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(p.work))
	discover := store.NewJob(0, "", reconcile.Work{Kind: store.Discover})
	client, err := p.Store.NewClient(&river.Config{
		ID: p.id, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: p.Size}},
		FetchCooldown: 20 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		JobTimeout: jobTimeout, SoftStopTimeout: p.Drain, CompletedJobRetentionPeriod: time.Hour, Logger: p.RiverLog,
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(p.SweepInterval), func() (river.JobArgs, *river.InsertOpts) { return discover, nil }, nil)},
	})
	if err == nil {
		err = p.Store.Add(ctx, discover) // for what happened while no process ran
	}
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return err
	}
	<-client.Stopped()
	die()
	beating.Wait()
	return p.Store.Retire(context.WithoutCancel(ctx), p.id)
}

// enlist takes a new name, and frees at once what the last process in this folder held.
func (p *Pool) enlist(ctx context.Context) error {
	path := filepath.Join(p.DataDir, "worker")
	if last, err := os.ReadFile(path); err == nil {
		if err := p.Store.Retire(ctx, string(last)); err != nil {
			return err
		}
	}
	p.id = rand.Text()
	if err := os.WriteFile(path, []byte(p.id), 0o600); err != nil {
		return err
	}
	return p.showLife(ctx)
}

func (p *Pool) showLife(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, deadAfter/4)
	defer cancel()
	if err := p.Store.Beat(ctx, p.id); err != nil {
		return err
	}
	rescued, err := p.Store.Rescue(ctx, deadAfter)
	if rescued > 0 {
		p.Log.Warn("a dead worker's jobs are due again", "jobs", rescued)
	}
	return err
}

// renewLease starts a lease, which the returned timer ends unless it is reset.
func (p *Pool) renewLease(ctx context.Context) *time.Timer {
	lease, end := context.WithCancel(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lease = lease
	return time.AfterFunc(deadAfter/2, end)
}

func (p *Pool) currentLease() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lease
}

func (p *Pool) beat(ctx context.Context, end *time.Timer) {
	for pause(ctx, beatEvery) {
		switch err := p.showLife(ctx); {
		case errors.Is(ctx.Err(), context.Canceled):
		case err != nil:
			p.Log.Error("the database cannot be reached", "error", err)
		case end.Stop():
			end.Reset(deadAfter / 2)
		default:
			end = p.renewLease(ctx)
		}
	}
	end.Stop()
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
