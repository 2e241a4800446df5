package history

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// files holds contents by name. An empty one is removed.
type files map[string]string

type branch struct {
	t        *testing.T
	repo     *gitrepo.Repo
	tip      string
	blobs    map[string]string
	landings []Landing
}

func newBranch(t *testing.T, start files) *branch {
	b := &branch{t: t, repo: must(gitrepo.InitBare(t.Context(), t.TempDir())), blobs: map[string]string{}}
	b.commit("Start", start)
	return b
}

func (b *branch) git(input string, args ...string) string {
	return strings.TrimSpace(string(must(b.repo.RunInput(b.t.Context(), strings.NewReader(input), args...))))
}

func (b *branch) commit(message string, change files) {
	for name, content := range change {
		if delete(b.blobs, name); content != "" {
			b.blobs[name] = b.git(content, "hash-object", "-w", "--stdin")
		}
	}
	var listing strings.Builder
	for name, id := range b.blobs {
		fmt.Fprintf(&listing, "100644 blob %s\t%s\n", id, name)
	}
	b.tip = must(b.repo.CommitTree(b.t.Context(), gitrepo.Commit{
		Tree: b.git(listing.String(), "mktree"), Parents: strings.Fields(b.tip), Message: message,
		Name: "n", Email: "n@example.com", When: time.Unix(1e9, 0),
	}))
}

// land merges pull requests, which are numbered from 1.
func (b *branch) land(changes ...files) {
	for _, change := range changes {
		b.commit("A change", change)
		b.landings = slices.Insert(b.landings, 0, Landing{PR: len(b.landings) + 1, Commit: b.tip})
	}
}

// reverted returns the numbers of the pull requests that the commits after since revert, as in "1 3".
func (b *branch) reverted(since string) string {
	found := must(FindReverts(b.t.Context(), b.repo, "acme/api", b.landings, since, b.tip))
	var numbers []string
	for _, l := range slices.Backward(b.landings) {
		if _, ok := found[l.Commit]; ok {
			numbers = append(numbers, fmt.Sprint(l.PR))
		}
	}
	return strings.Join(numbers, " ")
}

func TestWhatAMessageNames(t *testing.T) {
	t.Parallel()
	checkMessages(t, func(b *branch, message string) string {
		var numbers []string
		for _, l := range slices.Backward(must(claimed(t.Context(), b.repo, message, "acme/api", b.landings))) {
			numbers = append(numbers, fmt.Sprint(l.PR))
		}
		return strings.Join(numbers, " ")
	})
}

func TestWhatACommittedMessageReverts(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	checkMessages(t, func(b *branch, message string) string {
		since := b.landings[0].Commit
		b.tip = since
		b.commit(message, nil)
		return b.reverted(since)
	})
}

func TestACommitRevertsOnlyWhatLandedBeforeIt(t *testing.T) {
	t.Parallel()
	b := newBranch(t, files{"start": "0"})
	since := b.tip
	b.land(files{"a": "1"})
	b.commit("Reverts #1 and #2", nil)
	b.land(files{"b": "2"})
	if got := b.reverted(since); got != "1" {
		t.Errorf("it reverts %q", got)
	}
}

