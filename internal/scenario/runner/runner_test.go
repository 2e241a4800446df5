package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// TestMain also serves as the runner, and as the benchmark's service.
func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	if slices.Contains(os.Args, "__orders") {
		os.Exit(serveOrders())
	}
	os.Exit(m.Run())
}

func file(id, body string) scenario.File { return fileWith(id, "", body) }

func fileWith(id, fields, body string) scenario.File {
	return scenario.NewFile(id, "s/"+id+".lua", fmt.Appendf(nil, `return { priority = "P1", %s run = function() %s end }`, fields, body))
}

func ok(http.ResponseWriter, *http.Request) {}

// newJob serves each handler as one side.
func newJob(t testing.TB, files []scenario.File, sides ...http.HandlerFunc) wire.Job {
	job := wire.Job{Invocation: "inv", Seed: "seed", Runs: 3, Concurrency: 1, Budget: 5 * time.Minute, Scenarios: files}
	job.CheapReruns = job.Budget // so that the number of runs does not depend on how busy the machine is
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

func complete(t testing.TB, job wire.Job) []wire.FileResult {
	t.Helper()
	s := start(t.Context(), t, observer.Options{}, job)
	results, err := s.Visible()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Finish(); err != nil {
		t.Fatal(err)
	}
	return results
}

// wantIncomplete checks the error and that no claim makes the folder any better.
func wantIncomplete(t *testing.T, s *observer.Session, cause string) *evidence.Record {
	t.Helper()
	record, err := s.Finish()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q", err, cause)
	}
	if got := evidence.Verify(writeAsPass(t, record)); got.Verdict != evidence.Incomplete || !strings.Contains(got.Cause, cause) {
		t.Errorf("the folder gave %+v, want %q", got, cause)
	}
	return record
}

func writeAsPass(t *testing.T, record *evidence.Record) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "evidence")
	if err := record.Write(dir, evidence.Settlement{Verdict: evidence.CompletePass}); err != nil {
		t.Fatal(err)
	}
	return dir
}

// scripted answers the nth request for a path by the nth letter of its script,
// whose last letter repeats: p passes, f fails and t hangs.
func scripted(side int) http.HandlerFunc {
	var mu sync.Mutex
	calls := map[string]int{}
	return func(w http.ResponseWriter, r *http.Request) {
		script := strings.Split(r.URL.Path[1:], "-")[side]
		mu.Lock()
		letter := script[min(calls[r.URL.Path], len(script)-1)]
		calls[r.URL.Path]++
		mu.Unlock()
		w.Header().Set("X-Letter", string(letter))
	}
}

func TestReruns(t *testing.T) {
	t.Parallel()
	want := map[string]string{ // the PR's script, the baseline's: runs and failures on each
		"p-p": "[{3 0} {3 0}]", "p-f": "[{3 0} {3 3}]", "f-f": "[{30 30} {30 30}]", "fp-f": "[{6 1} {6 6}]", "fp-fp": "[{3 1} {3 1}]",
		"f-p": "[{6 6} {6 0}]", "pfp-p": "[{80 1} {80 0}]", "pfp-fp": "[{30 1} {30 1}]", "f-fp": "[{12 12} {12 1}]",
		"fffffp-p": "[{240 5} {240 0}]", "t-p": "[{6 6} {6 0}]", "fppppt-p": "[{15 11} {15 0}]",
	}
	var files []scenario.File
	for id := range want {
		files = append(files, file(id, `local letter = sigil.get("/`+id+`").headers["x-letter"]
			if letter == "t" then sigil.get("/hang", { timeout_ms = 1, base_url = sigil.env("SLOW") }) end
			expect(letter == "p")`))
	}
	job := newJob(t, files, scripted(wire.PR), scripted(wire.Baseline))
	slow := newJob(t, nil, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).Targets[0].Origin
	job.Concurrency, job.AllowedOrigins, job.Env = 4, []string{slow}, map[string]wire.EnvValue{"SLOW": {Value: slow}}
	for i, result := range complete(t, job) {
		if got := fmt.Sprint(result.Counts()); result.ID != files[i].ID || got != want[result.ID] {
			t.Errorf("%s: got %s, want %s in place of %s", result.ID, got, want[result.ID], files[i].ID)
		}
	}
}

