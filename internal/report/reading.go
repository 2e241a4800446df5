package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// Extent is how much of a change a person has to read.
type Extent string

// The extents.
const (
	// ReadWhole means that the checks cannot narrow it down. The counts are then only what is known so far.
	ReadWhole Extent = "whole"
	// ReadParts means that the passages, the changed replies and the failures account for every reason.
	ReadParts Extent = "parts"
	// ReadHeld is for a change with no findings, which only the gate's mode or authority keeps from ALLOW.
	ReadHeld Extent = "held"
	// ReadNothing is for an ALLOW.
	ReadNothing Extent = "nothing"
)

// Reading is what a person has to read of a change. Show its Summary, and not a bare count: that means little without the Extent.
type Reading struct {
	Extent Extent `json:"extent"`
	// Summary is one line that follows "To read:". It holds no text from the change.
	Summary string `json:"summary"`
	// Lines counts the distinct lines of the passages, and ChangedLines the changed lines that need to run.
	Lines        int `json:"lines"`
	ChangedLines int `json:"changed_lines"`
	// Files counts the files to read whole, and Replies the changed replies that no feature expects.
	Files   int `json:"files"`
	Replies int `json:"replies"`
	// Failures counts the tests and visible scenarios whose failure is among the reasons.
	Failures int       `json:"failures"`
	Passages []Passage `json:"passages"`
}

// Reading returns what a person has to read for the verdict.
func (v Report) Reading() Reading {
	reading := ReadingOf(v.Result, v.Decision.Verdict, v.Decision.Codes())
	if v.NotAffected {
		reading.Summary = "nothing, as the change does not touch the service"
	}
	return reading
}

// ReadingOf is [Report.Reading] for a stored result, given the verdict on it and the codes of its reasons.
func ReadingOf(r result.Result, verdict decide.Verdict, codes []decide.Code) Reading {
	replies, _ := SplitExpected(r.Diff)
	reading := Reading{Passages: orEmpty(passagesOf(r)), Replies: replies.Total, Failures: failuresIn(r, codes)}
	reading.Lines, reading.Files = linesIn(reading.Passages, r.Coverage), filesIn(reading.Passages)+r.Guarded.Sealed
	if r.Coverage != nil {
		reading.ChangedLines = r.Coverage.ChangedLines
	}
	switch why := reading.whyWhole(r, verdict, codes); {
	case verdict == decide.Allow:
		reading.Extent, reading.Summary = ReadNothing, "nothing, as the gate allows the change"
	case why != "":
		reading.Extent, reading.Summary = ReadWhole, "the whole change, as "+why
	case len(codes) > 0 && !slices.ContainsFunc(codes, decide.Code.IsFinding):
		reading.Extent, reading.Summary = ReadHeld, reading.listing()+notLookedAt(r)+"; "+heldBecause[codes[0]]
	default:
		reading.Extent, reading.Summary = ReadParts, reading.listing()+notLookedAt(r)
	}
	return reading
}

// heldBecause has the reasons that ask for no reading of their own.
var heldBecause = map[decide.Code]string{
	decide.ShadowModeCap:      "shadow mode still leaves the change to a person",
	decide.AdvisoryModeCap:    "advisory mode still leaves the change to a person",
	decide.PolicyModeUnsetCap: "with no mode set, the change is still left to a person",
	decide.TrustInsufficient:  "until the gate has earned more trust, the change is still left to a person",
	decide.LedgerStale:        "the change waits for the ledger",
	decide.Frozen:             "the change waits for the freeze to end",
}

// wholeBecause has the reasons that are about all of a change.
var wholeBecause = map[decide.Code]string{
	decide.AuditSample:      "it was drawn for an audit",
	decide.AuthorNotTrusted: "its author is not trusted",
	decide.HoldoutFailed:    "a holdout failed",
	decide.NeverAuto:        "it is tagged never_auto",
	decide.OPAPolicy:        "the team's policy asks for a person",
	decide.BaseNotGated:     "its base branch is not gated",
	decide.DecideFailed:     "deciding failed",
}

// whyWhole says why the checks cannot narrow the reading down, or is "" if they can. Not knowing means that they cannot.
func (g Reading) whyWhole(r result.Result, verdict decide.Verdict, codes []decide.Code) string {
	if i := slices.IndexFunc(codes, decide.Code.MeansMissingEvidence); i >= 0 {
		return "evidence is missing (" + wordsFor(codes[i]) + ")"
	}
	switch facts := r.Facts(0); {
	case !r.Complete():
		return "evidence is missing (" + wordsFor(r.Gaps[0].Code) + ")"
	case facts.CutShort():
		return "checks were skipped after a BLOCK"
	case verdict == decide.Block && !slices.Contains(codes, decide.HoldoutFailed):
		return "it is blocked"
	case !facts.HasEvidence():
		return "no test or scenario counted"
	}
	if i := slices.IndexFunc(codes, func(code decide.Code) bool { return !g.accountsFor(code) }); i >= 0 {
		return cmp.Or(wholeBecause[codes[i]], "no lines are known for a reason ("+wordsFor(codes[i])+")")
	}
	switch {
	case r.Coverage == nil:
		return "coverage was not measured"
	case isCut(r):
		return "more is flagged than can be listed"
	}
	return ""
}

