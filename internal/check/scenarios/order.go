package scenarios

import (
	"bytes"
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// AwaitingKey is in the text of any scenario or helper that can make a scenario await a feature.
const AwaitingKey = "awaiting"

// setApart puts last the scenarios that await a feature, and those that they replace. Each may rightly pass on one side alone, and
// what it leaves behind there must not make the other scenarios' replies differ.
func setApart(ctx context.Context, job wire.Job) (wire.Job, error) {
	mentions := func(file scenario.File) bool { return bytes.Contains(file.Source, []byte(AwaitingKey)) }
	if !slices.ContainsFunc(job.Scenarios, mentions) && !slices.ContainsFunc(job.Helpers, mentions) {
		return job, nil
	}
	declared, err := observer.Declared(ctx, job)
	apart := map[string]bool{}
	for id, meta := range declared {
		if meta.Awaiting != "" {
			apart[id] = true
		}
		for _, replaced := range meta.Replaces {
			apart[replaced] = true
		}
	}
	first := slices.DeleteFunc(slices.Clone(job.Scenarios), func(file scenario.File) bool { return apart[file.ID] })
	last := slices.DeleteFunc(slices.Clone(job.Scenarios), func(file scenario.File) bool { return !apart[file.ID] })
	job.Scenarios, job.Apart = slices.Concat(first, last), len(last)
	return job, err
}
