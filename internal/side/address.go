package side

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
)

const (
	// privatePort is the port of every service that has a network to itself.
	privatePort = 8080
	// maxSocketPath is a little under what a socket address holds.
	maxSocketPath = 100
	socketName    = "service.sock"
)

// newSocketFolder ignores TMPDIR, whose path may be too long for a socket's.
func newSocketFolder() (*Root, error) { return sweepAndMakeRoot("/tmp", "sigil-socket-") }

// takenPorts holds the host's ports that sides were given. The kernel would
// offer one again until its service listens, and two sides would then share a service.
var takenPorts sync.Map

// A serviceAddress is where the gate reaches a service: a socket into its private network, or a port
// on the host.
type serviceAddress struct {
	port   int
	socket string
	// folder is nil unless it was made for the socket.
	folder *Root
}

// openSocket listens in scratch, or in a folder with a shorter path if it must.
func (a *serviceAddress) openSocket(scratch string, port int) (_ *os.File, err error) {
	a.port = cmp.Or(port, privatePort)
	a.socket = filepath.Join(scratch, socketName)
	if len(a.socket) > maxSocketPath {
		if a.folder, err = newSocketFolder(); err != nil {
			return nil, err
		}
		a.socket = filepath.Join(a.folder.Path, socketName)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: a.socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	file, err := listener.File()
	return file, errors.Join(err, listener.Close())
}

func (a *serviceAddress) openPort() error {
	for {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		port := int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
		if err := listener.Close(); err != nil {
			return err
		}
		if _, taken := takenPorts.LoadOrStore(port, true); !taken {
			a.port = port
			return nil
		}
	}
}

// endpoint takes the address at which the service was found listening.
func (a *serviceAddress) endpoint(address string) Endpoint {
	if a.socket != "" {
		return Endpoint{Origin: fmt.Sprintf("http://127.0.0.1:%d", a.port), Socket: a.socket}
	}
	return Endpoint{Origin: "http://" + address}
}

func (a *serviceAddress) release() error {
	if a.socket == "" {
		takenPorts.Delete(a.port)
		return nil
	}
	_ = os.Remove(a.socket) // if it stays, the next start says so
	return a.folder.Remove()
}
