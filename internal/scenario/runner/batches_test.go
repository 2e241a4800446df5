package runner_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
)

func TestEachRequestIsInABatchThatNamesItsVisibleScenario(t *testing.T) {
	var files []scenario.File
	for i := range 250 {
		files = append(files, file(fmt.Sprint("s", i), fmt.Sprintf(`sigil.get("/s%d")`, i)))
	}
	var mu sync.Mutex
	var untold []string
	job := newJob(t, files, func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		untold = append(untold, r.URL.Path[1:])
	})
	job.Runs, job.Concurrency, job.Holdouts = 1, 4, 1
	batches := 0
	s := start(t.Context(), t, observer.Options{Ran: func(ids []string) {
		mu.Lock()
		defer mu.Unlock()
		if batches++; len(ids) > 3+job.Concurrency {
			t.Errorf("a batch has %v", ids)
		}
		for _, id := range untold {
			if !slices.Contains(ids, id) {
				t.Errorf("%s is not among %v", id, ids)
			}
		}
		untold = nil
	}}, job)
	if _, err := s.Visible(); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Holdouts([]scenario.File{file("hidden", `sigil.get("/hidden")`)}, nil, nil); err != nil {
		t.Fatal(err)
	}
	if batches > 100 || !slices.Equal(untold, []string{"hidden"}) {
		t.Errorf("%d batches left %v", batches, untold)
	}
}
