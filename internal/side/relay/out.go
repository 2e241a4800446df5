package relay

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
)

const (
	// OutSubcommand makes the program a relay the other way, given a folder, an address and ports. It carries
	// the connections to each port to that port's OutSocket, and nowhere else.
	OutSubcommand = "__relay-out"
	// ReadyFile appears in the folder once all the ports accept connections.
	ReadyFile = "ready"
)

// OutSocket is where the gate listens for a port's connections.
func OutSocket(folder string, port int) string {
	return filepath.Join(folder, fmt.Sprint(port, ".sock"))
}

func serveOut(folder, address string, ports []string) error {
	for _, portText := range ports {
		port, err := strconv.Atoi(portText)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp4", net.JoinHostPort(address, portText))
		if err != nil {
			return err
		}
		go sandbox.Carry(listener, func() (net.Conn, error) { return net.Dial("unix", OutSocket(folder, port)) })
	}
	if err := os.WriteFile(filepath.Join(folder, ReadyFile), nil, 0o644); err != nil {
		return err
	}
	select {}
}
