package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// cost does a job, and returns what it took from the installation's two quotas.
func (f *fixture) cost(job store.Job) string {
	f.t.Helper()
	var points, calls int
	for _, call := range f.world.APICalls(func() { f.check(f.work(job)) }) {
		switch {
		case strings.Contains(call.Path, "/installation"): // tokens are charged to the App
		case call.Path == "/graphql":
			points += call.Cost
		default:
			calls += call.Cost
		}
	}
	return fmt.Sprintf("%d GraphQL, %d REST", points, calls)
}

// The sizing in docs/quota.md rests on these figures.
func TestWhatEachJobTakesFromTheQuota(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	f := newFixture(t, world.Project(1, world.ShadowPolicy+"[ci]\ncomment = true\n"))
	f.pool.SweepInterval = 0 // so that one sweep may follow another
	want := func(what string, job store.Job, cost string) {
		t.Helper()
		if got := f.cost(job); got != cost {
			t.Errorf("%s took %s, want %s", what, got, cost)
		}
	}
	var p *world.Pull
	for range 3 {
		p = f.world.Open(f.world.Harmless())
		want("a verdict", f.job(reconcile.JudgePull, p.Number), "4 GraphQL, 6 REST")
	}
	want("an idle sweep", f.job(reconcile.SweepAll, 0), "1 GraphQL, 0 REST")
	f.wantQueue("[]")
	want("finding the pull request of another check", store.NewJob(f.repoID, f.world.Repo,
		reconcile.Work{Kind: reconcile.RefreshCommit, Commit: p.Head}), "1 GraphQL, 0 REST")
	want("an event that changes nothing", f.job(reconcile.RefreshPull, p.Number), "1 GraphQL, 0 REST")
	p.Review("reviewer", "APPROVE")
	want("an approval", f.job(reconcile.RefreshPull, p.Number), "3 GraphQL, 6 REST")
	p.Merge("squash")
	want("a merge", f.job(reconcile.RecordOutcomes, 0), "2 GraphQL, 0 REST")
}

func TestJobsWaitForTheQuotaWithoutACall(t *testing.T) {
	t.Parallel()
	f := newFixture(t, world.Files{"README.md": ""})
	p := f.world.Open(f.world.Harmless())
	f.world.SetQuota(20)
	f.check(f.work(f.job(reconcile.JudgePull, p.Number)))
	for _, kind := range []reconcile.Kind{reconcile.JudgePull, reconcile.SweepAll} {
		var err error
		if calls := f.world.APICalls(func() { err = f.work(f.job(kind, p.Number)) }); len(calls) > 0 || snoozeOf(err) < 50*time.Minute {
			t.Errorf("%s gave %v, after the calls %+v", kind, err, calls)
		}
	}
}

func TestAJobFollowsItsRepositoryAndNotTheName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, world.Files{"README.md": ""})
	p := f.world.Open(f.world.Harmless())
	job := f.job(reconcile.JudgePull, p.Number)
	f.world.API("maintainer", "PATCH", "~", `{"name": "renamed"}`, nil)
	f.world.Repo = "acme/renamed"
	f.check(f.work(job))
	if got := p.Status(p.Head, "sigil").Description; got != notConfigured {
		t.Errorf("after a rename the status is %q", got)
	}

	t.Log("another repository takes the name, and gets nothing of this one's")
	usurper := f.world.Sibling("acme/api", world.Files{"README.md": ""})
	usurper.Open(usurper.Harmless())
	f.pool.Tenants.GitHub = f.newClient() // whose token is not for the old one
	for _, kind := range []reconcile.Kind{reconcile.JudgePull, reconcile.SweepAll, reconcile.RecordOutcomes} {
		job := store.NewJob(f.repoID, "acme/api", reconcile.Work{Kind: kind, Pull: 1})
		for _, call := range f.world.Traced(func() { f.check(f.work(job)) }) {
			if call.Git || call.Write && !strings.Contains(call.Path, "/installations/") {
				t.Errorf("%s made the call %+v", kind, call)
			}
		}
		f.wantMetric(fmt.Sprintf(`sigil_jobs_total{kind=%q,result="not_served"} 1`, kind))
	}
}
