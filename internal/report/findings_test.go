package report_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

const home = "https://github.example/acme/api"

// located makes each of a report's places the same in the head, and in the baseline.
func located(v report.Report) report.Report {
	v.Result.Provenance.Head, v.Result.Provenance.Baseline = "head", "base"
	v.Source = report.Source{Home: home, OnHead: map[decide.Lines]decide.Lines{}, InBaseline: map[string]bool{}}
	for _, at := range v.Places() {
		v.Source.OnHead[at], v.Source.InBaseline[at.File] = at, true
	}
	return v
}

func decided(r result.Result) report.Report {
	facts := decide.Facts{
		Eval: r.Facts(0), Policy: decide.Policy{Mode: decide.ModeAuto}, Change: decide.Change{BaseGated: true},
		Authority: decide.Authority{Trust: decide.TrustMedium, Recorded: true},
	}
	return report.Report{Result: r, Decision: decide.Decide(facts), Reproduce: "sigil-ci check"}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in\n%s", part, text)
		}
	}
}

func tests(passed, failed int, codes ...decide.Code) decide.Check {
	c := command(passed > 0, codes...)
	c.Tests = &decide.TestCounts{Passed: passed, Failed: failed}
	return c
}

func command(counted bool, codes ...decide.Code) decide.Check {
	var findings []decide.Finding
	for _, code := range codes {
		findings = append(findings, decide.Finding{Key: decide.Key{Code: code, Subject: "pkg.TestX"}, Message: "it fails"})
	}
	c := decide.Finished("unit", findings)
	c.Counted = counted
	return c
}

