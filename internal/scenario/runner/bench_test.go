package runner_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// serveOrders is a service in a process of its own, as a real one is. It ends with its input.
func serveOrders() int {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"id":7,"name":"order"}`)
	}))
	fmt.Println(server.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
	return 0
}

func startOrders(b *testing.B) (target wire.Target) {
	cmd := exec.Command(os.Args[0], "__orders")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
	if _, err := fmt.Fscan(stdout, &target.Origin); err != nil {
		b.Fatal(err)
	}
	return target
}

// BenchmarkGoalPlainClient reports how many times longer the runner takes, from its start to
// its checked journal and with the response diff, than a Go client that sends the same requests:
// one that connects for each, as the runner does, and one that keeps its connections.
func BenchmarkGoalPlainClient(b *testing.B) {
	const scenarios, requests = 200, 5
	files := make([]scenario.File, scenarios)
	for i := range files {
		files[i] = file(fmt.Sprint(i), fmt.Sprintf(`for i = 1, %d do expect(sigil.get("/").json.id == 7) end`, requests))
	}
	job := newJob(b, files)
	job.Targets, job.Diff = []wire.Target{startOrders(b), startOrders(b)}, true
	sendWith := func(transport *http.Transport) time.Duration {
		began := time.Now()
		var sides sync.WaitGroup
		for _, target := range job.Targets {
			sides.Go(func() { getOrders(b, &http.Client{Transport: transport}, target.Origin, scenarios*requests*job.Runs) })
		}
		sides.Wait()
		transport.CloseIdleConnections()
		return time.Since(began)
	}
	var plain, kept, lua time.Duration
	for b.Loop() {
		plain += sendWith(&http.Transport{DisableKeepAlives: true})
		kept += sendWith(&http.Transport{})

		began := time.Now()
		if results := complete(b, job); wire.Failed(results[0].Runs[wire.PR]) > 0 {
			b.Fatal("the scenarios failed")
		}
		lua += time.Since(began)
	}
	b.ReportMetric(float64(lua)/float64(plain), "x-plain")
	b.ReportMetric(float64(lua)/float64(kept), "x-kept")
}

func getOrders(b *testing.B, client *http.Client, url string, count int) {
	for range count {
		res, err := client.Get(url)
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
