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

// A door is the way to a service: a socket into its private network, or a port
// on the host.
type door struct {
	port     int
	socket   string
	listener *os.File
	// release gives up the host's port, or the folder made for the socket.
	release func() error
}

// openSocket listens in scratch, or in a folder with a shorter path if it must.
func (d *door) openSocket(scratch string, port int) (err error) {
	d.port = cmp.Or(port, privatePort)
	if d.socket = filepath.Join(scratch, socketName); len(d.socket) > maxSocketPath {
		short, err := reclaimThenMake("/tmp", "sigil-socket-")
		if err != nil {
			return err
		}
		d.socket = filepath.Join(short.Path, socketName)
		d.release = short.Remove
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: d.socket})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	d.listener, err = listener.File()
	return errors.Join(err, listener.Close())
}

func (d *door) openPort() error {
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
			d.port = port
			d.release = func() error {
				takenPorts.Delete(port)
				return nil
			}
			return nil
		}
	}
}

// endpoint takes the address at which the service was found listening.
func (d *door) endpoint(address string) Endpoint {
	if d.socket != "" {
		return Endpoint{Origin: fmt.Sprintf("http://127.0.0.1:%d", d.port), Socket: d.socket}
	}
	return Endpoint{Origin: "http://" + address}
}

func (d *door) closeListener() {
	if d.listener != nil {
		_ = d.listener.Close()
		d.listener = nil
	}
}

func (d *door) close() error {
	d.closeListener()
	if d.release == nil {
		return nil
	}
	return d.release()
}
