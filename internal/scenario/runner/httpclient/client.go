package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxReply        = 32 << 20
	maxRedirects    = 10
	maxRedirectBody = 64 << 10
)

// ErrReplyTooLarge is a reply body that passes the limit once decompressed.
var ErrReplyTooLarge = errors.New("the reply is larger than 32 MiB")

// Client sends one side's requests, each once and on a connection of its own. It is
// safe for concurrent use, and keeps no cookies from one request to the next.
type Client struct {
	reach Reach
	// origins are all that may be reached, with the side's own first.
	origins   []origin
	transport *http.Transport
}

// Request is one HTTP request.
type Request struct {
	Method string
	// Path is appended to the base, unless it is itself an http or https URL.
	Path string
	// BaseURL is the base if set; else the named Service; else the side's own origin.
	BaseURL, Service string
	Query            url.Values
	Header           http.Header
	Body             []byte
	NoRedirects      bool
	// Jar has a session's cookies, which replace any of the same name in Header.
	Jar Jar
	// WithinReach takes a redirect that would leave the Reach for the reply, and not for an error.
	WithinReach bool
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	// Body has its Content-Encoding undone.
	Body    []byte
	Elapsed time.Duration
	// URL is where the redirects ended.
	URL string
	// Cookies are those that the redirects and this reply set, in order.
	Cookies []Cookie
	// Own is true if it came from the side's own service.
	Own bool
	// Redirects are the replies that were followed on the way to this one, in order.
	Redirects []Redirect
}

// Redirect is a reply that sent the request on.
type Redirect struct {
	Status int
	Header http.Header
}

// SizeOf is about how many bytes of memory a header, a query or a form holds.
func SizeOf(named map[string][]string) (size int) {
	const perValue = 64
	for name, values := range named {
		for _, value := range values {
			size += perValue + len(name) + len(value)
		}
	}
	return size
}

// NewClient returns a client that reaches nothing else.
func NewClient(reach Reach) (*Client, error) {
	origins, err := reach.origins()
	if err != nil {
		return nil, err
	}
	return &Client{reach: reach, origins: origins, transport: newTransport(origins[0], reach.Socket)}, nil
}

// Reach returns what the client may reach.
func (c *Client) Reach() Reach { return c.reach }

// Do sends the request, follows its redirects and reads the whole reply.
func (c *Client) Do(ctx context.Context, r Request) (*Reply, error) {
	h, err := c.firstHop(r)
	if err != nil {
		return nil, plainCause(err)
	}
	reply, began := &Reply{}, time.Now()
	for {
		res, err := c.send(ctx, h)
		if err != nil {
			return nil, err
		}
		reply.Cookies = append(reply.Cookies, h.keepCookies(res.Header)...)
		if r.NoRedirects || !redirects(res) || r.WithinReach && c.leadsAway(*h, res) {
			err := c.read(ctx, h, res, reply)
			_ = res.Body.Close()
			if err != nil {
				return nil, err
			}
			reply.Elapsed = time.Since(began)
			return reply, nil
		}
		_, _ = io.CopyN(io.Discard, res.Body, maxRedirectBody) // so that the server's write does not fail
		_ = res.Body.Close()
		if len(reply.Redirects) == maxRedirects {
			return nil, fmt.Errorf("more than %d redirects", maxRedirects)
		}
		reply.Redirects = append(reply.Redirects, Redirect{res.StatusCode, res.Header})
		if err := h.follow(res); err != nil {
			return nil, err
		}
	}
}

// leadsAway reports whether a redirect is to an origin that may not be reached.
func (c *Client) leadsAway(h hop, res *http.Response) bool {
	h.header = h.header.Clone()
	return h.follow(res) == nil && !slices.Contains(c.origins, h.origin())
}

// send is the only way out, so that every hop is checked.
func (c *Client) send(ctx context.Context, h *hop) (*http.Response, error) {
	if !slices.Contains(c.origins, h.origin()) {
		return nil, &PinningError{h.origin()}
	}
	req, err := h.request(ctx)
	if err != nil {
		return nil, err
	}
	res, err := c.exchange(req)
	if err != nil {
		return nil, c.exchangeError(ctx, h.origin(), err)
	}
	return res, nil
}

// read fills in the reply from the last response.
func (c *Client) read(ctx context.Context, h *hop, res *http.Response, reply *Reply) error {
	reply.Status, reply.Header, reply.URL, reply.Own = res.StatusCode, res.Header, h.address.String(), h.origin() == c.origins[0]
	// After a protocol switch the body is the raw connection, which no context ends.
	if res.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	sent, err := readBounded(res.Body)
	if errors.Is(err, ErrReplyTooLarge) {
		return err
	} else if err != nil {
		return fmt.Errorf("read the reply: %w", c.exchangeError(ctx, h.origin(), err))
	}
	reply.Body, err = Decode(sent, res.Header)
	// What the client asked for by itself is not the scenario's to see.
	if h.offersGzip() && slices.Equal(encodings(res.Header), []string{"gzip"}) {
		res.Header.Del("Content-Encoding")
		res.Header.Del("Content-Length")
	}
	return err
}

// URL returns the address that Do first asks for. Its RequestURI is as it is sent.
func (c *Client) URL(r Request) (*url.URL, error) {
	h, err := c.firstHop(r)
	if err != nil {
		return nil, err
	}
	return h.address.url(), nil
}

// Cookies returns the Cookie header that Do first sends, or "" if there is none.
func (c *Client) Cookies(r Request) string {
	h, err := c.firstHop(r)
	if err != nil {
		return "" // Do reports it
	}
	return h.jar.header(h.site(), h.header["Cookie"])
}

func (c *Client) firstHop(r Request) (*hop, error) {
	to, err := parseAddress(c.fullAddress(r))
	if err != nil {
		return nil, err
	}
	if to.parts.RawQuery != "" && len(r.Query) > 0 {
		to.parts.RawQuery += "&"
	}
	to.parts.RawQuery += r.Query.Encode()
	return newHop(r, to), nil
}

func (c *Client) fullAddress(r Request) string {
	if scheme, _, ok := strings.Cut(r.Path, "://"); ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
		return r.Path
	}
	base := c.reach.Own
	if r.BaseURL != "" {
		base = r.BaseURL
	} else if r.Service != "" {
		base = c.reach.Services[r.Service]
	}
	return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(r.Path, "/")
}

// plainCause drops the URL and socket address that Go puts in front of a cause:
// they differ between sides and runs, and say nothing about the service.
func plainCause(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, io.EOF) {
		return errClosed
	}
	return err
}
