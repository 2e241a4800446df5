package history

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFindRepairs(t *testing.T) {
	t.Parallel()
	const (
		start   = "old one\nold two\nold three\nguard\nold four\n"
		changed = "old one\nold two\nold three\nold four\nnew one\n// why\nnew two\nnew three\n"
	)
	edit := func(pairs ...string) files { return files{"a b.go": strings.NewReplacer(pairs...).Replace(changed)} }
	mostlyOld := edit("new one", "mended", "old one", "x", "old two", "y")
	b := newBranch(t, files{"a b.go": start})
	b.commit("Add a feature (#7)", files{"a b.go": changed, "notes.md": "a note\n"})
	tip := b.tip
	for _, c := range []struct {
		behaviour, message string
		fix                files
		daysLater          int
		want               bool
	}{
		{"a fix of its line", "Fix the total", edit("new one", "mended"), 3, true},
		{"a fix long after", "Fix the total", edit("new one", "mended"), 100, false},
		{"an edit that is no fix", "Add a prefix and a fixture", edit("new one", "mended"), 3, false},
		{"a title that cites it", "Follow up on #7", edit("new one", "mended"), 3, true},
		{"a title that cites another", "Follow up on #70 and x/y#7", edit("new one", "mended"), 3, false},
		{"a merge whose title is a fix", "Merge pull request #9 from a/b\n\nFix the total", edit("new one", "mended"), 3, true},
		{"a fix of older lines", "Fix the total", edit("old one", "mended"), 3, false},
		{"a fix mostly of older lines", "Fix the total", mostlyOld, 3, false},
		{"the same, citing it", "Fix the total\n\nBroken by #7.", mostlyOld, 3, true},
		{"a line that it removed comes back", "Restore the check", edit("old four", "guard\nold four"), 3, true},
		{"a line among its lines", "Fix a crash", edit("new three", "check\nnew three"), 3, true},
		{"a line after its lines", "Fix a crash", edit("new three", "new three\ncheck"), 3, false},
		{"a typo", "Fix a typo", edit("new one", "mended"), 3, false},
		{"a comment", "Fix the reason", edit("// why", "// because"), 3, false},
		{"white space", "Fix the layout", edit("new one", "\tnew  one"), 3, false},
		{"a file that does not count", "Fix the note", files{"a b.go": changed, "notes.md": "another\n"}, 3, false},
	} {
		b.tip = tip
		b.commit("A change between", files{"a b.go": changed, "notes.md": "a note\n", "other.go": "other\n"})
		b.commit(c.message, c.fix)
		steps := must(LastSteps(t.Context(), b.repo, b.tip, 3))
		steps[0].At = steps[0].At.Add(time.Duration(c.daysLater) * 24 * time.Hour)
		found := must(FindRepairs(t.Context(), b.repo, steps, func(path string) bool { return path != "notes.md" }))
		right := len(found) == 1 && found[tip].By.Commit == b.tip && fmt.Sprint(found[tip].Files) == "[a b.go]"
		if c.want && !right || !c.want && len(found) > 0 {
			t.Errorf("%s: found %v", c.behaviour, found)
		}
	}
}
