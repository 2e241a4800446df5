package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// Replay is an eval compared with its rerun, as JSON.
type Replay struct {
	SchemaVersion int    `json:"schema_version"`
	Service       string `json:"service"`
	EvalID        string `json:"eval_id"`
	// Gaps is the evidence that the rerun lacks and the original had.
	Gaps        []decide.Gap `json:"gaps"`
	Differences []Difference `json:"differences"`
	Scenarios   int          `json:"scenarios_compared"`
	Tests       int          `json:"tests_compared"`
	Warnings    []string     `json:"warnings"`
}

// Difference is one thing that came out otherwise.
type Difference struct {
	What string `json:"what"`
	Was  string `json:"was"`
	Now  string `json:"now"`
}

// CompareReplay lists what differs between an eval and its rerun.
func CompareReplay(original, again result.Result) Replay {
	r := Replay{
		SchemaVersion: SchemaVersion, Service: original.Service, EvalID: original.ID,
		Gaps: []decide.Gap{}, Differences: []Difference{}, Warnings: orEmpty(again.Warnings),
	}
	differ := func(what, was, now string) bool {
		if was != now {
			r.Differences = append(r.Differences, Difference{what, was, now})
		}
		return was != now
	}
	if was, now := original.Provenance.Evaluator, again.Provenance.Evaluator; was != now {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the eval was run by version %s, and this is %s", was, now))
	}
	for _, gap := range again.Gaps {
		if !hasGap(original, gap.Code) {
			r.Gaps = append(r.Gaps, gap)
		}
	}
	for _, gap := range original.Gaps {
		if !hasGap(again, gap.Code) {
			differ(string(gap.Code), gap.Cause, "not seen")
		}
	}
	before, after := byID(original), byID(again)
	all := maps.Clone(before)
	maps.Copy(all, after)
	tests := original.Facts(0).Tests()
	r.Scenarios, r.Tests = len(all), tests.Passed+tests.Failed
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if !differ(id, cmp.Or(string(before[id].Outcome), "not run"), cmp.Or(string(after[id].Outcome), "not run")) {
			differ(id+" (failure)", before[id].Failure, after[id].Failure)
		}
	}
	differ("holdouts", holdoutLine(original.Holdouts), holdoutLine(again.Holdouts))
	for _, now := range again.Checks {
		i := slices.IndexFunc(original.Checks, func(was decide.Check) bool { return was.Name == now.Name })
		if i < 0 {
			continue
		}
		// Which tests failed by chance is not compared: it is held against nobody.
		was := original.Checks[i]
		was.Findings, now.Findings = was.Untallied(), now.Untallied()
		if gone, added := was.FindingsNotIn(now), now.FindingsNotIn(was); len(gone)+len(added) > 0 {
			r.Differences = append(r.Differences, Difference{now.Name, messagesOf(gone), messagesOf(added)})
		} else {
			differ(now.Name+" (tests)", testsLine(was.Tests), testsLine(now.Tests))
		}
	}
	if slices.ContainsFunc(original.Checks, func(c decide.Check) bool { return c.Name == result.CoverageCheck }) {
		const none = "not measured"
		differ("changed lines", cmp.Or(coverageLine(original.Coverage), none), cmp.Or(coverageLine(again.Coverage), none))
	}
	return r
}

func messagesOf(findings []decide.Finding) string {
	var messages []string
	for _, f := range findings[:min(len(findings), maxListed)] {
		if f.Line > 0 {
			f.Message = f.Located()
		}
		messages = append(messages, f.Message)
	}
	return cmp.Or(strings.Join(andMore(messages, len(findings)-len(messages)), "; "), "no finding")
}

func testsLine(t *decide.TestCounts) string {
	if t == nil {
		return "not run"
	}
	return fmt.Sprintf("%d passed, %d failed, %d skipped", t.Passed, t.Failed, t.Skipped)
}

func hasGap(r result.Result, code decide.Code) bool {
	return slices.ContainsFunc(r.Gaps, func(g decide.Gap) bool { return g.Code == code })
}

func byID(r result.Result) map[string]result.Scenario {
	scenarios := map[string]result.Scenario{}
	for _, s := range r.Scenarios {
		scenarios[s.ID] = s
	}
	return scenarios
}

// WriteText writes the comparison for a terminal.
func (r Replay) WriteText(w io.Writer, style Style) error {
	word, colour := "SAME", green
	if len(r.Gaps) > 0 {
		word, colour = "INCOMPLETE", yellow
	} else if len(r.Differences) > 0 {
		word, colour = "DIFFERENT", red
	}
	var b strings.Builder
	compared := decide.Count(r.Scenarios, "visible scenario")
	if r.Tests > 0 && r.Scenarios > 0 {
		compared += " and " + decide.Count(r.Tests, "test")
	} else if r.Tests > 0 {
		compared = decide.Count(r.Tests, "test")
	}
	fmt.Fprintf(&b, "replay of %s (%s): %s in %s\n", r.EvalID, r.Service, decide.Count(len(r.Differences), "difference"), compared)
	for _, gap := range r.Gaps {
		fmt.Fprintf(&b, "  %s  %s\n", gap.Code, InertLine(gap.Cause))
	}
	for _, d := range r.Differences {
		fmt.Fprintf(&b, "  %s\n    was: %s\n    now: %s\n", InertLine(d.What), InertLine(d.Was), InertLine(d.Now))
	}
	for _, warning := range r.Warnings {
		labelled(&b, "Warning", warning)
	}
	_, err := io.WriteString(w, style.paint(colour, word)+"  "+Inert(b.String()))
	return err
}
