package side_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// commitIn makes a repository of the files in a folder, after running a line there.
func commitIn(t *testing.T, dir, line string) {
	t.Helper()
	const commit = "git -c user.name=n -c user.email=n@example.com commit -qm first"
	cmd := exec.Command("sh", "-ec", "git init -q; git add --all; "+line+"; "+commit)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"} // so that no filter of Git LFS runs
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// checkedOut returns a built, restartable side whose files are those of a repository's HEAD.
func checkedOut(t *testing.T, spec side.Spec, dir string) side.Side {
	t.Helper()
	repo, err := gitrepo.Open(t.Context(), dir)
	must(t, err)
	checkout := change.Checkout{Clone: &control.Clone{Repo: repo}, Control: "HEAD", Deploy: spec.Config}
	spec.Restartable = true
	spec.Export = func(ctx context.Context, dir string, only func(string) bool) error {
		return checkout.Write(ctx, "HEAD", dir, only)
	}
	return built(t, spec)
}

// wantFreshStarts spoils a side in each way in turn. Before the first and after each reset, its files must be as wanted.
func wantFreshStarts(t *testing.T, subject side.Side, glob, want string, spoilers ...string) {
	t.Helper()
	equal(t, "after the build", files(t, subject, glob), want)
	const look = "find . -type f | sort | xargs ls -l"
	listing := run(t, subject, look).Output
	for _, spoil := range spoilers {
		equal(t, spoil, run(t, subject, spoil).Status, 0)
		must(t, subject.Reset(t.Context()))
		equal(t, "after "+spoil, files(t, subject, glob), want)
		equal(t, "the listing after "+spoil, run(t, subject, look).Output, listing)
	}
}

func TestAFreshStartHasTheFilesInLFS(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		dir, objects := t.TempDir(), map[string]string{}
		write(t, dir, ".gitattributes", "*.bin filter=lfs\n")
		for _, name := range []string{"built", "deleted", "edited"} {
			id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
			objects[filepath.Join(".git/lfs/objects", id[:2], id[2:4], id)] = name
			pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", id, len(name))
			write(t, dir, "large/"+name+".bin", pointer)
		}
		commitIn(t, dir, "true")
		for path, content := range objects {
			write(t, dir, path, content)
		}
		spec.Config.LFS, spec.Config.Build = true, "printf again >>large/built.bin"
		subject := checkedOut(t, spec, dir)
		wantFreshStarts(t, subject, "large/*", "large/built.bin=builtagain large/deleted.bin=deleted large/edited.bin=edited",
			"printf spoilt >large/edited.bin", "rm -r large .gitattributes")
	})
}

func TestAFreshStartHasTheFilesOfASubmodule(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		parent := t.TempDir()
		dir, library := filepath.Join(parent, "api"), filepath.Join(parent, "library")
		for _, name := range []string{"built", "deep/deleted", "edited"} {
			write(t, library, name, filepath.Base(name))
		}
		commitIn(t, library, "true")
		write(t, dir, ".gitmodules", "[submodule \"lib\"]\npath = vendor/lib\nurl = ../library\n")
		commitIn(t, dir, `git remote add origin "$PWD"
			git update-index --add --cacheinfo "160000,$(git -C ../library rev-parse HEAD),vendor/lib"`)
		spec.Config.Submodules, spec.Config.Build = true, "printf again >>vendor/lib/built"
		subject := checkedOut(t, spec, dir)
		must(t, os.RemoveAll(library)) // a fresh start must not need its server
		wantFreshStarts(t, subject, "vendor/**", "vendor/lib/built=builtagain vendor/lib/deep/deleted=deleted vendor/lib/edited=edited",
			"printf spoilt >vendor/lib/edited", "rm -r vendor .gitmodules")
	})
}
