package scenarios

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

func under(t *testing.T, settings string) Check {
	t.Helper()
	c, err := config.Parse([]byte("[deploy]\nbackend = 'external'\n[eval]\n" + settings))
	if err != nil {
		t.Fatal(err)
	}
	return For(check.Rules{Config: c, Now: time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)})
}

func TestOnlyWhatRunsDependOnIsAnInput(t *testing.T) {
	for settings, same := range map[string]bool{
		`max_eval_age = "1h"`: true, `subject = "merge"`: true, `quarantine.s = 2026-03-01`: true,
		`quarantine.s = 2026-03-02`: false, `runs_per_scenario = 1`: false, `runs_per_scenario = 3`: false,
	} {
		if reflect.DeepEqual(under(t, settings), under(t, "")) != same {
			t.Errorf("%s: want the same inputs to be %v", settings, same)
		}
	}
}

func TestOnlyAnUnsetNumberOfRunsGetsSpareTime(t *testing.T) {
	for settings, want := range map[string]string{"": "3 5s", "budget_seconds = 10": "3 1s", "runs_per_scenario = 3": "3 0s"} {
		job := under(t, settings).job(&scenario.Set{}, config.ResolvedEnv{})
		if got := fmt.Sprint(job.Runs, job.Spare); got != want {
			t.Errorf("%q: got %s, want %s", settings, got, want)
		}
	}
}