func TestOptionalRerunsEndWithTheirTime(t *testing.T) {
	t.Parallel()
	files := []scenario.File{file("a", `expect(sigil.get("/fffffp-p").headers["x-letter"] == "p")`)}
	job := newJob(t, files, scripted(wire.PR), scripted(wire.Baseline))
	job.CheapReruns = time.Nanosecond
	if result := complete(t, job)[0]; result.Failures().Need(1) != chance.RunIfCheap || result.OutOfTime {
		t.Errorf("want only optional runs left after %v; out of time: %t", result.Counts(), result.OutOfTime)
	}
}

func TestSidesRunTogetherWithTheSameSeedsOverTheirOwnSockets(t *testing.T) {
	t.Parallel()
	sockets, err := os.MkdirTemp("", "sock") // a test's own folder is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	body := `sigil.get("/" .. math.random(1e9))`
	job := newJob(t, []scenario.File{fileWith("a", `title = "T", tags = { "x" },`, body), file("b", body)})
	sharedOrigin := newJob(t, nil, func(http.ResponseWriter, *http.Request) { t.Error("the socket was not used") }).Targets[0].Origin
	var mu sync.Mutex
	var paths [2][]string
	var connections atomic.Int32
	meet := make(chan struct{})
	for side := range paths {
		socket := filepath.Join(sockets, fmt.Sprint(side))
		listener, err := net.Listen("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		server := &http.Server{
			Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				mu.Lock()
				paths[side] = append(paths[side], r.URL.Path)
				mu.Unlock()
				select { // answers only while the other side is in a request too
				case meet <- struct{}{}:
				case <-meet:
				case <-r.Context().Done():
				}
			}),
			ConnContext: func(ctx context.Context, _ net.Conn) context.Context { connections.Add(1); return ctx },
		}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
		job.Targets = append(job.Targets, wire.Target{Origin: sharedOrigin, Socket: socket})
	}
	results := complete(t, job)
	got := fmt.Sprint(results[0].Meta, results[0].Counts(), results[1].Counts())
	if got != "{T P1 [x] []  []} [{3 0} {3 0}] [{3 0} {3 0}]" {
		t.Error(got)
	}
	mu.Lock()
	defer mu.Unlock()
	if distinct := slices.Compact(slices.Sorted(slices.Values(paths[0]))); !slices.Equal(paths[0], paths[1]) || len(distinct) != 6 {
		t.Errorf("want the same 6 different values on each side, got %v", paths)
	}
	if connections.Load() != 12 {
		t.Errorf("12 requests took %d connections, want one each", connections.Load())
	}
}

func TestResetHooks(t *testing.T) {
	t.Parallel()
	var dirty atomic.Bool
	baseline := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if fmt.Sprint(r.Method, r.URL.Path, r.Header["X-Key"], string(body)) == "POST/reset[k]{}" {
			dirty.Store(false)
			w.WriteHeader(http.StatusNoContent)
		} else if dirty.Swap(true) {
			w.WriteHeader(http.StatusConflict)
		}
	}
	job := newJob(t, []scenario.File{file("a", `expect(sigil.post("/once").status == 200)`)}, ok, baseline)
	job.Resets = []wire.Reset{{Path: "/reset", Headers: map[string]string{"x-key": "k"}, Body: "{}", ExpectedStatus: http.StatusNoContent}}
	result := complete(t, job)[0]
	if got := fmt.Sprint(result.Counts()); got != "[{6 6} {6 0}]" {
		t.Fatal(got)
	}
	if got := result.Runs[wire.PR][0].Failure.Message; got != "s/a.lua: reset hook POST /reset: got status 200 (want 204)" {
		t.Error(got)
	}
}

func TestAServiceThatIsGoneIsABehaviouralFailure(t *testing.T) {
	t.Parallel()
	job := newJob(t, []scenario.File{file("a", `sigil.get("/")`)}, ok)
	job.Targets[0].Socket = filepath.Join(t.TempDir(), "gone")
	runs := complete(t, job)[0].Runs[wire.PR]
	if wire.Failed(runs) != 3 || runs[0].Failure.Class != wire.Crash || strings.Contains(runs[0].Failure.Message, "gone") {
		t.Errorf("got %+v", runs[0].Failure)
	}
}

func TestAScriptStuckInALibraryCallTimesOut(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	stuck := fileWith("a", "budget = { max_seconds = 0.1 },", `("a"):rep(200):find(("a*"):rep(12) .. "b")`)
	job := newJob(t, []scenario.File{stuck}, ok)
	job.Runs = 1
	if runs := complete(t, job)[0].Runs[wire.PR]; runs[0].Passed || runs[0].Failure.Class != wire.Timeout {
		t.Errorf("got %+v", runs)
	}
}

