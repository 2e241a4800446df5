package app

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// BenchmarkGoalAnswerUnderLoad sends 200 deliveries a second for ten seconds, while both workers run evals.
func BenchmarkGoalAnswerUnderLoad(b *testing.B) {
	need.Slow(b)
	for _, name := range []string{"SQLite", "PostgreSQL"} {
		b.Run(name, func(b *testing.B) {
			in, database := newInstallation(b), ""
			if name != "SQLite" {
				database = postgres.NewDatabase(b)
			}
			repo := in.Sibling("acme/shop", world.Project(10, world.ShadowPolicy))
			_, described := repo.Try("maintainer", "GET", "~", "")
			var pulls []*world.Pull
			var events []string
			for range 80 {
				p := repo.Open(repo.Harmless())
				event := p.Event("synchronize")
				pulls, events = append(pulls, p), append(events, fmt.Sprintf(`%s, "repository": %s}`, event[:len(event)-1], described))
			}
			in.serve(database)
			in.front = in.processes[0].address
			took := make([]time.Duration, 2000)
			for b.Loop() {
				var wg sync.WaitGroup
				began := time.Now()
				for i := range took {
					// Counted from when it was due, so that a stall is not hidden.
					due := began.Add(time.Duration(i) * 5 * time.Millisecond)
					time.Sleep(time.Until(due))
					wg.Go(func() {
						if status := in.deliver("pull_request", "application/json", events[i%len(events)]); status != http.StatusAccepted {
							b.Errorf("a delivery got %d", status)
						}
						took[i] = time.Since(due)
					})
				}
				wg.Wait()
			}
			judged := len(slices.DeleteFunc(slices.Clone(pulls), func(p *world.Pull) bool {
				return p.Status(p.Head, "sigil/api").State != "failure"
			}))
			if judged == 0 || judged == len(pulls) {
				b.Fatalf("%d were judged, so evals did not run throughout", judged)
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)*99/100].Microseconds())/1000, "p99-ms")
			b.ReportMetric(float64(judged), "evals")
		})
	}
}

// BenchmarkGoalTwoWorkers compares two workers with one, on a service that takes two seconds to start.
func BenchmarkGoalTwoWorkers(b *testing.B) {
	need.Slow(b)
	const pulls = 24
	perMinute := func(workers string) float64 {
		in := newInstallation(b)
		tree := world.Project(10, world.ShadowPolicy)
		repo := in.Sibling("acme/shop", tree.With(world.Files{
			world.ConfigPath: strings.Replace(tree[world.ConfigPath], `process.command = "`, `process.command = "sleep 2; `, 1),
		}))
		var all []*world.Pull
		for range pulls {
			all = append(all, repo.Open(repo.Harmless()))
		}
		began := time.Now()
		in.serve("", "--workers", workers)
		for _, p := range all {
			p.AwaitStatus("sigil: REVIEW — clean (10/10 passed); capped by shadow mode (ceiling: review)")
		}
		defer in.stop()
		return pulls / time.Since(began).Minutes()
	}
	for b.Loop() {
		one, two := perMinute("1"), perMinute("2")
		b.ReportMetric(two, "pulls/min")
		b.ReportMetric(two/one, "x-one-worker")
	}
}
