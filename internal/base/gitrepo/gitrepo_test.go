package gitrepo_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

type file struct {
	mode    gitrepo.Mode
	content string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func commit(t *testing.T, r *gitrepo.Repo, files map[string]file, parents ...string) string {
	t.Helper()
	indexed := &gitrepo.Repo{Dir: r.Dir, Env: []string{"GIT_INDEX_FILE=" + filepath.Join(t.TempDir(), "index")}}
	var listing strings.Builder
	for path, f := range files {
		id := must(r.RunInput(t.Context(), strings.NewReader(f.content), "hash-object", "-w", "--stdin"))
		fmt.Fprintf(&listing, "%s %s\t%s\x00", f.mode, strings.TrimSpace(string(id)), path)
	}
	must(indexed.RunInput(t.Context(), strings.NewReader(listing.String()), "update-index", "-z", "--index-info"))
	tree := must(indexed.Run(t.Context(), "write-tree"))
	c := gitrepo.Commit{Tree: tree, Parents: parents, Message: "m", Name: "n", Email: "n@example.com", When: time.Unix(1e9, 0)}
	return must(r.CommitTree(t.Context(), c))
}

func plain(content string) file { return file{gitrepo.ModeFile, content} }

func TestExportWritesWhatWasCommitted(t *testing.T) {
	r := must(gitrepo.InitBare(t.Context(), t.TempDir()))
	files := map[string]file{
		".gitattributes": plain("hidden export-ignore\n* export-subst text eol=crlf\n"),
		"hidden":         plain("$Format:%H$\n"),
		"a dir/né.txt":   plain(strings.Repeat("long\n", 50000)),
		"run.sh":         {gitrepo.ModeExecutable, "true\n"},
		"link":           {gitrepo.ModeSymlink, "/nowhere"},
	}
	dir := t.TempDir()
	if _, err := r.Export(t.Context(), commit(t, r, files), dir, nil); err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		path = filepath.Join(dir, path)
		got, err := os.Readlink(path)
		if err != nil {
			got = string(must(os.ReadFile(path)))
			if executable := must(os.Stat(path)).Mode()&0o100 != 0; executable != (want.mode == gitrepo.ModeExecutable) {
				t.Errorf("%s: executable is %v", path, executable)
			}
		}
		if got != want.content {
			t.Errorf("%s differs from what was committed", path)
		}
	}
}

func TestExportWritesOnlyWhatIsPicked(t *testing.T) {
	r, dir := must(gitrepo.InitBare(t.Context(), t.TempDir())), t.TempDir()
	files := map[string]file{"a/picked": plain("1"), "a/other": plain("2"), "b/other": plain("3"), "link": {gitrepo.ModeSymlink, "a"}}
	must(r.Export(t.Context(), commit(t, r, files), dir, func(path string) bool { return path == "a/picked" }))
	got := slices.Concat(must(filepath.Glob(dir+"/*")), must(filepath.Glob(dir+"/*/*")))
	if !slices.Equal(got, []string{dir + "/a", dir + "/a/picked"}) {
		t.Errorf("got %v", got)
	}
}

func TestExportLeavesAnEmptyFolderAndAPointer(t *testing.T) {
	r, dir := must(gitrepo.InitBare(t.Context(), t.TempDir())), t.TempDir()
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\nsize 1\n"
	files := map[string]file{"vendor/x": {gitrepo.ModeSubmodule, "x"}, "big.bin": plain(pointer)}
	left := must(r.Export(t.Context(), commit(t, r, files), dir, nil))
	if len(left.Submodules) != 1 || len(left.Pointers) != 1 || left.Pointers[0].Path != "big.bin" {
		t.Errorf("it left %+v", left)
	}
	if len(must(os.ReadDir(filepath.Join(dir, "vendor/x")))) != 0 || string(must(os.ReadFile(filepath.Join(dir, "big.bin")))) != pointer {
		t.Error("the folder is not empty, or the pointer was changed")
	}
}

