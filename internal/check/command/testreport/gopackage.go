package testreport

import (
	"strconv"
	"strings"
)

// goPackage is one run of a package's tests.
type goPackage struct {
	name string
	// open has the tests that have begun and not ended, and failed the places of those that have failed.
	open   map[string]*goRun
	failed []int
	// output is what no test printed, and crash is everything from a panic on.
	output, crash excerpt
	// finished is true once the testing package has printed its last word, which it does not after a panic or an exit.
	finished bool
}

// goRun is one run of a test.
type goRun struct {
	place    int
	waiting  bool
	panicked bool
	output   excerpt
	file     string
	line     int
}

// parent finds the running test that a name is under. A subtest's own name may hold slashes.
func (p *goPackage) parent(name string) *goRun {
	const maxTries = 64
	for range maxTries {
		end := strings.LastIndexByte(name, '/')
		if end < 0 {
			return nil
		}
		if name = name[:end]; p.open[name] != nil {
			return p.open[name]
		}
	}
	top, _, _ := strings.Cut(name, "/")
	return p.open[top]
}

// print takes a line of output, from a test unless run is nil.
func (p *goPackage) print(run *goRun, text string) {
	trimmed := strings.TrimSpace(text)
	for _, frame := range []string{"=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- PASS: ", "--- FAIL: ", "--- SKIP: "} {
		if strings.HasPrefix(trimmed, frame) {
			return
		}
	}
	panics := strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ")
	if panics || p.crash.size > 0 {
		p.crash.add(text)
	}
	if run == nil {
		p.finished = p.finished || trimmed == "PASS" || trimmed == "FAIL"
		p.output.add(text)
		return
	}
	if panics && !run.panicked {
		// What was logged before would crowd out the panic's first line.
		*run = goRun{place: run.place, panicked: true}
	}
	run.output.add(strings.TrimPrefix(text, "    "))
	// The place of a failure is that of the last message, or of a panic's innermost frame in a test file.
	file, line := placeIn(trimmed)
	switch {
	case line == 0:
	case !run.panicked && !strings.Contains(file, "/"):
		run.file, run.line = p.name+"/"+file, line
	case !run.panicked && strings.HasPrefix(text, "    "), run.file == "" && strings.HasSuffix(file, "_test.go"):
		run.file, run.line = file, line
	}
}

// placeIn reads the start of "a_test.go:12: wrong sum" or "/src/a_test.go:12 +0x1d".
func placeIn(text string) (file string, line int) {
	stem, rest, _ := strings.Cut(text, ".go:")
	if end := strings.IndexAny(rest, ": "); end >= 0 {
		rest = rest[:end]
	}
	line, err := strconv.Atoi(rest)
	if err != nil || line < 0 || strings.ContainsAny(stem, " \t") && !strings.HasPrefix(stem, "/") {
		return "", 0
	}
	return stem + ".go", line
}
