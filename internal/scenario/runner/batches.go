package runner

import (
	"maps"
	"slices"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxBatches bounds how often the parent is told which scenarios ran, as it reads the service's coverage each time.
const maxBatches = 100

// batches tells the parent which scenarios have run. A nil one tells nothing. It is safe for concurrent use.
type batches struct {
	parent *parent
	size   int

	mu      sync.Mutex
	running map[string]bool
	ended   []string
}

func newBatches(parent *parent, scenarios int) *batches {
	return &batches{parent: parent, size: (scenarios + maxBatches - 1) / maxBatches, running: map[string]bool{}}
}

// during counts a scenario as running while run lasts.
func (b *batches) during(id string, run func()) {
	if b == nil {
		run()
		return
	}
	b.mu.Lock()
	b.running[id] = true
	b.mu.Unlock()
	run()
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.running, id)
	if b.ended = append(b.ended, id); len(b.ended) >= b.size {
		b.tell()
	}
}

// finish tells of the last batch, once no scenario runs.
func (b *batches) finish() {
	if b != nil && len(b.ended) > 0 {
		b.tell()
	}
}

func (b *batches) tell() {
	b.parent.ask(wire.Report{Ran: slices.AppendSeq(b.ended, maps.Keys(b.running))})
	b.ended = nil
}
