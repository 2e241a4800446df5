package result

// CoverageCheck is the name of the check that fills [Result.Coverage].
const CoverageCheck = "coverage"

// The kinds of a change_not_run finding.
const (
	// KindUnrun is for lines that the change adds or edits, and KindDeleted for lines that it only deletes.
	KindUnrun   = "unrun"
	KindDeleted = "deleted"
	// KindUnmeasured is for a file that nothing measures.
	KindUnmeasured = "unmeasured"
)

// Coverage is how much of a change the checks ran. The counts are whole even where the lists are cut.
type Coverage struct {
	ChangedLines int      `json:"changed_lines"`
	RunLines     int      `json:"run_lines"`
	Unrun        []Lines  `json:"unrun"`
	Unmeasured   []string `json:"unmeasured"`
}

// Lines is a range of a file on one side.
type Lines struct {
	File    string   `json:"file"`
	Line    int      `json:"line"`
	EndLine int      `json:"end_line"`
	Side    SideName `json:"side"`
}

// SideName is a side, as JSON names it.
type SideName string

// The sides.
const (
	OnPR       SideName = "pr"
	OnBaseline SideName = "baseline"
)
