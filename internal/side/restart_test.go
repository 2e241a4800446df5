package side_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func TestAFreshStartHasTheFilesThatTheBuildLeft(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		outside := t.TempDir()
		write(t, outside, "data", "outside")
		write(t, spec.Tree, "holdout.lua.age", "sealed")
		must(t, os.Chmod(spec.Tree, 0o755))
		spec.Restartable = true
		spec.Config.Build = `mkdir d; echo built | tee data d/data ~/data >tool; chmod 755 tool; ln -s data link
			touch -t 200101010000 data`
		const look = `ls -ld . | cut -c-10; ls -l data tool; readlink link; ls -A . d ~ "$TMPDIR"; cat data d/data ~/data holdout.lua.age`
		// The edit keeps the file's size and time, and the links lead where a careless restore would write.
		spoil := fmt.Sprintf(`echo spoil >data; touch -t 200101010000 data; touch new new.lua.age ~/new "$TMPDIR/new"; mkfifo pipe
			rm -r d tool link ~/data holdout.lua.age; ln -s %q d; ln -s %[1]q/data ~/data
			mkdir -p tool/locked; chmod 0 tool; chmod 500 .`, outside)
		subject, endpoint := up(t, spec)
		fresh := ask(t, endpoint, "/sh", look)
		contains(t, fresh, "drwxr-xr-x", "2001", "built\nbuilt\nbuilt\nsealed")

		equal(t, "spoiling", ask(t, endpoint, "/sh", spoil), "")
		equal(t, "after a service", ask(t, start(t, subject), "/sh", look), fresh)
		equal(t, "spoiling", run(t, subject, spoil).Status, 0)
		equal(t, "after a command", ask(t, start(t, subject), "/sh", look), fresh)

		kept, err := os.ReadFile(filepath.Join(outside, "data"))
		must(t, err)
		equal(t, "the file outside", string(kept), "outside")
	})
}

func TestAKeptBuildTakesOnlyTheHoldoutsFromTheTreeAndStartsAfresh(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	cacheDir := t.TempDir()
	for _, row := range []struct{ name, exported string }{
		{"the first build", "a.lua.age notes source source"},
		{"the kept one", "a.lua.age notes"},
	} {
		var exported []string
		spec := newSpec(t)
		spec.Restartable, spec.CacheDir, spec.WriteCache, spec.TreeID = true, cacheDir, true, "tree"
		spec.Config.Build = "cp source made; cp source ~/cached"
		spec.Export = func(_ context.Context, dir string, only func(string) bool) error {
			for _, name := range []string{"a.lua.age", "folder.lua.age/notes", "source"} {
				if only == nil || only(name) {
					exported = append(exported, filepath.Base(write(t, dir, name, name+" ")))
				}
			}
			return nil
		}
		subject := built(t, spec)
		for range 3 {
			equal(t, row.name, run(t, subject, "cat a.lua.age source made ~/cached").Output, "a.lua.age source source source ")
			equal(t, row.name, run(t, subject, "cat folder.lua.age/notes").Output, "folder.lua.age/notes ")
			equal(t, "spoiling", run(t, subject, "echo spoilt | tee source made ~/cached").Status, 0)
			must(t, subject.Reset(t.Context()))
		}
		equal(t, "exported for "+row.name, strings.Join(exported, " "), row.exported)
	}
}

func TestAFreshStartDoesNotFollowAHomeThatBecameALink(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.Unconfined, spec.Restartable, spec.Config.Build = true, true, "touch ~/built"
	outside := filepath.Dir(write(t, t.TempDir(), "kept", ""))
	subject := built(t, spec)
	equal(t, "spoiling", run(t, subject, fmt.Sprintf(`rm -r "$HOME"; ln -s %q "$HOME"`, outside)).Status, 0)
	equal(t, "the home", ask(t, start(t, subject), "/sh", "ls ~/"), "built")
	left, _ := filepath.Glob(outside + "/*")
	equal(t, "the folder outside", fmt.Sprint(left), "["+outside+"/kept]")
}

