package ledger

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

// pagesPerRead is about as many pages as the default policy's longest span fills.
const pagesPerRead = 6

// Finished yields each merged or closed pull request once, by its latest entry,
// newest first. It reads only as far as the caller goes, and ends after an error.
func (v *View) Finished(ctx context.Context, service string) iter.Seq2[Ending, error] {
	return v.endings(ctx, service+"/"+tellingDir, service+"/"+endedDir)
}

// Telling is like Finished for the endings that are [Ending.Telling], and costs
// nothing for the others.
func (v *View) Telling(ctx context.Context, service string) iter.Seq2[Ending, error] {
	return v.endings(ctx, service+"/"+tellingDir)
}

// endings merges indexes, in which pages of the same name cover the same sequence numbers.
func (v *View) endings(ctx context.Context, indexes ...string) iter.Seq2[Ending, error] {
	return func(yield func(Ending, error) bool) {
		groups, err := v.namesIn(ctx, indexes)
		if err != nil {
			yield(Ending{}, err)
			return
		}
		for _, group := range groups {
			dirs := beneath(indexes, group)
			pages, err := v.namesIn(ctx, dirs)
			if err != nil {
				yield(Ending{}, err)
				return
			}
			for some := range slices.Chunk(pages, pagesPerRead) {
				endings, err := v.endingsIn(ctx, beneath(dirs, some...))
				if err != nil {
					yield(Ending{}, err)
					return
				}
				for _, ending := range endings {
					if !yield(ending, nil) {
						return
					}
				}
			}
		}
	}
}

// namesIn lists the names that are in any of the folders, last first.
func (v *View) namesIn(ctx context.Context, dirs []string) ([]string, error) {
	part, err := v.walk(ctx, filetree.Paths(dirs...))
	var names []string
	for _, dir := range dirs {
		names = append(names, part.Names(dir)...)
	}
	slices.Sort(names)
	slices.Reverse(names)
	return slices.Compact(names), err
}

// endingsIn returns the endings on the pages, newest first.
func (v *View) endingsIn(ctx context.Context, pages []string) ([]Ending, error) {
	part, err := v.walk(ctx, filetree.Paths(pages...))
	if err != nil {
		return nil, err
	}
	var all []Ending
	for _, page := range part.Files {
		endings, err := parseLines(page, parseEnding)
		if err != nil {
			return nil, err
		}
		all = append(all, endings...)
	}
	slices.SortFunc(all, func(a, b Ending) int { return cmp.Compare(b.Seq, a.Seq) })
	return all, nil
}

func beneath(dirs []string, names ...string) []string {
	var paths []string
	for _, dir := range dirs {
		for _, name := range names {
			paths = append(paths, dir+"/"+name)
		}
	}
	return paths
}

// isLatestTelling reports whether path is, or leads to, a page that Telling reads first.
func isLatestTelling(path string, later int) bool {
	_, dir, rest := splitPath(path)
	if strings.Contains(rest, "/") {
		return dir == tellingDir && later < pagesPerRead
	}
	return dir == tellingDir && (rest == "" || later == 0)
}
