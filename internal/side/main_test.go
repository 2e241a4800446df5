package side_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

const patience = 2 * time.Minute

// helper is this test program, as a side's shell lines name it. See TestMain.
const helper = "deploy-test-helper"

// TestMain lets the test program stand in for the supervisor, a service and a network probe.
func TestMain(m *testing.M) {
	switch role := append(os.Args, "")[1]; role {
	case "serve":
		serve()
	case "dial":
		if _, err := net.Dial(os.Args[2], os.Args[3]); err != nil {
			os.Exit(1)
		}
	case "hold":
		hold(os.Args[2])
	case "get":
		response, err := http.Get(os.Args[2])
		if err != nil {
			os.Exit(1)
		}
		_, _ = io.Copy(os.Stdout, response.Body)
		_ = response.Body.Close()
	default:
		os.Exit(runWithHelperOnPath(m))
	}
}

func runWithHelperOnPath(m *testing.M) int {
	dir, err := os.MkdirTemp("", "helper")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	if err = errors.Join(err, os.Symlink(self, filepath.Join(dir, helper)), os.Setenv("PATH", dir+":"+os.Getenv("PATH"))); err != nil {
		panic(err)
	}
	return m.Run()
}

// hold keeps so many MiB until it is ended.
func hold(mebibytes string) {
	count, _ := strconv.Atoi(mebibytes)
	held := bytes.Repeat([]byte{1}, count<<20)
	time.Sleep(patience)
	runtime.KeepAlive(held)
}

// serve answers /sh with the output of the shell line in the request's body.
func serve() {
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { os.Exit(1) })
	http.Handle("/moved", http.RedirectHandler("/health", http.StatusFound))
	http.HandleFunc("/args", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%q", os.Args[2:]) })
	http.HandleFunc("/print", func(_ http.ResponseWriter, r *http.Request) { fmt.Println(r.URL.RawQuery) })
	http.HandleFunc("/sh", func(w http.ResponseWriter, r *http.Request) {
		line, _ := io.ReadAll(r.Body)
		output, _ := exec.Command("/bin/sh", "-c", string(line)).CombinedOutput()
		_, _ = w.Write(output)
	})
	fmt.Println("serving")
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

func needSandbox(t *testing.T) {
	t.Helper()
	if err := sandbox.Probe(t.Context()); err != nil {
		need.Skip(t, err.Error())
	}
}

// bothWays runs a test with and without the sandbox.
func bothWays(t *testing.T, test func(*testing.T, side.Spec)) {
	t.Run("confined", func(t *testing.T) {
		t.Parallel()
		needSandbox(t)
		test(t, newSpec(t))
	})
	t.Run("unconfined", func(t *testing.T) {
		t.Parallel()
		spec := newSpec(t)
		spec.Unconfined = true
		test(t, spec)
	})
}

func newSpec(t *testing.T) side.Spec {
	t.Helper()
	const deploy = "[deploy]\nbackend = 'process'\nhealth_check = '/health'\nhealth_timeout = 120\nprocess.command = '%s serve'"
	c, err := config.Parse(fmt.Appendf(nil, deploy, helper))
	must(t, err)
	return side.Spec{Config: *c.Deploy, Name: "baseline", Tree: t.TempDir(), Scratch: t.TempDir()}
}

// newSide makes a side that must leave its folders empty.
func newSide(t *testing.T, spec side.Spec) side.Side {
	t.Helper()
	subject, err := side.New(spec)
	must(t, err)
	t.Cleanup(func() {
		must(t, subject.Stop(t.Context()))
		for _, dir := range []string{spec.Tree, spec.Scratch} {
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		}
	})
	return subject
}

func up(t *testing.T, spec side.Spec) (side.Side, side.Endpoint) {
	t.Helper()
	subject := newSide(t, spec)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the service must outlive the context of its start
	endpoint, err := bringUp(ctx, subject)
	if err != nil {
		t.Fatalf("%v\n%s", err, subject.Output())
	}
	return subject, endpoint
}

func bringUp(ctx context.Context, subject side.Side) (side.Endpoint, error) {
	if err := subject.Build(ctx); err != nil {
		return side.Endpoint{}, err
	}
	return subject.Start(ctx)
}

func request(endpoint side.Endpoint, path, body string) (string, error) {
	transport := &http.Transport{DisableKeepAlives: true}
	if endpoint.Socket != "" {
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", endpoint.Socket) }
	}
	client := &http.Client{Transport: transport, Timeout: patience}
	response, err := client.Post(endpoint.Origin+path, "text/plain", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(reply)), err
}

func ask(t *testing.T, endpoint side.Endpoint, path, body string) string {
	t.Helper()
	reply, err := request(endpoint, path, body)
	must(t, err)
	return reply
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func built(t *testing.T, spec side.Spec) side.Side {
	t.Helper()
	subject := newSide(t, spec)
	must(t, subject.Build(t.Context()))
	return subject
}

func run(t *testing.T, subject side.Side, line string) side.Result {
	t.Helper()
	result, err := subject.Run(t.Context(), side.Command{Line: line})
	must(t, err)
	return result
}

// files returns the matches of a glob as "name=content" words.
func files(t *testing.T, subject side.Side, glob string) string {
	t.Helper()
	found, err := subject.Files(t.Context(), glob)
	must(t, err)
	var words []string
	for _, name := range slices.Sorted(maps.Keys(found)) {
		words = append(words, name+"="+strings.TrimSpace(string(found[name])))
	}
	return strings.Join(words, " ")
}

func start(t *testing.T, subject side.Side) side.Endpoint {
	t.Helper()
	endpoint, err := subject.Start(t.Context())
	if err != nil {
		t.Fatalf("%v\n%s", err, subject.Output())
	}
	return endpoint
}

// awaitExit returns what Running says once it has noticed the service's exit.
func awaitExit(t *testing.T, subject side.Side) *side.Failure {
	t.Helper()
	eventually(t, "the exit", func() bool { return subject.Running(t.Context()) != nil })
	err := subject.Running(t.Context())
	failure, own := errors.AsType[*side.Failure](err)
	if !own {
		t.Fatalf("got %v, want a Failure", err)
	}
	equal(t, "stage", failure.Stage, side.StageRun)
	return failure
}

// refused checks for an error that blames nobody's code.
func refused(t *testing.T, err error, want string) {
	t.Helper()
	if _, own := errors.AsType[*side.Failure](err); own || err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error of the gate's own with %q", err, want)
	}
}

// A lockFile is what the process that detach starts holds for as long as it lives.
type lockFile struct{ file *os.File }

// detach starts a process that leaves the session and ignores SIGTERM.
const detach = `trap '' TERM; setsid flock held sh -c 'touch locked; sleep 600' >/dev/null 2>&1 &
	until [ -e locked ]; do sleep 0.01; done; trap - TERM; echo detached; `

func newLockFile(t *testing.T, tree string) lockFile {
	t.Helper()
	if runtime.GOOS != "linux" {
		need.Skip(t, "only Linux can follow detached processes")
	}
	need.Program(t, "flock")
	file, err := os.Open(write(t, tree, "held", ""))
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return lockFile{file}
}

// try returns nil if nobody holds the lock.
func (l lockFile) try() error {
	if err := syscall.Flock(int(l.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return err
	}
	return syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN)
}
