package added

import (
	"context"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// find returns the visible scenarios that the change adds to this service, and those that it adds only to others that admit some.
func (c Check) find(ctx context.Context, given check.Given) (own, others []scenario.File, _ error) {
	listing, err := c.addedFiles(ctx, given)
	if err != nil || len(listing) == 0 {
		return nil, nil, err
	}
	var paths []string
	for _, entry := range listing {
		paths = append(paths, entry.Path)
	}
	contents, err := given.Trees.PR.Read(ctx, paths, scenario.MaxFileSize)
	if err != nil {
		return nil, nil, err
	}
	own = visibleIn(listing, c.Own, contents)
	// A file that would make the set invalid, or that is in it already, is no addition to it.
	known := slices.Concat(given.Set.Visible, given.Set.Holdouts)
	if len(known)+len(own) > scenario.MaxScenarios {
		own = nil
	}
	own = slices.DeleteFunc(own, func(file scenario.File) bool {
		return slices.ContainsFunc(known, func(other scenario.File) bool { return other.ID == file.ID })
	})
	listing = slices.DeleteFunc(listing, func(entry scenario.Entry) bool { return isUnder(entry.Path, c.Own) })
	for _, root := range slices.Compact(slices.Sorted(slices.Values(c.Others))) {
		others = append(others, visibleIn(listing, []string{root}, contents)...)
	}
	return own, others, nil
}

// addedFiles lists the new files that nothing but a scenario root makes governance paths.
func (c Check) addedFiles(ctx context.Context, given check.Given) (listing []scenario.Entry, _ error) {
	changed, err := given.Trees.Changed(ctx)
	inHarness := c.Scope.InHarness()
	changed = slices.DeleteFunc(changed, func(path string) bool {
		return !isUnder(path, c.Own) && !isUnder(path, c.Others) || isUnder(path, c.Reviewed) || inHarness(path)
	})
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	before, err := given.Trees.Baseline.Files(ctx)
	if err != nil {
		return nil, err
	}
	now, err := given.Trees.PR.Files(ctx)
	for _, path := range changed {
		entry := now[path]
		if _, existed := before[path]; !existed && (entry.Mode == gitrepo.ModeFile || entry.Mode == gitrepo.ModeExecutable) {
			listing = append(listing, scenario.Entry{Path: path, Size: entry.Size})
		}
	}
	return listing, err
}

// visibleIn returns none if the files are not a valid set. The preview says why.
func visibleIn(listing []scenario.Entry, roots []string, contents map[string][]byte) []scenario.File {
	set, err := scenario.Find(listing, roots, func(paths []string) (texts [][]byte, _ error) {
		for _, path := range paths {
			texts = append(texts, contents[path])
		}
		return texts, nil
	})
	if err != nil {
		return nil
	}
	return set.Visible
}

func isUnder(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return root == "." || strings.HasPrefix(path, root+"/") })
}
