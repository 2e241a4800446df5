//go:build !linux

package sandbox

import "golang.org/x/sys/unix"

// harden keeps the supervisor's pipes from the program.
func harden() error {
	unix.CloseOnExec(controlFD)
	unix.CloseOnExec(eventsFD)
	return nil
}

// children finds none: only Linux hands orphans to a supervisor.
func children(int) []int { return nil }

func sharesMemory(int, int) bool { return false }
