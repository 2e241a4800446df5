package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// allowable returns facts that give ALLOW, with n passing scenarios.
func allowable(n int) decide.Facts {
	f := decide.Facts{
		Policy: decide.Policy{
			Mode: decide.ModeAuto, MinSatisfaction: 0.95, MinConfidence: 0.8, MaxRegressionRate: 0.05,
			MaxEvalAge: 24 * time.Hour, MaxLedgerStaleness: time.Minute, NeverAuto: []string{"payment"},
		},
		Change:    decide.Change{Base: "main", BaseGated: true, Risk: decide.R1},
		Authority: decide.Authority{Trust: decide.TrustMedium, Recorded: true, AuditDraw: 0.5},
	}
	for i := range n {
		f.Eval.Scenarios = append(f.Eval.Scenarios, decide.Scenario{ID: fmt.Sprint("s", i), Priority: decide.P1,
			Outcome: decide.Passed, Agrees: true})
	}
	return f
}

type edit func(*decide.Facts)

func first(n int, change func(*decide.Scenario)) edit {
	return func(f *decide.Facts) {
		for i := range n {
			change(&f.Eval.Scenarios[i])
		}
	}
}

func outcomes(n int, o decide.Outcome) edit {
	return first(n, func(s *decide.Scenario) { s.Outcome = o })
}

func gap(code decide.Code) edit {
	return func(f *decide.Facts) { f.Eval.Gaps = append(f.Eval.Gaps, decide.Gap{Code: code, Cause: "cause"}) }
}

func holdout(h decide.Holdout) edit {
	return func(f *decide.Facts) { f.Eval.Holdouts = append(f.Eval.Holdouts, h) }
}

func found(code decide.Code) edit {
	return func(f *decide.Facts) {
		finding := decide.Finding{Key: decide.Key{Code: code}, Message: "it was found"}
		f.Eval.Checks = append(f.Eval.Checks, decide.Finished("other", []decide.Finding{finding}))
	}
}

func exit(f *decide.Facts) {
	finding := decide.Finding{Key: decide.Key{Code: decide.ServiceExited}, Message: "it exited"}
	f.Eval.Checks = append(f.Eval.Checks, decide.Finished(decide.ScenariosCheck, []decide.Finding{finding}))
}

func mode(m decide.Mode) edit { return func(f *decide.Facts) { f.Policy.Mode = m } }

var (
	critical   = first(1, func(s *decide.Scenario) { s.Priority = decide.P0 })
	intended   = func(n int) edit { return first(n, func(s *decide.Scenario) { s.Intended = true }) }
	failure    = func(f *decide.Facts) { f.Failure = "no key" }
	governance = func(f *decide.Facts) { f.Change.GovernancePaths = []string{".github/x"} }
)

func summary(d decide.Decision) string {
	words := []string{d.Verdict.String()}
	for _, r := range d.Reasons {
		words = append(words, string(r.Code))
	}
	return strings.Join(words, " ")
}

