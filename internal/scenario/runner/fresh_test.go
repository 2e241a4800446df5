package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// life is one start of a service.
type life struct {
	// start counts the earlier ones, and paths has what this one was asked, ending with the present request.
	start int
	paths []string
	ended bool
}

func (l *life) asked(path string) (times int) {
	return len(slices.DeleteFunc(slices.Clone(l.paths), func(p string) bool { return p != path }))
}

func (l *life) at(path string) bool { return l.paths[len(l.paths)-1] == path }

// behaviour says whether a request is answered rightly. It may end the service.
type behaviour func(*life) bool

func healthy(*life) bool { return true }

// restartable is two services that can end, and be started afresh.
type restartable struct {
	mu      sync.Mutex
	lives   [2]life
	targets []wire.Target
}

func (r *restartable) serve(side int, right behaviour) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		l := &r.lives[side]
		if l.ended {
			panic(http.ErrAbortHandler)
		}
		if l.paths = append(l.paths, request.URL.Path); right(l) {
			return
		}
		if l.ended {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func (r *restartable) Targets() []wire.Target { return r.targets }

func (r *restartable) Inspect(_ context.Context, asked wire.Inspection) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lives[asked.Side].ended {
		return "it ended", nil
	}
	return "", nil
}

func (r *restartable) Restart(_ context.Context, sides []int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, side := range sides {
		r.lives[side] = life{start: r.lives[side].start + 1}
	}
	return nil
}

// watched runs the scenarios a, b and c, each of which asks for its own path, and returns how often the change was started again.
func watched(t *testing.T, pr, baseline behaviour, adjust func(*wire.Job)) (_ []wire.FileResult, restarts int) {
	t.Helper()
	var files []scenario.File
	for _, id := range []string{"a", "b", "c"} {
		files = append(files, file(id, `expect(sigil.get("/`+id+`").status == 200)`))
	}
	sides := &restartable{}
	job := newJob(t, files, sides.serve(wire.PR, pr), sides.serve(wire.Baseline, baseline))
	if job.Restartable, sides.targets = true, job.Targets; adjust != nil {
		adjust(&job)
	}
	s := start(t.Context(), t, observer.Options{Sides: sides}, job)
	results, err := s.Visible()
	if _, finishErr := s.Finish(); err != nil || finishErr != nil {
		t.Fatal(err, finishErr)
	}
	return results, sides.lives[wire.PR].start
}

func TestAFailureIsTriedAgainFromAFreshStart(t *testing.T) {
	t.Parallel()
	coldB := func(l *life) bool { return !l.at("/b") || l.asked("/b") > 1 }
	onlyAtFirst := func(b behaviour) behaviour { return func(l *life) bool { return l.start > 0 || b(l) } }
	for name, c := range map[string]struct {
		pr, baseline behaviour
		want         wire.FreshStart
		restarts     int
	}{
		"nothing fails":            {healthy, healthy, wire.NotRepeated, 0},
		"it always fails":          {func(l *life) bool { return !l.at("/b") }, healthy, wire.NotRepeated, 0},
		"a wrong first answer":     {coldB, healthy, wire.Repeated, 2},
		"after another's requests": {func(l *life) bool { return l.asked("/a") == 0 || coldB(l) }, healthy, wire.Repeated, 2},
		"once, by chance":          {onlyAtFirst(coldB), healthy, wire.NotRepeated, 1},
		"twice":                    {func(l *life) bool { return l.start > 1 || coldB(l) }, healthy, wire.Doubtful, 2},
		"on both sides":            {coldB, coldB, wire.NotRepeated, 3},
		"behind a coincidence":     {coldB, onlyAtFirst(coldB), wire.Repeated, 6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results, restarts := watched(t, c.pr, c.baseline, nil)
			if got := results[1].FreshStart; got != c.want || restarts != c.restarts {
				t.Errorf("got %v after %d restarts", got, restarts)
			}
		})
	}
}

func TestAFailureThatMovesBetweenStartsIsFollowed(t *testing.T) {
	t.Parallel()
	results, _ := watched(t, func(l *life) bool { return len(l.paths) != 6-l.start }, healthy, nil)
	failed := 0
	for _, result := range results {
		failed += result.Failures().Change + result.Replayed.Change
	}
	if failed != 4 {
		t.Errorf("the change was seen to fail %d times, and it takes four", failed)
	}
}

func TestAnExitIsLaidOnTheScenarioThatCausesIt(t *testing.T) {
	t.Parallel()
	during := func(l *life) bool { l.ended = l.at("/a"); return !l.ended }
	for name, c := range map[string]struct {
		pr     behaviour
		adjust func(*wire.Job)
		want   string
	}{
		"during a request":       {during, nil, "a"},
		"beside other scenarios": {during, func(j *wire.Job) { j.Concurrency = 3 }, "a"},
		"after the reply":        {func(l *life) bool { l.ended = l.at("/a"); return true }, nil, "a"},
		"after the only run":     {func(l *life) bool { l.ended = l.at("/a"); return true }, func(j *wire.Job) { j.Runs = 1 }, ""},
		"on the fifth request":   {func(l *life) bool { l.ended = len(l.paths) == 5; return !l.ended }, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results, restarts := watched(t, c.pr, healthy, c.adjust)
			blamed := ""
			for _, result := range results {
				if failure := result.Failure(); failure != nil {
					if blamed += result.ID; !strings.Contains(failure.Message, "it ended") {
						t.Errorf("the failure does not name the exit: %s", failure.Message)
					}
				}
			}
			if blamed != c.want || restarts == 0 {
				t.Errorf("%q failed, with %d restarts", blamed, restarts)
			}
		})
	}
}

func TestSpareTimeBuysMoreRuns(t *testing.T) {
	t.Parallel()
	limited := func(l *life) bool { return !l.at("/b") || l.asked("/b") <= 5 }
	for spare, want := range map[time.Duration]string{time.Hour: "[{10 0} {10 0}] [{5 0} {5 0}]", 1: "[{3 0} {3 0}] [{3 0} {3 0}]"} {
		results, _ := watched(t, limited, limited, func(j *wire.Job) { j.Spare = spare })
		if got := fmt.Sprint(results[0].Counts(), results[1].Counts()); got != want {
			t.Errorf("with %s: got %s, want %s", spare, got, want)
		}
	}
}

func TestExtraRunsThatUseSomethingUpExcuseNothing(t *testing.T) {
	t.Parallel()
	inStock := func(l *life) bool { return len(l.paths) <= 15 }
	brokenC := func(l *life) bool { return inStock(l) && !l.at("/c") }
	for name, c := range map[string]struct {
		pr, baseline behaviour
		restartable  bool
		want         string
	}{
		"harmless":             {inStock, inStock, true, "[{3 0} {3 0}] 0"},
		"a regression":         {brokenC, inStock, true, "[{6 6} {6 0}] 0"},
		"failing all along":    {brokenC, brokenC, true, "[{6 6} {6 6}] 0"},
		"it cannot be retried": {brokenC, inStock, false, fmt.Sprint("[{30 30} {30 30}] ", wire.UsedUp)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results, _ := watched(t, c.pr, c.baseline, func(j *wire.Job) { j.Spare, j.Restartable = time.Hour, c.restartable })
			if got := fmt.Sprint(results[2].Counts(), results[2].FreshStart); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
