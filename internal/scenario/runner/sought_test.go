package runner_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
)

func TestTextsAreSoughtInEachSidesVisibleRepliesOnly(t *testing.T) {
	saying := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, text+"\n  "+r.URL.Path) }
	}
	job := newJob(t, []scenario.File{file("open", `sigil.get("/open")`)}, saying("new page"), saying("old page"))
	texts := []string{sought.Part("new page /open"), sought.Part("old page"), sought.Part("/hidden"),
		sought.Whole([]byte("old page\n  /open"))}
	job.Sought, job.Holdouts = [2][]string{texts, texts}, 1
	s := start(t.Context(), t, observer.Options{}, job)
	visible, err := s.Visible()
	if err != nil || fmt.Sprint(visible[0].Found) != "[[0] [1 3]]" {
		t.Fatalf("got %+v, %v", visible, err)
	}
	hidden, err := s.Holdouts([]scenario.File{file("hidden", `sigil.get("/hidden")`)}, nil, nil)
	if err != nil || hidden[0].Failure() != nil || fmt.Sprint(hidden[0].Found) != "[[] []]" {
		t.Errorf("the holdout gave %+v, %v", hidden, err)
	}
}
