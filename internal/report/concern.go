package report

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// Concern is why something is worth a person's time.
type Concern string

// The concerns.
const (
	Weakened  Concern = "weakened"
	Scanned   Concern = "scanned"
	Unchecked Concern = "unchecked"
	// Dropped is a deleted line that may have been a guard.
	Dropped    Concern = "dropped"
	Unrun      Concern = "unrun"
	Unmeasured Concern = "unmeasured"
	Governance Concern = "governance"
	NeverAuto  Concern = "never_auto"
)

// concerns has each concern in the order in which it is listed, with the reason that it accounts for.
var concerns = []struct {
	Concern
	code  decide.Code
	words string
}{
	{Weakened, decide.TestsWeakened, "tests weakened"},
	{Scanned, decide.ScanFinding, "a scanner found"},
	{Unchecked, decide.ChangeNotChecked, "ran, but unchecked"},
	{Dropped, decide.ChangeNotRun, "may have been a guard"},
	{Unrun, decide.ChangeNotRun, "never ran"},
	{Unmeasured, decide.ChangeNotRun, "nothing measures"},
	{Governance, decide.GovernanceFilesChanged, "controls the gate"},
	{NeverAuto, decide.NeverAuto, "always needs a person"},
}

// Passage is some lines to read. With no Line it is a whole file, and with no File only its Message says what it is about.
type Passage struct {
	decide.Lines
	Concern Concern `json:"concern"`
	// Message and Diff are those of its finding, and may hold the change's own text.
	Message string `json:"message,omitempty"`
	Diff    string `json:"diff,omitempty"`
}

// Label says in a few words why the passage is to be read.
func (p Passage) Label() string {
	if p.Concern == Unrun && p.Side == decide.OnBaseline {
		return "deleted, and never ran"
	}
	for _, c := range concerns {
		if c.Concern == p.Concern {
			return c.words
		}
	}
	return string(p.Concern)
}

// concernOf is "" for a finding that is no passage, or that the coverage lists.
func concernOf(f decide.Finding) Concern {
	switch {
	case f.Code == decide.TestsWeakened:
		return Weakened
	case f.Code == decide.ScanFinding:
		return Scanned
	case f.Code == decide.ChangeNotChecked:
		return Unchecked
	case f.Code == decide.ChangeNotRun && f.Kind == decide.KindDropped:
		return Dropped
	}
	return ""
}

// passagesOf also has the unrun and unchecked lines that the config tolerates, which are no findings.
func passagesOf(r result.Result) (all []Passage) {
	of := map[Concern][]Passage{}
	add := func(p Passage) { of[p.Concern] = append(of[p.Concern], p) }
	addFiles := func(concern Concern, files []string) {
		for _, file := range files {
			add(Passage{Lines: decide.Lines{File: file, Side: decide.OnPR}, Concern: concern})
		}
	}
	for _, c := range r.Checks {
		for _, f := range c.Findings {
			if concern := concernOf(f); concern != "" {
				add(Passage{f.Place(), concern, f.Message, f.Diff})
			}
		}
	}
	if r.Mutation != nil && of[Unchecked] == nil {
		for _, fault := range r.Mutation.Unnoticed {
			add(Passage{Lines: fault.Lines, Concern: Unchecked, Diff: fault.Diff})
		}
	}
	if r.Coverage != nil {
		for _, at := range r.Coverage.Unrun {
			add(Passage{Lines: at, Concern: Unrun})
		}
		addFiles(Unmeasured, r.Coverage.Unmeasured)
	}
	addFiles(Governance, r.Guarded.Governance)
	if r.Guarded.Sealed > 0 {
		add(Passage{Lines: decide.Lines{Side: decide.OnPR}, Concern: Governance, Message: decide.Count(r.Guarded.Sealed, "sealed file")})
	}
	addFiles(NeverAuto, r.Guarded.NeverAuto)
	for _, c := range concerns {
		all = append(all, of[c.Concern]...)
	}
	return all
}

// isCut reports whether a result has more to read than it lists.
func isCut(r result.Result) bool {
	lengths := []int{len(r.Guarded.Governance), len(r.Guarded.NeverAuto)}
	if r.Coverage != nil {
		lengths = append(lengths, len(r.Coverage.Unrun), len(r.Coverage.Unmeasured))
	}
	if r.Mutation != nil {
		lengths = append(lengths, len(r.Mutation.Unnoticed))
	}
	standsForMore := func(f decide.Finding) bool { return f.Count > 0 && concernOf(f) != "" }
	replies, _ := SplitExpected(r.Diff)
	return slices.Max(lengths) >= result.MaxListed || replies.Total > len(replies.List) ||
		slices.ContainsFunc(r.Checks, func(c decide.Check) bool { return slices.ContainsFunc(c.Findings, standsForMore) })
}
