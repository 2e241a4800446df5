package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

const (
	// onlyVariable holds a selection as JSON.
	// onlyGoVariable has a line for each of its Go packages: the folder, "//", and any -run pattern.
	onlyVariable, onlyGoVariable   = "SIGIL_ONLY_TESTS", "SIGIL_ONLY_GO"
	eachVariable, failFastVariable = "SIGIL_EACH_TEST", "SIGIL_FAIL_FAST"
	// keepLinksVariable has Go's test programs kept for the next run, until the probe is installed again. Each may be large.
	keepLinksVariable, maxKeptLinks = "SIGIL_KEEP_LINKS", 4
	// These keep a selection within what a variable can hold.
	maxSelected, maxSelectionBytes = 200, 64 << 10
)

// A selection holds the names of tests by their runner and path. An empty list stands for all there.
type selection map[Runner]map[string][]string

// Select adds variables with which a command's unchanged line runs only some tests, and go test does not vet.
// It adds none if there are no tests, or one is the zero Test. Too many names give way to their paths, and too many paths to everything.
func Select(env map[string]string, tests []Test) {
	unselectable := func(t Test) bool { return t.Path == "" || !utf8.ValidString(t.Path+t.Name) }
	if len(tests) == 0 || slices.ContainsFunc(tests, unselectable) {
		return
	}
	for _, byName := range []bool{true, false} {
		chosen, count := selectionOf(tests, byName)
		text, _ := json.Marshal(chosen) // strings always can be
		if count <= maxSelected && len(text) <= maxSelectionBytes {
			env[onlyVariable], env[onlyGoVariable] = string(text), goSelection(chosen[GoTest])
			if packages := len(chosen[GoTest]); 0 < packages && packages <= maxKeptLinks {
				env[keepLinksVariable] = "1"
			}
			return
		}
	}
}

// EachTest adds a variable with which go test runs each top-level test in a process of its own, so that the trace names them.
// The command's output and status then mean nothing. A package that is slow to start, or has a test that fails alone, is run whole.
func EachTest(env map[string]string) { env[eachVariable] = "1" }

// FailFast adds a variable with which each Go package starts no test after one has failed.
func FailFast(env map[string]string) { env[failFastVariable] = "1" }

func selectionOf(tests []Test, byName bool) (chosen selection, count int) {
	chosen = selection{}
	for _, t := range tests {
		if chosen[t.Runner] == nil {
			chosen[t.Runner] = map[string][]string{}
		}
		chosen[t.Runner][t.Path] = append(chosen[t.Runner][t.Path], t.Name)
	}
	for _, paths := range chosen {
		for path, names := range paths {
			if !byName || slices.Contains(names, "") {
				names = []string{}
			}
			slices.Sort(names)
			paths[path] = slices.Compact(names)
			count += max(1, len(paths[path]))
		}
	}
	return chosen, count
}

var goTestNames = lazyregexp.New(`^[\pL\pN_]+$`)

func goSelection(packages map[string][]string) string {
	var lines strings.Builder
	for _, folder := range slices.Sorted(maps.Keys(packages)) {
		pattern, names := "", packages[folder]
		if goTestNames.MatchString(strings.Join(names, "")) {
			pattern = "^(" + strings.Join(names, "|") + ")$"
		}
		// Go builds no package in a folder with such a name.
		if !strings.ContainsAny(folder, "\n\x00") {
			fmt.Fprintf(&lines, "%s//%s\n", folder, pattern)
		}
	}
	return "\n" + lines.String()
}
