package sandbox

import (
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

const pollInterval = 10 * time.Millisecond

// dialProgram tries both loopback addresses, since "localhost" may mean either.
func dialProgram(port int) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1} // loopback needs none, and it takes four system calls
	conn, err := dialer.Dial("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return dialer.Dial("tcp6", net.JoinHostPort("::1", strconv.Itoa(port)))
	}
	return conn, nil
}

// AwaitPort returns the program's address once it accepts. The gate cannot tell
// that from outside, where the forwarder accepts from the start.
func AwaitPort(port int) string {
	for {
		if conn, err := dialProgram(port); err == nil {
			address := conn.RemoteAddr().String()
			_ = conn.Close()
			return address
		}
		time.Sleep(pollInterval)
	}
}

// Forward carries each connection to a loopback port. It never returns.
func Forward(listener net.Listener, port int) {
	for {
		if outside, err := listener.Accept(); err == nil {
			go carry(outside, port)
		} else {
			time.Sleep(pollInterval) // out of descriptors, until a connection ends
		}
	}
}

func carry(outside net.Conn, port int) {
	defer outside.Close()
	inside, err := dialProgram(port)
	if err != nil {
		return
	}
	defer inside.Close()
	var sending sync.WaitGroup
	sending.Go(func() { relay(inside, outside) })
	relay(outside, inside)
	sending.Wait()
}

// relay copies one direction and passes its end on, leaving the other open.
func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}
