package gitrepo_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

func TestScratchTakesWhatAddAllWouldAndLeavesTheGitFolderAlone(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	shell := func(line string) string {
		cmd := exec.Command("sh", "-ec", line)
		cmd.Dir = dir
		return string(must(cmd.Output()))
	}
	// The edit keeps the file's size and time, which is the index's own too: only that tells git to read the file.
	shell(`git init -q; git config core.splitIndex true; git config core.trustctime false
		echo '*.log' >.gitignore; echo old | tee edited gone >tracked.log; touch -t 200101010000 edited
		git add --all --force; git -c user.name=n -c user.email=n@example.com commit -qm first
		echo new | tee added forced.log >ignored.log; git add --force forced.log; rm gone
		echo new >edited; touch -t 200101010000 edited .git/index`)
	const look = "find .git -type f | sort | xargs cksum"
	before := shell(look)
	view, commit, remove, err := must(gitrepo.Open(ctx, dir)).Scratch(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	names := strings.Join(strings.Fields(must(view.Run(ctx, "ls-tree", "--name-only", commit))), " ")
	edited := must(view.Run(ctx, "show", commit+":edited"))
	if names != ".gitignore added edited forced.log tracked.log" || edited != "new" {
		t.Errorf("got %s, with the edit %q", names, edited)
	}
	if after := shell(look); after != before {
		t.Errorf("the git folder was\n%s\nand is\n%s", before, after)
	}
}

func TestScratchTakesEditsThatTheIndexIsToldToOverlook(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct{ mark, want string }{
		"assume-unchanged": {"git update-index --assume-unchanged edited far/away; rm far/away", "edited:new"},
		"skip-worktree":    {"git update-index --skip-worktree edited far/away; rm far/away", "edited:new far/away:old"},
		"both":             {"git update-index --skip-worktree e*; git update-index --assume-unchanged e*", "edited:new far/away:old"},
		"core.ignoreStat":  {"git config core.ignoreStat true; echo older >edited; git add edited", "edited:new far/away:old"},
		"a sparse index":   {"git sparse-checkout set --cone --sparse-index near; test ! -e far", "edited:new far/away:old"},
	} {
		ctx, dir := t.Context(), t.TempDir()
		setUp := exec.Command("sh", "-ec", `git init -q; mkdir far; echo old | tee edited >far/away; git add --all
			git -c user.name=n -c user.email=n@example.com commit -qm first; `+row.mark+"; echo new >edited")
		setUp.Dir = dir
		must(setUp.Output())
		view, commit, remove, err := must(gitrepo.Open(ctx, dir)).Scratch(ctx, dir)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		t.Cleanup(remove)
		lines := strings.ReplaceAll(must(view.Run(ctx, "grep", "-e", ".", commit)), commit+":", "")
		if got := strings.Join(strings.Fields(lines), " "); got != row.want {
			t.Errorf("%s: got %s, want %s", name, got, row.want)
		}
	}
}
