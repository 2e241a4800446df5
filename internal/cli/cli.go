// Package cli is the command line: flags, wiring and exit codes. Start at [Main].
// Results go to standard output, and progress and errors to standard error.
//
// A command is a function of the parts that it needs: the environment that it reads, the console
// that it prints to, and the wiring that opens a workspace, a judge, a gate or GitHub for it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
)

// Process is what one run of the command gets from outside.
type Process struct {
	Args           []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	LookupEnv      func(name string) (string, bool)
	Now            func() time.Time
}

// environment is the folder, the variables and the clock of a run.
type environment struct {
	dir    string
	lookup func(name string) (string, bool)
	now    func() time.Time
}

func (e environment) get(name string) string {
	value, _ := e.lookup(name)
	return value
}

// path resolves a path that the user typed.
func (e environment) path(typed string) string {
	if typed == "" || filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(e.dir, typed)
}

// inActions is true on a hosted runner, which holds the job's secrets and has somebody else's code checked out.
func (e environment) inActions() bool { return e.get("GITHUB_ACTIONS") == "true" }

// Main runs the command in this process's own surroundings and returns its exit code.
func Main(args []string) int {
	if exit, ran := runner.RunIfAsked(args); ran {
		return exit
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// With SIGPIPE caught, a reader that goes away cannot end the run before its teardown.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return Run(ctx, Process{
		Args: args, Dir: ".", Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, LookupEnv: os.LookupEnv, Now: time.Now,
	})
}

// Run runs the command and returns its exit code.
func Run(ctx context.Context, p Process) (exit int) {
	env := environment{dir: p.Dir, lookup: p.LookupEnv, now: p.Now}
	out := &console{stdin: p.Stdin, stdout: p.Stdout, stderr: p.Stderr, env: env}
	open := &wiring{env: env, out: out}
	defer open.background.Wait()
	// A panic on this goroutine can end as an error does. Package crash sees to all others.
	defer func() {
		if cause := recover(); cause != nil {
			const next = "this is a bug in sigil-ci; please report it with the trace below"
			out.printError(hint.With(fmt.Errorf("internal error: %v", cause), next))
			fmt.Fprint(p.Stderr, string(debug.Stack()))
			exit = exitError
		}
	}()
	root := rootCommand(env, out, open)
	root.SetArgs(withImpliedCI(p.Args))
	if err := root.ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
			err = errors.New("interrupted")
		}
		out.printError(err)
		return exitError
	}
	return out.exit
}

// withImpliedCI makes `sigil-ci owner/repo#42` short for `sigil-ci ci owner/repo#42`.
func withImpliedCI(args []string) []string {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.ContainsAny(args[0], "/#") {
		return append([]string{"ci"}, args...)
	}
	return args
}
