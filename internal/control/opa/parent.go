package opa

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/base/memlimit"
)

const (
	// startAllowance is how long past the policy's time-out the parent waits for the child to end itself.
	startAllowance = 15 * time.Second
	// maxOutput has room for maxText with every byte escaped.
	maxOutput = 8 * maxText
)

const (
	fixPolicy    = "correct the policy on the control branch; sigil-ci policy test tries it first"
	reducePolicy = "split the change, or make the policy on the control branch do less, such as not pairing every path with every other; " +
		"sigil-ci policy test tries it first"
	checkMachine = "check that the gate's machine has memory and processes to spare, then run the check again"
)

// outOfMemory is the Go runtime's words for an allocation that the system refused.
var outOfMemory = lazyregexp.New(`out of memory|cannot allocate memory`)

// send has a child process answer the request. Its errors reach statuses and the
// ledger, so none holds anything that differs between runs, as a crash's trace does.
func (r request) send(ctx context.Context) (reply, error) {
	p := r.Policy
	late := hint.With(fmt.Errorf("%s gave no answer within %s (timeout_seconds)", p.Path, p.Timeout), reducePolicy)
	tooLarge := hint.With(fmt.Errorf("%s needed more than %d MiB of memory", p.Path, maxMemory>>20), reducePolicy)
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	defer time.AfterFunc(p.Timeout+startAllowance, func() { kill(late) }).Stop()

	stdout, stderr := clip.Head{Limit: maxOutput}, clip.Head{Limit: maxOutput}
	cmd, err := r.start(ctx, &stdout, &stderr)
	if err == nil {
		go memlimit.Watch(ctx, cmd.Process.Pid, maxMemory, func() { kill(tooLarge) })
		err = cmd.Wait()
	}
	var out reply
	switch {
	case ctx.Err() != nil:
		return out, context.Cause(ctx)
	case cmd == nil:
		return out, hint.With(fmt.Errorf("the process for %s did not start: %w", p.Path, err), checkMachine)
	case cmd.ProcessState.ExitCode() == exitLate:
		return out, late
	case cmd.ProcessState.ExitCode() == exitMemory:
		return out, tooLarge
	case err != nil && outOfMemory.Match(stderr.Data):
		return out, hint.With(fmt.Errorf("%s needed more memory than the machine would give", p.Path), reducePolicy)
	case err != nil || json.Unmarshal(stdout.Data, &out) != nil:
		return reply{}, hint.With(fmt.Errorf("the process for %s ended without an answer", p.Path), checkMachine)
	case out.Error != "":
		return reply{}, hint.With(errors.New(out.Error), fixPolicy)
	}
	return out, nil
}

func (r request) start(ctx context.Context, stdout, stderr *clip.Head) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, childCommand)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, stdout, stderr
	// In a group of its own it gets no Ctrl-C, which would look like its own failure.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	// A write fails only if the child has gone, and its exit says why.
	go func() { _ = json.NewEncoder(stdin).Encode(r) }()
	return cmd, nil
}
