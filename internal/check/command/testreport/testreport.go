// Package testreport reads the reports of test runners.
package testreport

// Status is how one run of a test ended.
type Status string

// The statuses. An error counts as a failure.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test in a report.
type Test struct {
	// ID is unique in the report, reads well, and is the same for the same test in another run, on another side.
	ID string
	// Suite is its Go package, or else its file, class or outermost suite. Name is its own, as its runner would select it.
	Suite, Name string
	// Parent is the ID of the test that it is a subtest of, or "".
	Parent string
	Status Status
	// ExpectedToFail is true for one that is skipped in name only: it runs, and its failure fails nothing.
	ExpectedToFail bool
	// Message says why it failed or was skipped. It is cut to a few kilobytes.
	Message string
	// File and Line are as the report gives them, if it does. A Go file's name follows its package's import path.
	File string
	Line int
}

// Report is one run of a command.
type Report struct {
	// Tests are in the report's order. One that began and never ended has failed.
	Tests []Test
	// Broken lists the suites that failed with no failing test: they did not compile, did not load, or died.
	Broken []Broken
	// CutShort lists the suites that a failing test ended early, as a panic or a time-out ends a Go package.
	// Their tests that had not run are missing from Tests.
	CutShort []string
}

// Broken is a suite whose tests could not all run.
type Broken struct{ Suite, Message string }
