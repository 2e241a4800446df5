package world

import (
	"errors"
	"fmt"
	"net"
	"os"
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
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), modeOf(content))); err != nil {
			t.Fatal(err)
		}
	}
}

func modeOf(content string) os.FileMode {
	if strings.HasPrefix(content, "#!") {
		return 0o755
	}
	return 0o644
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

// ProjectRoot is the checkout. It is found at start-up, before a test can change the working folder.
var ProjectRoot = findRoot()

func findRoot() string {
	dir := Must(os.Getwd())
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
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
