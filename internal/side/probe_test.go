package side_test

import (
	"context"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/side"
)

// compiledIn is a probe that changes the build, and records nothing.
type compiledIn string

func (compiledIn) ChangesBuild() bool            { return true }
func (p compiledIn) ID() string                  { return string(p) }
func (compiledIn) Install(side.Places) error     { return nil }
func (compiledIn) Env(env []string) []string     { return env }
func (compiledIn) Collect(context.Context) error { return nil }
func (compiledIn) MayHaveCaused(int) error       { return nil }

func TestAMeasuredBuildIsReusedOnlyWithTheSameProbe(t *testing.T) {
	needSandbox(t)
	cache := t.TempDir()
	stampWith := func(probe side.Probe) string {
		spec := newSpec(t)
		spec.Unconfined, spec.CacheDir, spec.WriteCache, spec.TreeID, spec.Probe = false, cache, true, "tree", probe
		spec.Config.Build = "cat /proc/sys/kernel/random/uuid > stamp"
		return files(t, built(t, spec), "stamp")
	}
	first, again := stampWith(compiledIn("a")), stampWith(compiledIn("a"))
	if other, plain := stampWith(compiledIn("b")), stampWith(nil); again != first || other == first || plain == first || plain == other {
		t.Errorf("the builds are %q, %q, %q and %q", first, again, other, plain)
	}
}
