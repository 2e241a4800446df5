package diffview

import (
	"context"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// Why a file has no rows.
const (
	binary   = "It is a binary file."
	tooLarge = "It is too large to show."
	noRoom   = "The page has no room for it."
)

// texts is both sides of a file, and how one becomes the other.
type texts struct {
	before, after string
	hunks         []gitrepo.Hunk
}

// readTexts returns those of each file, or else sets its NotShown.
func readTexts(ctx context.Context, repo *gitrepo.Repo, files []File) ([]texts, error) {
	contents, err := readContents(ctx, repo, files)
	if err != nil {
		return nil, err
	}
	all := make([]texts, len(files))
	var edited []int
	var pairs [][2]string
	for i, f := range files {
		t := texts{before: contents[f.Old.ID], after: contents[f.New.ID]}
		switch removed, added := countLines(t.before), countLines(t.after); {
		case f.NotShown != "":
		case strings.ContainsRune(t.before, 0) || strings.ContainsRune(t.after, 0):
			files[i].NotShown = binary
		case removed+added > maxFileLines:
			files[i].NotShown = tooLarge
		case isBlob(f.Old) && isBlob(f.New):
			edited, pairs = append(edited, i), append(pairs, [2]string{f.Old.ID, f.New.ID})
		default:
			t.hunks = []gitrepo.Hunk{{Removed: removed, Added: added}}
		}
		all[i] = t
	}
	hunks, err := repo.Hunks(ctx, pairs)
	for i := range hunks {
		all[edited[i]].hunks = hunks[i]
	}
	return all, err
}

func isBlob(e gitrepo.Entry) bool { return e.ID != "" && e.Mode != gitrepo.ModeSubmodule }

func countLines(text string) (n int) {
	for range strings.Lines(text) {
		n++
	}
	return n
}

// readContents reads both sides of the files that fit, by their objects' ids.
func readContents(ctx context.Context, repo *gitrepo.Repo, files []File) (map[string]string, error) {
	contents := map[string]string{}
	var ids []string
	room := int64(maxBytes)
	for i, f := range files {
		switch size := f.Old.Size + f.New.Size; {
		case size > maxFileBytes:
			files[i].NotShown = tooLarge
		case size > room:
			files[i].NotShown = noRoom
		default:
			room -= size
			for _, side := range []gitrepo.Entry{f.Old, f.New} {
				if isBlob(side) {
					ids = append(ids, side.ID)
				} else if side.ID != "" {
					contents[side.ID] = "Submodule at " + side.ID
				}
			}
		}
	}
	blobs, err := repo.ReadBlobs(ctx, ids)
	for i, blob := range blobs {
		contents[ids[i]] = string(blob)
	}
	return contents, err
}

// rows returns every line of both texts, and those that they share only once.
func (t texts) rows() (rows []Row) {
	before, after := slices.Collect(strings.Lines(t.before)), slices.Collect(strings.Lines(t.after))
	old, next := 0, 0
	for _, h := range append(t.hunks, gitrepo.Hunk{Kept: len(before)}) {
		for old < h.Kept {
			old, next = old+1, next+1
			rows = append(rows, Row{Old: old, New: next, Text: before[old-1]})
		}
		for range h.Removed {
			old++
			rows = append(rows, Row{Old: old, Text: before[old-1]})
		}
		for range h.Added {
			next++
			rows = append(rows, Row{New: next, Text: after[next-1]})
		}
	}
	return rows
}
