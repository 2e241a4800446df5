// Package gitrepo runs the git program on one repository. It works on objects
// alone: nothing here reads or changes a working tree, an index or a branch of
// the user's.
package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Repo is a clone or a bare repository. It is safe for concurrent use.
type Repo struct {
	// Dir is the repository's git folder, or any folder of its working tree.
	Dir string
	// Env holds NAME=value pairs added to git's environment.
	Env []string
	// Config is applied to every command through the environment, so that a
	// credential reaches neither the disk nor a command line.
	Config []Setting
	// TokenIsYoung, if set, reports whether the remote may still refuse the
	// credentials for being new. While it does, a refused command is run again.
	TokenIsYoung func() bool

	// shared is nil unless the repository comes from [Open] or [InitBare].
	shared *shared
}

// shared is what all the copies of a Repo know about it.
type shared struct {
	// own is true if the repository is not a user's.
	own bool
	// promisor is the remote of a partial clone, and online what reaches it.
	promisor string
	online   atomic.Pointer[func(context.Context) (*Repo, error)]
	// fetched spares a command from checking a commit twice.
	fetched sync.Map
}

// Setting is one git configuration value.
type Setting struct{ Key, Value string }

// Error is a git command that ran and failed.
type Error struct {
	Verb     string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Verb, cmp.Or(e.Stderr, "exit status "+strconv.Itoa(e.ExitCode)))
}

// With returns a copy of r with further settings.
func (r *Repo) With(settings ...Setting) *Repo {
	with := *r
	with.Config = slices.Concat(r.Config, settings)
	return &with
}

// WithEnv returns a copy of r with further NAME=value pairs.
func (r *Repo) WithEnv(pairs ...string) *Repo {
	with := *r
	with.Env = slices.Concat(r.Env, pairs)
	return &with
}

// fixedSettings keep hooks and housekeeping out of our commands, and end a
// transfer that has stalled.
var fixedSettings = []Setting{
	{"core.hooksPath", os.DevNull},
	{"core.fsmonitor", "false"},
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
	{"http.lowSpeedLimit", "1"},
	{"http.lowSpeedTime", "120"},
}

// withheld are variables that would point git at another repository, and the
// secrets that git has no use for.
var withheld = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
	"AGE_KEY", "SIGIL_APP_PRIVATE_KEY", "SIGIL_WEBHOOK_SECRET", "SIGIL_APP_CLIENT_SECRET", "SIGIL_DATABASE_URL",
}

// Command prepares a git command in r.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(withheld, name)
	})
	env = append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1")
	// What we create does not depend on the user's defaults, or on those of their version of git.
	env = append(env, "GIT_DEFAULT_HASH=sha1", "GIT_DEFAULT_REF_FORMAT=files")
	settings := slices.Concat(fixedSettings, r.Config)
	if r.shared == nil && isStandaloneGitFolder(r.Dir) {
		settings = append(settings, Setting{"safe.bareRepository", "all"})
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.Value))
		count++
	}
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = slices.Concat(env, []string{"GIT_CONFIG_COUNT=" + strconv.Itoa(count)}, r.Env)
	// On SIGTERM git removes its lock files; the signal goes to the group so
	// that its transport helpers end too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run returns a command's output without the final newline.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	out, err := r.RunInput(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// RunInput feeds stdin to a command and returns its exact output, even if it fails.
func (r *Repo) RunInput(ctx context.Context, stdin io.Reader, args ...string) (out []byte, err error) {
	if r, err = r.withPromisorCredentials(ctx); err != nil {
		return nil, err
	}
	if r.TokenIsYoung == nil {
		return r.runOnce(ctx, stdin, args)
	}
	var input []byte
	if stdin != nil {
		if input, err = io.ReadAll(stdin); err != nil {
			return nil, err
		}
	}
	return r.runWhileTokenIsYoung(ctx, input, args)
}

func (r *Repo) runOnce(ctx context.Context, stdin io.Reader, args []string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.Command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	return stdout.Bytes(), commandError(ctx, args[0], err, stderr.String())
}

func commandError(ctx context.Context, verb string, err error, stderr string) error {
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", verb, context.Cause(ctx))
	case exited:
		return &Error{Verb: verb, ExitCode: exit.ExitCode(), Stderr: strings.Join(strings.Fields(stderr), " ")}
	case errors.Is(err, exec.ErrNotFound):
		return hint.With(err, "install git 2.39 or later")
	}
	return fmt.Errorf("git %s: %w", verb, err)
}

// answeredNo reports whether err is git's exit status 1, which its query
// commands use for "no" as opposed to "could not tell".
func answeredNo(err error) bool {
	gitErr, ok := errors.AsType[*Error](err)
	return ok && gitErr.ExitCode == 1
}

// lines returns the input of a command that reads one item a line.
func lines(items []string) io.Reader { return strings.NewReader(strings.Join(items, "\n") + "\n") }

// splitNUL splits the output of a command run with -z.
func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
