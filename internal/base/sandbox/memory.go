package sandbox

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// A program with a limit is looked at often enough to stop it before the machine suffers.
const (
	limitedPoll = 25 * time.Millisecond
	idlePoll    = 250 * time.Millisecond
)

// Peak returns the most bytes that the program and all that it started were seen to hold. It is 0 without /proc.
func (p *Process) Peak() uint64 { return p.peak.Load() }

// watchMemory follows the peak, and kills the program if that passes a limit other than 0.
func (p *Process) watchMemory(limit uint64) {
	poll := idlePoll
	if limit > 0 {
		poll = limitedPoll
	}
	for ticks := time.Tick(poll); ; {
		select {
		case <-p.done:
			return
		case <-ticks:
		}
		p.peak.Store(max(p.Peak(), resident(p.supervisor.Process.Pid)))
		if limit > 0 && p.Peak() > limit {
			how := fmt.Sprintf("was stopped at %d MiB of memory", limit>>20)
			p.overLimit.Store(&Exit{How: how, Status: 128 + int(syscall.SIGKILL), OutOfMemory: true})
			_ = p.supervisor.Process.Kill() // with no grace, in which it would go on growing
			return
		}
	}
}

// resident sums the memory of a process and of all below it.
func resident(pid int) (bytes uint64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, pages uint64
	_, _ = fmt.Sscan(string(text), &size, &pages) // one that has ended holds nothing
	for _, child := range children(pid) {
		bytes += resident(child)
	}
	return bytes + pages*uint64(os.Getpagesize())
}
