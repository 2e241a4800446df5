package sandbox

import (
	"errors"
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

// Forward carries each connection to a loopback port, for as long as the listener is open.
func Forward(listener net.Listener, port int) {
	Carry(listener, func() (net.Conn, error) { return dialProgram(port) })
}

// Carry joins each connection to one that dial makes, for as long as the listener is open.
func Carry(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		switch client, err := listener.Accept(); {
		case err == nil:
			go carry(client, dial)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			time.Sleep(pollInterval) // out of descriptors, until a connection ends
		}
	}
}

func carry(client net.Conn, dial func() (net.Conn, error)) {
	defer client.Close()
	server, err := dial()
	if err != nil {
		return
	}
	defer server.Close()
	var sending sync.WaitGroup
	sending.Go(func() { relay(server, client) })
	relay(client, server)
	sending.Wait()
}

// relay copies one direction and passes its end on, leaving the other open.
func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}