func TestHoldoutsLeaveOnlyTotalsInTheEvidence(t *testing.T) {
	t.Parallel()
	helpers := []scenario.File{scenario.NewFile("lib.MARKER", "s/lib/MARKER.lua.age", []byte(`return require("lib.plain")`))}
	folders := map[string]string{}
	for name, c := range map[string]struct{ body, cause string }{
		"pass":    {`expect(require("lib.MARKER") == 200)`, ""},
		"fail":    {`sigil.log("MARKER") expect(false, "MARKER")`, ""},
		"no load": {`require("lib.MARKER2")`, "a holdout could not load"},
		"memory":  {`("MARKER"):rep(1e12)`, "memory cap"},
	} {
		job := newJob(t, []scenario.File{file("a", "")}, ok)
		job.Holdouts, job.Helpers = 1, []scenario.File{scenario.NewFile("lib.plain", "s/lib/plain.lua", []byte("return 200"))}
		opts := observer.Options{}
		opts.Progress = func(_, _ int, result wire.FileResult) { folders[name] += result.ID }
		s := start(t.Context(), t, opts, job)
		if _, err := s.Visible(); err != nil {
			t.Fatal(err)
		}
		results, runErr := s.Holdouts([]scenario.File{file("MARKER", c.body)}, helpers, nil)
		record, err := s.Finish()
		if c.cause != "" {
			wantIncomplete(t, s, c.cause)
		} else if err != nil || results[0].Runs[wire.PR][0].Passed != (name == "pass") {
			t.Errorf("%s: %v, %+v", name, err, results)
		}
		dir := writeAsPass(t, record)
		observed, readErr := os.ReadFile(filepath.Join(dir, evidence.ObservedFile))
		folders[name] += fmt.Sprint(runErr, err, string(record.Journal), string(observed))
		if readErr != nil || strings.Contains(folders[name], "MARKER") {
			t.Errorf("%s: %v: %s", name, readErr, folders[name])
		}
		if name == "pass" && evidence.Verify(dir).Verdict != evidence.CompletePass {
			t.Errorf("a clean run gave %+v", evidence.Verify(dir))
		}
	}
	if folders["pass"] != folders["fail"] {
		t.Errorf("the record shows whether a holdout failed:\n%s\n%s", folders["pass"], folders["fail"])
	}
}

func TestWorkLeftUndoneIsIncomplete(t *testing.T) {
	t.Parallel()
	for cause, change := range map[string]func(*wire.Job){
		`scenario "b" could not load`: func(j *wire.Job) { j.Scenarios[1] = file("b", `require("lib.sealed")`) },
		"the time budget ran out": func(j *wire.Job) {
			j.Scenarios[1], j.Budget = file("b", "while true do end"), 300*time.Millisecond
		},
		"passed its memory cap": func(j *wire.Job) {
			j.Scenarios[1], j.MemoryLimit = file("b", `local t = {} for i = 1, 4000 do t[i] = ("x"):rep(1e5) end`), 64<<20
		},
		"its memory cap":                 func(j *wire.Job) { j.Scenarios[1] = file("b", `pcall(string.rep, "x", 2^30)`) },
		"2 holdouts were announced, but": func(j *wire.Job) { j.Holdouts = 2 },
	} {
		job := newJob(t, []scenario.File{file("a", ""), file("b", ""), file("c", "")}, ok)
		change(&job)
		s := start(t.Context(), t, observer.Options{}, job)
		if _, err := s.Visible(); err == nil {
			_, _ = s.Holdouts(nil, nil, nil)
		}
		wantIncomplete(t, s, cause)
	}
}

func TestTheRunnerExitsWhenItsParentsPipeCloses(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], wire.Command)
	input, inErr := cmd.StdinPipe()
	journal, journalEnd, pipeErr := os.Pipe()
	cmd.ExtraFiles = []*os.File{journalEnd}
	if err := errors.Join(inErr, pipeErr, cmd.Start(), journalEnd.Close()); err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	job := newJob(t, []scenario.File{file("a", `sigil.get("/")`)}, func(_ http.ResponseWriter, r *http.Request) {
		_ = input.Close()
		<-r.Context().Done()
	})
	if err := json.NewEncoder(input).Encode(job); err != nil {
		t.Fatal(err)
	}
	written, _ := io.ReadAll(journal)
	if err := cmd.Wait(); err == nil || !strings.Contains(string(written), "file-start") || strings.Contains(string(written), "file-end") {
		t.Errorf("%v, after %s", err, written)
	}
}
