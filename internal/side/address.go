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

// takenPorts holds the host's ports that sides were given. The kernel would
// offer one again until its service listens, and two sides would then share a service.
var takenPorts sync.Map

// A serviceAddress is where the gate reaches a service: a socket into its private network, or a port
// on the host.
type serviceAddress struct {
	port     int
	socket   string
	listener *os.File
	// release gives up the host's port, or the folder made for the socket.
	release func() error
}

// openSocket listens in scratch, or in a folder with a shorter path if it must.
func (a *serviceAddress) openSocket(scratch string, port int) (err error) {
	a.port = cmp.Or(port, privatePort)
	if a.socket = filepath.Join(scratch, socketName); len(a.socket) > maxSocketPath {
		short, err := sweepAndMakeRoot("/tmp", "sigil-socket-")
		if err != nil {
			return err
		}
		a.socket = filepath.Join(short.Path, socketName)
		a.release = short.Remove
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: a.socket})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	a.listener, err = listener.File()
	return errors.Join(err, listener.Close())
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
			a.release = func() error {
				takenPorts.Delete(port)
				return nil
			}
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

func (a *serviceAddress) closeListener() {
	if a.listener != nil {
		_ = a.listener.Close()
		a.listener = nil
	}
}

func (a *serviceAddress) close() error {
	a.closeListener()
	if a.release == nil {
		return nil
	}
	return a.release()
}
