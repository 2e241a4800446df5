package result_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// outline gives each check's status, and its findings' subjects.
func outline(r result.Result) string {
	var words []string
	for _, c := range r.Checks {
		words = append(words, string(c.Status))
		for _, f := range c.Findings {
			words = append(words, fmt.Sprintf("%s(%s)", f.Code, f.Subject))
		}
		if c.AfterBlock {
			words = append(words, "after a block")
		}
	}
	return strings.Join(words, " ")
}

func TestAResultStoredWithoutChecksGetsThemFromItsDetail(t *testing.T) {
	for _, c := range []struct{ members, want string }{
		{`"holdouts":{"state":"none"},"passed_scenarios":2`, "passed passed skipped"},
		{
			`"scenarios":[{"id":"a","outcome":"regression"},{"id":"b","outcome":"flaky"},
			 {"id":"c","outcome":"regression","quarantined":true}],"holdouts":{"state":"skipped","total":1}`,
			"failed regression(a) passed skipped after a block",
		},
		{
			`"changes":{"list":[{"endpoint":"GET /a","field":"price","message":"m"}],"total":1,"review":true}`,
			"passed failed behaviour_changed(GET /a price) skipped",
		},
		{`"changes":{"list":[{"endpoint":"GET /a"}],"total":1}`, "passed passed skipped"},
		{`"holdouts":{"state":"ran","total":2,"groups":[{"outcome":"regression","count":2}]}`, "passed passed failed holdout_failed()"},
		{`"holdouts":{"state":"withheld"},"gaps":[{"code":"eval_incomplete"}]`, "passed passed incomplete"},
		{`"holdouts":{"state":"skipped"},"gaps":[{"code":"pr_deploy_failed"}]`, "incomplete incomplete skipped"},
	} {
		stored, err := result.Unmarshal([]byte(`{"v":1,` + c.members + `}`))
		if got := outline(stored.Result); err != nil || got != c.want || !stored.Keyless {
			t.Errorf("%s: got %q, keyless %v, %v; want %q", c.members, got, stored.Keyless, err, c.want)
		}
	}
}

func TestAStoredResultComesBackWhole(t *testing.T) {
	r := result.Result{ID: "id", Scenarios: []result.Scenario{
		{ID: "a", Outcome: decide.Passed},
		{ID: "b", Outcome: decide.Regressed, Priority: decide.P0, Failure: "wrong", File: "b.lua", Line: 2},
	}}.WithChecks()
	r.Checks[0].Seconds = new(1.5)
	data, err := r.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := result.Unmarshal(data)
	if err != nil || stored.Keyless {
		t.Fatalf("keyless %v, %v", stored.Keyless, err)
	}
	if back, err := stored.Restore([]string{"a", "b"}); err != nil || !reflect.DeepEqual(back, r) {
		t.Errorf("got %+v, %v", back, err)
	}
	if _, err := stored.Restore([]string{"a", "b", "c"}); err == nil {
		t.Error("it was restored for another set of scenarios")
	}
}

func TestWithheldHoldoutsLeaveNoFinding(t *testing.T) {
	r := result.Result{Holdouts: result.Holdouts{State: result.HoldoutsRan, Total: 1}}
	r.Holdouts.Add(decide.Regressed, false)
	r = r.WithChecks()
	withheld := r.Withhold(decide.Gap{Code: decide.AttemptsExhausted})
	text, _ := json.Marshal(withheld)
	if outline(withheld) != "passed passed incomplete" || withheld.Failing() || strings.Contains(string(text), "regression") {
		t.Errorf("got %s", text)
	}
	if outline(r) != "passed passed failed holdout_failed()" {
		t.Errorf("the original became %s", outline(r))
	}
}

func TestARegressionsKeyFollowsWhereItFailsAndNotItsText(t *testing.T) {
	key := func(failure, class string) decide.Key {
		return result.ScenarioFindings([]result.Scenario{{ID: "s", Outcome: decide.Regressed, Failure: failure,
			FailureClass: class}})[0].Key
	}
	first := key("lib/a.lua:4: order 17 is missing", "assertion")
	if first != key("lib/a.lua:4: order 93 is missing", "assertion") ||
		first == key("lib/a.lua:2:", "assertion") || first == key("s.lua:4:", "assertion") || first == key("lib/a.lua:4:", "timeout") {
		t.Errorf("got %+v", first)
	}
}

func TestAnEvalsOwnStatus(t *testing.T) {
	with := func(outcome decide.Outcome, code decide.Code) result.Result {
		r := result.Result{Scenarios: []result.Scenario{{Outcome: outcome}}}
		if code != "" {
			r.Checks = []decide.Check{decide.Finished("other", []decide.Finding{{Key: decide.Key{Code: code}}})}
		}
		return r
	}
	for name, c := range map[string]struct {
		result result.Result
		want   result.Status
	}{
		"a flake":           {with(decide.Flaky, ""), result.Pass},
		"a difference":      {with(decide.Passed, decide.BehaviourChanged), result.Pass},
		"a shared failure":  {with(decide.AlreadyFailing, ""), result.Fail},
		"a check's failure": {with(decide.Passed, decide.NewFlake), result.Fail},
		"nothing counted":   {with(decide.Skipped, ""), result.Incomplete},
		"a gap":             {with(decide.Regressed, "").WithGap(decide.Gap{}), result.Incomplete},
	} {
		if got := c.result.Status(); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
