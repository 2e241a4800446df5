package observer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const maxStderr = 64 << 10

var (
	errOverdue   = errors.New("the runner is overdue")
	errAbandoned = errors.New("the runner was abandoned")
	errMemory    = errors.New("the runner passed its memory cap")
)

// child is the runner process and its pipes.
type child struct {
	cmd     *exec.Cmd
	ctx     context.Context
	cancel  context.CancelCauseFunc
	overdue *time.Timer
	// left is how long the runner may still live, as of since.
	left  time.Duration
	since time.Time

	input           *json.Encoder
	reports         *json.Decoder
	journal, stderr <-chan []byte
}

func startChild(ctx context.Context, executable string, args []string, lifetime time.Duration) (_ *child, err error) {
	c := &child{}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	defer func() {
		if err != nil {
			c.cancel(err)
		}
	}()
	cmd := exec.CommandContext(c.ctx, executable, args...)
	cmd.Env = cleanEnvironment()
	// In a group of its own, the runner gets no Ctrl-C from the terminal, and
	// whatever it starts is killed with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	journal, journalEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer journalEnd.Close()
	c.journal = drain(journal, evidence.MaxSize)
	cmd.ExtraFiles = []*os.File{journalEnd} // becomes wire.JournalFD

	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.cmd = cmd
	c.input, c.reports, c.stderr = json.NewEncoder(stdin), json.NewDecoder(stdout), drain(stderr, maxStderr)
	c.left = lifetime
	c.resume()
	return c, nil
}

// pause stops the runner's clock while it only waits for other checks.
func (c *child) pause() {
	c.overdue.Stop()
	c.left -= time.Since(c.since)
}

func (c *child) resume() {
	c.since, c.overdue = time.Now(), time.AfterFunc(c.left, func() { c.cancel(errOverdue) })
}

// cleanEnvironment passes on only where to find trusted certificates.
func cleanEnvironment() []string {
	env := []string{} // nil would inherit everything
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// drain reads a pipe to its end and delivers the first limit bytes. A read
// error only cuts them short, which the journal's check catches.
func drain(pipe io.ReadCloser, limit int64) <-chan []byte {
	content := make(chan []byte, 1)
	go func() {
		defer pipe.Close()
		kept, _ := io.ReadAll(io.LimitReader(pipe, limit))
		_, _ = io.Copy(io.Discard, pipe)
		content <- kept
	}()
	return content
}

// send drops its error: it can only mean that the runner is gone, and wait says why.
func (c *child) send(message any) { _ = c.input.Encode(message) }

func (c *child) receive() (wire.Report, error) {
	var report wire.Report
	err := c.reports.Decode(&report)
	return report, err
}

func (c *child) kill() { c.cancel(errAbandoned) }

// wait records how the runner ended, and returns its standard error.
func (c *child) wait(record *evidence.Record) string {
	if _, err := c.receive(); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		if c.ctx.Err() == nil { // a killed runner leaves reports unread
			record.Fault = "the runner sent more than it was asked for"
		}
		c.kill()
	}
	record.Journal = <-c.journal
	stderr := <-c.stderr
	_ = c.cmd.Wait() // the process state says more than the error
	c.overdue.Stop()
	c.kill()

	state, cause := c.cmd.ProcessState, context.Cause(c.ctx)
	record.Process = evidence.Process{
		Arguments:   append([]string{}, c.cmd.Args[1:]...),
		ExitStatus:  state.ExitCode(),
		TimedOut:    errors.Is(cause, errOverdue),
		OutOfMemory: state.ExitCode() == wire.ExitMemory || errors.Is(cause, errMemory),
	}
	if !record.Process.TimedOut && !record.Process.OutOfMemory && !errors.Is(cause, errAbandoned) {
		record.Fault = "the run was interrupted"
	}
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			record.Process.Signal = status.Signal().String()
		}
	}
	return string(stderr)
}

// executableHasher returns a function that hashes this program. Few runs ask, so it is only opened
// here, which keeps it the same file even if an upgrade replaces it.
var executableHasher = sync.OnceValue(func() func() (string, error) {
	path, _ := os.Executable() // a runner has been started from it
	file, err := os.Open(path)
	return sync.OnceValues(func() (string, error) {
		if err != nil {
			return "", err
		}
		defer file.Close()
		sum := sha256.New()
		_, err := io.Copy(sum, file)
		return hex.EncodeToString(sum.Sum(nil)), err
	})
})
