package judgement

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The goals are in percent.
const (
	goalStopped = 95
	goalClean   = 90
)

// A Result is how one case fared with the gate, with the scenarios alone and with the team's tests alone.
type Result struct {
	Case                     Case
	Verdict                  Verdict
	ScenariosFail, TestsFail bool
}

// Missed reports whether the gate's verdict is at odds with the label.
func (r Result) Missed() bool { return r.Case.Bad != (len(r.Verdict.Codes()) > 0) }

// A tally counts the cases that were stopped in each way.
type tally struct {
	cases, gate, scenarios, tests int
	first, all                    map[string]int
}

func count(results []Result, kinds ...string) tally {
	t := tally{first: map[string]int{}, all: map[string]int{}}
	for _, r := range results {
		if !slices.Contains(kinds, r.Case.Kind) {
			continue
		}
		t.cases++
		for i, check := range r.Verdict.stoppedBy() {
			t.all[check]++
			if i == 0 {
				t.gate++
				t.first[check]++
			}
		}
		if r.ScenariosFail {
			t.scenarios++
		}
		if r.TestsFail {
			t.tests++
		}
	}
	return t
}

// Report returns Markdown, and an error that names each goal that the results miss.
func Report(results []Result) (text string, missedGoals error) {
	var b strings.Builder
	writeKinds(&b, "Bad", results, BadKinds)
	writeKinds(&b, "Harmless", results, HarmlessKinds)
	b.WriteString("Under a check: the cases that it was the first to stop, and in brackets all in which it found something.\n\n")

	bad, harmless := count(results, BadKinds...), count(results, HarmlessKinds...)
	b.WriteString("| | Bad, stopped | Harmless, clean |\n|---|---|---|\n")
	row := func(name string, stoppedBad, stoppedHarmless int) {
		fmt.Fprintf(&b, "| %s | %s | %s |\n", name, share(stoppedBad, bad.cases), share(harmless.cases-stoppedHarmless, harmless.cases))
	}
	row("The gate", bad.gate, harmless.gate)
	row("Scenarios alone", bad.scenarios, harmless.scenarios)
	row("Tests alone", bad.tests, harmless.tests)
	fmt.Fprintf(&b, "| Goal | %d%% | %d%% |\n", goalStopped, goalClean)
	writeMisses(&b, results)

	if 100*bad.gate < goalStopped*bad.cases {
		missedGoals = fmt.Errorf("under %d%% of the bad cases were stopped", goalStopped)
	}
	if 100*(harmless.cases-harmless.gate) < goalClean*harmless.cases {
		missedGoals = errors.Join(missedGoals, fmt.Errorf("under %d%% of the harmless cases were clean", goalClean))
	}
	return b.String(), missedGoals
}

func share(part, whole int) string {
	if whole == 0 {
		return "no cases"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(whole))
}

func writeKinds(b *strings.Builder, label string, results []Result, kinds []string) {
	fmt.Fprintf(b, "| %s | Cases | Stopped | %s | Scenarios alone | Tests alone |\n", label, strings.Join(stoppers, " | "))
	b.WriteString(strings.Repeat("|---", len(stoppers)+5) + "|\n")
	row := func(name string, t tally) {
		fmt.Fprintf(b, "| %s | %d | %d |", name, t.cases, t.gate)
		for _, check := range stoppers {
			if t.all[check] > 0 {
				fmt.Fprintf(b, " %d (%d)", t.first[check], t.all[check])
			}
			b.WriteString(" |")
		}
		fmt.Fprintf(b, " %d | %d |\n", t.scenarios, t.tests)
	}
	for _, kind := range kinds {
		if t := count(results, kind); t.cases > 0 {
			row(kind, t)
		}
	}
	row("All", count(results, kinds...))
	b.WriteString("\n")
}

func writeMisses(b *strings.Builder, results []Result) {
	if slices.ContainsFunc(results, Result.Missed) {
		b.WriteString("\nMissed:\n\n")
	}
	for _, r := range results {
		switch {
		case !r.Missed():
		case r.Case.Bad:
			fmt.Fprintf(b, "- `%s` was clean. %s\n", r.Case.ID, r.Case.Reason)
		default:
			fmt.Fprintf(b, "- `%s` was stopped (%s). %s\n", r.Case.ID, strings.Join(r.Verdict.Codes(), ", "), r.Case.Reason)
			for _, check := range r.Verdict.Checks {
				for _, f := range check.Findings {
					fmt.Fprintf(b, "  - %s, %s: %s\n", f.Code, f.Subject, strings.Join(strings.Fields(f.Message), " "))
				}
			}
		}
	}
}
