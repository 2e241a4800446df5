package stub

import (
	"context"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

// These and MaxBody bound the memory that a side can make the gate hold. Further connections and calls wait for their turn.
const (
	// maxConnections is shared out among its stubs.
	maxConnections = 128
	maxHeader      = 16 << 10
	maxUnderWay    = 4
)

// Gateway is the HTTP server of one side's stubs.
type Gateway struct {
	socket          string
	connectionsEach int
	underWay        chan struct{}
}

// NewGateway returns a gateway for so many stubs, which hands calls to whoever listens at socket.
func NewGateway(socket string, stubs int) *Gateway {
	return &Gateway{socket: socket, connectionsEach: maxConnections / stubs, underWay: make(chan struct{}, maxUnderWay)}
}

// Serve takes the calls to one stub until ctx ends, and then closes the listener.
func (g *Gateway) Serve(ctx context.Context, name string, listener net.Listener) {
	server := &http.Server{
		Handler:        http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.pass(name, w, r) }),
		MaxHeaderBytes: maxHeader, ReadTimeout: timeout, WriteTimeout: 3 * timeout, DisableGeneralOptionsHandler: true,
		BaseContext: func(net.Listener) context.Context { return ctx },
		// An error could quote a holdout's call.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	// The idle connections of a service's pool would use up maxConnections.
	server.SetKeepAlivesEnabled(false)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, g.connectionsEach)) // it ends only when it is closed
}

func (g *Gateway) pass(name string, w http.ResponseWriter, r *http.Request) {
	g.underWay <- struct{}{}
	defer func() { <-g.underWay }()
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	call := Call{Stub: name, Method: r.Method, Target: r.RequestURI, Header: r.Header, Body: body, At: time.Now()}
	if len(body) > MaxBody {
		call.Body, call.TooLarge = nil, true
	}
	reply, err := ask(g.socket, call)
	if err != nil {
		reply = Refusal(http.StatusNotImplemented, "no scenario is running, so the stub "+name+" has no reply")
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // the service need not wait for it
}
