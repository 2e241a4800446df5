package builds

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestABuildHasItsVersionAndNoGit(t *testing.T) {
	w := buildingFrom(t, "")
	// The clone has not fetched this tag.
	w.Git(w.Desk, "push", "--quiet", w.PushURL(), w.Tip("main")+":refs/tags/v1.4.0")
	p := w.Open(world.Files{"steps": `echo "it is $SIGIL_VERSION, at $SIGIL_COMMIT"; git describe`})
	p.CI().WantExit(2, fmt.Sprintf("it is v1.4.0-1-g%.7s, at %[1]s", p.Head), "a side has no .git").Want(stepsFailed)
}

func TestAnUnusedSubmoduleAndLFSFileStopNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	pointer := func(digit string) string {
		return "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat(digit, 64) + "\nsize 9\n"
	}
	config := strings.Replace(world.DeployConfig(`build = "rmdir theme; grep -q sha256 logo.png"`), world.NoCoverage, "", 1)
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{
		world.ConfigPath: config + world.ShadowPolicy, ".gitattributes": "*.png filter=lfs\n", "logo.png": pointer("1"),
	}))
	e2e.Shell(w, "git update-index --add --cacheinfo 160000,"+strings.Repeat("1", 40)+",theme; git commit -qm theme; git push -q "+
		w.PushURL()+" HEAD").WantExit(0)
	w.Git(w.Desk, "fetch", "--quiet", w.PushURL(), "main")
	w.Open(world.Files{"README.md": "words"}).CI().Want("REVIEW shadow_mode_cap")
	w.Open(world.Files{"logo.png": pointer("2")}).CI().WantExit(1, `"unmeasured":["logo.png"]`).Want("REVIEW change_not_run")
}

func TestOwnWorkSharesItsCacheWithEvalsAndAStrangersDoesNot(t *testing.T) {
	w := buildingFrom(t, "cache = ['~/kept']")
	const (
		stranger = "mkdir -p ~/kept; touch ~/kept/strangers"
		own      = "mkdir -p ~/kept; touch ~/kept/own"
		wanting  = "test -e ~/kept/own; test ! -e ~/kept/strangers"
	)
	p := w.Open(world.Files{"steps": stranger})
	e2e.Shell(w, fmt.Sprintf(`git fetch -q %s %s; git checkout -q FETCH_HEAD; sigil-ci scenario run
		git checkout -q main; echo '%s' >steps; sigil-ci scenario run
		echo '%s' >steps; git commit -qam mine; sigil-ci eval HEAD`, w.PushURL(), p.Head, own, wanting)).WantExit(0, "1/1 passed")
}

// The docker here is a script, which lets no side be removed until the test says so.
func TestACancelledRunEndsItsStatusBeforeItsTeardown(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t) // for Linux
	bin := t.TempDir()
	world.WriteFiles(t, bin, world.Files{"docker": fmt.Sprintf(`#!/bin/sh
		case "$1" in
		build) touch %s/building; exec sleep 600 ;;
		container) test ! -e %[1]s/building || until test -e %[1]s/released; do sleep 0.05; done ;;
		esac`, bin)})
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{
		world.ConfigPath: world.NoCoverage + "[deploy]\nbackend = 'container'\n" + world.ShadowPolicy, "Dockerfile": "FROM scratch",
	}))
	w.Env["PATH"] = bin + ":" + os.Getenv("PATH")
	p := w.Open(w.Harmless())
	run := e2e.Start(w, "ci", p.Name())
	world.WaitFor(t, "the build", func() bool { return len(world.GlobIn(bin, "building")) > 0 })
	if err := run.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	world.WaitFor(t, "the status's end", func() bool { return w.Status(p.Head, "sigil/api").State == "failure" })
	world.WriteFiles(t, bin, world.Files{"released": ""})
	if out := run.Finish(); out.Exit == 0 || w.Status(p.Head, "sigil/api").State != "failure" {
		t.Errorf("it ended with %s", out)
	}
}
