package probe

// Runner is a test runner that can be told to run only some of its tests.
type Runner string

// The runners.
const (
	GoTest   Runner = "go"
	NodeTest Runner = "node"
	Pytest   Runner = "pytest"
)

// Test is some tests that can be run without the others. The zero value stands for all that a
// command runs, as when a line ran on import, in a shared fixture, or under a runner that cannot say.
type Test struct {
	Runner Runner
	// Path is from the tree's root: the folder of a Go package, or a file of tests.
	Path string
	// Name is a top-level Go test, or pytest's id of a test in its file. With none, it is all the tests in Path.
	Name string
}

// Reached holds, by path, the lines on which some block began. A file that only loaded is there with no line.
type Reached map[string]map[int]bool

// Trace says what each test reached.
type Trace map[Test]Reached
