package workbench

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Selection narrows scenarios down, and seeds them. The zero value takes all.
type Selection struct {
	// Filters are parts of an id or a title, or globs of an id. One must match.
	Filters           []string
	Tags, ExcludeTags []string
	// Feature, if set, takes only the scenarios that await it.
	Feature string
	// Seed is drawn on first use, if it is empty.
	Seed string
}

// Apply keeps the job's scenarios that are selected. One that does not load has no tags to go by, and stays if its id fits.
func (s *Selection) Apply(ctx context.Context, job wire.Job) wire.Job {
	s.Seed = cmp.Or(s.Seed, strings.ToLower(rand.Text()[:8]))
	job.Seed = s.Seed
	if len(s.Filters)+len(s.Tags)+len(s.ExcludeTags) == 0 && s.Feature == "" {
		return job
	}
	inspected := runner.Inspect(ctx, job)
	job.Scenarios = nil
	for _, file := range inspected {
		if !file.Helper && s.takes(file) {
			job.Scenarios = append(job.Scenarios, file.File)
		}
	}
	return job
}

func (s *Selection) takes(file runner.Inspection) bool {
	matches := func(filter string) bool {
		globbed, _ := doublestar.Match(filter, file.ID) // a malformed glob is still a piece of text
		return globbed || strings.Contains(strings.ToLower(file.ID+"\n"+file.Meta.Title), strings.ToLower(filter))
	}
	tagged := func(tag string) bool {
		return slices.ContainsFunc(file.Meta.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
	}
	broken := file.Meta.Priority == ""
	return (len(s.Filters) == 0 || slices.ContainsFunc(s.Filters, matches)) &&
		(s.Feature == "" || broken || file.Meta.Awaiting == wire.FeatureName(s.Feature)) &&
		(len(s.Tags) == 0 || broken || slices.ContainsFunc(s.Tags, tagged)) && !slices.ContainsFunc(s.ExcludeTags, tagged)
}
