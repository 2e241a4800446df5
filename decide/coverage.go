package decide

import "fmt"

// Coverage is how much of a change the checks ran. The counts are whole even where the lists are cut.
// Stored results, JSON and Rego all have it in this form.
type Coverage struct {
	ChangedLines int      `json:"changed_lines"`
	RunLines     int      `json:"run_lines"`
	Unrun        []Lines  `json:"unrun"`
	Unmeasured   []string `json:"unmeasured"`
}

// WithLists returns a copy whose lists are not nil, as JSON's readers must be able to count them. It keeps nil.
func (c *Coverage) WithLists() *Coverage {
	if c == nil {
		return nil
	}
	return &Coverage{c.ChangedLines, c.RunLines, append([]Lines{}, c.Unrun...), append([]string{}, c.Unmeasured...)}
}

// Lines is a range of a file on one side. With no Line, it is the whole file.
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

// String gives a.go, a.go:3 or a.go:3-5, and says so if the lines are the baseline's.
func (l Lines) String() string {
	text := l.File
	if l.Line > 0 {
		text += fmt.Sprint(":", l.Line)
		if l.EndLine > l.Line {
			text += fmt.Sprint("-", l.EndLine)
		}
		if l.Side == OnBaseline {
			text += " (baseline)"
		}
	}
	return text
}
