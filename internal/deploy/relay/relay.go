// Package relay carries the gate's connections into a container's network.
//
// The relay is the gate's own executable, run in a container that shares the
// service's network and nothing else. It listens on a Unix socket that the
// service cannot see, so the way in is no way out. Any program that imports this
// package can play the part.
package relay

import (
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// Subcommand makes the program a relay, given a socket's path and a port.
// The socket appears once the port accepts connections.
const Subcommand = "__relay"

const pollInterval = 10 * time.Millisecond

func init() {
	if len(os.Args) == 4 && os.Args[1] == Subcommand {
		fmt.Fprintln(os.Stderr, serve(os.Args[2], os.Args[3]))
		os.Exit(1)
	}
}

func serve(socket, port string) error {
	for ; ; time.Sleep(pollInterval) {
		if conn, err := dial(port); err == nil {
			_ = conn.Close()
			break
		}
	}
	listener, err := net.Listen("unix", socket+".new")
	if err != nil {
		return err
	}
	// The gate may be another user. The folder around the socket keeps everyone else out.
	if err := os.Chmod(socket+".new", 0o666); err != nil {
		return err
	}
	if err := os.Rename(socket+".new", socket); err != nil {
		return err
	}
	for {
		if outside, err := listener.Accept(); err == nil {
			go carry(outside, port)
		} else {
			time.Sleep(pollInterval) // out of descriptors, until a connection ends
		}
	}
}

func dial(port string) (net.Conn, error) {
	if conn, err := net.Dial("tcp4", "127.0.0.1:"+port); err == nil {
		return conn, nil
	}
	return net.Dial("tcp6", "[::1]:"+port)
}

func carry(outside net.Conn, port string) {
	defer outside.Close()
	inside, err := dial(port)
	if err != nil {
		return
	}
	defer inside.Close()
	go func() {
		_, _ = io.Copy(inside, outside)
		_ = inside.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(outside, inside)
}
