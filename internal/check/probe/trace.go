package probe

import "maps"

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

// Add makes r the union of both. It shares no map with other.
func (r Reached) Add(other Reached) {
	for path, lines := range other {
		if r[path] == nil {
			r[path] = map[int]bool{}
		}
		maps.Copy(r[path], lines)
	}
}

// All returns what any test reached.
func (t Trace) All() Reached {
	all := Reached{}
	for _, reached := range t {
		all.Add(reached)
	}
	return all
}

// TakeTrace returns what has been collected since it was last called, and forgets that. The profile stays as it is.
func (p *Probe) TakeTrace() Trace {
	p.mu.Lock()
	defer p.mu.Unlock()
	trace := Trace{}
	for _, g := range p.groups {
		for _, f := range g.files {
			for test, lines := range f.reached {
				if trace[test] == nil {
					trace[test] = Reached{}
				}
				trace[test][f.path] = lines
			}
			clear(f.reached)
		}
	}
	return trace
}

// reach notes that a test loaded the file, and began some of its blocks.
func (f *file) reach(test Test, blocks ...int) {
	if f.reached[test] == nil {
		f.reached[test] = map[int]bool{}
	}
	lines := f.reached[test]
	for _, block := range blocks {
		for _, line := range f.blocks[block] {
			lines[line] = true
		}
		for _, line := range f.alsoReached[block] {
			lines[line] = true
		}
	}
}
