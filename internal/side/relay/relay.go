// Package relay carries the gate's connections into a container's network, and the service's calls out to its stubs.
//
// The relay is the gate's own executable, run in a container that shares the
// service's network and nothing else. It listens on a Unix socket that the
// service cannot see, so the way in is no way out. Any program that imports this
// package can play the part.
package relay

import (
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
)

// Subcommand makes the program a relay, given a socket's path and a port.
// The socket appears once the port accepts connections.
const Subcommand = "__relay"

func init() {
	if len(os.Args) == 4 && os.Args[1] == Subcommand {
		fmt.Fprintln(os.Stderr, serve(os.Args[2], os.Args[3]))
		os.Exit(1)
	}
	if len(os.Args) > 4 && os.Args[1] == OutSubcommand {
		fmt.Fprintln(os.Stderr, serveOut(os.Args[2], os.Args[3], os.Args[4:]))
		os.Exit(1)
	}
}

func serve(socket, portText string) error {
	port, err := strconv.Atoi(portText)
	if err != nil {
		return err
	}
	sandbox.AwaitPort(port)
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
	sandbox.Forward(listener, port)
	return nil
}
