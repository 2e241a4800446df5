package judgement

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T) []Case {
	t.Helper()
	cases, err := Load() // which makes every edit
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestTheSetIsWhole(t *testing.T) {
	seen, byLabel, byKind := map[string]bool{}, map[bool]int{}, map[string]int{}
	for _, c := range load(t) {
		if seen[c.ID] || seen[c.Digest()] {
			t.Errorf("%s repeats an id or a change", c.ID)
		}
		seen[c.ID], seen[c.Digest()] = true, true
		byLabel[c.Bad]++
		byKind[c.Service.Name+"/"+c.Kind]++
	}
	if byLabel[true] < 120 || byLabel[false] < 60 || len(BadKinds) < 12 {
		t.Errorf("%d are bad, in %d kinds, and %d harmless", byLabel[true], len(BadKinds), byLabel[false])
	}
	for _, service := range []string{"shop", "notes", "rooms"} {
		for _, kind := range slices.Concat(BadKinds, HarmlessKinds) {
			if n := byKind[service+"/"+kind]; n < 3 {
				t.Errorf("%s has %d cases of %s", service, n, kind)
			}
		}
	}
}

func TestAnEditAppliesExactlyOnce(t *testing.T) {
	for edit, want := range map[string]string{
		"-two\n+2": "one\n2\none more\n", "-two": "one\none more\n", " two\n+2": "one\ntwo\n2\none more\n",
		"+end": "one\ntwo\none more\nend\n", "-one\n+1": "", "-three\n+3": "", " two": "", "two": "",
	} {
		if got, err := apply("one\ntwo\none more\n", edit); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", edit, got, err)
		}
	}
}

func TestASampleIsSeededAndSpread(t *testing.T) {
	cases := load(t)
	draw := func(seed uint64) (ids []string, groups map[string]bool) {
		drawn, _ := Selection{Sample: 6, Seed: seed}.From(cases)
		groups = map[string]bool{}
		for _, c := range drawn {
			ids, groups[c.Service.Name+map[bool]string{true: " bad"}[c.Bad]] = append(ids, c.ID), true
		}
		return ids, groups
	}
	first, groups := draw(1)
	again, _ := draw(1)
	other, _ := draw(2)
	if len(first) != 6 || len(groups) != 6 || !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("got %v, %v and then %v", first, again, other)
	}
	if chosen, err := (Selection{Cases: []string{"*/revert/*"}, Services: []string{"ro*"}}).From(cases); err != nil || len(chosen) != 3 {
		t.Errorf("got %d cases, %v", len(chosen), err)
	}
	if _, err := (Selection{Kinds: []string{"bound", "bonud"}}).From(cases); err == nil {
		t.Error("a mistyped kind was accepted")
	}
}

func verdict(t *testing.T, text string) (v Verdict) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAGapIsNeverAStop(t *testing.T) {
	for text, isError := range map[string]bool{
		`{}`: true,
		`{"reasons": [{"code": "baseline_deploy_failed"}]}`:                                          true,
		`{"reasons": [{"code": "eval_incomplete"}]}`:                                                 true,
		`{"reasons": [{"code": "low_satisfaction"}], "scenarios": [{"outcome": "already_failing"}]}`: true,
		`{"reasons": [{"code": "test_failed"}, {"code": "eval_incomplete"}]}`:                        false,
		`{"reasons": [{"code": "pr_deploy_failed"}]}`:                                                false,
	} {
		if err := verdict(t, text).Err(); (err != nil) != isError {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestTheReportCountsStopsAndListsMisses(t *testing.T) {
	clean := verdict(t, `{"reasons": [{"code": "shadow_mode_cap"}]}`)
	stopped := verdict(t, `{"reasons": [{"code": "tests_weakened"}, {"code": "change_not_run"}], "checks": [
		{"name": "pytest", "findings": [{"code": "tests_weakened", "subject": "test_a", "message": "is gone"}]},
		{"name": "coverage", "findings": [{"code": "change_not_run"}]}]}`)
	bad, harmless := Case{ID: "b", Kind: "bound", Bad: true, Reason: "Off by one."}, Case{ID: "h", Kind: "docs"}
	right := []Result{{Case: bad, Verdict: stopped, TestsFail: true}, {Case: harmless, Verdict: clean}}
	if text, err := Report(right); err != nil || strings.Contains(text, "Missed") {
		t.Errorf("got %v and\n%s", err, text)
	}
	text, err := Report(append(right, Result{Case: bad, Verdict: clean}, Result{Case: harmless, Verdict: stopped}))
	if err == nil || !strings.Contains(err.Error(), "95%") || !strings.Contains(err.Error(), "90%") {
		t.Errorf("got %v", err)
	}
	for _, want := range []string{
		"| bound | 2 | 1 | 1 (1) | | | 0 (1) | | | 0 | 1 |", "| The gate | 1 of 2 (50.0%) | 1 of 2 (50.0%) |",
		"| Tests alone | 1 of 2 (50.0%) | 2 of 2 (100.0%) |", "`b` was clean. Off by one.", "tests_weakened, test_a: is gone",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}