func TestDecide(t *testing.T) {
	for name, tc := range map[string]struct {
		edits []edit
		want  string
	}{
		"clean and trusted":               {nil, "ALLOW"},
		"one flaky P1 is tolerated":       {[]edit{outcomes(1, decide.Flaky)}, "ALLOW"},
		"one broken P1 in twenty":         {[]edit{outcomes(1, decide.AlreadyFailing)}, "ALLOW"},
		"a regression at the rate limit":  {[]edit{outcomes(1, decide.Regressed)}, "REVIEW regression"},
		"regressions over the rate limit": {[]edit{outcomes(2, decide.Regressed)}, "BLOCK regression low_satisfaction"},
		"a P0 regression":                 {[]edit{outcomes(1, decide.Regressed), critical}, "BLOCK regression"},
		"intended regressions never block": {
			[]edit{outcomes(20, decide.Regressed), critical, intended(20)}, "REVIEW regression low_satisfaction"},
		"an intended regression does not raise the rate": {
			[]edit{outcomes(2, decide.Regressed), intended(1)}, "REVIEW regression low_satisfaction"},
		"a quarantined regression": {
			[]edit{outcomes(1, decide.Regressed), critical, first(1, func(s *decide.Scenario) { s.Quarantined = true })}, "ALLOW"},
		"exactly half pass":                 {[]edit{outcomes(10, decide.AlreadyFailing)}, "REVIEW low_satisfaction"},
		"under half pass":                   {[]edit{outcomes(11, decide.AlreadyFailing)}, "BLOCK low_satisfaction"},
		"a shared flake at P0":              {[]edit{outcomes(1, decide.Flaky), critical}, "ALLOW"},
		"an exit in a scenario that passed": {[]edit{exit}, "BLOCK service_exited"},
		"a new flake":                       {[]edit{outcomes(1, decide.NewlyFlaky)}, "REVIEW new_flake"},
		"everything skipped":                {[]edit{outcomes(20, decide.Skipped)}, "REVIEW no_scenarios"},
		"runs that disagree":                {[]edit{first(5, func(s *decide.Scenario) { s.Agrees = false })}, "REVIEW low_confidence"},
		"regressed holdouts have one reason": {
			[]edit{holdout(decide.Holdout{Outcome: decide.Regressed}), holdout(decide.Holdout{Outcome: decide.Regressed})},
			"BLOCK holdout_failed"},
		"a newly flaky holdout":     {[]edit{holdout(decide.Holdout{Outcome: decide.NewlyFlaky})}, "REVIEW holdout_failed"},
		"an edited holdout":         {[]edit{holdout(decide.Holdout{Outcome: decide.Regressed, Intended: true})}, "REVIEW holdout_failed"},
		"the change does not start": {[]edit{gap(decide.PRDeployFailed)}, "BLOCK pr_deploy_failed"},
		"it does not start, and edits the config": {
			[]edit{gap(decide.PRDeployFailed), func(f *decide.Facts) { f.Change.EditsConfig = true }}, "REVIEW pr_deploy_failed"},
		"a gap of an unknown kind":        {[]edit{gap(decide.ShadowModeCap)}, "REVIEW eval_incomplete"},
		"a check's finding":               {[]edit{found(decide.BehaviourChanged)}, "REVIEW behaviour_changed"},
		"a finding whose code has no row": {[]edit{found("unlisted")}, "REVIEW eval_incomplete"},
		"a finding with a hold's code":    {[]edit{found(decide.Frozen)}, "REVIEW eval_incomplete"},
		"a tag on a flaky scenario": {
			[]edit{outcomes(1, decide.Flaky), first(1, func(s *decide.Scenario) { s.Tags = []string{"payment"} })}, "REVIEW never_auto"},
		"a tag on a passing scenario": {[]edit{first(1, func(s *decide.Scenario) { s.Tags = []string{"payment"} })}, "ALLOW"},
		"shadow":                      {[]edit{mode(decide.ModeShadow)}, "REVIEW shadow_mode_cap"},
		"advisory":                    {[]edit{mode(decide.ModeAdvisory)}, "REVIEW advisory_mode_cap"},
		"unset":                       {[]edit{mode(decide.ModeUnset)}, "REVIEW policy_mode_unset_cap"},
		"a finding is not a cap":      {[]edit{mode(decide.ModeShadow), governance}, "REVIEW governance_files_changed"},
		"a failure is not a cap":      {[]edit{mode(decide.ModeShadow), failure}, "REVIEW decide_failed"},
		"a failure with most failing": {[]edit{failure, outcomes(11, decide.AlreadyFailing)}, "BLOCK low_satisfaction decide_failed"},
		"r3 needs HIGH":               {[]edit{func(f *decide.Facts) { f.Change.Risk = decide.R3 }}, "REVIEW trust_insufficient"},
		"holds wait for findings": {
			[]edit{governance, func(f *decide.Facts) { f.Authority = decide.Authority{} }}, "REVIEW governance_files_changed",
		},
		"every hold": {[]edit{func(f *decide.Facts) { f.Authority, f.Policy.AuditRate = decide.Authority{Frozen: true}, 0.1 }},
			"REVIEW trust_insufficient ledger_stale frozen audit_sample"},
		"an author who is not trusted": {
			[]edit{func(f *decide.Facts) { f.Change.UntrustedAuthor = "a reader" }}, "REVIEW author_not_trusted",
		},
		"no facts at all": {[]edit{func(f *decide.Facts) { *f = decide.Facts{} }}, "REVIEW no_scenarios base_not_gated"},
	} {
		t.Run(name, func(t *testing.T) {
			f := allowable(20)
			for _, apply := range tc.edits {
				apply(&f)
			}
			if got := summary(decide.Decide(f)); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// worsen turns one passing scenario into a finding.
func worsen(r *rand.Rand, f *decide.Facts) {
	i := slices.IndexFunc(f.Eval.Scenarios, func(s decide.Scenario) bool { return s.Outcome == decide.Passed && !s.Quarantined })
	if i >= 0 {
		f.Eval.Scenarios[i].Outcome = pick(r, decide.Regressed, decide.NewlyFlaky)
	} else {
		gap(decide.EvalIncomplete)(f)
	}
}

// harm returns an error or a finding. Each one alone must rule out ALLOW.
func harm(r *rand.Rand) edit {
	return pick(r,
		failure, governance,
		func(f *decide.Facts) { worsen(r, f) },
		gap(pick(r, decide.PRDeployFailed, decide.BaselineDeployFailed, decide.EvalIncomplete, decide.HoldoutsUnavailable,
			decide.NotConfigured, decide.MergeConflict, decide.AttemptsExhausted, "")),
		holdout(decide.Holdout{Outcome: decide.Regressed}),
		func(f *decide.Facts) { f.Eval.Age = 25 * time.Hour },
		found(pick(r, decide.BehaviourChanged, decide.ShadowModeCap, "unlisted")),
		func(f *decide.Facts) { f.Change.Tags = append(f.Change.Tags, "Payment") },
		func(f *decide.Facts) { f.Change.BaseGated = false },
		func(f *decide.Facts) {
			if f.Rego.Verdict != decide.Block {
				f.Rego.Verdict = pick(r, decide.Review, decide.Block)
			}
		},
	)
}

func randomFacts(r *rand.Rand) decide.Facts {
	rarely := func() bool { return r.IntN(8) == 0 }
	f := allowable(r.IntN(30))
	f.Policy.Mode = pick(r, decide.ModeAuto, decide.ModeAuto, decide.ModeAuto, decide.ModeShadow, decide.ModeAdvisory, decide.ModeUnset, 9)
	f.Policy.MinSatisfaction, f.Policy.MaxRegressionRate = pick(r, 0, 0.5, 0.95), pick(r, 0, 0.05, 0.3, 1)
	f.Change.Risk, f.Change.EditsConfig = decide.Risk(r.IntN(4)), rarely()
	f.Rego.Verdict = pick(r, decide.Undecided, decide.Allow)
	f.Authority.Trust = decide.Level(r.IntN(4))
	f.Authority.Recorded, f.Authority.Frozen = !rarely(), rarely()
	f.Authority.SyncAge = time.Duration(r.IntN(70)) * time.Second
	if rarely() {
		f.Change.UntrustedAuthor = "a reader"
	}
	if rarely() {
		f.Authority.Behind = "GitHub is down"
	}
	unhealthy := pick(r, 0, 0, 0.1, 0.7)
	for i := range f.Eval.Scenarios {
		s := &f.Eval.Scenarios[i]
		s.Priority, s.Intended, s.Quarantined = pick(r, decide.P0, decide.P1, decide.P2), rarely(), rarely()
		if r.Float64() < unhealthy {
			s.Outcome = pick(r, decide.Skipped, decide.AlreadyFailing, decide.Regressed, decide.NewlyFlaky, decide.Flaky)
		}
	}
	return f
}

func TestHarmNeverMakesADecisionMoreLenient(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		f := randomFacts(r)
		for range 4 {
			before := decide.Decide(f)
			harm(r)(&f)
			after := decide.Decide(f)
			if after.Verdict > before.Verdict || after.Verdict == decide.Allow || after.Clean() {
				t.Fatalf("%s became %s for %+v", summary(before), summary(after), f)
			}
			if _, capped := after.Cap(); capped {
				t.Fatalf("%s speaks of a cap", summary(after))
			}
			for _, reason := range after.Reasons {
				if reason.Message == "" || reason.Next == "" {
					t.Fatalf("%+v lacks a message or a next step", reason)
				}
			}
		}
	}
}

func TestAllowImpliesAuthorityAndNoFindings(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	allowed := 0
	for range 20000 {
		f := randomFacts(r)
		d := decide.Decide(f)
		if d.Verdict != decide.Allow {
			continue
		}
		allowed++
		a := f.Authority
		passed, harmed := false, false
		for _, s := range f.Eval.Scenarios {
			passed = passed || !s.Quarantined && s.Outcome != decide.Skipped
			harmed = harmed || !s.Quarantined && (s.Outcome == decide.Regressed || s.Outcome == decide.NewlyFlaky)
		}
		trusted := a.Trust == decide.TrustHigh || a.Trust == decide.TrustMedium && f.Change.Risk != decide.R3
		fresh := a.Recorded && a.SyncAge <= time.Minute && a.Behind == ""
		if f.Policy.Mode != decide.ModeAuto || !trusted || !fresh || a.Frozen || f.Change.UntrustedAuthor != "" || !passed || harmed ||
			len(d.Reasons) > 0 {
			t.Fatalf("allowed %+v", f)
		}
	}
	if allowed < 500 {
		t.Errorf("only %d cases reached ALLOW, too few to show anything", allowed)
	}
}

func BenchmarkDecide(b *testing.B) {
	facts := allowable(2000)
	for b.Loop() {
		if decide.Decide(facts).Verdict != decide.Allow {
			b.Fatal("it was not allowed")
		}
	}
}