func TestDescribeAgreesWithGitAndTakesNoTagThatIsCode(t *testing.T) {
	ctx := t.Context()
	r := must(gitrepo.InitBare(ctx, t.TempDir()))
	first := commit(t, r, map[string]file{"f": plain("1")})
	second := commit(t, r, map[string]file{"f": plain("2")}, first)
	third := commit(t, r, map[string]file{"f": plain("3")}, second)
	if got := must(r.Describe(ctx, third, must(r.ListTags(ctx, "")))); got != "v0.0.0-g"+third[:7] {
		t.Errorf("with no tag: %s", got)
	}
	must(r.Run(ctx, "-c", "user.name=a", "-c", "user.email=a@example.com", "tag", "-m", "a release", "v1.2.0", first))
	want := must(r.Run(ctx, "describe", "--tags", "--abbrev=7", third))
	must(r.Run(ctx, "tag", "v2$(id)", second))
	for _, remote := range []string{"", r.Dir} {
		tags := must(r.ListTags(ctx, remote))
		if got := must(r.Describe(ctx, third, tags)) + " " + must(r.Describe(ctx, first, tags)); got != want+" v1.2.0" {
			t.Errorf("got %s, want %s and the tag", got, want)
		}
	}
}

func TestExportRefusesAPathThatClimbs(t *testing.T) {
	r := must(gitrepo.InitBare(t.Context(), t.TempDir()))
	inner := must(r.TreeOf(t.Context(), commit(t, r, map[string]file{"x": plain("x")})))
	tree := must(r.RunInput(t.Context(), strings.NewReader("040000 tree "+inner+"\t..\n"), "mktree"))
	_, err := r.Export(t.Context(), strings.TrimSpace(string(tree)), t.TempDir(), nil)
	if err == nil || !strings.Contains(err.Error(), "unsafe path") {
		t.Errorf("got %v", err)
	}
}

func TestHistoryQuestions(t *testing.T) {
	ctx := t.Context()
	r := must(gitrepo.InitBare(ctx, t.TempDir()))
	root := commit(t, r, map[string]file{"old\nname": plain("same"), "f": plain("1")})
	renamed := commit(t, r, map[string]file{"new": plain("same"), "f": plain("2")}, root)
	rival := commit(t, r, map[string]file{"old\nname": plain("same"), "f": plain("3")}, root)

	if got := must(r.ChangedPaths(ctx, root, renamed)); !slices.Equal(got, []string{"f", "new", "old\nname"}) {
		t.Errorf("changed paths are %q", got)
	}
	if got := must(r.MergeBase(ctx, renamed, rival)); got != root {
		t.Errorf("merge-base is %s", got)
	}
	if _, err := r.MergeTree(ctx, renamed, rival); !errors.Is(err, gitrepo.ErrConflict) {
		t.Errorf("merging rivals gave %v", err)
	}
	if _, err := r.MergeBase(ctx, root, commit(t, r, map[string]file{"z": plain("z")})); !errors.Is(err, gitrepo.ErrUnrelated) {
		t.Errorf("unrelated commits gave %v", err)
	}
	if _, err := r.Resolve(ctx, "--all"); !errors.Is(err, gitrepo.ErrUnknownRevision) {
		t.Errorf("a flag as a revision gave %v", err)
	}
}

func TestFetchDeepensAShallowCloneAndMovesNoRef(t *testing.T) {
	ctx := t.Context()
	origin := must(gitrepo.InitBare(ctx, t.TempDir()))
	root := commit(t, origin, map[string]file{"f": plain("1")})
	tip := commit(t, origin, map[string]file{"f": plain("2")}, root)
	side := commit(t, origin, map[string]file{"f": plain("3")}, root)
	must(origin.Run(ctx, "update-ref", "refs/heads/trunk", tip))
	must(origin.Run(ctx, "update-ref", "refs/pull/1/head", side))
	must(origin.Run(ctx, "symbolic-ref", "HEAD", "refs/heads/trunk"))
	dir := t.TempDir()
	must(origin.Run(ctx, "clone", "--depth=1", "file://"+origin.Dir, dir))

	clone := must(gitrepo.Open(ctx, dir))
	before := must(clone.Run(ctx, "for-each-ref"))
	refs := must(clone.ListRemote(ctx, "origin", "", "refs/pull/1/head"))
	if err := clone.Fetch(ctx, "origin", refs.Commits["refs/heads/"+refs.DefaultBranch], refs.Commits["refs/pull/1/head"]); err != nil {
		t.Fatal(err)
	}
	if got := must(clone.MergeBase(ctx, tip, side)); got != root {
		t.Errorf("merge-base is %s", got)
	}
	if after := must(clone.Run(ctx, "for-each-ref")); after != before {
		t.Errorf("refs moved:\n%s", after)
	}
}
