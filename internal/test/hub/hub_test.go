package hub_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

func TestCommitsReachAClone(t *testing.T) {
	t.Parallel()
	const oddName = `docs/a "naïve" name.md`
	h := hub.New(t, hub.Options{})
	repo := h.CreateRepoWith("acme/api", hub.Files{"old.txt": "old", oddName: "odd\r\n"}, hub.RepoOptions{DefaultBranch: "trunk"})
	tip := repo.Commit("trunk", hub.Change{
		Files: hub.Files{"run": "#!/bin/sh\n"}, Symlinks: map[string]string{"link": "run"}, Delete: []string{"old.txt"},
	})

	if paths := repo.Paths("trunk"); !slices.Equal(paths, []string{oddName, "link", "run"}) {
		t.Errorf("the branch holds %q", paths)
	}
	if content, found := repo.File("trunk", oddName); !found || content != "odd\r\n" {
		t.Errorf("File = %q, %v", content, found)
	}
	if _, found := repo.File("nowhere", "run"); found || repo.Tip("nowhere") != "" {
		t.Error("a branch that does not exist has a file or a tip")
	}

	clone := repo.ShallowClone()
	if commits := h.Git(clone, "rev-list", "--all"); commits != tip {
		t.Errorf("the shallow clone holds %q, want only %s", commits, tip)
	}
	if config := h.Git(clone, "config", "--local", "--list"); strings.Contains(config, "twin-") || strings.Contains(config, "Basic") {
		t.Errorf("the clone holds credentials:\n%s", config)
	}
	if info, err := os.Stat(filepath.Join(clone, "link")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the link does not lead to an executable: %v", err)
	}
	if files := hub.Folder(t, clone); files[oddName] != "odd\r\n" {
		t.Errorf("Folder read %q", files[oddName])
	}
}

func TestAPullRequestsLife(t *testing.T) {
	t.Parallel()
	h := hub.New(t, hub.Options{})
	repo := h.CreateRepo("acme/api", hub.Files{"README.md": "api"})
	repo.SetBranch("release/1", repo.Tip("main"))
	pull := repo.OpenPull(hub.NewPull{Base: "release/1", Files: hub.Files{"a": "1"}})
	pull.Push(hub.Change{Files: hub.Files{"b": "2"}})
	if paths := repo.Paths(pull.Branch); !slices.Equal(paths, []string{"README.md", "a", "b"}) {
		t.Errorf("after a push the head holds %q", paths)
	}
	head := pull.ForcePush(hub.Change{Files: hub.Files{"c": "3"}})
	pull.Retarget("main")
	if got, want := pull.State(), (hub.PullState{Open: true, Head: head, Base: "main"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"ci"}, Queue: &hub.Queue{}})
	commit := pull.Merge(hub.Admin, "squash")
	if got, want := pull.State(), (hub.PullState{Merged: true, Head: head, Base: "main", MergeCommit: commit, MergedBy: hub.Admin}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	// The parent is a commit that the twin made, and the branch is protected.
	repo.Commit("main", hub.Change{Files: hub.Files{"d": "4"}})
	if paths := repo.Paths("main"); !slices.Equal(paths, []string{"README.md", "c", "d"}) {
		t.Errorf("main holds %q", paths)
	}
}
