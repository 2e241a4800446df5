// Package crash keeps a crash from reading as a verdict. Go exits with 2, the code of
// BLOCK, after a fatal error or a panic that nothing recovers. A program that imports
// this package dies by SIGABRT instead, from before its larger libraries are set up.
package crash

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"
)

const (
	exitError = 3
	// exitSignal plus a signal's number is how a shell reports a death by that signal.
	exitSignal = 128
)

func init() {
	forbidCoreDumps()
	debug.SetTraceback("crash")
}

// forbidCoreDumps keeps the key and the holdouts off the disk. Neither step can
// fail where it applies, and child processes inherit both.
func forbidCoreDumps() {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_CORE, &limit)
	limit.Cur = 0
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &limit)
	// Linux ignores the limit when it pipes dumps to a collector. This leaves all memory out of those.
	_ = os.WriteFile("/proc/self/coredump_filter", []byte("0"), 0)
}

// Main runs the program and exits with its code. A container's first process cannot die
// by its own signal, and Go would exit with 2 after all, so that one runs it as a child.
func Main(program func(args []string) int) {
	if os.Getpid() != 1 {
		os.Exit(program(os.Args[1:]))
	}
	exit, err := runAsChild()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sigil-ci: error: the container's first process cannot start the command:", err)
		fmt.Fprintln(os.Stderr, "sigil-ci: hint: give the container an init process, as docker run --init does")
		exit = exitError
	}
	os.Exit(exit)
}

func runAsChild() (exit int, _ error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 32)
	signal.Notify(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // it fails only once the child has gone
		}
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitSignal + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
