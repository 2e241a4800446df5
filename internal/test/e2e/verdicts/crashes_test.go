//go:build linux

package verdicts

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// pairingPolicy needs memory for each pair of changed paths.
const pairingPolicy = `package sigil

pairs := {[a, b] | some a in input.change.paths; some b in input.change.paths}

decide := "allow" if count(pairs) > 0
`

func TestARegoPolicyThatRunsOutOfMemoryIsDecideFailed(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	w.Land(world.Files{
		world.ConfigPath: world.DeployConfig("") + world.AutoPolicy + regoTables + "timeout_seconds = 120",
		regoPath:         pairingPolicy,
	})
	w.Open(w.Harmless()).CI().Want("ALLOW")

	many := world.Files{}
	for i := range 3000 {
		many[fmt.Sprintf("src/%d.txt", i)] = "x"
	}
	p := w.Open(many)
	reason := p.CI().Want("REVIEW decide_failed").Reasons[0]
	if !strings.Contains(reason.Message, regoPath+" needed more than 512 MiB") || !strings.Contains(reason.Next, "policy test") {
		t.Errorf("the reason is %+v", reason)
	}
	p.WantStatus("failure", "sigil: decide failed, needs review")
	w.WantNothingLeft()
}

// holdFirstRequest keeps the next request to the twin waiting until release is called.
func holdFirstRequest(w *world.World) (arrived <-chan struct{}, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	w.Before.Store(new(func(*http.Request) {
		if w.Before.Swap(nil) != nil {
			close(reached)
			<-released
		}
	}))
	return reached, func() { close(released) }
}

// Go handles each of these signals as it does a fatal error, or a panic that nothing recovers.
func TestACrashHasNoVerdictsExitCodeAndLeavesNoCore(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	p := w.Open(world.Breaking("r1"))
	events := t.TempDir()
	world.WriteFiles(t, events, world.Files{"event.json": "{}", "output": "", "summary": ""})
	w.Env = world.Files(w.Env).With(world.Files{
		"GITHUB_EVENT_NAME": "schedule", "GITHUB_EVENT_PATH": events + "/event.json", "GITHUB_REPOSITORY": w.Repo, "RUNNER_TEMP": events,
		"GITHUB_OUTPUT": events + "/output", "GITHUB_STEP_SUMMARY": events + "/summary", "INPUT_FAIL_ON": "never", "GOTRACEBACK": "none",
	})
	commands := map[syscall.Signal]string{syscall.SIGQUIT: "ci " + p.Name(), syscall.SIGSEGV: "sweep", syscall.SIGABRT: "action"}
	for signal, command := range commands {
		arrived, release := holdFirstRequest(w)
		run := e2e.StartProgram(w, "bash", "-c", `ulimit -Sc hard; exec "$0" `+command, e2e.SigilPath())
		<-arrived
		proc := fmt.Sprint("/proc/", run.Process.Pid)
		limits, filter := world.ReadFile(proc, "limits"), world.ReadFile(proc, "coredump_filter")
		if !regexp.MustCompile(`Max core file size +0 `).MatchString(limits) || filter != "00000000\n" {
			t.Errorf("%s could dump its memory: the filter is %s%s", command, filter, limits)
		}
		if err := run.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		out := run.Finish()
		release()
		status := run.ProcessState.Sys().(syscall.WaitStatus)
		if status.Signal() != syscall.SIGABRT || !strings.Contains(out.Stderr, "goroutine ") {
			t.Errorf("after %q, %s ended with %s:\n%.300s", signal, command, run.ProcessState, out.Stderr)
		}
	}
	p.CI().Want("BLOCK regression low_satisfaction")
}

// Linux drops a signal that a container's first process sends to itself.
func TestACrashOfAContainersFirstProcessHasNoVerdictsExitCode(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	p := w.Open(w.Harmless())
	start := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), e2e.SigilPath(), args...)
		cmd.Dir, cmd.Env = w.Clone, []string{"PATH=" + os.Getenv("PATH")}
		for name, value := range w.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		return cmd
	}
	for signal, want := range map[syscall.Signal]int{syscall.SIGQUIT: 134, syscall.SIGSEGV: 134, syscall.SIGTERM: 3} {
		arrived, release := holdFirstRequest(w)
		cmd := start("ci", p.Name())
		<-arrived
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("after %q it ended with %v, want %d", signal, err, want)
		}
		release()
	}
	for argument, want := range map[string]int{"--version": 0, "--no-such-flag": 3} {
		cmd := start(argument)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s ended with %v, want %d", argument, err, want)
		}
	}
}

func TestRegosProcessHasNoEnvironmentAndDiesWithTheGate(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const endless = "package sigil\nn := numbers.range(1, 9999)\n" +
		"decide := \"allow\" if { some a in n; some b in n; some c in n; a == b; b < c; c < a }"
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy+regoTables+"timeout_seconds = 300").With(world.Files{
		regoPath: endless, ".sigil/tests/cases.yaml": "cases: [{expect: {decision: ALLOW}}]",
	}))
	run := e2e.Start(w, "policy", "test")
	read := func(pid, file string) string {
		text, _ := os.ReadFile("/proc/" + pid + "/" + file) // a process that has ended has none
		return string(text)
	}
	var child string
	world.WaitFor(t, "the policy is at work", func() bool {
		for _, list := range world.GlobIn(fmt.Sprint("/proc/", run.Process.Pid), "task/*/children") {
			children, _ := os.ReadFile(list)
			for child = range strings.FieldsSeq(string(children)) {
				if strings.Contains(read(child, "cmdline"), "__rego") {
					return true
				}
			}
		}
		return false
	})
	if environment := read(child, "environ"); environment != "" {
		t.Errorf("its environment has %d bytes", len(environment))
	}
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	world.WaitFor(t, "the policy's process has ended", func() bool { return read(child, "cmdline") == "" })
}
