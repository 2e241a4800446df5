package decide_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
)

func finds(f decide.Finding) edit {
	return func(facts *decide.Facts) {
		facts.Eval.Checks = append(facts.Eval.Checks, decide.Finished("other", []decide.Finding{f}))
	}
}

func findsCode(code decide.Code) edit { return finds(decide.Finding{Key: decide.Key{Code: code}}) }

// scenarioAt edits one scenario, and lists its finding as the scenarios check does.
func scenarioAt(i int, change func(*decide.Scenario)) edit {
	return func(f *decide.Facts) {
		change(&f.Eval.Scenarios[i])
		if finding, found := f.Eval.Scenarios[i].Finding(); found {
			f.Eval.Checks = append(f.Eval.Checks, decide.Finished(decide.ScenariosCheck, []decide.Finding{finding}))
		}
	}
}

func holdoutFails(h decide.Holdout) edit {
	return func(f *decide.Facts) {
		f.Eval.Holdouts = append(f.Eval.Holdouts, h)
		f.Eval.Checks = append(f.Eval.Checks, decide.Finished(decide.HoldoutsCheck, decide.HoldoutFindings(f.Eval.Holdouts)))
	}
}

func governs(path string) edit {
	return func(f *decide.Facts) { f.Change.GovernancePaths = append(f.Change.GovernancePaths, path) }
}

func both(a, b edit) edit { return func(f *decide.Facts) { a(f); b(f) } }

// troubles is whatever can be wrong with a change, and bears on a next step.
var troubles = map[string]edit{
	"test failed":    findsCode(decide.TestFailed),
	"crash":          findsCode(decide.ServiceExited),
	"weakened":       findsCode(decide.TestsWeakened),
	"scanned":        findsCode(decide.ScanFinding),
	"reply":          findsCode(decide.BehaviourChanged),
	"unrun":          findsCode(decide.ChangeNotRun),
	"unchecked":      findsCode(decide.ChangeNotChecked),
	"no tests":       finds(decide.Finding{Key: decide.Key{Code: decide.ChangeNotRun}, Next: decide.CoverByScenario}),
	"may add":        finds(decide.Finding{Key: decide.Key{Code: decide.ChangeNotRun}, Next: decide.AddScenario}),
	"too many hunks": finds(decide.Finding{Key: decide.Key{Code: decide.ChangeNotChecked}, Next: decide.SplitForMutants}),
	"deleted": finds(decide.Finding{
		Key: decide.Key{Code: decide.ChangeNotRun}, File: "a.py", Line: 3, EndLine: 5, OnBaseline: true, Next: "test the deleted lines",
	}),
	"guard": finds(decide.Finding{
		Key: decide.Key{Code: decide.ChangeNotRun, Kind: decide.KindDropped}, File: "a.py", Line: 4, OnBaseline: true, Next: "put it back",
	}),

	"regression": scenarioAt(0, func(s *decide.Scenario) { s.Outcome = decide.Regressed }),
	"intended": both(governs("scenarios/s1.lua"),
		scenarioAt(1, func(s *decide.Scenario) { s.Outcome, s.Intended = decide.Regressed, true })),
	"flake":     scenarioAt(2, func(s *decide.Scenario) { s.Outcome, s.Agrees = decide.NewlyFlaky, false }),
	"unsteady":  scenarioAt(7, func(s *decide.Scenario) { s.Outcome, s.Agrees = decide.Flaky, false }),
	"broken":    scenarioAt(3, func(s *decide.Scenario) { s.Outcome = decide.AlreadyFailing }),
	"fulfilled": scenarioAt(4, func(s *decide.Scenario) { s.Outcome = decide.Fulfilled }),
	"half built": both(
		scenarioAt(5, func(s *decide.Scenario) { s.Outcome = decide.Fulfilled }),
		scenarioAt(6, func(s *decide.Scenario) { s.Outcome, s.Owed = decide.Awaiting, true })),
	"holdout":          holdoutFails(decide.Holdout{Outcome: decide.Regressed}),
	"intended holdout": both(governs("1 sealed file"), holdoutFails(decide.Holdout{Outcome: decide.Regressed, Intended: true})),

	"strict":         func(f *decide.Facts) { f.Policy.MinSatisfaction, f.Policy.MinConfidence = 1, 1 },
	"workflow":       governs(".github/ci.yml"),
	"only scenarios": both(governs("scenarios/new.lua"), func(f *decide.Facts) { f.Change.OnlyGovernance = true }),
	"never_auto":     func(f *decide.Facts) { f.Change.Tags = []string{"payment"} },
	"policy":         func(f *decide.Facts) { f.Rego.Verdict = decide.Review },
	"gap":            gap(decide.EvalIncomplete),
	"no attempts":    gap(decide.AttemptsExhausted),
	"no key":         func(f *decide.Facts) { f.Failure = "no key" },
	"frozen":         func(f *decide.Facts) { f.Authority.Frozen = true },
	"untrusted":      func(f *decide.Facts) { f.Authority.Trust = decide.TrustLow },
}

// stepsWith returns the decision on a change with some troubles, and the steps of all its findings and other reasons, by code.
func stepsWith(names ...string) (decide.Decision, map[decide.Code][]string) {
	f := allowable(100)
	for _, name := range names {
		troubles[name](&f)
	}
	d, steps := decide.Decide(f), map[decide.Code][]string{}
	for _, c := range d.WithSteps(f.Eval) {
		for _, finding := range c.Findings {
			steps[finding.Code] = append(steps[finding.Code], finding.Next)
		}
	}
	for _, r := range d.Reasons {
		if steps[r.Code] == nil {
			steps[r.Code] = []string{r.Next}
		}
	}
	return d, steps
}