// checkMessages gives reverts a branch with four landings, and each message of its table.
func checkMessages(t *testing.T, reverts func(b *branch, message string) string) {
	b := newBranch(t, files{"start": "0"})
	b.land(files{"a": "1"}, files{"b": "2"}, files{"c": "3"}, files{"d": "4"})
	// <1> is the first landing's id, <1s> is short, and <1S> is short and in upper case.
	expand := func(placeholder string) string {
		id := b.landings[len(b.landings)-int(placeholder[1]-'0')].Commit
		return map[byte]string{'>': id, 's': id[:7], 'S': strings.ToUpper(id[:10])}[placeholder[2]]
	}
	for _, c := range [][2]string{
		{"1", "This reverts commit <1>."},
		{"1 2", "This reverts commits <1>, <2>."},
		{"1 2", "This reverts commit <1> and <2> because they broke checkout."},
		{"1 2", "This reverts commit <1> and commit <2>."},
		{"1 2 3", "This reverts commits <1s>, <2S>, and <3s>."},
		{"1 2 3", "This reverts commits <1s> <2s> & <3s>"},
		{"1 2 3", "This reverts\ncommits <1>,\r\n<2> and\n<3>.\n<4> came later."},
		{"1 2", "This reverts commits <1>\n<2>"},
		{"1 2", "This reverts commit <1>\ncommit <2>"},
		{"1 2", "This reverts the changes from #1 and #2"},
		{"1 2", "This reverts the following\ncommits:\n- <1s> a\n- <2s> b"},
		{"1 2", "This reverts commits <1>\nand <2>."},
		{"1 2", "This reverts the following commits:\n\n- <1s> Add a, unlike <3s>\n  which stays\n\n" +
			"* `<2s>` was wrong\n\nSee:\n- <4s>"},
		{"1 2", "This reverts commits:\n  <1s> Add a\n  <2s> Add b\n\n<3s> stays."},
		{"1 2", "This reverts:\n1. Add a (#1)\n2. Add b (<2s>)"},
		{"1 2", "This reverts commits `<1s>` and **<2s>**."},
		{"1 2", "This reverts https://github.com/acme/api/commit/<1>, [the other](https://github.com/acme/api/commit/<2>)."},
		{"1 2", "This reverts commits acme/api@<1s> and <https://github.com/acme/api/pull/9/commits/<2>>."},
		{"1 2", `This reverts commit <1s> ("Add a (as <3s> did)") and <2s> (Add b, 2026-01-01).`},
		{"1 3", "This reverts commit <1>.\nThis reverts commit <3>."},
		{"1 3", "This reverts commit <1>\nThis reverts commit <3>"},
		{"1 2", "Revert <1s> and <2s> (#3)"},
		{"2 3", "This reverts commits <1s>..<3s>."},
		{"1 2 4", "This reverts commits <1s>^..<2s> and <4s>."},
		{"2 3 4", "This reverts commits <2s> through <4s>."},
		{"3", "This reverts commits 0000000..<3s>."},
		{"1 2 3", "Reverts #1, #2 and acme/api#3"},
		{"1 3", "Reverts #1, elsewhere/repo#2 and https://github.com/ACME/api/pull/3/files"},
		{"1 2", "This PR reverts pull requests #1 and #2; see #3."},
		{"1 2", `Revert "Add a (#1)" and "Add b (#2)" (#3)`},
		{"1 2 3", `Revert "Add a (#1), b and c (#2, #3)"`},
		{"1 2", "Back out (#4)\n\n* Revert \"Add a (#1)\"\n\n* Revert \"Merge pull request #2 from acme/b\""},
		{"2", `Revert "Fix #1 (#2)"`},
		{"2", `Revert "Revert "Add a (#1)" (#2)"`},
		{"2", "Merge pull request #9 from acme/revert-2-topic"},

		{"2", "This reverts commit <2>, reversing\nchanges made to <1>."},
		{"2 4", "This reverts commits <2>, reversing changes made to <1>, and <4>."},
		{"1", "This reverts commit <1>. <2> stays."},
		{"1", "This reverts commit <1>, which broke <2> and <3>."},
		{"1", "This reverts commit <1>, and <2> is the proper fix."},
		{"1", "This reverts commit <1> from <2>"},
		{"1", "This reverts commit <1>\n\n<2>"},
		{"1", "This reverts commit <1>\n<2> showed the fault"},
		{"1", "Reverts #1\n\n- #2 showed the fault"},
		{"1", "This reverts commit <1>, in #2 we saw why"},
		{"2", `Revert "#1 follow-up (#2)"`},
		{"", "Add a flag\n\n- [ ] Revert #1 after the release\nWe could\nrevert #2 too.\nReverting <3s> did not help."},
		{"", "Do not revert #1 or <2>"},
		{"", "Revert the timeout to what it was before <1>"},
		{"", "Reverts #11, #2x"},
	} {
		if got := reverts(b, regexp.MustCompile(`<\d[sS]?>`).ReplaceAllStringFunc(c[1], expand)); got != c[0] {
			t.Errorf("%q reverts %q, want %q", c[1], got, c[0])
		}
	}
}

func TestOneCommitUndoesSeveralLandingsAndDoesNotSaySo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		landed []files
		undo   files
		want   string
	}{
		"one":                {[]files{{"a": "1\n"}, {"b": "2\n"}}, files{"b": ""}, "2"},
		"separate files":     {[]files{{"a": "1\n"}, {"b": "2\n"}, {"c": "\x00"}}, files{"a": "", "c": ""}, "1 3"},
		"one file":           {[]files{{"f": "X\ny\nz\n"}, {"f": "X\nY\nz\n"}, {"f": "X\nY\nZ\n"}}, files{"f": "x\nY\nz\n"}, "1 3"},
		"one line":           {[]files{{"f": "x\n-- 1\nz\n"}, {"f": "x\n++ 2\nz\n"}}, files{"f": "x\ny\nz\n"}, "1 2"},
		"a deletion stands":  {[]files{{"a": "1\n"}, {"f": "X\ny\nz\n"}, {"f": "X\nz\n"}}, files{"a": "", "f": "x\nz\n"}, "1 2"},
		"a move":             {[]files{{"a": "1\n"}, {"b": "2\n"}}, files{"a": "", "b": "", "c": "1\n", "d": "2\n"}, ""},
		"a part of each":     {[]files{{"a": "1\n", "b": "2\n"}, {"c": "3\n", "d": "4\n"}}, files{"a": "", "c": ""}, ""},
		"a file is replaced": {[]files{{"f": "X\ny\nz\n"}, {"f": "X\nY\nz\n"}}, files{"f": "new\n"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBranch(t, files{"f": "x\ny\nz\n"})
			since := b.tip
			b.land(c.landed...)
			b.commit("Tidy up", c.undo)
			b.land(c.landed[0])
			if got := b.reverted(since); got != c.want {
				t.Errorf("it reverts %q, want %q", got, c.want)
			}
		})
	}
}
