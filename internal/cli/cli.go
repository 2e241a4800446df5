// Package cli is the command line: flags, wiring and exit codes. Start at [Main].
// Results go to standard output, and progress and errors to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
)

// The exit codes. A command that is not about a decision uses the first three
// for pass, fail and incomplete.
const (
	exitAllow  = 0
	exitReview = 1
	exitBlock  = 2
	exitError  = 3

	exitPass, exitFail, exitIncomplete = exitAllow, exitReview, exitBlock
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

// invocation is one run, and the exit code that it has come to.
type invocation struct {
	Process
	exit    int
	printed bool
	chores  sync.WaitGroup
}

// Main runs the command in this process's own surroundings and returns its exit code.
func Main(args []string) int {
	if exit, ran := runner.RunIfAsked(args); ran {
		return exit
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// With SIGPIPE caught, a reader that goes away cannot end the run before its teardown.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return Run(ctx, Process{Args: args, Dir: ".", Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, LookupEnv: os.LookupEnv, Now: time.Now})
}

// Run runs the command and returns its exit code.
func Run(ctx context.Context, p Process) (exit int) {
	in := &invocation{Process: p}
	defer in.chores.Wait()
	// A panic on this goroutine can end as an error does. Package crash sees to all others.
	defer func() {
		if cause := recover(); cause != nil {
			in.printError(hint.With(fmt.Errorf("internal error: %v", cause), "this is a bug in sigil-ci; please report it with the trace below"))
			fmt.Fprint(p.Stderr, string(debug.Stack()))
			exit = exitError
		}
	}()
	root := in.rootCommand()
	root.SetArgs(withImpliedCI(p.Args))
	if err := root.ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
			err = errors.New("interrupted")
		}
		in.printError(err)
		return exitError
	}
	return in.exit
}

// withImpliedCI makes `sigil-ci owner/repo#42` short for `sigil-ci ci owner/repo#42`.
func withImpliedCI(args []string) []string {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.ContainsAny(args[0], "/#") {
		return append([]string{"ci"}, args...)
	}
	return args
}

func (in *invocation) printError(err error) {
	in.newBar().clear()
	seen := map[string]bool{}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		if line = report.InertLine(line); line != "" && !seen[line] {
			seen[line] = true
			fmt.Fprintln(in.Stderr, "sigil-ci: error:", line)
		}
	}
	if next := hint.Of(err); next != "" {
		fmt.Fprintln(in.Stderr, "sigil-ci: hint:", report.InertLine(next))
	}
}

func (in *invocation) progress(line string) {
	in.newBar().clear()
	fmt.Fprintln(in.Stderr, "sigil-ci:", report.InertLine(line))
}

func (in *invocation) getenv(name string) string {
	value, _ := in.LookupEnv(name)
	return value
}

// conclude makes the exit code at least as strict as a verdict.
func (in *invocation) conclude(v decide.Verdict) {
	switch v {
	case decide.Allow:
	case decide.Block:
		in.exit = max(in.exit, exitBlock)
	default:
		in.exit = max(in.exit, exitReview)
	}
}