func TestAStepSuitsTheRestOfItsVerdict(t *testing.T) {
	const (
		review  = "ask a maintainer to review the pull request"
		test    = "add a test that runs these lines"
		own     = "in a pull request of its own"
		replace = `first merge a scenario for it that has awaiting = "FEATURE" and replaces the old one, ` + own
		reply   = `make the reply what it was; if the new one is wanted, first merge a scenario for it with awaiting = "FEATURE", ` + own
		move    = "move these files to a pull request of their own, and merge that first"
		notBy   = ", that takes an override and not an approval"
	)
	for _, c := range []struct {
		troubles string
		code     decide.Code
		want     string
	}{
		{"unrun", decide.ChangeNotRun, test},
		{"reply", decide.BehaviourChanged, reply},
		{"reply,unrun", decide.ChangeNotRun, "take the step for behaviour_changed first; if this remains, " + test},
		{"reply,half built", decide.BehaviourChanged, "take the step for feature_incomplete first; if this remains, " + reply},
		{"regression", decide.Regression, "make the scenario pass again; if the new behaviour is wanted, " + replace},
		{"intended", decide.Regression, "take the scenario's edit out of this pull request; for the new behaviour, " + replace},
		{"intended holdout", decide.HoldoutFailed, "take the holdout's edit out of this pull request; for the new behaviour, " + replace},
		{"intended", decide.GovernanceFilesChanged, move + `, with awaiting = "FEATURE" on each scenario that needs this change`},
		{"intended,strict", decide.LowSatisfaction, "take the step for each failure, which raises the satisfaction too"},
		{"broken,strict", decide.LowSatisfaction, "fix or quarantine what fails on the base branch too, " + own},
		{"workflow", decide.GovernanceFilesChanged, move},
		{"only scenarios", decide.GovernanceFilesChanged, review},
		{"may add", decide.ChangeNotRun, decide.AddScenario},
		{"may add,intended holdout", decide.ChangeNotRun, decide.CoverByScenario},
		{"deleted", decide.ChangeNotRun, "test the deleted lines"},
		{"deleted,guard", decide.ChangeNotRun, "put it back"},
		{"too many hunks", decide.ChangeNotChecked, decide.SplitForMutants},
		{"too many hunks,fulfilled", decide.ChangeNotChecked,
			review + ", as it has more hunks than mutants and a feature must be built in one"},
		{"never_auto", decide.NeverAuto, review},
		{"never_auto,gap", decide.NeverAuto, review + "; while eval_incomplete stands" + notBy},
		{"never_auto,test failed", decide.NeverAuto, review + "; while test_failed stands" + notBy},
		{"never_auto,frozen", decide.NeverAuto, review + "; while the service is frozen" + notBy},
		{"no attempts", decide.AttemptsExhausted, review + "; while attempts_exhausted stands" + notBy},
	} {
		d, steps := stepsWith(strings.Split(c.troubles, ",")...)
		i := slices.IndexFunc(d.Reasons, func(r decide.Reason) bool { return r.Code == c.code })
		if got := slices.Compact(steps[c.code]); i < 0 || !slices.Equal(got, []string{c.want}) || d.Reasons[i].Next != c.want {
			t.Errorf("with %s, %s has %q in %+v", c.troubles, c.code, got, d.Reasons)
		}
	}
}

// contradictions has the starts of steps that pull opposite ways. One that waits for another starts in other words.
var contradictions = [][2]string{
	{"make the reply what it was", "add a test"},
	{"make the reply what it was", "first merge a scenario that checks"},
	{"make the reply what it was", "make the rest of the feature"},
	{"make the scenario pass again", "add a test"},
	{"make the scenario pass again", "make the rest of the feature"},
	{"take the scenario's edit out", "read the service's output"},
	{"add a scenario", "move these files"},
	{"split the pull request", "make the rest of the feature"},
	{"test the deleted lines", "put it back"},
	{"make the scenarios repeatable", "find and remove the race"},
}

func TestNoTwoStepsOfAVerdictContradictEachOther(t *testing.T) {
	names, seen := slices.Sorted(maps.Keys(troubles)), map[string]bool{}
	check := func(combination ...string) {
		d, byCode := stepsWith(slices.Compact(combination)...)
		steps := slices.Concat(slices.Collect(maps.Values(byCode))...)
		has := func(start string) bool {
			found := slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(step, start) })
			seen[start] = seen[start] || found
			return found
		}
		for _, pair := range contradictions {
			if one, other := has(pair[0]), has(pair[1]); one && other {
				t.Errorf("%q gives both of %q", combination, pair)
			}
		}
		pastApproval := d.Verdict == decide.Block || slices.Contains(combination, "frozen") ||
			slices.ContainsFunc(combination, func(name string) bool { return name == "gap" || name == "no attempts" || name == "no key" })
		for _, step := range steps {
			rest, waits := strings.CutPrefix(step, "take the step for ")
			first, _, _ := strings.Cut(rest, " ")
			switch {
			case step == "", strings.Contains(step, "scenario in this pull request"):
			case waits && first != "each" && !d.Has(decide.Code(first)):
			case strings.Contains(step, "to review") && strings.Contains(step, "takes an override") != pastApproval:
			default:
				continue
			}
			t.Errorf("%q gives the step %q", combination, step)
		}
	}
	for i, a := range names {
		for j, b := range names[i:] {
			for _, c := range names[i+j:] {
				check(a, b, c)
			}
		}
	}
	for start, found := range seen {
		if !found {
			t.Errorf("no step starts with %q", start)
		}
	}
}
