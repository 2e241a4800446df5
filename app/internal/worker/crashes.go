package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

// What becomes of a subject's jobs, by how many of its tries have ended with their process.
const (
	// aloneAfter: a crash counts against every running job, so from here on each has the process to itself.
	aloneAfter = 2
	// giveUpAfter: the job only turns its statuses red.
	giveUpAfter = store.MaxAttempts
	// withoutConfigAfter: even that has crashed, so it is done without reading the repository.
	withoutConfigAfter = giveUpAfter + 2
	// silentAfter: nothing at all is run.
	silentAfter = withoutConfigAfter + 2
)

var errGivenUp = errors.New("the job has ended its process too often")

// notDue is how long a job must still wait, for GitHub's quota, after a crash or after its repository's last sweep.
type notDue time.Duration

func (d notDue) Error() string { return "the job is due in " + time.Duration(d).String() }

// try does the work, in such a way that it counts if the process dies meanwhile.
func (t *task) try(ctx context.Context) (err error) {
	if t.repo, err = ghclient.ParseRepo(t.job.Repo); err != nil && t.job.Work.Kind != store.Discover {
		return err
	}
	if wait := reconcile.QuotaWait(t.pool.Tenants.GitHub.Quotas(t.repo), t.job.Work.Kind); wait > 0 {
		return notDue(wait)
	}
	crashes, err := t.pool.Store.Crashes(ctx, t.job.Subject)
	if err != nil {
		return err
	}
	base, commit := t.job.Work.Base, t.job.Work.Commit
	if crashes.Count > 0 && t.job.Work.Pull != 0 {
		pull, err := t.pool.Tenants.GitHub.Pull(ctx, t.repo, t.job.Work.Pull, ghclient.WithoutStatuses)
		if errors.Is(err, ghclient.ErrNotFound) {
			return tenant.ErrNotServed
		}
		if err != nil || pull.State != ghclient.PullOpen {
			return err
		}
		if crashes.Head != "" && crashes.Head != pull.HeadSHA {
			crashes = store.Crashes{}
		}
		crashes.Head, base, commit = pull.HeadSHA, pull.BaseBranch, pull.HeadSHA
	}
	hasStatus := t.job.Work.Pull != 0 || t.job.Work.Kind == reconcile.JudgeGroup
	wait := t.pool.pauseAfter(crashes.Count) - crashes.Since
	switch {
	case crashes.Count == 0:
	case t.job.Rerun && t.attempt == 1:
		// A person has asked, which is good for one try at once.
		crashes.Count = min(crashes.Count, giveUpAfter-1)
	case crashes.Count >= giveUpAfter && hasStatus:
		return t.giveUp(ctx, crashes, base, commit)
	case crashes.Count >= giveUpAfter && wait > 0:
		return errGivenUp
	case wait > 0:
		return notDue(wait)
	}
	slots := 1
	if crashes.Count >= aloneAfter {
		slots = t.pool.Size
	}
	if err := t.counted(ctx, crashes, slots, t.do); err != nil || crashes.Count == 0 {
		return err
	}
	return t.pool.Store.ClearCrashes(ctx, t.job.Subject, t.jobID)
}

// pauseAfter spreads the tries out, so that a cause outside the job has time to pass. Work
// with no status, such as a sweep, gets no new head, so it is tried now and then for ever.
func (p *Pool) pauseAfter(crashes int) time.Duration {
	if crashes >= giveUpAfter {
		return time.Hour << min(crashes-giveUpAfter, 5)
	}
	return min(time.Duration(crashes*crashes*crashes)*time.Second, p.SweepInterval)
}

// counted runs work in so many of the process's slots, with a crash counted for as long as it runs.
func (t *task) counted(ctx context.Context, before store.Crashes, slots int, work func(context.Context) error) error {
	if err := t.pool.slots.Acquire(ctx, int64(slots)); err != nil {
		return err
	}
	defer t.pool.slots.Release(int64(slots))
	// Deferred first, as a write that is interrupted may have been applied.
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		if err := t.pool.Store.EndTry(ctx, t.job.Subject, before); err != nil {
			t.log.Warn("the end of a try was not stored, so it counts as a crash", "error", err.Error())
		}
	}()
	if err := t.pool.Store.BeginTry(ctx, t.job.Subject, before); err != nil {
		return err
	}
	return work(ctx)
}

// giveUp turns a commit's statuses red, and returns errGivenUp once they are.
func (t *task) giveUp(ctx context.Context, crashes store.Crashes, base, commit string) error {
	if crashes.Count >= silentAfter {
		return errGivenUp
	}
	why := fmt.Sprintf("the gate crashed %d times on this commit. Push a new one, or re-run the report", giveUpAfter)
	turnRed := func(ctx context.Context) (err error) {
		checks := &checkRuns{task: t}
		g := t.gate(gate.Options{Shown: checks.shown})
		if crashes.Count < withoutConfigAfter {
			err = g.GiveUp(ctx, base, commit, why)
		} else {
			err = g.GiveUpWithoutConfig(ctx, commit, why)
		}
		if err = errors.Join(err, checks.conclude(ctx, nil)); err != nil {
			return err
		}
		return errGivenUp
	}
	return t.counted(ctx, crashes, 1, func(ctx context.Context) error { return t.inTenant(ctx, t.pool.Tenants.Open, turnRed) })
}
