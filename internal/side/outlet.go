package side

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// serviceVariable tells a command where its side's service is.
const serviceVariable = "SIGIL_ENV_URL"

// openOutlet lets a program reach a service, and returns the origin at which the program finds it. Call shut once it has ended.
func openOutlet(ctx context.Context, program *sandbox.Command, service Endpoint) (origin string, shut func(), err error) {
	if program.Confinement == nil && service.Socket == "" {
		return service.Origin, func() {}, nil
	}
	target, err := url.Parse(service.Origin)
	if err != nil {
		return "", nil, err
	}
	// Bytes pass as they are to a service on this machine, so that it may speak any protocol.
	local := target.Scheme == "http" && target.Port() != "" && net.ParseIP(target.Hostname()).IsLoopback()
	var listener net.Listener
	var folder *Root
	if program.Confinement == nil {
		if listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
			return "", nil, err
		}
		origin = "http://" + listener.Addr().String()
	} else {
		port := privatePort
		if own, _ := strconv.Atoi(target.Port()); local && own >= config.LowestPort {
			port = own // the service then sees the Host that scenarios send
		}
		if folder, err = newSocketFolder(); err != nil {
			return "", nil, err
		}
		if listener, err = addOutlet(program.Confinement, folder, port); err != nil {
			return "", nil, errors.Join(err, folder.Remove())
		}
		origin = fmt.Sprintf("http://127.0.0.1:%d", port)
	}

	ctx, cancel := context.WithCancel(ctx)
	if local {
		go carry(ctx, listener, service, target.Host)
	} else {
		go proxy(ctx, listener, target, origin)
	}
	return origin, func() {
		cancel()
		_, _ = listener.Close(), folder.Remove() // the next run removes what stays
	}, nil
}

// addOutlet returns a listener that gets the connections to a port of a sandbox's own loopback.
func addOutlet(to *sandbox.Confinement, folder *Root, port int) (net.Listener, error) {
	outlet := sandbox.Outlet{Port: port, Socket: filepath.Join(folder.Path, fmt.Sprint(port, ".sock"))}
	to.Outlets = append(to.Outlets, outlet)
	return net.Listen("unix", outlet.Socket)
}

// carry joins each connection to one address of an endpoint, until the listener is closed and ctx has ended.
func carry(ctx context.Context, listener net.Listener, to Endpoint, address string) {
	sandbox.Carry(listener, func() (net.Conn, error) {
		conn, err := to.dial(ctx, "tcp", address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	})
}

// proxy passes requests on to one origin until ctx ends. A program in a sandbox could not check
// the origin's certificate through a plain tunnel, and could ask for any other site at the same address.
func proxy(ctx context.Context, listener net.Listener, target *url.URL, ownOrigin string) {
	transport, quiet := &http.Transport{DisableCompression: true}, log.New(io.Discard, "", 0)
	defer transport.CloseIdleConnections()
	server := &http.Server{ReadHeaderTimeout: probeTimeout, ErrorLog: quiet, BaseContext: func(net.Listener) context.Context { return ctx }}
	server.Handler = &httputil.ReverseProxy{
		Transport: transport, ErrorLog: quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.URL.Opaque = "" // it would be sent as the request's target, which may name another site
		},
		ModifyResponse: func(reply *http.Response) error {
			if rest, own := strings.CutPrefix(reply.Header.Get("Location"), target.String()+"/"); own {
				reply.Header.Set("Location", ownOrigin+"/"+rest)
			}
			return nil
		},
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener) // it ends only when it is closed
}

// dial connects to an address of the endpoint's origin, through its socket if it has one.
func (e Endpoint) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if e.Socket != "" {
		network, address = "unix", e.Socket
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
