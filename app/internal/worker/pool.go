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
	"sync/atomic"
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
	// PublicURL, if set, makes statuses link to the App's pages.
	PublicURL            string
	Size                 int
	SweepInterval, Drain time.Duration

	id string
	// slots has one for each worker. A job that must run alone takes them all.
	slots *semaphore.Weighted
	// lease ends when the other workers are about to take this one for dead.
	lease atomic.Pointer[context.Context]
}

// Run works until ctx ends, and then gives running jobs the time to drain.
func (p *Pool) Run(ctx context.Context) error {
	if err := p.register(ctx); err != nil {
		return err
	}
	beatCtx, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	var beating sync.WaitGroup
	defer beating.Wait()
	defer stopBeating()
	end := p.renewLease(beatCtx)
	beating.Go(func() { p.keepAlive(beatCtx, end) })

	p.slots = semaphore.NewWeighted(int64(p.Size))
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(p.work))
	discover := store.NewJob(0, "", reconcile.Work{Kind: store.Discover})
	periodic := func() (river.JobArgs, *river.InsertOpts) { return discover, nil }
	client, err := p.Store.NewClient(&river.Config{
		ID: p.id, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: p.Size}},
		FetchCooldown: 20 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		JobTimeout: jobTimeout, SoftStopTimeout: p.Drain, CompletedJobRetentionPeriod: time.Hour, Logger: p.RiverLog,
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(p.SweepInterval), periodic, nil)},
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
	stopBeating()
	beating.Wait()
	return p.Store.RemoveWorker(context.WithoutCancel(ctx), p.id)
}

// register takes a new name, and frees at once what the last process in this folder held.
func (p *Pool) register(ctx context.Context) error {
	path := filepath.Join(p.DataDir, "worker")
	if last, err := os.ReadFile(path); err == nil {
		if err := p.Store.RemoveWorker(ctx, string(last)); err != nil {
			return err
		}
	}
	p.id = rand.Text()
	if err := os.WriteFile(path, []byte(p.id), 0o600); err != nil {
		return err
	}
	return p.heartbeat(ctx)
}

func (p *Pool) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, deadAfter/4)
	defer cancel()
	if err := p.Store.Heartbeat(ctx, p.id); err != nil {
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
	p.lease.Store(&lease)
	return time.AfterFunc(deadAfter/2, end)
}

func (p *Pool) keepAlive(ctx context.Context, end *time.Timer) {
	for sleep(ctx, beatEvery) {
		switch err := p.heartbeat(ctx); {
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

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
