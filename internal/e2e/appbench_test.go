package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/testkit/postgres"
)

// BenchmarkAnswerUnderLoad sends 200 deliveries a second for ten seconds, while both workers run evals.
func BenchmarkAnswerUnderLoad(b *testing.B) {
	for _, name := range []string{"SQLite", "PostgreSQL"} {
		b.Run(name, func(b *testing.B) {
			in, database := newInstallation(b), ""
			if name != "SQLite" {
				database = postgres.NewDatabase(b)
			}
			repo := in.sibling("acme/shop", project(10, shadowPolicy))
			_, described := repo.try("maintainer", "GET", "~", "")
			var pulls []*pull
			var events []string
			for range 80 {
				p := repo.open(repo.harmless())
				event := p.event("synchronize")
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
			judged := len(slices.DeleteFunc(slices.Clone(pulls), func(p *pull) bool { return p.status(p.head, "sigil/api").State != "failure" }))
			if judged == 0 || judged == len(pulls) {
				b.Fatalf("%d were judged, so evals did not run throughout", judged)
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)*99/100].Microseconds())/1000, "p99-ms")
			b.ReportMetric(float64(judged), "evals")
		})
	}
}
