// Package runner is the child process that runs scenarios. RunIfAsked is its entry point,
// package wire describes its input and output, and package observer is the parent's side.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/memlimit"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const exitBroken = 3

// RunIfAsked makes this process the runner if its arguments name [wire.Command], and reports whether they do.
// The runner does the job on standard input. Its exit status is 0 once the journal is whole, whatever the
// scenarios did. It exits by itself if the parent goes away or memory passes the cap.
func RunIfAsked(args []string) (exit int, ran bool) {
	if len(args) == 0 || args[0] != wire.Command {
		return 0, false
	}
	// Only the gate reads its exit status, and reports the first line of a crash that ends in one.
	debug.SetTraceback("single")
	if err := serve(args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sigil-ci: error:", err)
		return exitBroken, true
	}
	return 0, true
}

func serve(args []string) error {
	var pipe syscall.Stat_t
	if len(args) > 0 || syscall.Fstat(wire.JournalFD, &pipe) != nil || pipe.Mode&syscall.S_IFMT != syscall.S_IFIFO {
		return errors.New("the runner is started by sigil-ci itself, and takes no arguments")
	}
	syscall.CloseOnExec(wire.JournalFD)

	input := json.NewDecoder(os.Stdin)
	var job wire.Job
	if err := input.Decode(&job); err != nil {
		return fmt.Errorf("read the job: %w", err)
	}
	if err := job.Validate(); err != nil {
		return err
	}
	parent := followParent(input, os.Stdout)

	memory := memlimit.Enforce(cmp.Or(job.MemoryLimit, wire.MaxMemory), wire.ExitMemory)
	// The live heap is mostly tiny, so Go would collect every few runs. These bytes count as live but are
	// never touched. A higher GC percent would also multiply what a large reply takes.
	defer runtime.KeepAlive(make([]byte, cmp.Or(job.MemoryLimit, wire.MaxMemory)/64))
	w, err := newWorker(&job, memory, parent, os.NewFile(wire.JournalFD, "journal"))
	if err != nil {
		return err
	}
	if job.Explore != nil {
		return w.explore()
	}
	if job.OnlyLoad {
		return w.declare()
	}
	deadline := time.Now().Add(job.Budget)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	stop, err := w.visible(ctx)
	if err != nil {
		return err
	}
	if stop == evidence.Finished {
		left := time.Until(deadline)
		phase := <-parent.holdouts
		if err := w.connect(phase.Targets); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(context.Background(), left)
		defer cancel()
		stop = w.holdouts(ctx, phase)
	}
	return errors.Join(parent.sendErr, w.journal.Close(stop))
}
