package side

import (
	"cmp"
	"math"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// While a side is amended, its programs may hold spareMemory, and memoryFactor times what any held before.
const (
	spareMemory  = 1 << 30
	memoryFactor = 3
)

const nextIfLarge = "look for what takes ever more memory; if the side needs that much, raise memory under [deploy]"

// DefaultMemory is two fifths of the machine's, so that both sides and the gate fit. It is 0 where that is not known.
func DefaultMemory() config.Size { return config.Size(sandbox.MachineMemory() / 5 * 2) }

func memoryOf(d config.Deploy) uint64 {
	return uint64(cmp.Or(d.Memory, DefaultMemory(), math.MaxInt64))
}

// memoryBudget is the side's own, which its service and its commands share, or less for a program of an amended side.
func (s *processSide) memoryBudget() *sandbox.Budget {
	if s.amendment == nil {
		return &s.memory
	}
	return &sandbox.Budget{Bytes: min(s.memory.Bytes, spareMemory+memoryFactor*s.peakMemory.Load())}
}
