package sandbox

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A program is looked at more often as it nears its limit, so that it is stopped before the machine suffers.
const (
	shortestPoll   = 25 * time.Millisecond
	longestPoll    = 250 * time.Millisecond
	bytesPerSecond = 8 << 30
	rereadings     = 3
)

// Budget is memory that programs share. The one whose growth passes it is killed. It needs /proc.
type Budget struct {
	Bytes uint64
	held  atomic.Int64
}

// Peak returns the most bytes that the program and all that it started were seen to hold. It is 0 without /proc.
func (p *Process) Peak() uint64 { return p.peak.Load() }

// watchMemory follows the peak, and kills the program if it passes the budget.
func (p *Process) watchMemory(budget *Budget) {
	if budget == nil {
		budget = &Budget{Bytes: math.MaxInt64}
	}
	var mine int64
	defer func() { budget.held.Add(-mine) }()
	for {
		room := int64(budget.Bytes) - budget.held.Load()
		pause := time.Duration(min(float64(room)/bytesPerSecond, longestPoll.Seconds()) * float64(time.Second))
		select {
		case <-p.done:
			return
		case <-time.After(max(pause, shortestPoll)):
		}
		now := p.held(resident)
		// Resident sizes are cheap to read, but count a page for each process that shares it.
		if uint64(budget.held.Load()-mine+now) > budget.Bytes/2 {
			now = p.held(proportional)
		}
		// One process may fork between two readings, so that its pages count twice.
		for try := 0; try < rereadings && uint64(budget.held.Load()-mine+now) > budget.Bytes; try++ {
			now = min(now, p.held(proportional))
		}
		p.peak.Store(max(p.Peak(), uint64(now)))
		grown := now - mine
		mine = now
		if uint64(budget.held.Add(grown)) > budget.Bytes && grown > 0 {
			how := fmt.Sprintf("was stopped at %d MiB of memory", budget.Bytes>>20)
			p.overLimit.Store(&Exit{How: how, Status: 128 + int(syscall.SIGKILL), OutOfMemory: true})
			_ = p.supervisor.Process.Kill() // with no grace, in which it would go on growing
			return
		}
	}
}

// held sums the memory of the program's processes, and the files that a sandbox keeps in memory.
func (p *Process) held(measure func(pid int) int64) (bytes int64) {
	for pids := []int{p.supervisor.Process.Pid}; len(pids) > 0; pids = pids[1:] {
		parent := pids[0]
		pids = append(pids, slices.DeleteFunc(children(parent), func(child int) bool { return sharesMemory(parent, child) })...)
		bytes += measure(parent)
	}
	if !p.confined || !p.running.Load() {
		return bytes
	}
	for _, folder := range []string{TempPath, "/dev"} {
		var disk unix.Statfs_t
		if unix.Statfs(fmt.Sprintf("/proc/%d/root%s", p.Supervisor(), folder), &disk) == nil {
			bytes += int64(disk.Blocks-disk.Bfree) * int64(disk.Bsize) //nolint:unconvert // it is 32 bits on macOS
		}
	}
	return bytes
}

func resident(pid int) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, pages int64
	_, _ = fmt.Sscan(string(text), &size, &pages) // one that has ended holds nothing
	return pages * int64(os.Getpagesize())
}

// proportional divides each page among those who share it, and leaves out mapped files, which the kernel can drop.
func proportional(pid int) int64 {
	rollup := fmt.Sprintf("/proc/%d/smaps_rollup", pid)
	if sizes := sizesIn(rollup); sizes["Pss"] > 0 {
		return sizes["Pss"] - sizes["Pss_File"]
	}
	return resident(pid)
}

// sizesIn reads the lines "Name: 12 kB" of a file in /proc, in bytes.
func sizesIn(file string) map[string]int64 {
	text, _ := os.ReadFile(file)
	sizes := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		var name string
		var kibibytes int64
		if _, err := fmt.Sscanf(line, "%s %d kB", &name, &kibibytes); err == nil {
			sizes[strings.TrimSuffix(name, ":")] = kibibytes << 10
		}
	}
	return sizes
}

// MachineMemory returns the bytes that this machine, or the container that the gate runs in, has. It is 0 without /proc.
func MachineMemory() uint64 {
	total := uint64(sizesIn("/proc/meminfo")["MemTotal"])
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total
}
