package judge

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// fakeCheck passes one scenario, and finds what its fixture says. It needs no sides, so nothing is started.
type fakeCheck struct {
	Setting int
	Run     func() []decide.Finding `json:"-"`
}

func (fakeCheck) Name() string       { return "fake" }
func (fakeCheck) Needs() check.Needs { return check.Needs{} }

func (c fakeCheck) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	return func(context.Context) ([]decide.Finding, error) {
		e.Result.Scenarios = []result.Scenario{{ID: "one", Outcome: decide.Passed}}
		return c.Run(), nil
	}, nil
}

// fixture is one pull request to a service in auto mode, at MEDIUM trust.
type fixture struct {
	t       *testing.T
	world   *world.World
	judge   *Judge
	service config.Service
	change  Change

	setting, runs int
	findings      []decide.Finding
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	const deploy = "[deploy]\nbackend = 'process'\nprocess.command = 'false'\n"
	w := world.NewWorld(t, world.Files{world.ConfigPath: deploy + world.AutoPolicy, "scenarios/api/one.lua": world.Checks("one", "P1")})
	w.SeedTrust(w.Identity)
	head := w.Commit("topic", w.Tip("main"), w.Harmless())
	workspace := Workspace{
		Clone:    control.Clone{Repo: world.Must(control.OwnClone(t.Context(), t.TempDir(), w.PushURL()))},
		Identity: w.Identity, Now: w.Now, Host: eval.Host{LookupEnv: w.LookupEnv, Progress: func(string) {}},
	}
	rules, _, err := workspace.Clone.Current(t.Context(), "", control.BranchRef("topic"))
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, world: w, judge: workspace.Judge(rules), service: world.Must(rules.Services(""))[0]}
	f.change = Change{PR: 1, Author: "author", Head: head, Base: "main", BaseTip: rules.Commit}
	f.judge.checksFor = func(check.Rules) []check.Check { return []check.Check{fakeCheck{f.setting, f.run}} }
	return f
}

func (f *fixture) run() []decide.Finding {
	f.runs++
	return f.findings
}

// finds makes the next run find one thing for each subject.
func (f *fixture) finds(code decide.Code, subjects ...string) {
	f.findings = nil
	for _, subject := range subjects {
		f.findings = append(f.findings, decide.Finding{Key: decide.Key{Code: code, Subject: subject}, Message: subject})
	}
}

// decide records a decision, and checks it and how often the check has run in all.
func (f *fixture) decide(want string, runs int) report.Report {
	f.t.Helper()
	decided := world.Must(f.judge.Prepare(f.t.Context(), f.service, f.change).Decide(f.t.Context(), Options{})).Report
	if got := world.Summary(decided.Document()); got != want || f.runs != runs || !decided.Recorded {
		f.t.Fatalf("got %s after %d runs, want %s after %d: %+v", got, f.runs, want, runs, decided.Decision)
	}
	return decided
}

func (f *fixture) again() *Redecision {
	return world.Must(f.judge.DecideAgain(f.t.Context(), world.Must(f.judge.Ledger.Sync(f.t.Context())), f.service, f.change))
}

func (f *fixture) append(batch ledger.Batch) {
	book := world.Must(f.judge.Ledger.Open(f.t.Context()))
	world.Must(book.Append(f.t.Context(), func(*ledger.View) (ledger.Batch, error) { return batch, nil }))
}

func (f *fixture) override(evalID string, to ledger.Ruling) {
	o := &ledger.Override{EvalID: evalID, Exam: "00", Head: f.change.Head, Base: "main", To: to, By: "lead"}
	f.append(ledger.Batch{Entries: []ledger.Entry{{Kind: ledger.KindOverrideHuman, Service: "api", PR: 1, Override: o}}})
}

func TestAnEvalIsReusedUntilAnInputChangesOrItExpires(t *testing.T) {
	f := newFixture(t)
	if first, second := f.decide("ALLOW", 1), f.decide("ALLOW", 1); first.Result.ID != second.Result.ID {
		t.Errorf("the same decision was recorded as %s and as %s", first.Result.ID, second.Result.ID)
	}
	f.setting++
	f.decide("ALLOW", 2)
	f.world.Pass(25 * time.Hour)
	if today := f.again().Today.Decision; !today.Has(decide.EvalExpired) {
		t.Errorf("after a day it is %+v", today)
	}
	f.decide("ALLOW", 3)
}

