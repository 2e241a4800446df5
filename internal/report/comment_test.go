package report_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// commentOn returns what a comment shows at once, and what it folds away, without its JSON.
func commentOn(t *testing.T, e *examined) (front, rest string) {
	t.Helper()
	e.ID, e.Service = "e1", "api"
	v := e.report()
	v.Reproduce = "sigil-ci check --service api"
	comment, err := v.Comment()
	if err != nil {
		t.Fatal(err)
	}
	comment = comment[:strings.LastIndex(comment, "<details><summary>JSON")]
	front, rest, _ = strings.Cut(comment, "<details>")
	return front, rest
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in\n%s", part, text)
		}
	}
}

func TestACommentOpensWithWhatToRead(t *testing.T) {
	e := newExamined()
	e.neverRan()
	e.governs(".github/ci.yml")
	e.repliesChange()
	e.Scenarios[1].Outcome = decide.Flaky
	front, rest := commentOn(t, e)
	want := strings.ReplaceAll(`<!-- sigil-ci:api -->
### sigil: REVIEW — 40/40 passed; behaviour changed, change not run, governance files changed

**To read:** 3 of 44 changed lines, 1 whole file and 1 changed reply.

- never ran: [´a.go:3-7´](`+home+`/blob/head/a.go#L3-L7)
- controls the gate: [´.github/ci.yml´](`+home+`/blob/head/.github/ci.yml)

#### Changed replies, before and after

**breaking** ´´ GET /orders/{id}: ´total´ was a number, is now a string ´´

´´´diff
- total: 12
+ total: "12"
´´´

Service ´api´, head ´head´, eval ´e1´.

`, "´", "`")
	if front != want {
		t.Errorf("got\n%s\nwant\n%s", front, want)
	}
	wantAll(t, rest, "`change_not_run`", "Next: ", "sigil-ci check --service api", "Ran 41 of 44", "curl -i orders/7", "**flaky**")
}

func TestWhatMustBeFixedOrExplainsAWaitIsNotFolded(t *testing.T) {
	for name, c := range map[string]struct {
		edit          func(*examined)
		shown, folded []string
	}{
		"a BLOCK": {
			func(e *examined) { e.regresses(decide.P0); e.Output = "panic" },
			[]string{"got 500", "panic", "**BLOCK** `regression`", "Next: ", "sigil-ci check"}, []string{"Ran 44 of 44"},
		},
		"a regression that needs a person": {
			func(e *examined) { e.regresses(decide.P1) }, []string{"1 failure", "got 500", "sigil-ci check"}, []string{"Next: "},
		},
		"a gap": {
			func(e *examined) { e.Gaps, e.Output = []decide.Gap{{Cause: "time ran out"}}, "listening" },
			[]string{"the whole change", "time ran out", "listening", "Next: "}, nil,
		},
		"a reply that a feature accounts for, and one that it does not": {
			func(e *examined) {
				e.repliesChange()
				e.Diff.List, e.Diff.Total = append(e.Diff.List, result.Change{After: "refund: 5", ExpectedFor: "refunds"}), 150
				e.Diff.Expected = 149
			},
			[]string{"**To read:** 1 changed reply;", "- total: 12"}, []string{"+ refund: 5", "expected for refunds"},
		},
		"a freeze": {
			func(e *examined) { e.facts.Authority.Frozen, e.facts.Authority.FreezeReason = true, "an outage" }, []string{"an outage"}, nil,
		},
		"shadow mode": {
			func(e *examined) { e.facts.Policy.Mode = decide.ModeShadow }, []string{"no line is flagged"}, []string{"shadow_mode_cap"},
		},
		"an ALLOW with lines that the config tolerates": {
			func(e *examined) { e.neverRan(); e.Checks = nil }, []string{"**To read:** nothing"}, []string{"a.go:3-7"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newExamined()
			c.edit(e)
			front, rest := commentOn(t, e)
			wantAll(t, front, c.shown...)
			wantAll(t, rest, c.folded...)
			wantNone(t, front, c.folded...)
		})
	}
}

func TestNoCommandIsOfferedForAHoldout(t *testing.T) {
	e := newExamined()
	e.Holdouts = result.Holdouts{State: result.HoldoutsRan, Total: 3}
	e.Holdouts.Add(decide.Regressed, false)
	e.Scenarios[1].Outcome = decide.Flaky
	front, rest := commentOn(t, e)
	wantAll(t, front, "1 of 3 failed", "`holdout_failed`")
	wantNone(t, front+rest, "sigil-ci check")

	e.regresses(decide.P1)
	front, _ = commentOn(t, e)
	wantAll(t, front, "all but the holdouts", "sigil-ci check")
}

func TestAChangedReplyIsShownAsADiff(t *testing.T) {
	for want, c := range map[string][2]string{
		"  a\n- b\n+ B\n+ C\n  d":  {"a\nb\nd", "a\nB\nC\nd"},
		"  a\n+ a":                 {"a", "a\na"},
		"- (not there)\n+ note: 1": {"", "note: 1"},
		"- x: 1\n+ (not there)":    {"x: 1", ""},
		"":                         {"", ""},
	} {
		e := newExamined()
		e.repliesChange()
		e.Diff.List[0].Before, e.Diff.List[0].After = c[0], c[1]
		front, _ := commentOn(t, e)
		_, block, _ := strings.Cut(front, "```diff\n")
		if got, _, _ := strings.Cut(block, "\n```"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatIsFoldedIsCutBeforeWhatIsToRead(t *testing.T) {
	e := newExamined()
	e.repliesChange()
	e.Diff.List[0].Before, e.Diff.List[0].Request = strings.Repeat("b", 400), strings.Repeat("r", 1200)
	e.Diff.List, e.Diff.Total = slices.Repeat(e.Diff.List, 20), 20
	for i := range 100 {
		e.finds(decide.ScanFinding, fmt.Sprint("some/file", i, ".go"), 1, 1)
		e.Tests = append(e.Tests, result.Test{ID: "slow", Outcome: decide.Flaky, Failure: strings.Repeat("f", 900)})
	}
	alone, _ := commentOn(t, e)
	v := e.report()
	v.Warnings = slices.Repeat([]string{strings.Repeat("語", 400)}, 10)
	v.Result.Output = strings.Repeat("語語語\n", 1000)
	v.Result.Preview = &result.Preview{Scenarios: slices.Repeat([]result.Previewed{{Failure: strings.Repeat("語", 400)}}, 50)}
	comment, err := v.Comment()
	if err != nil || len(comment) > 65_535 || !strings.HasPrefix(comment, alone) || report.ReadComment(comment).EvalID != "e1" {
		t.Fatalf("got %d bytes, %v:\n%.3000s", len(comment), err, comment)
	}
	if strings.Count(alone, "/blob/head/") != 100 || strings.Count(alone, "```diff") != 20 || strings.Count(comment, "**flaky**") > 6 {
		t.Errorf("the wrong part was cut from\n%s", comment)
	}
	tags := regexp.MustCompile(`(?m)^</?details>`).FindAllString(comment, -1)
	if strings.Join(tags, "") != strings.Repeat("<details></details>", 3) {
		t.Errorf("got the tags %q", tags)
	}
}
