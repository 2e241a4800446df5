package e2e

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// PeakMegabytes waits for the gate to end, and adds up the most that it and its runner have had resident. It needs /proc.
func (r *Running) PeakMegabytes() (sum float64) {
	peaks, highWater := map[string]float64{}, regexp.MustCompile(`VmHWM:\s*(\d+)`)
	for gate := strconv.Itoa(r.Process.Pid); ; time.Sleep(20 * time.Millisecond) {
		family := []string{gate}
		for _, list := range world.GlobIn("/proc/"+gate, "task/*/children") {
			children, _ := os.ReadFile(list) // threads and processes come and go
			for _, child := range strings.Fields(string(children)) {
				if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(line), "__runner") {
					family = append(family, child)
				}
			}
		}
		for _, pid := range family {
			status, _ := os.ReadFile("/proc/" + pid + "/status")
			if m := highWater.FindSubmatch(status); m != nil {
				peaks[pid] = world.Must(strconv.ParseFloat(string(m[1]), 64)) * 1024 / 1e6
			} else if pid == gate {
				for _, peak := range peaks {
					sum += peak
				}
				return sum
			}
		}
	}
}
