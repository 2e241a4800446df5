package changed

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

type files map[string]string

func editsOf(before, after files) (edits []edit) {
	versionIn := func(side files, path string) version {
		content, exists := side[path]
		if !exists {
			return version{}
		}
		return version{gitrepo.Entry{Path: path, Mode: gitrepo.ModeFile, Size: int64(len(content))}, []byte(content), true}
	}
	all := maps.Clone(before)
	if all == nil {
		all = files{}
	}
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if e := (edit{path, versionIn(before, path), versionIn(after, path)}); before[path] != after[path] || e.old.Mode != e.new.Mode {
			edits = append(edits, e)
		}
	}
	return edits
}

// describe gives each changed line as "+" or "-" and its text, and an opaque file as "?" and its path.
func describe(before, after files) string {
	var lines []string
	for _, f := range compare(editsOf(before, after), false) {
		sign, text := "+", after[f.Path]
		if f.OnBaseline {
			sign, text = "-", before[f.Path]
		}
		if f.Opaque {
			lines = append(lines, "?"+f.Path)
		}
		for _, h := range f.Hunks {
			for _, l := range h.Lines {
				lines = append(lines, sign+strings.TrimSpace(strings.Split(text, "\n")[l.Number-1]))
			}
		}
	}
	return strings.Join(lines, " | ")
}

// oneFile is a case about an edit to one file.
type oneFile struct{ name, before, after, want string }

// try puts each version where the frame has %s.
func try(t *testing.T, path, frame string, cases []oneFile) {
	t.Helper()
	for _, c := range cases {
		if got := describe(files{path: fmt.Sprintf(frame, c.before)}, files{path: fmt.Sprintf(frame, c.after)}); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
