package observer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// watchedRunner is the real runner, after it has noted its id and environment.
func watchedRunner(note string) int {
	if os.WriteFile(note, fmt.Appendln(nil, os.Getpid(), os.Environ()), 0o600) != nil {
		return 1
	}
	exit, _ := runner.RunIfAsked([]string{wire.Command})
	return exit
}

type watched struct{ note string }

func watch(t *testing.T) watched { return watched{filepath.Join(t.TempDir(), "note")} }

func (w watched) options() observer.Options {
	return observer.Options{Args: []string{"__watched", w.note}}
}

func (w watched) signal(t *testing.T, signal syscall.Signal) error {
	var pid int
	text, err := os.ReadFile(w.note)
	if _, scanErr := fmt.Sscan(string(text), &pid); err != nil || scanErr != nil {
		t.Error(err, scanErr)
		return nil
	}
	return syscall.Kill(pid, signal)
}

func (w watched) wantGone(t *testing.T) {
	t.Helper()
	if err := w.signal(t, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the runner is still there: %v", err)
	}
}

// when calls act on a request for path, and answers it only once the runner has gone.
func when(path string, act func()) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			act()
			<-r.Context().Done()
		}
	}
}

func calling(ids ...string) (files []scenario.File) {
	for _, id := range ids {
		files = append(files, file(id, `sigil.get("/`+id+`")`))
	}
	return files
}

func TestASignalAtAnyScenarioIsIncomplete(t *testing.T) {
	t.Parallel()
	for before, id := range []string{"a", "b", "c", "h1", "h2"} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			w := watch(t)
			job := newJob(t, calling("a", "b", "c"), when("/"+id, func() { _ = w.signal(t, signal) }))
			job.Holdouts = 2
			s := start(t.Context(), t, w.options(), job)
			results, err := s.Visible()
			if err == nil {
				var hidden []wire.FileResult
				hidden, err = s.Holdouts(calling("h1", "h2"), nil, nil)
				results = append(results, hidden...)
			}
			if err == nil || len(results) != before {
				t.Errorf("%s at %s: %d results, error %v", signal, id, len(results), err)
			}
			wantIncomplete(t, s, "ended by a signal ("+signal.String()+")")
			w.wantGone(t)
		}
	}
}

func TestCancellingEndsARunnerThatNeverSawTheEnvironment(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "dummy")
	t.Setenv("HTTP_PROXY", "dummy")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := watch(t)
	s := start(ctx, t, w.options(), newJob(t, calling("a", "b"), when("/b", cancel)))
	if _, err := s.Visible(); err == nil {
		t.Error("Visible gave no error")
	}
	wantIncomplete(t, s, "interrupted")
	w.wantGone(t)
	if note, err := os.ReadFile(w.note); err != nil || strings.Contains(string(note), "dummy") {
		t.Errorf("%v: the runner had %s", err, note)
	}
}

func TestFinishingEarlyEndsTheRunner(t *testing.T) {
	t.Parallel()
	w, running := watch(t), make(chan struct{})
	s := start(t.Context(), t, w.options(), newJob(t, calling("a", "b"), when("/b", func() { close(running) })))
	<-running
	wantIncomplete(t, s, "stopped before it finished")
	w.wantGone(t)
}

// lyingRunner runs nothing. It writes a faultless journal, and reports with one fault.
func lyingRunner(fault string) int {
	var job wire.Job
	input, reports := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	if input.Decode(&job) != nil {
		return 1
	}
	planned := job.Plan().Files[0]
	runs := func() []wire.Run { return []wire.Run{{Passed: true}, {Passed: true}, {Passed: true}} }
	result := &wire.FileResult{ID: planned.ID, Digest: planned.Digest, Runs: [][]wire.Run{runs(), runs()}}
	journal := evidence.NewWriter(os.NewFile(wire.JournalFD, "journal"), job.Plan())
	journal.StartFile(planned)
	journal.EndFile(planned, result.Counts())
	failed := wire.Run{Failure: &wire.Failure{}}
	switch fault {
	case "digest":
		result.Digest = scenario.Digest(nil)
	case "short":
		result.Runs[wire.PR] = runs()[:2]
	case "rerun":
		result.Runs[wire.PR][0] = failed
	case "counts":
		result.Runs[wire.Baseline][0] = failed
	case "twice":
		_ = reports.Encode(wire.Report{Result: result})
	case "noise":
		fmt.Println("MARKER")
	case "hog":
		defer runtime.KeepAlive(strings.Repeat("x", 2*int(job.MemoryLimit)))
		fallthrough
	case "hang":
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	if fault != "silent" {
		_ = reports.Encode(wire.Report{Result: result})
	}
	_ = reports.Encode(wire.Report{PhaseEnd: evidence.Finished})
	_ = input.Decode(&wire.HoldoutPhase{})
	if fault == "panic" {
		panic("MARKER")
	}
	_ = reports.Encode(wire.Report{PhaseEnd: evidence.Finished})
	if fault == "more" {
		_ = reports.Encode(wire.Report{Result: result})
	}
	if journal.Close(evidence.Finished) != nil || fault == "status" {
		return 1
	}
	return 0
}

func TestTheObserverEnforcesTheMemoryCapToo(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the observer reads the runner's memory from /proc")
	}
	job := newJob(t, calling("a"), ok, ok)
	job.MemoryLimit, job.Budget = 64<<20, time.Minute
	s := start(t.Context(), t, observer.Options{Args: []string{"__liar", "hog"}}, job)
	if _, err := s.Visible(); err == nil {
		t.Error("Visible gave no error")
	}
	wantIncomplete(t, s, "memory cap")
}

