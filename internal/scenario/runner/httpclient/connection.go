package httpclient

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

// closeWait is how long a server has to close a finished connection first.
const closeWait = 2 * time.Millisecond

var errClosed = errors.New("the connection closed with no reply")

// newTransport keeps no connection. On a kept one, a server that closed it cannot be told
// from a handler that died, and Go would send the request again.
func newTransport(own origin, socket string) *http.Transport {
	dialer := net.Dialer{KeepAlive: -1}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if socket != "" && strings.EqualFold(address, own.hostPort) {
				network, address = "unix", socket
			}
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return lastToClose{conn}, nil
		},
		DisableCompression:     true, // it would undo one gzip, and hide any other encoding
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// lastToClose lets the server close first. The end that does keeps its port for up to a
// minute, and a client has too few for that.
type lastToClose struct{ net.Conn }

func (c lastToClose) Close() error {
	go func() {
		_ = c.SetDeadline(time.Now().Add(closeWait))
		_, _ = c.Read(make([]byte, 1))
		_ = c.Conn.Close()
	}()
	return nil
}

// exchange sends one request. A connection that ends before the reply begins gives errClosed,
// whichever of net/http's errors the timing made of it.
func (c *Client) exchange(req *http.Request) (*http.Response, error) {
	var waiting atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(httptrace.GotConnInfo) { waiting.Store(true) },
		GotFirstResponseByte: func() { waiting.Store(false) },
	})
	res, err := c.transport.RoundTrip(req.WithContext(ctx))
	if err != nil && ctx.Err() == nil && waiting.Load() {
		return nil, errClosed
	}
	return res, err
}
