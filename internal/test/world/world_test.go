package world_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestCommitsReachAClone(t *testing.T) {
	t.Parallel()
	const oddName = `docs/a "naïve" name.md`
	w := world.NewWorld(t, world.Files{"old.txt": "old", oddName: "odd\r\n"})
	tip := w.Land(world.Files{"run": "#!/bin/sh\n", "old.txt": world.Deleted})

	clone := w.FreshClone("--depth=1")
	if paths := w.Git(clone, "ls-files", "-z"); paths != oddName+"\x00run\x00" {
		t.Errorf("the branch holds %q", paths)
	}
	if content := world.ReadFile(clone, oddName); content != "odd\r\n" {
		t.Errorf("the file holds %q", content)
	}
	if commits := w.Git(clone, "rev-list", "--all"); commits != tip {
		t.Errorf("the shallow clone holds %q, want only %s", commits, tip)
	}
	if config := w.Git(clone, "config", "--local", "--list"); strings.Contains(config, "twin-") {
		t.Errorf("the clone holds credentials:\n%s", config)
	}
	if info, err := os.Stat(filepath.Join(clone, "run")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the script is not executable: %v", err)
	}
}

func TestAPullRequestsLife(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Files{"README.md": "api"})
	wantFiles := func(branch, want string) {
		t.Helper()
		if got := strings.Fields(w.Git(w.Desk, "ls-tree", "--name-only", w.Tip(branch))); strings.Join(got, " ") != want {
			t.Errorf("%s holds %q, want %s", branch, got, want)
		}
	}
	w.SetBranch("maintainer", "release/1", w.Tip("main"))
	p := w.OpenAgainst("release/1", world.Files{"a": "1"})
	p.Push(world.Files{"b": "2"})
	wantFiles(p.Branch, "README.md a b")
	p.PushAs("author", w.Tip("release/1"), world.Files{"c": "3"})
	w.API("author", "PATCH", p.Path(""), `{"base": "main"}`, nil)
	if p.Merged() || w.Tip(p.Branch) != p.Head {
		t.Errorf("after a force-push, merged is %t and the head is %s", p.Merged(), w.Tip(p.Branch))
	}

	w.Ruleset("main", world.RequiredChecks("ci"), world.QueueRule("ALLGREEN"))
	if commit := p.Merge("squash"); !p.Merged() || commit != w.Tip("main") {
		t.Errorf("the maintainer's merge gave %s, and main is at %s", commit, w.Tip("main"))
	}
	// The parent is a commit that the twin made, and the branch is protected.
	w.Land(world.Files{"d": "4"})
	wantFiles("main", "README.md c d")
}
