package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Must is for set-up that has no reason to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WriteFiles writes a tree below dir. A file that starts with #! is executable.
func WriteFiles(t testing.TB, dir string, tree Files) {
	t.Helper()
	for name, content := range tree {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), map[bool]os.FileMode{true: 0o755, false: 0o644}[strings.HasPrefix(content, "#!")])); err != nil {
			t.Fatal(err)
		}
	}
}

// ReadFile returns the text at the joined path.
func ReadFile(path ...string) string { return string(Must(os.ReadFile(filepath.Join(path...)))) }

// GlobIn returns the paths below dir that match.
func GlobIn(dir, pattern string) []string { return Must(filepath.Glob(filepath.Join(dir, pattern))) }

// FreePort returns one that was free a moment ago.
func FreePort() string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// ProjectRoot is the checkout, as seen from a suite's folder, where Go runs its tests.
var ProjectRoot = Must(filepath.Abs("../../../.."))

// RunProgram runs another program, which must succeed, with env besides PATH.
func RunProgram(t testing.TB, dir string, env Files, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv[0], err, out)
	}
	return string(out)
}

// PathWithOnly returns a PATH on which only the given programs are found.
func PathWithOnly(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		if err := os.Symlink(Must(exec.LookPath(name)), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// WaitFor polls until something has happened.
func WaitFor(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("this never happened: %s", what)
		}
	}
}

// Eventually waits until a reading is as wanted.
func Eventually(t testing.TB, within time.Duration, want string, read func() string) {
	t.Helper()
	for deadline := time.Now().Add(within); ; time.Sleep(150 * time.Millisecond) {
		if got := read(); got == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}
