package side

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	shell = "/bin/sh"
	// timedOut is the status of a program that ran out of time, however it then ended.
	timedOut = -1
)

func (s *processSide) Run(ctx context.Context, c Command) (Result, error) {
	if !s.built {
		return Result{}, s.isNot("built")
	}
	s.used.Store(true)
	stdout := clip.Head{Limit: MaxBytes}
	// In one tail, a write to the other stream could split a secret and so unmask it.
	outTail, errTail := newTail(s.spec.BuildEnv.Secrets), newTail(s.spec.BuildEnv.Secrets)
	program := s.command([]string{shell, "-ec", c.Line}, false)
	if c.Service != nil {
		origin, shut, err := openOutlet(ctx, &program, *c.Service)
		if err != nil {
			return Result{}, fmt.Errorf("let a command reach the %s side: %w", s.spec.Name, err)
		}
		defer shut()
		program.Env = append(program.Env, serviceVariable+"="+origin)
	}
	program.Env = s.withProbe(override(append(program.Env, s.spec.Revision.env()...), c.Env))
	program.Stdout = io.MultiWriter(&stdout, outTail)
	exit, err := s.runToEnd(ctx, program, cmp.Or(c.Timeout, s.spec.Config.BuildTimeout), errTail)
	if err == nil {
		err = s.collect(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	return Result{
		Status: exit.Status, TimedOut: exit.Status == timedOut, OutOfMemory: exit.OutOfMemory,
		Stdout: stdout.Data, Truncated: stdout.Truncated, Output: outTail.String() + errTail.String(), Errors: errTail.String(),
		Root: program.Dir,
	}, nil
}

// runToEnd returns once nothing of the program runs.
func (s *processSide) runToEnd(ctx context.Context, c sandbox.Command, timeout time.Duration, output *tail) (sandbox.Exit, error) {
	c.Output = output
	program, err := sandbox.Start(c)
	if err != nil {
		return sandbox.Exit{}, err
	}
	defer s.stopProgram(ctx, program)
	select {
	case <-program.Done():
		return s.wait(program, output)
	case <-time.After(timeout):
		return sandbox.Exit{Status: timedOut}, nil
	case <-ctx.Done():
		return sandbox.Exit{}, ctx.Err()
	}
}

func (s *processSide) serviceCommand(listener *os.File, outlets []sandbox.Outlet) sandbox.Command {
	process := s.spec.Config.Process
	env := map[string]string{"PORT": strconv.Itoa(s.address.port)}
	maps.Copy(env, s.stubs.variables)
	var uses []string
	for name, value := range env {
		uses = append(uses, "${"+name+"}", value)
	}
	expand := strings.NewReplacer(uses...).Replace

	args := []string{shell, "-c", expand(strings.TrimSpace(process.Command))}
	if len(process.Args) > 0 {
		args[2] += ` "$@"`
		args = append(args, "sh")
		for _, arg := range process.Args {
			args = append(args, expand(arg))
		}
	}
	for name, value := range process.Env {
		env[name] = expand(value)
	}

	c := s.command(args, s.spec.Config.Network == config.NetworkHost)
	c.Dir = filepath.Join(c.Dir, string(process.WorkingDir))
	c.Env = s.withProbe(override(c.Env, env))
	c.Port, c.Listener = s.address.port, listener
	if s.confined {
		c.Confinement.Outlets = outlets
	}
	if s.slowToStop || s.confined && !c.Confinement.Network {
		c.Grace = briefGrace
	}
	return c
}

// command holds what all of a side's programs have in common.
func (s *processSide) command(args []string, network bool) sandbox.Command {
	c := sandbox.Command{Executable: s.spec.Executable, Args: args, Dir: s.spec.Tree, Output: s.output, Grace: stopGrace}
	c.Memory = s.memoryBudget()
	home, temp := s.home, s.temp
	if s.confined {
		c.Confinement = &sandbox.Confinement{View: s.view, Tree: s.spec.Tree, Home: s.home, Network: network}
		c.Dir, home, temp = sandbox.TreePath, sandbox.HomePath, sandbox.TempPath
	}
	// Python holds back what it prints to a pipe, which would lose the clue to a time-out.
	c.Env = append(s.view.Env(), "HOME="+home, "TMPDIR="+temp, "USER="+sandbox.User, "LANG=C.UTF-8", "PYTHONUNBUFFERED=1")
	return c
}

func override(env []string, values map[string]string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := values[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}
