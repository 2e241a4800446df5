// Package memlimit caps the memory of the gate's child processes. The child calls
// [Enforce] and its parent [Watch]. A limit on address space would be stricter, but
// the race detector cannot start under one, and macOS does not enforce it.
package memlimit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	ownPoll    = 5 * time.Millisecond
	parentPoll = 20 * time.Millisecond
)

// Limit is the most that the Go runtime of this process may hold.
type Limit struct {
	bytes float64
	exit  int
}

// Enforce ends this process, with the given exit status, once it holds more than so many bytes.
func Enforce(bytes uint64, exit int) Limit {
	l := Limit{float64(bytes), exit}
	debug.SetMemoryLimit(int64(bytes / 4 * 3)) // collect garbage well before it counts
	go func() {
		for range time.Tick(ownPoll) {
			l.Reserve(0)
		}
	}()
	return l
}

// Reserve exits unless there is room for size more bytes.
func (l Limit) Reserve(size float64) {
	if held()+size <= l.bytes {
		return
	}
	if size > 0 && size < l.bytes {
		debug.FreeOSMemory()
		if held()+size <= l.bytes {
			return
		}
	}
	os.Exit(l.exit)
}

func held() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// Watch calls exceeded if more than so many bytes of a process are resident, and returns
// then or when ctx ends. A child's own watch can be held up by the garbage collector for
// as long as one huge copy takes. Where there is no /proc, that is the only one.
func Watch(ctx context.Context, pid int, bytes uint64, exceeded func()) {
	ticks := time.Tick(parentPoll)
	statm := fmt.Sprintf("/proc/%d/statm", pid)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		text, err := os.ReadFile(statm)
		if errors.Is(err, os.ErrNotExist) {
			return
		}
		var pages, resident uint64
		if _, err := fmt.Sscan(string(text), &pages, &resident); err == nil && resident*uint64(os.Getpagesize()) > bytes {
			exceeded()
			return
		}
	}
}
