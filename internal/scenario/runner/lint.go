package runner

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Remark is something that lint found.
type Remark = engine.Remark

// Inspection is what a file says about itself, and what is wrong with it.
type Inspection struct {
	scenario.File
	Helper  bool
	Meta    wire.Meta
	Remarks []Remark
}

// Inspect loads a job's scenarios, then its helpers, and sends no request. It runs
// their top levels in this process, so it is only for a user's own files.
func Inspect(ctx context.Context, job wire.Job) (all []Inspection) {
	e := engine.New(&job, func(bytes float64) {
		if bytes > wire.MaxMemory {
			panic("this would take more than 1 GiB of memory") // Lua makes an error of it
		}
	})
	for i, file := range slices.Concat(job.Scenarios, job.Helpers) {
		helper := i >= len(job.Scenarios)
		meta, remarks := e.Lint(ctx, file, helper)
		all = append(all, Inspection{file, helper, meta, remarks})
	}
	return all
}
