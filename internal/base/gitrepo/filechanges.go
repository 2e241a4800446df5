package gitrepo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// FileChange is a file that differs between two trees. Old is zero if it was added, and New if it was deleted.
type FileChange struct{ Old, New Entry }

// FileChanges lists the files that differ between two commits or trees, with their sizes, and pairs the ends of a rename.
func (r *Repo) FileChanges(ctx context.Context, from, to string) (changes []FileChange, _ error) {
	out, err := r.Run(ctx, "diff-tree", "-r", "-z", "--raw", "--find-renames", "--ignore-submodules=none", "--end-of-options", from, to)
	if err != nil {
		return nil, err
	}
	// A record is ":MODE MODE ID ID STATUS", then its path, then for a rename the new one.
	for records := splitNUL(out); len(records) > 0; {
		fields, paths := strings.Fields(strings.TrimPrefix(records[0], ":")), 1
		if len(fields) == 5 && fields[4][0] == 'R' {
			paths = 2
		}
		if len(fields) != 5 || len(records) <= paths {
			return nil, fmt.Errorf("git diff-tree: unexpected record %q", records[0])
		}
		changes = append(changes, FileChange{entryOf(records[1], fields[0], fields[2]), entryOf(records[paths], fields[1], fields[3])})
		records = records[1+paths:]
	}
	return changes, r.addSizes(ctx, changes)
}

func entryOf(path, mode, id string) Entry {
	if mode == "000000" {
		return Entry{}
	}
	return Entry{Path: path, Mode: Mode(mode), ID: id}
}

func (r *Repo) addSizes(ctx context.Context, changes []FileChange) error {
	var blobs []*Entry
	for i := range changes {
		blobs = append(blobs, &changes[i].Old, &changes[i].New)
	}
	if blobs = slices.DeleteFunc(blobs, func(e *Entry) bool { return e.ID == "" || e.Mode == ModeSubmodule }); len(blobs) == 0 {
		return nil
	}
	ids := make([]string, len(blobs))
	for i, e := range blobs {
		ids[i] = e.ID
	}
	out, err := r.RunInput(ctx, lines(ids), "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	sizes := strings.Fields(string(out))
	if len(sizes) != len(blobs) {
		return fmt.Errorf("git cat-file: some of %d objects are missing", len(blobs))
	}
	for i, e := range blobs {
		if e.Size, err = strconv.ParseInt(sizes[i], 10, 64); err != nil {
			return fmt.Errorf("git cat-file: size of %s: %w", e.ID, err)
		}
	}
	return nil
}
