package strength

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// resetHeader marks a reset hook's request, whose reply is never spoiled.
	resetHeader = "Sigil-Reset"
	// everyReply stands for all of an endpoint's replies, in place of the nth.
	everyReply = -1
)

// plan is what the proxy is to do during one run.
type plan struct {
	declared []string
	// fault is the zero value for a clean run. It applies to the nth reply that can suffer it.
	fault Fault
	nth   int
}

// proxy stands between the runner and the service.
type proxy struct {
	server  *http.Server
	address string

	mu   sync.Mutex
	plan plan
	// chances counts, for each fault, the run's replies that could suffer it.
	chances map[Fault]int
}

func startProxy(target wire.Target) (*proxy, error) {
	to, err := url.Parse(target.Origin)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{address: "http://" + listener.Addr().String()}
	p.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.forwarder(to, target.Socket, r).ServeHTTP(w, r)
	})}
	p.server.SetKeepAlivesEnabled(false)
	go func() { _ = p.server.Serve(verbatimListener{listener}) }() // it ends with Close
	return p, nil
}

func (p *proxy) forwarder(to *url.URL, socket string, asked *http.Request) *httputil.ReverseProxy {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if socket != "" {
			network, address = "unix", socket
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { p.readdress(r, to) },
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true, DialContext: dial},
		ModifyResponse: func(reply *http.Response) error {
			rest, own := strings.CutPrefix(reply.Header.Get("Location"), to.Scheme+"://"+to.Host)
			if own && (rest == "" || strings.ContainsAny(rest[:1], "/?#")) {
				reply.Header.Set("Location", p.address+rest)
			}
			if asked.Header.Get(resetHeader) != "" {
				return nil
			}
			return p.spoil(asked, reply)
		},
		// To the scenario it must look as it would without the proxy: a broken connection.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}

// readdress leaves the request as the scenario wrote it, but for where it goes.
func (p *proxy) readdress(r *httputil.ProxyRequest, to *url.URL) {
	path, query := asSent(r.In)
	r.Out.URL = &url.URL{Scheme: to.Scheme, Host: to.Host, RawQuery: query, ForceQuery: r.In.URL.ForceQuery}
	httpclient.SetPath(r.Out.URL, strings.TrimSuffix(to.EscapedPath(), "/")+path)
	if "http://"+r.In.Host == p.address {
		r.Out.Host = ""
	}
	for _, dropped := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		r.Out.Header[dropped] = r.In.Header[dropped]
	}
	r.Out.Header.Del(resetHeader)
}

func (p *proxy) spoil(asked *http.Request, reply *http.Response) error {
	var body []byte
	if diff.IsJSON(reply.Header.Get("Content-Type")) {
		var err error
		if body, err = io.ReadAll(io.LimitReader(reply.Body, diff.MaxBody+1)); err != nil {
			return err
		}
		reply.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(body), reply.Body), reply.Body}
		if body, err = httpclient.Decode(body, reply.Header); err != nil || len(body) > diff.MaxBody {
			body = nil // it is passed on as it is
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	endpoint := diff.Endpoint(asked.Method, asked.URL.Path, p.plan.declared)
	s := &spoiler{chosen: Fault{Endpoint: endpoint}, possible: map[Fault]bool{}}
	if endpoint == p.plan.fault.Endpoint && (p.plan.nth == everyReply || p.plan.nth == p.chances[p.plan.fault]) {
		s.chosen = p.plan.fault
	}
	if s.applies("", WrongStatus) {
		reply.StatusCode = wrongStatus(reply.StatusCode)
	}
	if value, err := diff.Decode(body); err == nil {
		if value = s.walk(value, ""); s.possible[s.chosen] && s.chosen.Kind != WrongStatus {
			spoiled, err := json.Marshal(value)
			if err != nil {
				return err
			}
			replaceBody(reply, spoiled)
		}
	}
	for fault := range s.possible {
		p.chances[fault]++
	}
	return nil
}

// replaceBody keeps a compressed reply compressed, so that a check of that does not seem to catch the fault.
func replaceBody(reply *http.Response, body []byte) {
	if reply.Header.Get("Content-Encoding") != "" {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(body) // a buffer takes it all
		_ = packer.Close()
		body = packed.Bytes()
		reply.Header.Set("Content-Encoding", "gzip")
	}
	reply.Body.Close()
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	reply.Header.Set("Content-Length", strconv.Itoa(len(body)))
}

// during follows a plan while run lasts, and returns the chances that there were.
func (p *proxy) during(next plan, run func()) map[Fault]int {
	p.mu.Lock()
	p.plan, p.chances = next, map[Fault]int{}
	p.mu.Unlock()
	run()
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.chances)
}
