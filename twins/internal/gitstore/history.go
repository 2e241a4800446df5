package gitstore

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// history returns c and its ancestors, without going past a commit that stop accepts.
func (c *Commit) history(stop func(*Commit) bool) map[*Commit]bool {
	seen := map[*Commit]bool{}
	for todo := []*Commit{c}; len(todo) > 0; todo = todo[1:] {
		if next := todo[0]; !seen[next] && (stop == nil || !stop(next)) {
			seen[next] = true
			todo = append(todo, next.Parents...)
		}
	}
	return seen
}

// Contains reports whether other is c or one of its ancestors.
func (c *Commit) Contains(other *Commit) bool {
	return c.history(func(next *Commit) bool { return next.depth < other.depth })[other]
}

// Since lists the commits of c's history that base lacks, parents first.
func (c *Commit) Since(base *Commit) []*Commit {
	old := base.history(nil)
	return slices.SortedFunc(maps.Keys(c.history(func(next *Commit) bool { return old[next] })), func(a, b *Commit) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.SHA, b.SHA))
	})
}

// Related reports whether two commits share any history.
func Related(a, b *Commit) bool {
	return len(a.Since(b)) < len(a.history(nil))
}

// Change is one file of a diff.
type Change struct {
	Path, OldPath        string // OldPath is set for a rename
	Status               string // added, removed, modified, renamed or changed
	Blob                 string
	Additions, Deletions int
}

var changeStatuses = map[byte]string{'A': "added", 'D': "removed", 'M': "modified", 'R': "renamed", 'T': "changed"}

// Diff lists what head changes since it parted from base.
func (o *Objects) Diff(base, head *Commit) ([]Change, error) {
	if !Related(base, head) {
		return nil, nil
	}
	out, err := o.git.Run(o.ctx, "diff", "-z", "--raw", "--numstat", "--no-abbrev", "--find-renames", base.SHA+"..."+head.SHA)
	if err != nil {
		return nil, err
	}
	// All the raw records come first, then the line counts in the same order.
	fields := strings.Split(out, "\x00")
	next := func() string {
		field := fields[0]
		fields = fields[1:]
		return field
	}
	var changes []Change
	for strings.HasPrefix(fields[0], ":") {
		raw := strings.Fields(next()) // two modes, two blobs, the status
		change := Change{Status: changeStatuses[raw[4][0]], Blob: raw[3], Path: next()}
		switch change.Status {
		case "renamed":
			change.OldPath, change.Path = change.Path, next()
		case "removed":
			change.Blob = raw[2]
		}
		changes = append(changes, change)
	}
	for i := range changes {
		counts := strings.SplitN(next(), "\t", 3)
		changes[i].Additions, _ = strconv.Atoi(counts[0]) // "-" for a binary file
		changes[i].Deletions, _ = strconv.Atoi(counts[1])
		if changes[i].OldPath != "" {
			fields = fields[2:]
		}
	}
	return changes, nil
}
