package hold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func status(name string, state ghclient.StatusState, by string) ghclient.Status {
	return ghclient.Status{Context: name, State: state, Creator: ghclient.Actor{Login: by, IsBot: strings.HasSuffix(by, "[bot]")}}
}

// run is one of App 7. With no conclusion it is still running.
func run(id int64, name, conclusion string) ghclient.CheckRun {
	return ghclient.CheckRun{ID: id, Name: name, AppID: 7, Completed: conclusion != "", Conclusion: conclusion}
}

func TestWhichChecksAMergeWaitsFor(t *testing.T) {
	type statuses = ghclient.Statuses
	type runs = []ghclient.CheckRun
	required, pinned := []ghclient.RequiredCheck{{Context: "ci"}}, []ghclient.RequiredCheck{{Context: "ci", AppID: 7}}
	for name, c := range map[string]struct {
		checks Checks
		want   string
	}{
		"nothing reported": {Checks{}, ""},
		"all passed": {Checks{
			Statuses: statuses{status("ci", "success", "a"), status("CI", "failure", "a")},
			Runs:     runs{run(1, "a", "success"), run(2, "b", "neutral"), run(3, "c", "skipped")},
		}, ""},
		"optional statuses": {
			Checks{Statuses: statuses{status("a", "pending", "x"), status("b", "error", "x"), status("c", "failure", "x")}},
			"a running, b failed, c failed"},
		"optional runs": {
			Checks{Runs: runs{run(1, "a", ""), run(2, "b", "timed_out"), run(3, "c", "cancelled"), run(4, "d", "action_required")}},
			"a running, b failed, c failed, d failed"},
		"the gate's own": {Checks{Statuses: statuses{status("own", "failure", "x")}, Runs: runs{run(1, "own", "")}}, ""},
		"ignored": {
			Checks{Statuses: statuses{status("cov/patch", "failure", "x")}, Ignored: []config.CheckGlob{"cov*"}}, "",
		},
		"ignored, but required": {
			Checks{Runs: runs{run(1, "ci", "failure")}, Ignored: []config.CheckGlob{"*"}, Required: required}, "ci failed",
		},
		"cancelled for a later run": {Checks{Runs: runs{run(1, "ci", "cancelled"), run(2, "ci", "success")}}, ""},
		"two jobs of one name":      {Checks{Runs: runs{run(1, "ci", "failure"), run(2, "ci", "success")}}, "ci failed"},
		"one job, run again":        {Checks{Runs: runs{run(1, "once", "failure"), run(2, "once", "success")}}, ""},
		"one job, then skipped":     {Checks{Runs: runs{run(1, "once", "failure"), run(2, "once", "skipped")}}, "once failed"},
		"required and missing":      {Checks{Required: required}, "ci not reported"},
		"a red run, a green status": {
			Checks{Statuses: statuses{status("ci", "success", "x")}, Runs: runs{run(1, "ci", "failure")}, Required: required}, "ci failed",
		},
		"a green run, a red status": {
			Checks{Statuses: statuses{status("ci", "failure", "x")}, Runs: runs{run(1, "ci", "success")}, Required: required}, "ci failed",
		},
		"pinned, from a person": {
			Checks{Statuses: statuses{status("ci", "success", "x")}, Required: pinned}, "ci " + string(WrongSource),
		},
		"pinned, from another App": {
			Checks{Statuses: statuses{status("ci", "success", "other[bot]")}, Required: pinned}, "ci " + string(WrongSource),
		},
		"pinned, the App's status": {Checks{Statuses: statuses{status("ci", "success", "ci[bot]")}, Required: pinned}, ""},
		"pinned, the App's run":    {Checks{Runs: runs{run(1, "ci", "success")}, Required: pinned}, ""},
		"pinned, another App's run": {
			Checks{Runs: runs{{Name: "ci", AppID: 8, Completed: true, Conclusion: "success"}}, Required: pinned},
			"ci " + string(WrongSource),
		},
	} {
		c.checks.Apps = map[string]int64{"ci[bot]": 7, "other[bot]": 8}
		c.checks.OwnStatus = func(s ghclient.Status) bool { return s.Context == "own" }
		c.checks.OwnRun = func(r ghclient.CheckRun) bool { return r.Name == "own" }
		c.checks.OneJob = func(r ghclient.CheckRun) bool { return r.Name == "once" }
		var got []string
		for _, check := range c.checks.NotPassed() {
			got = append(got, fmt.Sprint(check.Name, " ", check.State))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
