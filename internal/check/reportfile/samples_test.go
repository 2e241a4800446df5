package reportfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

// sample reads a report that a real tool wrote. These are not part of the project, so no installation step can supply them.
func sample(t *testing.T, name string) map[string][]byte {
	t.Helper()
	folder := os.Getenv("SIGIL_SAMPLE_REPORTS")
	if folder == "" {
		t.Skip("SIGIL_SAMPLE_REPORTS names no folder of real reports")
	}
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{name: data}
}

func TestRealTestReports(t *testing.T) {
	for name, want := range map[string]string{ // passed, failed and skipped, or the error
		"bazel-suite-logs": "0 1 0", "jest-jest-junit": "2 0 0", "junit.multiresult": "1 2 1", "minimal-attributes": "1 2 1",
		"no-attributes": "1 2 1", "pytest-junit.fail": "3 1 1", "testsuite-in-testsuite": "5 0 0", "testsuite-root": "5 0 0",
		"tst-disabled": "6 20 5", "with-xml-entities": "0 2 2", "no-cases-but-tests": "claim failures", "non-junit": "not JUnit",
	} {
		r, err := testreport.JUnit(sample(t, "junit/"+name+".xml"))
		count := map[testreport.Status]int{}
		for _, test := range r.Tests {
			count[test.Status]++
		}
		got := fmt.Sprint(count[testreport.Passed], count[testreport.Failed], count[testreport.Skipped])
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
}

func TestRealCoverageReports(t *testing.T) {
	tree := reportpath.NewTree([]string{
		"test_src.txt", "unicode_test_src.txt", "SampleApp/Sample.cs", "scripts/maths.lua", "tests/test.lua",
		"calculator.cpp", "calculator.py", "test_calculator.py", "src/calculator.ts",
	})
	for name, want := range map[string]string{ // each file's lines that ran, and all its lines
		"coverage.xml":                  "map[test_src.txt:[5 10]]",
		"unicode_coverage.xml":          "map[unicode_test_src.txt:[5 10]]",
		"dotnet_coverage.xml":           "map[SampleApp/Sample.cs:[9 12]]",
		"luacoverage.xml":               "map[scripts/maths.lua:[7 8] tests/test.lua:[3 3]]",
		"real_cpp_coverage.lcov":        "map[calculator.cpp:[27 28]]",
		"real_python_coverage.lcov":     "map[calculator.py:[22 22] test_calculator.py:[23 23]]",
		"real_typescript_coverage.lcov": "map[src/calculator.ts:[16 16]]",
	} {
		p, err := profile.Read(sample(t, "coverage/"+name), tree)
		got := map[string][2]int{}
		for path, file := range p {
			run := 0
			for _, ran := range file.Lines {
				if ran {
					run++
				}
			}
			got[path] = [2]int{run, len(file.Lines)}
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, want)
		}
	}
}
