// Package need skips a test whose prerequisite is missing. With
// SIGIL_TEST_STRICT=1, as in CI, the test fails instead, so that a skip cannot
// hide a broken installation step.
//
// Without SIGIL_TEST_SLOW=1, go test runs only the quick suite; see [Slow].
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Skip ends the test for want of something.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("SIGIL_TEST_STRICT") == "1" {
		t.Fatalf("SIGIL_TEST_STRICT forbids this skip: %s", reason)
	}
	t.Skip(reason)
}

// Full reports whether the long tests are to run at their full size, which takes too long for CI.
func Full() bool { return os.Getenv("SIGIL_TEST_FULL") == "1" }

// Program returns the path of a program that the test cannot do without.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, name+" is not installed")
	}
	return path
}

// Quick reports whether only the quick suite is to run.
func Quick() bool { return os.Getenv("SIGIL_TEST_SLOW") != "1" && !Full() }

// Slow skips a test that is too slow for the quick suite, unless SIGIL_TEST_SLOW=1.
func Slow(t testing.TB) {
	t.Helper()
	if Quick() {
		Skip(t, "it is slow; SIGIL_TEST_SLOW=1 runs it")
	}
}
