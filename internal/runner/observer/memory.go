package observer

import (
	"errors"
	"fmt"
	"os"
	"time"
)

const memoryPoll = 20 * time.Millisecond

var errMemory = errors.New("the runner passed its memory cap")

// watchMemory kills the runner if more than limit bytes of it are resident. The
// runner watches itself too, but the garbage collector can hold that watch up
// for as long as one huge copy takes. Where there is no /proc, it is the only one.
func (c *child) watchMemory(limit uint64) {
	ticks := time.NewTicker(memoryPoll)
	defer ticks.Stop()
	statm := fmt.Sprintf("/proc/%d/statm", c.cmd.Process.Pid)
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-ticks.C:
		}
		text, err := os.ReadFile(statm)
		if errors.Is(err, os.ErrNotExist) {
			return
		}
		var pages, resident uint64
		if _, err := fmt.Sscan(string(text), &pages, &resident); err == nil && resident*uint64(os.Getpagesize()) > limit {
			c.cancel(errMemory)
		}
	}
}
