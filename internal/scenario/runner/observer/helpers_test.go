package observer_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// TestMain also serves as the runner, and as its stand-ins.
func TestMain(m *testing.M) {
	switch exit, ran := runner.RunIfAsked(os.Args[1:]); {
	case ran:
		os.Exit(exit)
	case slices.Contains(os.Args, "__watched"):
		os.Exit(watchedRunner(os.Args[2]))
	case slices.Contains(os.Args, "__liar"):
		os.Exit(lyingRunner(os.Args[2]))
	}
	os.Exit(m.Run())
}

func file(id, body string) scenario.File {
	return scenario.NewFile(id, "s/"+id+".lua", fmt.Appendf(nil, `return { priority = "P1", run = function() %s end }`, body))
}

func ok(http.ResponseWriter, *http.Request) {}

// newJob serves each handler as one side.
func newJob(t testing.TB, files []scenario.File, sides ...http.HandlerFunc) wire.Job {
	job := wire.Job{Invocation: "inv", Seed: "seed", Runs: 3, Concurrency: 1, Budget: 5 * time.Minute, Scenarios: files}
	for _, side := range sides {
		server := httptest.NewServer(side)
		t.Cleanup(server.Close)
		job.Targets = append(job.Targets, wire.Target{Origin: server.URL})
	}
	return job
}

func start(ctx context.Context, t testing.TB, opts observer.Options, job wire.Job) *observer.Session {
	t.Helper()
	s, err := observer.Start(ctx, opts, job)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = s.Finish() })
	return s
}

// wantIncomplete checks the error and that no claim makes the folder any better.
func wantIncomplete(t *testing.T, s *observer.Session, cause string) {
	t.Helper()
	record, err := s.Finish()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q", err, cause)
	}
	if got := evidence.Verify(writeAsPass(t, record)); got.Verdict != evidence.Incomplete || !strings.Contains(got.Cause, cause) {
		t.Errorf("the folder gave %+v, want %q", got, cause)
	}
}

func writeAsPass(t *testing.T, record *evidence.Record) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "evidence")
	if err := record.Write(dir, evidence.Settlement{Verdict: evidence.CompletePass}); err != nil {
		t.Fatal(err)
	}
	return dir
}
