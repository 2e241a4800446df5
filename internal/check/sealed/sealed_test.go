package sealed_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/sealed"
)

func TestASealedReportsSizeSaysNothingOfTheHoldouts(t *testing.T) {
	id, err := keys.Generate()
	if err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("x", 100_000)
	var sizes []int
	for _, detail := range []sealed.HoldoutDetail{
		{Error: "short"},
		{Error: long, Output: long},
		{Scenarios: slices.Repeat([]sealed.Scenario{{Label: "holdout_001", Logs: []string{long[:100]}}}, 3000)},
	} {
		report := sealed.Report{Holdouts: &detail}
		data, err := report.Seal(result.Result{ID: "id", Holdouts: result.Holdouts{State: result.HoldoutsRan}}, nil, id)
		if opened, openErr := sealed.Open(id, data); err != nil || openErr != nil || opened.EvalID != "id" || opened.Holdouts == nil {
			t.Fatalf("got %+v, %v, %v", opened, err, openErr)
		}
		sizes = append(sizes, len(data))
	}
	if len(slices.Compact(slices.Clone(sizes))) != 1 {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestOutputThatDoesNotFitIsCutAtALine(t *testing.T) {
	id, err := keys.Generate()
	if err != nil {
		t.Fatal(err)
	}
	report := sealed.Report{Holdouts: &sealed.HoldoutDetail{Output: strings.Repeat("a whole line\n", 9999)}}
	data, err := report.Seal(result.Result{Holdouts: result.Holdouts{State: result.HoldoutsRan}}, nil, id)
	opened, openErr := sealed.Open(id, data)
	if err != nil || openErr != nil {
		t.Fatal(err, openErr)
	}
	if got := opened.Holdouts.Output; !strings.HasPrefix(got, "…\na whole line\n") {
		t.Errorf("the output starts %.30q", got)
	}
}
