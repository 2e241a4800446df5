package firstgc

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

func gcPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// TestMain, in a child, prints the percent before a collection and after it.
func TestMain(m *testing.M) {
	if os.Getenv("PRINT_PERCENTS") == "" {
		m.Run()
		return
	}
	before := gcPercent()
	runtime.GC()
	for began := time.Now(); gcPercent() == startPercent && time.Since(began) < 10*time.Second; {
		time.Sleep(time.Millisecond)
	}
	fmt.Println(before, gcPercent())
}

func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	for setting, want := range map[string]string{"GOGC=": "300 100", "GOGC=50": "50 50"} {
		child := exec.Command(os.Args[0])
		child.Env = []string{"PRINT_PERCENTS=1", setting}
		if out, err := child.Output(); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("with %s: got %q and %v, want %s", setting, out, err, want)
		}
	}
}
