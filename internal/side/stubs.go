package side

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// firstStubPort starts the ports of the stubs in a side's own network. It is above the ports that Linux hands out.
const firstStubPort = 61100

// stubs are those of one start of a side. The zero value has none.
type stubs struct {
	address *stub.Address
	// variables give the service their URLs.
	variables map[string]string
	// folder holds the socket at which the runner answers, so no side may be shown all of it.
	folder *Root
	// stop returns once the listeners are closed, as the next start may use their paths.
	stop func()
}

// open serves each stub on what listen returns for its index, together with the URL that leads the service there.
func (s *stubs) open(names []config.StubName, listen func(index int) (_ net.Listener, url string, _ error)) (err error) {
	if len(names) == 0 {
		return nil
	}
	if s.folder, err = newSocketFolder(); err != nil {
		return err
	}
	s.address = &stub.Address{Socket: filepath.Join(s.folder.Path, "calls.sock"), URLs: map[string]string{}}
	s.variables = map[string]string{}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	s.stop = func() {
		cancel()
		serving.Wait()
	}
	gateway := stub.NewGateway(s.address.Socket, len(names))
	for i, name := range names {
		listener, url, err := listen(i)
		if err != nil {
			return fmt.Errorf("open the stub %s: %w", name, err)
		}
		s.address.URLs[string(name)], s.variables[name.Variable()] = url, url
		serving.Go(func() { gateway.Serve(ctx, string(name), listener) })
	}
	return nil
}

func (s *stubs) close() error {
	if s.stop != nil {
		s.stop()
	}
	err := s.folder.Remove()
	*s = stubs{}
	return err
}

// stubPort is the same on both sides, and never the service's own.
func stubPort(index, servicePort int) int {
	if firstStubPort+index == servicePort {
		return firstStubPort + config.MaxStubs
	}
	return firstStubPort + index
}

func stubURL(host string, port int) string { return fmt.Sprintf("http://%s:%d", host, port) }

// openStubs returns the ways out of a sandbox's own network that lead to them. A service on the host's network needs none.
func (s *processSide) openStubs() ([]sandbox.Outlet, error) {
	var private sandbox.Confinement
	err := s.stubs.open(s.spec.Config.Stubs, func(index int) (net.Listener, string, error) {
		if s.address.socket == "" {
			return listenOnFreePort()
		}
		port := stubPort(index, s.address.port)
		listener, err := addOutlet(&private, s.stubs.folder, port)
		return listener, stubURL("127.0.0.1", port), err
	})
	return private.Outlets, err
}

// listenOnFreePort passes over the ports that services were given and have yet to listen on.
func listenOnFreePort() (_ net.Listener, url string, _ error) {
	for {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, "", err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if _, taken := takenPorts.Load(port); !taken {
			return listener, stubURL("127.0.0.1", port), nil
		}
		_ = listener.Close()
	}
}
