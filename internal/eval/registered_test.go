package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/sealed"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	world.Main(m, nil)
}

// evaluate runs the gate's own checks on a service whose route "open" has a scenario, and "secret" a holdout.
func evaluate(t *testing.T, change world.Files, given check.Given, beforeHoldouts ...check.Check) Outcome {
	t.Helper()
	const settings = "backend = 'process'\nisolation = 'none'\nprocess.command = %q\n[eval]\nresponse_diff = 'review'\n" +
		"[coverage]\nmode = 'off'"
	request := requestFor(fmt.Sprintf(settings, world.ServicePath()))
	request.Checks = Checks(check.Rules{Config: request.Config, Service: request.Service, Now: time.Now()})
	request.Checks = slices.Insert(request.Checks, len(request.Checks)-1, beforeHoldouts...)
	trees := map[string]world.Files{"baseline": {"routes/open.json": `{"body": "{\"price\": 1}"}`, "routes/secret.json": "{}"}}
	trees["change"] = trees["baseline"].With(change)
	request.Export = func(_ context.Context, tree, dir string, _ func(string) bool) error {
		world.WriteFiles(t, dir, trees[tree])
		return nil
	}
	holdout := world.Checks("secret?"+world.Marker, "P1")
	given.Set = &scenario.Set{
		Visible: []scenario.File{scenario.NewFile("open", "open.lua", []byte(world.Checks("open", "P0")))},
		Holdouts: []scenario.File{scenario.NewFile(world.Marker, world.Marker+".lua.age",
			world.Must(keys.SealText([]byte(holdout), []string{holder.Recipient()})))},
	}
	request.Given = given
	return Run(t.Context(), quietHost, request)
}

var holder = world.Must(keys.Generate())

// named returns one of a result's checks.
func named(r result.Result, name string) decide.Check {
	return r.Checks[slices.IndexFunc(r.Checks, func(c decide.Check) bool { return c.Name == name })]
}

func TestWhatTheGatesOwnChecksFind(t *testing.T) {
	keyed := check.Given{Identity: holder}
	exhausted := check.Given{Identity: holder, HoldoutsBarred: &decide.Gap{Code: decide.AttemptsExhausted}}
	for name, c := range map[string]struct {
		change world.Files
		given  check.Given
		// want is the scenarios' status, the diff's, the holdouts' and their state, and then the findings.
		want string
	}{
		"a clean change": {nil, keyed, "passed passed passed ran"},
		"a regression":   {world.Breaking("open"), keyed, "failed passed skipped skipped regression:open@open.lua:4"},
		"a changed reply": {
			world.Files{"routes/open.json": `{"body": "{}"}`}, keyed,
			"passed failed passed ran behaviour_changed:GET /open price@open.lua:0",
		},
		"a holdout fails": {world.Breaking("secret"), keyed, "passed passed failed ran holdout_failed:@:0"},
		"no key":          {world.Breaking("secret"), check.Given{}, "passed passed incomplete unavailable"},
		"no attempt left": {world.Breaking("secret"), exhausted, "passed passed incomplete exhausted"},
	} {
		r := evaluate(t, c.change, c.given).Result
		visible, diff, hidden := named(r, "scenarios"), named(r, "behaviour"), named(r, "holdouts")
		got := fmt.Sprintf("%s %s %s %s", visible.Status, diff.Status, hidden.Status, r.Holdouts.State)
		for _, f := range slices.Concat(visible.Findings, diff.Findings, hidden.Findings) {
			got += fmt.Sprintf(" %s:%s@%s:%d", f.Code, f.Subject, f.File, f.Line)
		}
		if got != c.want {
			t.Errorf("%s: got %s, with the gaps %v", name, got, r.Gaps)
		}
		if visible.Seconds == nil || hidden.Seconds != nil {
			t.Errorf("%s: the time of the scenarios is %v, and of the holdouts %v", name, visible.Seconds, hidden.Seconds)
		}
	}
}

func TestWhatAHoldoutSendsIsOnlySealed(t *testing.T) {
	outcome := evaluate(t, world.Files{"routes/secret.json": `{"then": 500, "parrot": true}`}, check.Given{Identity: holder})
	if public := string(world.Must(json.Marshal(outcome.Result))); strings.Contains(public, world.Marker) || !outcome.Result.Failing() {
		t.Errorf("the public result is %s", public)
	}
	detail := world.Must(sealed.Open(holder, outcome.Sealed)).Holdouts
	if detail == nil || detail.Scenarios[0].ID != world.Marker || !strings.Contains(detail.Output, world.Marker) {
		t.Errorf("the sealed detail is %+v", detail)
	}
}

func TestTheHoldoutsFollowASideThatIsStartedAfresh(t *testing.T) {
	restart := fake{Wants: check.Needs{Sides: check.Started, Restarts: true}, Work: func(ctx context.Context, e *check.Eval) (err error) {
		e.PR.Endpoint, err = e.PR.Start(ctx)
		return err
	}}
	r := evaluate(t, nil, check.Given{Identity: holder}, restart).Result
	if r.Status() != result.Pass || r.Holdouts.State != result.HoldoutsRan {
		t.Errorf("got %+v", r)
	}
}

func TestAReplyThatChangesAtRandomHasOneKey(t *testing.T) {
	need.Slow(t)
	key := func(body string) decide.Key {
		route := fmt.Sprintf(`{"body": %q}`, `{"price": `+body+`}`)
		return named(evaluate(t, world.Files{"routes/open.json": route}, check.Given{}).Result, "behaviour").Findings[0].Key
	}
	if now := time.Now().Unix(); key("1750000000") == key("1750000001") || key(fmt.Sprint(now)) != key(fmt.Sprint(now-1)) {
		t.Error("the key ignores a steady value, or follows a time")
	}
}