func TestAStatusCountsWhateverEvidenceThereIs(t *testing.T) {
	for want, c := range map[string]struct {
		scenarios int
		checks    []decide.Check
	}{
		"ALLOW — clean (8/8 passed)":                                {8, []decide.Check{command(true)}},
		"ALLOW — clean (412 tests passed)":                          {0, []decide.Check{tests(400, 0), tests(12, 1), command(true)}},
		"ALLOW — clean (8/8 passed, 412 tests)":                     {8, []decide.Check{tests(412, 0)}},
		"ALLOW — clean (1 check passed)":                            {0, []decide.Check{command(true), command(false)}},
		"REVIEW — no scenarios":                                     {0, []decide.Check{command(false)}},
		"REVIEW — 1 test passed; tests weakened":                    {0, []decide.Check{tests(1, 0, decide.TestsWeakened)}},
		"REVIEW — 8/8 passed, 3 tests; change not run":              {8, []decide.Check{tests(3, 0), command(false, decide.ChangeNotRun)}},
		"BLOCK — test failed":                                       {0, []decide.Check{command(false, decide.TestFailed)}},
		"BLOCK — 411 tests passed, 1 failed; test failed":           {0, []decide.Check{tests(411, 1, decide.TestFailed)}},
		"BLOCK — 8/8 passed; 2 tests passed, 1 failed; test failed": {8, []decide.Check{tests(2, 1, decide.TestFailed)}},
	} {
		r := result.Result{Checks: c.checks, Scenarios: slices.Repeat([]result.Scenario{{Outcome: decide.Passed}}, c.scenarios)}
		if got := decided(r).Description(); got != "sigil: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFailedTestsAreShownWorstFirstWithHowToReproduceThem(t *testing.T) {
	flake := result.Test{Check: "unit", ID: "pkg.TestSlow", Outcome: decide.Flaky, PR: result.Runs{Total: 2, Failed: 1}}
	v := decided(result.Result{Checks: []decide.Check{tests(5, 1, decide.TestFailed)}, Tests: []result.Test{flake, {
		Check: "unit", ID: "pkg.TestX", Outcome: decide.Regressed, PR: result.Runs{Total: 3, Failed: 3}, Baseline: result.Runs{Total: 1},
		Failure: "got 1\nwant 2",
	}}})
	var text strings.Builder
	if err := v.WriteText(&text, report.Style{}); err != nil {
		t.Fatal(err)
	}
	wantAll(t, text.String(), "regression  pkg.TestX  (unit; failed 3 of 3 runs, 0 of 1 on the baseline)\n    got 1\n    want 2\n\n"+
		"  flaky  pkg.TestSlow  (unit; failed 1 of 2 runs; held against nobody)")
	wantAll(t, v.Summary(), "**regression** `pkg.TestX`", "got 1\nwant 2", "held against nobody", "sigil-ci check")
	if strings.Contains(v.Summary(), "- test\\_failed") {
		t.Errorf("the test is listed twice in\n%s", v.Summary())
	}
	if onlyFlake := decided(result.Result{Tests: []result.Test{flake}}).Summary(); strings.Contains(onlyFlake, "reproduce") {
		t.Errorf("there is nothing to reproduce in\n%s", onlyFlake)
	}
}

var (
	unrun   = decide.Lines{File: "src/café [v2]/a+b (1).go", Line: 3, EndLine: 5, Side: decide.OnPR}
	deleted = decide.Lines{File: "b.go", Line: 9, EndLine: 9, Side: decide.OnBaseline}
)

func partlyRun() report.Report {
	key := decide.Key{Code: decide.ChangeNotRun}
	return decided(result.Result{
		Coverage: &decide.Coverage{
			ChangedLines: 44, RunLines: 41, Unrun: []decide.Lines{unrun, deleted}, Unmeasured: []string{"db/002.sql"},
		},
		Checks: []decide.Check{tests(3, 0), decide.Finished(result.CoverageCheck, []decide.Finding{
			{Key: key, Message: "never ran", File: unrun.File, Line: 3, EndLine: 5},
			{Key: key, Message: "never ran", File: "b.go", Line: 9, OnBaseline: true},
		}), decide.Finished("lint", []decide.Finding{
			{Key: decide.Key{Code: decide.ScanFinding}, Message: "a secret", File: "README.md", Line: 2},
			{Key: decide.Key{Code: decide.ScanFinding}, Message: "elsewhere", File: "../../other/repo"},
		})},
	})
}

func TestWhatToReadLinksToTheCommitThatHasIt(t *testing.T) {
	const escaped = "/blob/head/src/caf%C3%A9%20%5Bv2%5D/a%2Bb%20%281%29.go"
	v := located(partlyRun())
	wantAll(t, v.Summary(), "**Coverage:** Ran 41 of 44 changed lines",
		"- never ran: [`src/café [v2]/a+b (1).go:3-5`]("+home+escaped+"#L3-L5)\n",
		"- deleted, and never ran: [`b.go:9 (baseline)`]("+home+"/blob/base/b.go#L9)\n",
		"- nothing measures: [`db/002.sql`]("+home+"/blob/head/db/002.sql)\n",
		"[`README.md:2`]("+home+"/blob/head/README.md?plain=1#L2) a secret\n", ": `../../other/repo` elsewhere\n")

	v.Source.OnHead[unrun] = decide.Lines{File: unrun.File, Line: 1, EndLine: 3, Side: decide.OnPR}
	delete(v.Source.OnHead, decide.Lines{File: "db/002.sql", Side: decide.OnPR})
	wantAll(t, v.Summary(), escaped+"#L1-L3)", "those of the merge result", "/blob/base/db/002.sql)")

	delete(v.Source.OnHead, unrun)
	wantAll(t, v.Summary(), "- never ran: `src/café [v2]/a+b (1).go:3-5`\n")
	if plain := partlyRun().Summary(); strings.Contains(plain, "/blob/") {
		t.Errorf("with no GitHub, there is a link in\n%s", plain)
	}
}

func TestAnAnnotationIsOnlyWhereItsLinesAreInTheHead(t *testing.T) {
	for name, c := range map[string]struct {
		merged bool
		onHead map[decide.Lines]decide.Lines
		want   [2][2]int
	}{
		"a deleted line's place is not known": {want: [2][2]int{{3, 5}, {1, 1}}},
		"nor are a merge result's":            {merged: true, want: [2][2]int{{1, 1}, {1, 1}}},
		"both were found": {merged: true, want: [2][2]int{{13, 15}, {6, 6}}, onHead: map[decide.Lines]decide.Lines{
			unrun: {File: unrun.File, Line: 13, EndLine: 15}, deleted: {File: "b.go", Line: 6, EndLine: 6},
		}},
	} {
		v := partlyRun()
		if v.Source.OnHead = c.onHead; c.merged {
			v.Result.Provenance.SubjectTree = "another"
		}
		got := v.Annotations()
		if [2][2]int{{got[0].Line, got[0].EndLine}, {got[1].Line, got[1].EndLine}} != c.want ||
			got[1].Message != "b.go:9 (baseline): never ran" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestADroppedGuardIsListedThoughEveryLineRan(t *testing.T) {
	key := decide.Key{Code: decide.ChangeNotRun, Kind: decide.KindDropped}
	v := decided(result.Result{Coverage: &decide.Coverage{}, Checks: []decide.Check{
		tests(3, 0), decide.Finished(result.CoverageCheck, []decide.Finding{{Key: key, Message: "it was dropped", File: "a.py", Line: 2}}),
	}})
	wantAll(t, v.Summary(), ": `a.py:2` it was dropped\n")
}

func TestJSONAlwaysHasTestsAndCoverage(t *testing.T) {
	for want, r := range map[string]result.Result{
		`"tests":[],"coverage":null,"mutation":null,"satisfaction":0,"confidence":0`: {},
		`"coverage":{"changed_lines":0,"run_lines":0,"unrun":[],"unmeasured":[]},"mutation":null,"satisfaction":1,"confidence":1`: {
			Coverage: &decide.Coverage{}, Checks: []decide.Check{command(true)},
		},
		`"satisfaction":0.6,`: {Checks: []decide.Check{tests(3, 1), command(false, decide.TestFailed)}},
		`{"file":"b.go","line":9,"end_line":9,"side":"baseline"}],"unmeasured":["db/002.sql"]}`: partlyRun().Result,
	} {
		var out bytes.Buffer
		if err := report.WriteJSON(&out, decided(r).Document()); err != nil {
			t.Fatal(err)
		}
		wantAll(t, out.String(), want)
	}
}

func TestAReplayComparesTestsAndCoverageButNotChance(t *testing.T) {
	for want, edit := range map[string]func(*result.Result){
		"": func(r *result.Result) {
			r.Tests = []result.Test{{ID: "pkg.TestSlow", Outcome: decide.Flaky}}
			r.Checks[2].Findings[0].Kind, r.Checks[2].Findings[1].Kind = "b", "a"
		},
		"unit (tests)":  func(r *result.Result) { r.Checks[0].Tests.Passed++ },
		"changed lines": func(r *result.Result) { r.Coverage.RunLines++ },
		"lint":          func(r *result.Result) { r.Checks[2].Findings[0].Digest = "other" },
	} {
		original, again := partlyRun().Result, partlyRun().Result
		for _, r := range []result.Result{original, again} {
			r.Checks[2].Findings[0].Kind, r.Checks[2].Findings[1].Kind = "a", "b"
		}
		edit(&again)
		var got string
		for _, d := range report.CompareReplay(original, again).Differences {
			got += d.What
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
