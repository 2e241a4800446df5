package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// Running is a command that has been started.
type Running struct {
	*exec.Cmd
	t testing.TB
	// Logged is its standard error.
	Logged Transcript
	stdout Transcript
}

// Transcript can be read while a process writes it.
type Transcript struct {
	mu    sync.Mutex
	text  strings.Builder
	heard func(string)
}

func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.heard != nil {
		t.heard(string(p))
	}
	return t.text.Write(p)
}

func (t *Transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Await returns the first group of a pattern, once the command has printed it.
func (r *Running) Await(pattern string) string {
	r.t.Helper()
	return r.AwaitWithin(10*time.Minute, pattern)
}

// AwaitWithin is Await with a limit of its own.
func (r *Running) AwaitWithin(limit time.Duration, pattern string) string {
	r.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		text := r.stdout.String() + r.Logged.String()
		if m := wanted.FindStringSubmatch(text); m != nil {
			return m[1]
		}
		if time.Since(began) > limit || strings.Contains(text, "sigil-ci: error:") {
			r.t.Fatalf("want %s in\n%s", pattern, text)
		}
	}
}

// Start starts the built command in the world's clone, with its Env and on its clock.
func Start(w *world.World, args ...string) *Running {
	w.T.Helper()
	if w.Ahead.Load() != 0 {
		return StartProgram(w, clockedPath(), args...)
	}
	return StartProgram(w, SigilPath(), args...)
}

// Shell runs a script as a user would type it, up to the first command that fails.
func Shell(w *world.World, script string) world.Outcome {
	w.T.Helper()
	const user = `export GIT_AUTHOR_NAME=user GIT_AUTHOR_EMAIL=user@example.com PATH="$0:$PATH"; ` +
		`export GIT_COMMITTER_NAME=user GIT_COMMITTER_EMAIL=user@example.com`
	return StartProgram(w, "bash", "-ec", user+"\n"+script, filepath.Dir(SigilPath())).Finish()
}

// StartProgram is Start for another program.
func StartProgram(w *world.World, program string, args ...string) *Running {
	w.T.Helper()
	return StartHeard(w, nil, program, args...)
}

// StartHeard tells heard of each write to standard error, as it comes.
func StartHeard(w *world.World, heard func(string), program string, args ...string) *Running {
	w.T.Helper()
	r := &Running{Cmd: exec.Command(program, args...), t: w.T}
	r.Logged.heard = heard
	r.Dir = w.Clone
	r.Stdout, r.Stderr = &r.stdout, &r.Logged
	r.Env = append(environment(w.Env), "CLOCK_AHEAD="+time.Duration(w.Ahead.Load()).String())
	if err := errors.Join(readSources(), r.Start()); err != nil {
		w.T.Fatal(err)
	}
	w.T.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

// environment is the machine's PATH, unless settings has its own, and settings.
func environment(settings map[string]string) []string {
	env := []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range settings {
		env = append(env, name+"="+value)
	}
	return env
}

// Finish waits for the command to end.
func (r *Running) Finish() world.Outcome {
	r.t.Helper()
	if err := r.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.t.Fatal(err)
	}
	return world.Outcome{T: r.t, Exit: r.ProcessState.ExitCode(), Stdout: r.stdout.String(), Stderr: r.Logged.String()}
}
