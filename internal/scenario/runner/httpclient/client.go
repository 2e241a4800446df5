package httpclient

import (
	"bytes"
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
	maxReply     = 32 << 20
	maxRedirects = 10
)

// ErrReplyTooLarge is a reply body that passes the limit once decompressed.
var ErrReplyTooLarge = errors.New("the reply is larger than 32 MiB")

// Client sends one side's requests, each once and on a connection of its own. It is
// safe for concurrent use, and keeps no cookies.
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
}

// Reply is a whole response.
type Reply struct {
	Status  int
	Header  http.Header
	Body    []byte
	Elapsed time.Duration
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

// RoundTrip sits below redirects, so that every hop is checked.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	if to := originOf(req.URL); !slices.Contains(c.origins, to) {
		return nil, &PinningError{to}
	}
	return c.exchange(req)
}

// Do sends the request and reads the whole reply.
func (c *Client) Do(ctx context.Context, r Request) (*Reply, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, plainCause(err)
	}
	var redirects []Redirect
	client := http.Client{Transport: c, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		case r.NoRedirects:
			return http.ErrUseLastResponse
		case len(via) > maxRedirects:
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		redirects = append(redirects, Redirect{next.Response.StatusCode, next.Response.Header})
		return nil
	}}
	began := time.Now()
	res, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, c.exchangeError(ctx, failed.URL, err)
	} else if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	reply := &Reply{Status: res.StatusCode, Header: res.Header, Redirects: redirects, Own: originOf(res.Request.URL) == c.origins[0]}
	// After a protocol switch the body is the raw connection, which no context ends.
	if res.StatusCode != http.StatusSwitchingProtocols {
		if reply.Body, err = io.ReadAll(io.LimitReader(res.Body, maxReply+1)); err != nil {
			return nil, fmt.Errorf("read the reply: %w", c.exchangeError(ctx, res.Request.URL.String(), err))
		}
	}
	if len(reply.Body) > maxReply {
		return nil, ErrReplyTooLarge
	}
	reply.Elapsed = time.Since(began)
	return reply, nil
}

// URL returns the address that Do first asks for.
func (c *Client) URL(r Request) (*url.URL, error) {
	req, err := c.build(context.Background(), r)
	if err != nil {
		return nil, err
	}
	return req.URL, nil
}

func (c *Client) build(ctx context.Context, r Request) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, c.address(r), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	// net/url escapes a path, but sends a query as it is written.
	query := strings.ReplaceAll(req.URL.RawQuery, " ", "%20")
	if query != "" && len(r.Query) > 0 {
		query += "&"
	}
	req.URL.RawQuery = query + r.Query.Encode()
	if r.Header != nil {
		req.Header = r.Header
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	return req, nil
}

func (c *Client) address(r Request) string {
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
