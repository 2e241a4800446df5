package decide

import (
	"fmt"
	"strings"
)

// reasonFor sums up the findings of one code. Its verdict is the strictest of theirs.
func reasonFor(code Code, findings []Finding, f Facts) Reason {
	var subjects, messages []string
	total, blocking := 0, 0
	for _, finding := range findings {
		messages = append(messages, finding.Located())
		if (code == ScanFinding || code == ChangeNotChecked) && finding.File != "" {
			subjects = append(subjects, finding.Place().String())
		} else if finding.Subject != "" {
			subjects = append(subjects, finding.Subject)
		}
		total += max(finding.Count, 1)
		if finding.Verdict() == Block {
			blocking++
		}
	}
	reason := because(code, "%s", Some(messages))
	switch named := someOf(subjects, total); {
	case code == Regression:
		reason = regression(f, subjects, blocking)
	case code == NewFlake:
		reason.Message = fmt.Sprintf("%s became unreliable: %s", unreliable(f.Eval, total), named)
	case code == FeatureIncomplete:
		reason.Message = incompleteFeatures(f.Eval)
	case code == BehaviourChanged:
		reason.Message = fmt.Sprintf("the responses show %s that no assertion covers", Count(total, "change"))
	case code == ChangeNotRun:
		reason.Message = notRun(findings, f.Eval.Coverage)
	case total == 1 || len(subjects) == 0:
		// A lone finding's message says more than a count would.
	case code == TestFailed:
		reason.Message = fmt.Sprintf("%d test failures: %s", total, named)
	case code == TestsWeakened:
		reason.Message = fmt.Sprintf("the baseline's tests are weakened in %d places: %s", total, named)
	case code == ChangeNotChecked:
		reason.Message = fmt.Sprintf("changed code ran but was not checked in %d places: %s", total, named)
	case code == ScanFinding:
		reason.Message = fmt.Sprintf("%d scan findings that the baseline lacks: %s", total, named)
	}
	if blocking > 0 {
		reason.Verdict = Block
	}
	return reason
}

// unreliable counts new flakes, as scenarios and tests.
func unreliable(e Eval, total int) string {
	switch scenarios := len(e.ids(func(s Scenario) bool { return s.Outcome == NewlyFlaky })); scenarios {
	case total:
		return Count(total, "scenario")
	case 0:
		return Count(total, "test")
	default:
		return Count(scenarios, "scenario") + " and " + Count(total-scenarios, "test")
	}
}

// KindDropped marks a [ChangeNotRun] finding of what may have been a guard, such as a decorator. It is in no list of [Coverage].
const KindDropped = "dropped"

// notRun names the lines that never ran, and the files that nothing measures.
func notRun(findings []Finding, coverage *Coverage) string {
	var ranges, files, dropped, parts, rest []string
	lines := 0
	for _, f := range findings {
		switch at := f.Place(); {
		case at.File == "":
			rest = append(rest, f.Message)
		case f.Kind == KindDropped:
			dropped = append(dropped, f.Located())
		case at.Line == 0:
			files = append(files, at.File)
		default:
			ranges, lines = append(ranges, at.String()), lines+at.EndLine-at.Line+1
		}
	}
	// A range can span lines that do not count, and the findings may not list every range.
	if coverage != nil {
		lines = coverage.ChangedLines - coverage.RunLines
	}
	if len(ranges) > 0 {
		parts = append(parts, Count(lines, "changed line")+" never ran: "+Some(ranges))
	}
	if len(dropped) > 0 {
		parts = append(parts, Some(dropped))
	}
	if len(files) > 0 {
		parts = append(parts, "nothing measures "+Some(files))
	}
	return strings.Join(append(parts, rest...), "; ")
}
