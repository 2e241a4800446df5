package side_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func TestRunSaysHowACommandEnded(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Config.Build = `echo "$TOKEN" >saved`
		spec.BuildEnv = config.ResolvedEnv{Values: map[string]string{"TOKEN": "dummy-value"}, Secrets: []string{"dummy-value"}}
		subject := built(t, spec)
		where, err := subject.Run(t.Context(), side.Command{Line: "pwd"})
		must(t, err)
		root := strings.TrimSpace(string(where.Stdout))
		for name, row := range map[string]struct {
			line                   string
			status                 int
			stdout, output, errors string
		}{
			"the streams are apart":   {"echo err >&2; echo out", 0, "out\n", "out\nerr\n", "err\n"},
			"an early line fails":     {"(exit 4)\necho late", 4, "", "", ""},
			"it is killed":            {"kill -9 $$", 137, "", "", ""},
			"it has its variables":    {"echo $EXTRA $LANG ${TOKEN-withheld}", 0, "a b C withheld\n", "a b C withheld\n", ""},
			"only output is masked":   {"cat saved; cat saved >&2", 0, "dummy-value\n", "***\n***\n", "***\n"},
			"a split secret is found": {"printf dummy-; printf x >&2; printf value", 0, "dummy-value", "***x", "x"},
		} {
			result, err := subject.Run(t.Context(), side.Command{Line: row.line, Env: map[string]string{"EXTRA": "a b", "LANG": "C"}})
			must(t, err)
			want := side.Result{Status: row.status, Stdout: []byte(row.stdout), Output: row.output, Errors: row.errors, Root: root}
			equal(t, name, fmt.Sprintf("%+v", result), fmt.Sprintf("%+v", want))
		}
		equal(t, "the side's own output", subject.Output(), "")
	})
}

func TestACommandThatTimesOutHasNotPassed(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		slow := side.Command{Line: "trap 'exit 0' TERM; sleep 600 & wait", Timeout: 300 * time.Millisecond}
		result, err := built(t, spec).Run(t.Context(), slow)
		must(t, err)
		equal(t, "timed out", result.TimedOut, true)
		equal(t, "status", result.Status, -1)
	})
}

func TestStandardOutputIsBounded(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.Unconfined = true
	result := run(t, built(t, spec), fmt.Sprintf("printf first; head -c %d /dev/zero; printf last", side.MaxBytes))
	equal(t, "status", result.Status, 0)
	equal(t, "truncated", result.Truncated, true)
	equal(t, "kept", len(result.Stdout), side.MaxBytes)
	equal(t, "the start", string(result.Stdout[:5]), "first")
	equal(t, "the output is a short tail", strings.HasSuffix(result.Output, "last") && len(result.Output) < 1<<15, true)
}

func TestACommandHasNoNetworkEvenIfTheServiceDoes(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	spec := newSpec(t)
	spec.Config.Network, spec.Config.Build = config.NetworkHost, fmt.Sprintf("%s dial tcp %s", helper, listener.Addr())
	spec.Config.BuildNetwork = config.BuildNetworkHost
	equal(t, "the dial that the build made", run(t, built(t, spec), spec.Config.Build).Status, 1)
}

func TestACommandLeavesNoProcess(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		held := newLockFile(t, spec.Tree)
		subject := built(t, spec)
		contains(t, run(t, subject, detach+"rm locked").Output, "detached")
		equal(t, "the lock after the command", held.try(), nil)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := subject.Run(ctx, side.Command{Line: detach + "sleep 600"})
			ended <- err
		}()
		eventually(t, "the detached process", func() bool { return files(t, subject, "locked") != "" })
		cancel()
		equal(t, "error", <-ended, context.Canceled)
		equal(t, "the lock after a cancelled command", held.try(), nil)
	})
}

func TestFilesReturnsOnlyOrdinaryFilesOfTheTree(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.Unconfined = true
	secret := write(t, t.TempDir(), "secret.xml", "dummy")
	subject := built(t, spec)
	equal(t, "status", run(t, subject, fmt.Sprintf(`mkdir -p out/deep out/folder.xml; echo a >out/a.xml; echo b >out/deep/b.xml
		echo c >out/c.txt; mkfifo pipe out/pipe.xml; ln -s /dev/zero out/zero.xml; ln -s .. out/loop
		ln -s %q out/link.xml; ln -s %q away`, secret, filepath.Dir(secret))).Status, 0)
	for glob, want := range map[string]string{
		"out/a.xml":       "out/a.xml=a",
		"./out/*.xml":     "out/a.xml=a",
		"**/*.xml":        "out/a.xml=a out/deep/b.xml=b",
		"out/*.{xml,txt}": "out/a.xml=a out/c.txt=c",
		"out/link.xml":    "",
		"pipe":            "",
		"pipe/*":          "",
		"absent/*":        "",
	} {
		equal(t, glob, files(t, subject, glob), want)
	}
	for glob, want := range map[string]string{"away/*": "escapes", "../*/*.xml": "escapes", secret: "escapes", "out/[": "pattern"} {
		_, err := subject.Files(t.Context(), glob)
		refused(t, err, want)
	}
}

func TestFilesAreBoundedInTotal(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	write(t, spec.Tree, "a", strings.Repeat("a", 100))
	must(t, os.Truncate(write(t, spec.Tree, "b", ""), side.MaxBytes-50))
	_, err := built(t, spec).Files(t.Context(), "*")
	equal(t, "too large", errors.Is(err, side.ErrTooLarge), true)
}
