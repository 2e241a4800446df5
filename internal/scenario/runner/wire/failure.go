package wire

import (
	"fmt"
	"strings"
)

// Class is the kind of a failure.
type Class string

// The classes of failure. Capability appears only in a LoadError.
const (
	Assertion  Class = "assertion"
	Crash      Class = "crash"
	Timeout    Class = "timeout"
	Pinning    Class = "pinning"
	Capability Class = "capability"
)

// Failure says why a run or a load failed. Its text is bounded, valid UTF-8
// and masked, but may come from the service under test.
type Failure struct {
	Class Class `json:"class"`
	// Message starts with "file:line: ", or "file: " where no line applies.
	Message string `json:"message"`
	// Source is the text of that line.
	Source string `json:"source,omitempty"`
	// Caller is set if that line is in a helper, and is the scenario's line that led there.
	Caller *Caller `json:"caller,omitempty"`
	// Description is the --- comment above the expect.
	Description string      `json:"description,omitempty"`
	Comparison  *Comparison `json:"comparison,omitempty"`
	// Chain has the value at each step of the field chains in the expression.
	Chain []Value `json:"chain,omitempty"`
}

// Caller is a line of a scenario that called a helper.
type Caller struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"`
}

// Comparison is the comparison that made an expectation false.
type Comparison struct {
	Left     Value  `json:"left"`
	Operator string `json:"operator"`
	Right    Value  `json:"right"`
}

// Value is an expression and what it gave, both as Lua text.
type Value struct {
	Expr  string `json:"expr"`
	Value string `json:"value"`
}

// Text lays the whole failure out as plain lines.
func (f *Failure) Text() string {
	lines := []string{f.Message}
	if f.Description != "" {
		lines = append(lines, "--- "+f.Description)
	}
	if f.Source != "" {
		lines = append(lines, f.Source)
	}
	if c := f.Comparison; c != nil {
		lines = append(lines, "left:  "+c.Left.Value, "right: "+c.Right.Value)
	}
	for _, step := range f.Chain {
		lines = append(lines, fmt.Sprintf("%s = %s", step.Expr, step.Value))
	}
	if c := f.Caller; c != nil {
		lines = append(lines, fmt.Sprintf("called from %s:%d: %s", c.Path, c.Line, c.Source))
	}
	return strings.Join(lines, "\n  ")
}
