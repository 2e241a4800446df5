package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/cli"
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
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		text := r.stdout.String() + r.Logged.String()
		if m := wanted.FindStringSubmatch(text); m != nil {
			return m[1]
		}
		if time.Now().After(deadline) || strings.Contains(text, "sigil-ci: error:") {
			r.t.Fatalf("want %s in\n%s", pattern, text)
		}
	}
}

// Start starts the built command in the clone, with w.Env and on the world's clock.
func (w *World) Start(args ...string) *Running {
	w.T.Helper()
	if w.clockAhead() != 0 {
		return w.StartProgram(clockedPath, args...)
	}
	return w.StartProgram(SigilPath, args...)
}

// Shell runs a script as a user would type it, up to the first command that fails.
func (w *World) Shell(script string) Outcome {
	w.T.Helper()
	const user = `export GIT_AUTHOR_NAME=user GIT_AUTHOR_EMAIL=user@example.com GIT_COMMITTER_NAME=user GIT_COMMITTER_EMAIL=user@example.com PATH="$0:$PATH"`
	return w.StartProgram("bash", "-ec", user+"\n"+script, filepath.Dir(SigilPath)).Finish()
}

// StartProgram is Start for another program.
func (w *World) StartProgram(program string, args ...string) *Running {
	w.T.Helper()
	return w.StartHeard(nil, program, args...)
}

// StartHeard tells heard of each write to standard error, as it comes.
func (w *World) StartHeard(heard func(string), program string, args ...string) *Running {
	w.T.Helper()
	r := &Running{Cmd: exec.Command(program, args...), t: w.T}
	r.Logged.heard = heard
	r.Dir, r.Stdout, r.Stderr, r.Env = w.Clone, &r.stdout, &r.Logged, []string{"PATH=" + os.Getenv("PATH"), "CLOCK_AHEAD=" + w.clockAhead().String()}
	for name, value := range w.Env {
		r.Env = append(r.Env, name+"="+value)
	}
	if err := r.Start(); err != nil {
		w.T.Fatal(err)
	}
	w.T.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

// Finish waits for the command to end.
func (r *Running) Finish() Outcome {
	r.t.Helper()
	if err := r.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.t.Fatal(err)
	}
	return Outcome{r.t, r.ProcessState.ExitCode(), r.stdout.String(), r.Logged.String()}
}

// Run runs the built command.
func (w *World) Run(args ...string) Outcome {
	w.T.Helper()
	return w.Start(args...).Finish()
}

// InProcess runs the command inside the test, on the world's clock and under the race detector.
func (w *World) InProcess(args ...string) Outcome {
	var stdout, stderr bytes.Buffer
	exit := cli.Run(w.T.Context(), cli.Process{Args: args, Dir: w.Clone, Stdout: &stdout, Stderr: &stderr, Now: w.now, LookupEnv: func(name string) (string, bool) {
		value, ok := w.Env[name]
		return value, ok
	}})
	return Outcome{w.T, exit, stdout.String(), stderr.String()}
}

// CI judges the pull request, with JSON output.
func (p *Pull) CI(flags ...string) Outcome {
	p.T.Helper()
	return p.Run(append([]string{"ci", p.Name(), "--format", "json"}, flags...)...)
}

// WantNothingLeft checks that no temporary file or process of the world's commands remains.
func (w *World) WantNothingLeft() {
	w.T.Helper()
	for _, entry := range Must(os.ReadDir(w.Tmp)) {
		w.T.Errorf("%s was left in the temporary folder", entry.Name())
	}
	for _, process := range w.Processes() {
		w.T.Errorf("a process was left: %s", process)
	}
}

// Processes lists, on Linux, those that work in the world's temporary folder or have a mount from it.
func (w *World) Processes() (found []string) {
	for _, dir := range Must(filepath.Glob("/proc/[0-9]*")) {
		mounts, _ := os.ReadFile(dir + "/mountinfo")
		cwd, _ := os.Readlink(dir + "/cwd")
		line, _ := os.ReadFile(dir + "/cmdline")
		if name := filepath.Base(filepath.Dir(w.Tmp)) + "/tmp"; strings.Contains(string(mounts)+cwd+string(line), name) {
			found = append(found, string(line))
		}
	}
	return found
}

// UseGoSettings lets the world's commands run Go as this machine does.
func (w *World) UseGoSettings(names ...string) {
	values := strings.Split(string(Must(exec.Command("go", append([]string{"env"}, names...)...).Output())), "\n")
	for i, name := range names {
		w.Env[name] = values[i]
	}
	for _, name := range []string{"SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY"} {
		if value, set := os.LookupEnv(name); set {
			w.Env[name] = value
		}
	}
}