func TestTheObserverDoesNotTakeTheRunnersWord(t *testing.T) {
	t.Parallel()
	for fault, cause := range map[string]string{
		"none": "", "digest": "other bytes", "short": "without all its runs", "rerun": "without all its runs",
		"counts": "(file-end) differs", "twice": "twice", "silent": "left scenarios out", "noise": "not a report",
		"hang": "was killed", "panic": "exited with status 2", "status": "exited with status 1", "more": "more than it was asked for",
	} {
		opts, job := observer.Options{Args: []string{"__liar", fault}}, newJob(t, calling("a"), ok, ok)
		if fault == "hang" {
			opts.Grace, job.Budget = time.Millisecond, 200*time.Millisecond
		}
		s := start(t.Context(), t, opts, job)
		if _, err := s.Visible(); err == nil {
			_, _ = s.Holdouts(nil, nil, nil)
		}
		if _, err := s.Finish(); fault == "none" && err != nil || strings.Contains(fmt.Sprint(err), "MARKER") {
			t.Errorf("%s: %v", fault, err)
		} else if fault != "none" {
			wantIncomplete(t, s, cause)
		}
	}
}

func TestSkippedHoldoutsAreNeverAPass(t *testing.T) {
	t.Parallel()
	job := newJob(t, []scenario.File{file("a", "")}, ok)
	job.Holdouts = 2
	s := start(t.Context(), t, observer.Options{}, job)
	if _, err := s.Visible(); err != nil {
		t.Fatal(err)
	}
	s.SkipHoldouts("there is no key")
	record, err := s.Finish()
	got := evidence.Verify(writeAsPass(t, record))
	if err != nil || got.Verdict != evidence.Incomplete || !strings.Contains(got.Cause, "no key") {
		t.Errorf("got %v, %+v", err, got)
	}
}

func TestABadJobIsRefusedBeforeStarting(t *testing.T) {
	_, err := observer.Start(t.Context(), observer.Options{}, newJob(t, nil))
	if err == nil || !strings.Contains(err.Error(), "0 targets") {
		t.Errorf("got %v", err)
	}
}

func TestAWholeRunReportsProgressAndNamesItsExecutable(t *testing.T) {
	t.Parallel()
	var progress []string
	opts := observer.Options{Progress: func(done, total int, result wire.FileResult) {
		progress = append(progress, fmt.Sprintf("%s %d/%d", result.ID, done, total))
	}}
	job := newJob(t, calling("a", "b"), ok)
	job.Holdouts = 1
	s := start(t.Context(), t, opts, job)
	_, visibleErr := s.Visible()
	hidden, hiddenErr := s.Holdouts(calling("h"), nil, nil)
	record, err := s.Finish()
	if err := errors.Join(visibleErr, hiddenErr, err); err != nil || len(hidden) != 1 {
		t.Fatalf("got %d holdouts and %v", len(hidden), err)
	}
	if got := strings.Join(progress, ", "); got != "a 1/2, b 2/2" {
		t.Errorf("the progress was %q", got)
	}
	program, readErr := os.ReadFile(os.Args[0])
	if sum, err := record.ExecutableHash(); readErr != nil || err != nil || "sha256:"+sum != scenario.Digest(program) {
		t.Errorf("the executable's hash is %q: %v, %v", sum, readErr, err)
	}
}

func TestAStepOutOfTurnIsIncomplete(t *testing.T) {
	t.Parallel()
	for cause, misuse := range map[string]func(*observer.Session){
		"asked for twice": func(s *observer.Session) {
			_, _ = s.Visible()
			_, _ = s.Visible()
		},
		"sent out of turn": func(s *observer.Session) { _, _ = s.Holdouts(nil, nil, nil) },
	} {
		s := start(t.Context(), t, observer.Options{}, newJob(t, calling("a"), ok))
		misuse(s)
		wantIncomplete(t, s, cause)
	}
}
