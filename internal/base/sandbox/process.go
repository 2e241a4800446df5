// Package sandbox runs untrusted programs under bubblewrap.
//
// Survey works out which parts of the machine a program may read, and Start runs
// it there. Each program has a supervisor, which is this executable again (see
// [Subcommand]): it is the sandbox's first process, carries connections in, and ends the
// whole process tree when the program exits, is stopped, or loses the gate.
package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// Subcommand is the first argument with which the executable is run as a supervisor.
const Subcommand = "__sandbox"

// Command is a program to run.
type Command struct {
	// Executable is a program that imports this package.
	Executable string
	// Args starts with the program's absolute path.
	Args []string
	Dir  string
	// Env is the program's whole environment. No other process is given it.
	Env []string
	// Output receives standard error, and standard output too unless Stdout is set.
	Output, Stdout io.Writer
	// Confinement confines the program. If nil, it is only supervised.
	Confinement *Confinement
	// Port, if set, is the loopback port on which the program will listen.
	Port int
	// Listener, if set, is a listening socket whose connections are carried to Port. Start closes it:
	// with only the sandbox holding the socket, a dead program refuses connections.
	Listener *os.File
	// Grace is the time between SIGTERM and SIGKILL when it is stopped.
	Grace time.Duration
	// Memory, if set, bounds what the program and all that it starts may hold.
	Memory *Budget
}

// Exit is how the program itself ended, as opposed to the sandbox around it.
type Exit struct {
	// How reads as a predicate: "exited with status 1".
	How string
	// Status is as a shell would give it: 128 plus the number of a signal that killed the program.
	Status int
	// OutOfMemory is true if it was killed for passing Command.Memory.
	OutOfMemory bool `json:"-"`
}

// Process is a started program.
type Process struct {
	supervisor *exec.Cmd
	confined   bool
	// control carries the plan. Its closing, even by the gate's death, is the order to stop.
	control   *os.File
	output    *outputPipe
	listening chan string
	done      chan struct{}
	// exit stays nil if the sandbox fails.
	exit *Exit
	// overLimit is set just before the program is killed for its memory.
	overLimit atomic.Pointer[Exit]
	peak      atomic.Uint64
	// running is true once the program has started, before which a sandbox may still show the machine's own folders.
	running atomic.Bool
}

// Start runs a program. The caller must Stop it, unless it is Done.
func Start(c Command) (*Process, error) {
	var theirs childFiles
	defer theirs.close()
	control, events, err := theirs.connect()
	if c.Listener != nil {
		theirs = append(theirs, c.Listener)
	}
	if err != nil {
		return nil, err
	}
	p := &Process{confined: c.Confinement != nil, control: control, listening: make(chan string, 1), done: make(chan struct{})}
	if err := p.start(c, &theirs, events); err != nil {
		return nil, errors.Join(fmt.Errorf("start the sandbox: %w", err), control.Close(), events.Close())
	}
	message := plan{Args: c.Args, Dir: c.Dir, Env: c.Env, Port: c.Port, Forward: c.Listener != nil, Grace: c.Grace}
	if p.confined {
		for _, outlet := range c.Confinement.Outlets {
			message.Outlets = append(message.Outlets, outlet.Port)
		}
	}
	// If this write is lost, the supervisor is gone, which run reports.
	go func() { _ = json.NewEncoder(control).Encode(message) }()
	go p.watchMemory(c.Memory)
	return p, nil
}

func (p *Process) start(c Command, theirs *childFiles, events *os.File) (err error) {
	var output *os.File
	if p.output, output, err = newOutputPipe(c.Output); err != nil {
		return err
	}
	defer output.Close()
	go p.output.carry()
	if p.supervisor, err = supervisorCommand(c, theirs, output); err != nil {
		return err
	}
	started := make(chan error)
	go p.run(started, events)
	return <-started
}

func supervisorCommand(c Command, theirs *childFiles, output io.Writer) (*exec.Cmd, error) {
	argv := []string{c.Executable, Subcommand}
	if c.Confinement != nil {
		var err error
		if argv, err = c.Confinement.commandLine(theirs); err != nil {
			return nil, err
		}
		argv = append(argv, "--ro-bind", c.Executable, supervisorPath, "--remount-ro", "/", "--", supervisorPath, Subcommand)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{}
	cmd.Stdout, cmd.Stderr = cmp.Or(c.Stdout, output), output
	cmd.ExtraFiles = *theirs
	cmd.WaitDelay = outputDelay
	// Ctrl-C must reach the gate alone, or the program's death would look like its own fault.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

func (p *Process) run(started chan<- error, events *os.File) {
	// bubblewrap dies with the thread that started it, so that thread must be kept.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.supervisor.Start()
	started <- err
	if err != nil {
		return
	}
	defer close(p.done)

	var group int
	for decoder := json.NewDecoder(events); ; {
		var e event
		if decoder.Decode(&e) != nil {
			break
		}
		switch {
		case e.Group != 0:
			group = e.Group
			p.running.Store(true)
		case e.Listening != "":
			select {
			case p.listening <- e.Listening:
			default:
			}
		case e.End != nil:
			p.exit = e.End
		}
	}
	if p.exit == nil && !p.confined && group > 1 {
		_ = syscall.Kill(-group, syscall.SIGKILL) // the supervisor was killed before it could
	}
	_, _ = p.control.Close(), events.Close()
	_ = p.supervisor.Wait()
	p.output.finish()
	p.exit = cmp.Or(p.exit, p.overLimit.Load())
}

// Flush returns once Command.Output has all that the program has printed so far. On a busy machine, that can lag behind its replies.
func (p *Process) Flush() { p.output.flush() }

// Listening yields the address of Command.Port once it accepts connections.
func (p *Process) Listening() <-chan string { return p.listening }

// Supervisor returns the id of a process that shares a listening program's network, or 0 if it cannot be found.
func (p *Process) Supervisor() int {
	pid := p.supervisor.Process.Pid
	if !p.confined {
		return pid
	}
	// bubblewrap stays outside, and the supervisor is its only child.
	if inside := children(pid); len(inside) == 1 {
		return inside[0]
	}
	return 0
}

// Done is closed when the program and all that it started have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether Done is closed.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits until Done. An error means that the sandbox failed.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	if p.exit == nil {
		return Exit{}, fmt.Errorf("the sandbox ended before its program did (%s)", p.supervisor.ProcessState)
	}
	return *p.exit, nil
}

// Stop ends the program and waits until Done. When ctx ends, it stops waiting
// for the supervisor and kills it.
func (p *Process) Stop(ctx context.Context) {
	_ = p.control.Close()
	select {
	case <-p.done:
	case <-ctx.Done():
		_ = p.supervisor.Process.Kill()
		<-p.done
	}
}