// accountsFor reports whether the reading shows what a reason is about.
func (g Reading) accountsFor(code decide.Code) bool {
	for _, c := range concerns {
		if c.code == code && slices.ContainsFunc(g.Passages, func(p Passage) bool { return p.Concern == c.Concern }) {
			return true
		}
	}
	return heldBecause[code] != "" || code == decide.BehaviourChanged && g.Replies > 0 ||
		slices.Contains(aboutFailures, code) && g.Failures > 0
}

var aboutFailures = []decide.Code{decide.TestFailed, decide.Regression, decide.NewFlake, decide.FeatureIncomplete, decide.LowSatisfaction}

func failuresIn(r result.Result, codes []decide.Code) (failures int) {
	for _, c := range r.Checks {
		for _, f := range c.Findings {
			if slices.Contains(aboutFailures, f.Code) {
				failures += max(f.Count, 1)
			}
		}
	}
	for _, s := range r.Scenarios {
		if failsOnBothSides(s) && slices.Contains(codes, decide.LowSatisfaction) {
			failures++
		}
	}
	return failures
}

// linesIn counts each line once. The unrun ones come from the coverage, as their ranges also span lines that do not count.
func linesIn(passages []Passage, coverage *decide.Coverage) int {
	unrun := slices.DeleteFunc(slices.Clone(passages), func(p Passage) bool { return p.Concern != Unrun })
	lines := spanned(passages) - spanned(unrun)
	if coverage != nil {
		lines += coverage.ChangedLines - coverage.RunLines
	}
	return lines
}

// spanned counts the lines that are in at least one of the passages.
func spanned(passages []Passage) (lines int) {
	counted := map[decide.Lines]int{} // the last counted line of each file, on each side
	for _, p := range slices.SortedFunc(slices.Values(passages), func(a, b Passage) int { return cmp.Compare(a.Line, b.Line) }) {
		file, end := decide.Lines{File: p.File, Side: p.Side}, max(p.Line, p.EndLine)
		if p.File != "" && p.Line > 0 && end > counted[file] {
			lines += end - max(p.Line-1, counted[file])
			counted[file] = end
		}
	}
	return lines
}

func filesIn(passages []Passage) int {
	files := map[string]bool{}
	for _, p := range passages {
		if p.File != "" && p.Line == 0 {
			files[p.File] = true
		}
	}
	return len(files)
}

// listing gives the counts, as in "3 of 44 changed lines and 1 changed reply".
func (g Reading) listing() string {
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprint(n, " ", many))
		}
	}
	changed := decide.Count(g.ChangedLines, "changed line")
	if g.Lines > g.ChangedLines { // a scanner also flags lines that need not run
		add(g.Lines, "line", "lines")
	} else {
		add(g.Lines, "of "+changed, "of "+changed)
	}
	placeless := map[Concern]int{}
	for _, p := range g.Passages {
		if p.File == "" {
			placeless[p.Concern]++
		}
	}
	add(g.Files, "whole file", "whole files")
	add(placeless[Weakened], "weakened test", "weakened tests")
	add(placeless[Scanned], "scan finding", "scan findings")
	add(g.Replies, "changed reply", "changed replies")
	add(g.Failures, "failure", "failures")
	listed := strings.Join(parts, "")
	if last := len(parts) - 1; last > 0 {
		listed = strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	switch {
	case g.Lines > 0, g.ChangedLines == 0 && listed != "":
		return listed
	case g.ChangedLines == 0:
		return "no line is flagged, and none of the changed ones needs to run"
	}
	return strings.TrimPrefix(listed+"; no line is flagged, of "+fmt.Sprint(g.ChangedLines)+" changed", "; ")
}

// notLookedAt names, in brackets, the checks that could have flagged more and did not look.
func notLookedAt(r result.Result) string {
	var notes []string
	switch m := r.Mutation; {
	case r.Coverage.RunLines == 0:
	case m == nil || m.Hunks == 0:
		notes = append(notes, "no fault was tried in the lines that ran")
	case m.UnreachedHunks > 0:
		notes = append(notes, "no fault was tried in "+decide.Count(m.UnreachedHunks, "hunk"))
	}
	uncompared := func(c decide.Check) bool { return c.Name == result.BehaviourCheck && c.Status == decide.CheckSkipped }
	if len(r.Scenarios) > 0 && slices.ContainsFunc(r.Checks, uncompared) {
		notes = append(notes, "replies were not compared")
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, ", and ") + ")"
}
