package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Any program that imports this package can be the supervisor. Starting here
// spares it the set-up of the gate's other libraries, which takes longer than its own.
func init() {
	if len(os.Args) > 1 && os.Args[1] == Subcommand {
		os.Exit(supervisorMain(os.Args[2:]))
	}
}

func supervisorMain(args []string) int {
	if len(args) > 0 || !isPipe(controlFD) || !isPipe(eventsFD) {
		fmt.Fprintf(os.Stderr, "sigil-ci: error: %s is run by the gate itself, not by hand\n", Subcommand)
		return 3
	}
	if err := supervise(os.NewFile(controlFD, "control"), os.NewFile(eventsFD, "events")); err != nil {
		fmt.Fprintf(os.Stderr, "sigil-ci: error: supervise the program: %v\n", err)
		return 3
	}
	return 0
}

func isPipe(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO
}

func supervise(control, events *os.File) error {
	var p plan
	if err := json.NewDecoder(control).Decode(&p); err != nil {
		return err
	}
	stop := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, control)
		close(stop)
	}()
	// Two goroutines may send at once: each event is one write, which a File does whole.
	send := func(e event) {
		_ = json.NewEncoder(events).Encode(e) // a gate that is gone has closed the control pipe too
	}

	// Caught rather than ignored, so that the program starts with the defaults.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE)
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	runtime.LockOSThread() // some of what harden does holds for one thread and its children
	if err := harden(); err != nil {
		return err
	}
	if p.Forward {
		socket := os.NewFile(listenerFD, "listener")
		listener, err := net.FileListener(socket)
		if err = errors.Join(err, socket.Close()); err != nil {
			return err
		}
		go Forward(listener, p.Port)
	}
	for _, port := range p.Outlets {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return err
		}
		go Carry(listener, func() (net.Conn, error) { return net.Dial("unix", outletPath(port)) })
	}
	if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
		send(event{End: &Exit{How: "has no working folder to start in", Status: 126}})
		return nil
	}
	pid, err := syscall.ForkExec(p.Args[0], p.Args, &syscall.ProcAttr{
		Dir: p.Dir, Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return fmt.Errorf("run %s: %w", p.Args[0], err)
	}
	send(event{Group: pid})
	if p.Port != 0 {
		go func() { send(event{Listening: AwaitPort(p.Port)}) }()
	}
	status := awaitExit(pid, exits, stop, p.Grace)
	killDescendants(pid)
	send(event{End: describeExit(status)})
	return nil
}

// awaitExit reaps orphans until the program itself ends.
func awaitExit(pid int, exits <-chan os.Signal, stop <-chan struct{}, grace time.Duration) unix.WaitStatus {
	var overdue <-chan time.Time
	for {
		var status unix.WaitStatus
		reaped, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if reaped == pid {
			return status
		}
		if reaped > 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		select {
		case <-exits:
		case <-stop:
			_ = unix.Kill(-pid, unix.SIGTERM)
			stop, overdue = nil, time.After(grace)
		case <-overdue:
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}

// killDescendants ends what the program left behind. In a sandbox the kernel
// does that when the supervisor exits.
func killDescendants(group int) {
	if os.Getpid() == 1 {
		return
	}
	_ = unix.Kill(-group, unix.SIGKILL)
	// Each death hands its children to us, those in other sessions too.
	for killed := true; killed; {
		killed = false
		for _, pid := range children(os.Getpid()) {
			if unix.Kill(pid, unix.SIGKILL) == nil {
				killed = true
				_, _ = unix.Wait4(pid, nil, 0, nil)
			}
		}
	}
}

func describeExit(status unix.WaitStatus) *Exit {
	if status.Signaled() {
		return &Exit{How: "was killed by " + unix.SignalName(status.Signal()), Status: 128 + int(status.Signal())}
	}
	return &Exit{How: fmt.Sprintf("exited with status %d", status.ExitStatus()), Status: status.ExitStatus()}
}
