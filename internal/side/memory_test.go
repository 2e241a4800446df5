package side_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// limit leaves room for the supervisor and a helper, which are this test program, with the race detector's own memory.
const limit = 400 << 20

func TestASideThatPassesItsMemoryIsStopped(t *testing.T) {
	needSandbox(t)
	limited := func(build string) side.Spec {
		spec := newSpec(t)
		spec.Config.Memory, spec.Config.Build, spec.Restartable = limit, build, true
		return spec
	}
	for _, build := range []string{helper + " hold 500", "head -c 500000000 /dev/zero >/tmp/large; sleep 120"} {
		failure := buildFailure(t, limited(build))
		contains(t, failure.Cause+failure.Hint(), "the build was stopped at 400 MiB of memory", "raise memory")
	}

	subject, endpoint := up(t, limited(""))
	_, _ = request(endpoint, "/sh", helper+" hold 500")
	failure := awaitExit(t, subject)
	contains(t, failure.Cause+failure.Hint(), "the service was stopped at 400 MiB of memory", "raise memory")

	// The service and a command share the limit, and a fresh start has all of it again.
	const half = "head -c 220000000 /dev/zero >/tmp/half; sleep 1"
	equal(t, "half", ask(t, start(t, subject), "/sh", half+"; echo held"), "held")
	equal(t, "a second half is stopped", run(t, subject, half+"20").OutOfMemory, true)
	must(t, subject.Running(t.Context()))
	start(t, subject)
	equal(t, "half after a fresh start", run(t, subject, half).Status, 0)
}

func TestStartingProgramsCountsNoMemoryTwice(t *testing.T) {
	needSandbox(t)
	need.Program(t, "python3")
	spec := newSpec(t)
	spec.Config.Memory = limit
	spec.Config.Build = `python3 -c 'import subprocess; held = b"x" * (220 << 20); [subprocess.run("true") for _ in range(1500)]'`
	built(t, spec)
}

func TestTheDefaultLimitIsAShareOfTheMachine(t *testing.T) {
	needSandbox(t)
	if got := side.DefaultMemory(); got < 256<<20 || got > 1<<50 {
		t.Errorf("the default is %d bytes", got)
	}
}