func TestASideCannotReachTheCopyOfItsBuild(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	spec := newSpec(t)
	spec.Restartable, spec.Config.Build = true, "touch marker"
	subject := built(t, spec)
	copies, _ := filepath.Glob(spec.Scratch + "/*/marker")
	equal(t, "copies", len(copies), 1)
	found := run(t, subject, fmt.Sprintf("find /sigil /tmp %q -name marker || true", spec.Scratch))
	equal(t, "found", string(found.Stdout), "/sigil/src/marker\n")
}

func TestAFreshStartEndsTheLastService(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Restartable = true
		spec.Scratch = filepath.Join(spec.Scratch, strings.Repeat("too long for a socket ", 6))
		held := newLockFile(t, spec.Tree)
		spec.Config.Process.Command = detach + helper + " serve"
		subject, endpoint := up(t, spec)
		equal(t, "the lock of a live service", held.try(), error(syscall.EWOULDBLOCK))
		ask(t, endpoint, "/sh", "touch held") // so that the next service locks a new copy
		start(t, subject)
		equal(t, "the lock after a fresh start", held.try(), nil)
	})
}

func TestRunningSpeaksOfTheLastStart(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Restartable = true
		spec.Config.Process.Command = "exec " + helper + " serve"
		subject := built(t, spec)
		refused(t, subject.Running(t.Context()), "not started")
		for _, row := range []struct{ path, body, cause string }{
			{"/exit", "", "the service exited with status 1"},
			{"/sh", "kill -9 $PPID", "the service was killed by SIGKILL"},
		} {
			endpoint := start(t, subject)
			must(t, subject.Running(t.Context()))
			_, err := subject.Answering(t.Context())
			must(t, err)
			_, _ = request(endpoint, row.path, row.body)
			failure := awaitExit(t, subject)
			equal(t, "cause", failure.Cause, row.cause)
			equal(t, "output", failure.Output, "serving\n")
		}
		must(t, subject.Stop(t.Context()))
		refused(t, subject.Running(t.Context()), "not started")
	})
}

func TestAFailedStartCanBeTriedAgain(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	ready := filepath.Join(t.TempDir(), "ready")
	spec.Unconfined, spec.Restartable = true, true
	spec.Config.Process.Command = fmt.Sprintf("mkdir once && test -e %q && %s serve", ready, helper)
	subject := built(t, spec)
	_, err := subject.Start(t.Context())
	contains(t, fmt.Sprint(err), "did not start")
	refused(t, subject.Running(t.Context()), "not started")
	must(t, os.WriteFile(ready, nil, 0o600))
	start(t, subject)
}

func TestOnlyARestartableSideKeepsACopyAndStartsAgain(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.Unconfined, spec.Config.Build = true, "touch marker"
	subject, endpoint := up(t, spec)
	copies, _ := filepath.Glob(spec.Scratch + "/*/marker")
	equal(t, "copies", len(copies), 0)
	_, err := subject.Start(t.Context())
	refused(t, err, "not restartable")
	equal(t, "the first service", ask(t, endpoint, "/sh", "echo alive"), "alive")

	spec.Tree, spec.Scratch = t.TempDir(), t.TempDir()
	subject = built(t, spec)
	run(t, subject, "rm marker")
	_, err = subject.Start(t.Context())
	refused(t, err, "not restartable")
}

func TestNothingRunsBeforeABuildOrAfterStop(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.Unconfined, spec.Restartable, spec.LeaveFiles = true, true, true
	subject, err := side.New(spec)
	must(t, err)
	check := func() {
		_, err := subject.Start(t.Context())
		refused(t, err, "not built")
		_, err = subject.Run(t.Context(), side.Command{Line: "true"})
		refused(t, err, "not built")
	}
	check()
	must(t, subject.Build(t.Context()))
	must(t, subject.Stop(t.Context()))
	check()
}

func TestAServiceThatIgnoresSIGTERMIsWaitedForOnceAtMost(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Restartable = true
		spec.Config.Process.Command = "trap 'sleep 1; touch tidied; sleep 600' TERM; " + helper + " serve & wait"
		spec.LeaveFiles = true
		subject, err := side.New(spec)
		must(t, err)
		must(t, subject.Build(t.Context()))
		start(t, subject)
		if spec.Unconfined {
			start(t, subject)
		}
		must(t, subject.Stop(t.Context()))
		equal(t, "what it had time for", files(t, subject, "tidied"), "")
	})
}
