package runner

import (
	"cmp"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/runner/wire"
)

const memoryPoll = 5 * time.Millisecond

// memoryCap ends the process when the Go runtime holds more than this many
// bytes. A limit on address space would be stricter, but the race detector
// cannot start under one, and macOS does not enforce it.
type memoryCap uint64

func capMemory(limit uint64) memoryCap {
	c := memoryCap(cmp.Or(limit, wire.MaxMemory))
	debug.SetMemoryLimit(int64(c / 4 * 3)) // collect garbage well before it counts
	// Lua states are short-lived and the live heap is tiny, so the default would
	// collect every few runs.
	debug.SetGCPercent(400)
	go func() {
		for range time.Tick(memoryPoll) {
			c.reserve(0)
		}
	}()
	return c
}

// reserve exits unless there is room for size more bytes.
func (c memoryCap) reserve(size float64) {
	if held()+size <= float64(c) {
		return
	}
	if size > 0 && size < float64(c) {
		debug.FreeOSMemory()
		if held()+size <= float64(c) {
			return
		}
	}
	os.Exit(wire.ExitMemory)
}

func held() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
