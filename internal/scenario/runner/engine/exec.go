package engine

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const maxOutput = 1 << 20

// watchdog runs $1, and kills its whole process group once descriptor 3 closes. The
// runner holds the other end, so that works however the runner dies.
const watchdog = `(read -r _ <&3; kill -9 0) </dev/null >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-`

func (r *run) exec(state *lua.LState) int {
	r.use(state, execCapability)
	line, at := state.CheckString(1), r.caller(state)
	options := r.options(state, 2, "sigil.exec", "cwd", "env", "stdin")
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	// What goes wrong here is this machine's doing, and says nothing about the service.
	check := func(err error) {
		if err != nil && r.ctx.Err() == nil {
			r.reject(at, wire.Crash, "sigil.exec: %v", err)
		}
	}
	address, admit, err := r.plainAddress(ctx)
	check(err)
	settings := r.engine.job.Exec
	if r.home == "" {
		r.home, err = os.MkdirTemp(settings.Scratch, "sigil-exec-")
		check(err)
	}
	held, holder, err := os.Pipe()
	check(err)
	defer held.Close()
	defer holder.Close()

	stdout, stderr := clip.Head{Limit: maxOutput}, clip.Head{Limit: maxOutput}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", watchdog, "sh", line)
	if cmd.Dir = lua.LVAsString(options.RawGetString("cwd")); !filepath.IsAbs(cmd.Dir) {
		cmd.Dir = filepath.Join(cmp.Or(settings.Dir, r.home), cmd.Dir)
	}
	cmd.Env = []string{
		"PATH=" + cmp.Or(settings.Path, "/usr/bin:/bin"), "HOME=" + r.home, "TMPDIR=" + r.home,
		"SIGIL_ENV_URL=" + address, "SIGIL_SCENARIO_ID=" + r.scenario.id, "SIGIL_SERVICE=" + settings.Service,
	}
	if extra, given := options.RawGetString("env").(*lua.LTable); given {
		filled(extra).ForEach(func(name, value lua.LValue) { cmd.Env = append(cmd.Env, name.String()+"="+value.String()) })
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(lua.LVAsString(options.RawGetString("stdin"))), &stdout, &stderr
	cmd.ExtraFiles = []*os.File{held}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = 200 * time.Millisecond
	if err = cmd.Start(); err == nil {
		go admit(cmd.Process.Pid)
		err = cmd.Wait()
	}
	if r.ctx.Err() != nil {
		r.abort(r.overBudget(at, " in sigil.exec"))
	} else if cmd.ProcessState == nil {
		check(err)
	}
	status := cmd.ProcessState.ExitCode()
	if ended, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		status = 128 + int(ended.Signal())
	}
	return pushAll(state, library{
		{"status", lua.LNumber(status)}, {"stdout", lua.LString(stdout.Data)}, {"stderr", lua.LString(stderr.Data)},
		{"stdout_truncated", lua.LBool(stdout.Truncated)}, {"stderr_truncated", lua.LBool(stderr.Truncated)},
	}.table(state))
}
