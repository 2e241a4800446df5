package sandbox

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// outputDelay bounds the wait for an escaped process that holds the output open.
	outputDelay = 2 * time.Second
	// pipeSize is what a pipe holds, so that one read empties it.
	pipeSize = 64 << 10
)

// An outputPipe carries what a program prints to a writer. Unlike the one of os/exec, it can be emptied on demand.
type outputPipe struct {
	reader *os.File
	raw    syscall.RawConn
	to     io.Writer
	ended  chan struct{}

	// mu is held from a read until its bytes are written, so that none are in between or out of order.
	mu     sync.Mutex
	buffer [pipeSize]byte
}

// newOutputPipe also returns the end that the program writes to, which the caller closes.
func newOutputPipe(to io.Writer) (_ *outputPipe, theirs *os.File, _ error) {
	reader, theirs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	raw, err := reader.SyscallConn()
	if err != nil {
		return nil, nil, errors.Join(err, reader.Close(), theirs.Close())
	}
	return &outputPipe{reader: reader, raw: raw, to: to, ended: make(chan struct{})}, theirs, nil
}

// carry passes output on as it comes, until the last writer has gone or finish runs out of patience.
func (p *outputPipe) carry() {
	defer close(p.ended)
	for end := false; !end; {
		waitErr := p.raw.Read(func(fd uintptr) (ready bool) {
			n, err := p.take(fd)
			ready = !errors.Is(err, syscall.EAGAIN)
			end = ready && n <= 0
			return ready
		})
		end = end || waitErr != nil
	}
	p.flush()
	_ = p.reader.Close()
}

// take passes on what the pipe holds. It does not wait for more, as the descriptor does not block.
func (p *outputPipe) take(fd uintptr) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := syscall.Read(int(fd), p.buffer[:])
	if n > 0 {
		_, _ = p.to.Write(p.buffer[:n]) // a writer that fails must not stall the program
	}
	return n, err
}

func (p *outputPipe) flush() {
	_ = p.raw.Control(func(fd uintptr) { _, _ = p.take(fd) }) // a closed pipe has been emptied
}

// finish waits for carry, once the program has ended.
func (p *outputPipe) finish() {
	_ = p.reader.SetReadDeadline(time.Now().Add(outputDelay)) // it fails only if carry is done
	<-p.ended
}