func TestAnyChecksFailureIsKeptUntilARerunIsGranted(t *testing.T) {
	f := newFixture(t)
	f.finds(decide.NewFlake, "a test")
	failed := f.decide("REVIEW new_flake", 1)
	f.finds("")
	f.world.Pass(25 * time.Hour)
	f.decide("REVIEW new_flake", 1)
	f.override(failed.Result.ID, ledger.RuleRerun)
	f.decide("ALLOW", 2)
}

func TestAFreezeOrALabelWithdrawsAnAllow(t *testing.T) {
	f := newFixture(t)
	f.decide("ALLOW", 1)
	world.Must(f.judge.Ledger.Perform(t.Context(), []config.Service{f.service}, record.SetFreeze("lead", "a release")))
	if again := f.again(); !slices.Equal(again.Added, []decide.Code{decide.Frozen}) {
		t.Errorf("a freeze added %v", again.Added)
	}
	f.decide("REVIEW frozen", 1)
	f.service.Policy.NeverAuto, f.change.Labels = []string{"payment"}, []string{"payment"}
	f.decide("REVIEW never_auto", 1)
}

func TestPeopleAcceptFindingsByKey(t *testing.T) {
	f := newFixture(t)
	f.finds(decide.BehaviourChanged, "price", "name")
	f.override(f.decide("REVIEW behaviour_changed", 1).Result.ID, ledger.RuleAllow)
	first := f.again()
	if !first.Covered || first.FindingsShown.IsZero() {
		t.Fatalf("the eval that the override names gave %+v", first)
	}
	for runs, c := range []struct {
		subjects []string
		covered  bool
	}{{[]string{"price"}, true}, {[]string{"price", "owner"}, false}} {
		f.setting++
		f.world.Pass(time.Minute)
		f.finds(decide.BehaviourChanged, c.subjects...)
		f.decide("REVIEW behaviour_changed", runs+2)
		if now := f.again(); now.Covered != c.covered || now.FindingsShown.Equal(first.FindingsShown) != c.covered {
			t.Errorf("%v: covered is %v, and they were first shown at %s", c.subjects, now.Covered, now.FindingsShown)
		}
	}
}

func TestAnOverrideOfAnEvalWithoutKeysCoversOnlyThatEval(t *testing.T) {
	f := newFixture(t)
	id := f.world.Now().UTC().Format("20060102") + "-0123456789ab"
	const stored = `{"v":1,"id":"ID","holdouts":{"state":"none"},"scenarios":[{"id":"one","outcome":"already_failing"}]}`
	decision := &ledger.Decision{EvalID: id, Head: f.change.Head, Base: "main", Verdict: ledger.Block}
	f.append(ledger.Batch{
		Entries: []ledger.Entry{
			{Kind: ledger.KindEvalComplete, Service: "api", PR: 1, Eval: &ledger.Eval{ID: id, Exam: "00"}},
			{Kind: ledger.KindEvalDecision, Service: "api", PR: 1, Decision: decision},
		},
		Reports: []ledger.Report{{Service: "api", EvalID: id, Result: []byte(strings.Replace(stored, "ID", id, 1)),
			Markdown: []byte("report")}},
	})
	f.override(id, ledger.RuleAllow)
	// A failure that both sides share is no finding of a check, so an approval of any time would count too.
	if own := f.again(); !own.Covered || !own.FindingsShown.IsZero() {
		t.Errorf("its own eval gave %+v", own)
	}
	f.decide("ALLOW", 1)
	if f.again().Covered {
		t.Error("it covers a later eval")
	}
}

func TestWithoutTheLedgerNothingIsAllowed(t *testing.T) {
	f := newFixture(t)
	f.judge.Identity, f.judge.NoIdentity = nil, errors.New("the key is damaged")
	decided := world.Must(f.judge.Prepare(t.Context(), f.service, f.change).Decide(t.Context(), Options{})).Report
	if got := world.Summary(decided.Document()); got != "REVIEW decide_failed" || decided.Recorded {
		t.Errorf("got %s, recorded %v", got, decided.Recorded)
	}
}
