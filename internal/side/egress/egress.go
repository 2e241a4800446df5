// Package egress is a build's one way out: an HTTP proxy that reaches public addresses and
// the hosts that it is told of, and nothing else of the machine or its network. Start at [Proxy.Serve].
package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/elazarl/goproxy"
	"golang.org/x/net/netutil"
)

const (
	dialTimeout = 30 * time.Second
	// maxConnections keeps a build from using up the gate's descriptors. Further ones wait.
	maxConnections = 512
	maxRefusals    = 5
)

// Proxy serves one build.
type Proxy struct {
	// Hosts may be reached whatever they resolve to. Each is a name, "*.name" or an address, with or without a port.
	Hosts []string
	// Upstream returns the proxy that the gate itself would use for a URL, or nil. The build never sees it or its password.
	Upstream func(*url.URL) (*url.URL, error)

	mu      sync.Mutex
	refused []string
}

// Refused lists the first few hosts that were refused. The build chose them, so they are untrusted text.
func (p *Proxy) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

// Serve answers on listener until ctx ends, and then closes every connection that it made.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	quiet := log.New(io.Discard, "", 0)
	direct := &http.Transport{DisableCompression: true}
	direct.DialContext = func(_ context.Context, _, target string) (net.Conn, error) { return p.dial(ctx, target) }
	onward := &http.Transport{DisableCompression: true, TLSClientConfig: &tls.Config{}}
	onward.Proxy = func(r *http.Request) (*url.URL, error) { return p.Upstream(r.URL) }
	onward.DialContext = func(_ context.Context, _, upstream string) (net.Conn, error) { return connect(ctx, upstream, nil) }

	handler := goproxy.NewProxyHttpServer()
	handler.Logger, handler.Tr, handler.KeepAcceptEncoding = quiet, onward, true
	handler.ConnectDialWithReq = func(_ *http.Request, _, target string) (net.Conn, error) { return p.tunnel(ctx, handler, target) }
	handler.ConnectionErrHandler = func(client io.Writer, _ *goproxy.ProxyCtx, err error) {
		_ = replyTo(nil, err).Write(client) //nolint:bodyclose // Write closes it
	}
	handler.OnRequest().DoFunc(func(r *http.Request, _ *goproxy.ProxyCtx) (*http.Request, *http.Response) {
		goproxy.RemoveProxyHeaders(&goproxy.ProxyCtx{Proxy: handler}, r)
		reply, err := p.forward(ctx, r, direct, onward)
		if err != nil {
			reply = replyTo(r, err)
		}
		return r, reply
	})
	server := &http.Server{Handler: handler, ErrorLog: quiet, ReadHeaderTimeout: dialTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // it ends only when it is closed
}

// HostOf returns the "host:port" of an HTTP or HTTPS URL.
func HostOf(u *url.URL) string {
	if u.Scheme == "http" {
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
}

// errUpstream takes the place of errors that could show the gate's own proxy.
var errUpstream = errors.New("the gate's own proxy did not pass the request on")

// forward sends a request that is in plain HTTP.
func (p *Proxy) forward(ctx context.Context, r *http.Request, direct, onward http.RoundTripper) (*http.Response, error) {
	upstream, err := p.upstreamFor(ctx, r.URL.Scheme, HostOf(r.URL))
	switch {
	case err != nil:
		return nil, err
	case upstream == nil:
		return direct.RoundTrip(r)
	case strings.EqualFold(r.Method, http.MethodTrace):
		return nil, errUpstream // it could echo the password
	}
	reply, err := onward.RoundTrip(r)
	if err != nil {
		return nil, errUpstream
	}
	return reply, nil
}

func (p *Proxy) tunnel(ctx context.Context, handler *goproxy.ProxyHttpServer, target string) (net.Conn, error) {
	upstream, err := p.upstreamFor(ctx, "https", target)
	if err != nil {
		return nil, err
	} else if upstream == nil {
		return p.dial(ctx, target)
	}
	dial := handler.NewConnectDialToProxyWithHandler(upstream.String(), func(r *http.Request) {
		if password, set := upstream.User.Password(); set {
			r.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(upstream.User.Username()+":"+password)))
		}
	})
	if dial == nil {
		return nil, errors.New("the gate's own proxy must be an http or https one")
	}
	conn, err := dial("tcp", target)
	if err != nil {
		return nil, errUpstream
	}
	return conn, nil
}

// dial checks each address as it is connected to, so that a name cannot resolve differently afterwards.
func (p *Proxy) dial(ctx context.Context, target string) (net.Conn, error) {
	if lists(p.Hosts, target) {
		return connect(ctx, target, nil)
	}
	conn, err := connect(ctx, target, func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		return cmp.Or(err, requirePublic(resolved.Addr()))
	})
	return conn, p.noteRefusal(target, err)
}

func connect(ctx context.Context, target string, check func(network, address string, _ syscall.RawConn) error) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout, Control: check}).DialContext(ctx, "tcp", target)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

// upstreamFor returns the proxy to pass a request on to, if there is one and the target may be reached.
func (p *Proxy) upstreamFor(ctx context.Context, scheme, target string) (*url.URL, error) {
	upstream, err := p.Upstream(&url.URL{Scheme: scheme, Host: target})
	if err != nil {
		return nil, errUpstream
	} else if upstream == nil || lists(p.Hosts, target) {
		return upstream, nil
	}
	name, _ := split(target)
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	// Behind a proxy, often only the proxy can resolve outside names.
	if err != nil && !looksPublic(name) {
		return nil, p.noteRefusal(target, errPrivate)
	}
	return upstream, p.noteRefusal(target, requirePublic(addresses...))
}

// A refusal names a host that is not public.
type refusal string

func (r refusal) Error() string {
	return fmt.Sprintf("sigil-ci refused %s, which is not public: list it in build_hosts under [deploy]", string(r))
}

// noteRefusal turns errPrivate into a refusal, which it keeps.
func (p *Proxy) noteRefusal(target string, err error) error {
	if !errors.Is(err, errPrivate) {
		return err
	}
	shown := fmt.Sprintf("%.100s", regexp.MustCompile(`[^\w.:\[\]-]`).ReplaceAllString(target, "?"))
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefusals && !slices.Contains(p.refused, shown) {
		p.refused = append(p.refused, shown)
	}
	return refusal(shown)
}

// replyTo puts a refusal in the status line too, which is all that most tools show of a tunnel's reply.
func replyTo(request *http.Request, err error) *http.Response {
	reply := goproxy.NewResponse(cmp.Or(request, new(http.Request)), goproxy.ContentTypeText, http.StatusBadGateway, err.Error()+"\n")
	reply.ProtoMajor, reply.ProtoMinor = 1, 1
	if refused, ok := errors.AsType[refusal](err); ok {
		reply.StatusCode, reply.Status = http.StatusForbidden, refused.Error()
	}
	return reply
}
