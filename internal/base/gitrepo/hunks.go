package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Hunk says that, after the first Kept lines of the old text, some lines are removed and others added.
type Hunk struct{ Kept, Removed, Added int }

// Neither can start a line of a file's text, which a patch puts after a sign.
var fileOrHunkHeader = lazyregexp.New(`(?m)^(?:diff --git (\d+) |@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@)`)

// Hunks compares pairs of blobs by their lines, with three runs of git for them all. It writes two trees that
// name each blob by its index, so that no path has to be parsed and no attribute has a say.
func (r *Repo) Hunks(ctx context.Context, pairs [][2]string) ([][]Hunk, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	args := []string{"diff-tree", "-p", "-U0", "--inter-hunk-context=0", "--text", "--no-prefix", "--no-renames"}
	for side := range 2 {
		entries := make([]string, len(pairs))
		for i, pair := range pairs {
			entries[i] = fmt.Sprintf("%s blob %s\t%d", ModeFile, pair[side], i)
		}
		tree, err := r.RunInput(ctx, lines(entries), "mktree")
		if err != nil {
			return nil, err
		}
		args = append(args, strings.TrimSpace(string(tree)))
	}
	patch, err := r.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(cmp.Or(digits, "1")) // git leaves out a count of 1
		return n
	}
	hunks, file := make([][]Hunk, len(pairs)), 0
	for _, m := range fileOrHunkHeader.FindAllStringSubmatch(patch, -1) {
		if m[1] != "" {
			file = number(m[1])
			continue
		}
		// The header gives the first removed line or, with none, the line before.
		removed := number(m[3])
		hunks[file] = append(hunks[file], Hunk{number(m[2]) - min(removed, 1), removed, number(m[4])})
	}
	return hunks, nil
}
