package runner_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// BenchmarkAgainstPlainClient reports how many times longer the runner takes,
// from start to checked journal, than a Go client that sends the same requests.
func BenchmarkAgainstPlainClient(b *testing.B) {
	const scenarios, requests = 2000, 5
	service := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"id":7,"name":"order"}`)
	}
	files := make([]scenario.File, scenarios)
	for i := range files {
		files[i] = file(fmt.Sprint(i), fmt.Sprintf(`for i = 1, %d do expect(sigil.get("/").json.id == 7) end`, requests))
	}
	job := newJob(b, files, service, service)
	var plain, lua time.Duration
	for b.Loop() {
		began := time.Now()
		var sides sync.WaitGroup
		for _, target := range job.Targets {
			sides.Go(func() { getOrders(b, target.Origin, scenarios*requests*job.Runs) })
		}
		sides.Wait()
		plain += time.Since(began)

		began = time.Now()
		if results := complete(b, job); wire.Failed(results[0].Runs[wire.PR]) > 0 {
			b.Fatal("the scenarios failed")
		}
		lua += time.Since(began)
	}
	b.ReportMetric(float64(lua)/float64(plain), "x-plain")
}

func getOrders(b *testing.B, url string, count int) {
	for range count {
		res, err := http.Get(url)
		if err != nil {
			b.Error(err)
			return
		}
		var order struct{ ID int }
		err = json.NewDecoder(res.Body).Decode(&order)
		_ = res.Body.Close()
		if err != nil || order.ID != 7 {
			b.Error(err, order)
			return
		}
	}
}
