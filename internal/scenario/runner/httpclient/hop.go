package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// hop is a request as it stands after the redirects so far.
type hop struct {
	method  string
	address address
	header  http.Header
	body    []byte
	// host is the Host header that the scenario gave, until a redirect names a host.
	host string
	// first is where the request began, and alias that origin by the name in its Host header.
	first, alias origin
	jar          Jar
}

func newHop(r Request, to address) *hop {
	h := &hop{method: cmp.Or(r.Method, http.MethodGet), address: to, header: http.Header{}, body: r.Body, host: r.Header.Get("Host")}
	maps.Copy(h.header, r.Header)
	h.first = originOf(&to.parts)
	h.alias = originOf(h.named())
	// The jar's own cookies follow a redirect by their scope, even if the header spells them out.
	h.jar = r.Jar
	h.header["Cookie"] = h.jar.at(h.site()).others(h.header["Cookie"])
	return h
}

// origin is what is dialled.
func (h *hop) origin() origin {
	if to := originOf(&h.address.parts); to != h.alias {
		return to
	}
	return h.first
}

// named is the scheme and host that the server is told.
func (h *hop) named() *url.URL {
	return &url.URL{Scheme: h.address.parts.Scheme, Host: cmp.Or(h.host, h.address.parts.Host)}
}

// offersGzip is true unless the scenario chose, or a part of a compressed body could come back.
func (h *hop) offersGzip() bool {
	return h.header.Get("Accept-Encoding") == "" && h.header.Get("Range") == "" && h.method != http.MethodHead
}

func (h *hop) request(ctx context.Context) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, h.method, "", bytes.NewReader(h.body))
	if err != nil {
		return nil, err
	}
	req.URL, req.Host, req.Header = h.address.url(), h.named().Host, maps.Clone(h.header)
	req.URL.Host = h.origin().hostPort
	if h.origin() != h.first {
		for _, credentials := range []string{"Authorization", "Proxy-Authorization", "Cookie"} {
			req.Header.Del(credentials)
		}
	}
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if cookies := h.jar.header(h.site(), req.Header.Values("Cookie")); cookies != "" {
		req.Header.Set("Cookie", cookies)
	} else {
		req.Header.Del("Cookie")
	}
	if h.offersGzip() {
		req.Header.Set("Accept-Encoding", "gzip")
	}
	return req, nil
}

func (h *hop) site() site {
	return site{origin: h.origin(), host: strings.ToLower(h.named().Hostname()), path: h.address.path()}
}

// keepCookies takes a response's cookies for the hops to come, and returns them.
func (h *hop) keepCookies(header http.Header) (set []Cookie) {
	for _, line := range header.Values("Set-Cookie") {
		if cookie, ok := parseCookie(line, h.site()); ok {
			set = append(set, cookie)
		}
	}
	h.jar = h.jar.With(set)
	return set
}

func redirects(res *http.Response) bool {
	switch res.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return res.Header.Get("Location") != ""
	}
	return false
}

// follow turns the request into the one that a redirect asks for.
func (h *hop) follow(res *http.Response) error {
	location, err := parseAddress(res.Header.Get("Location"))
	if err != nil {
		return fmt.Errorf("the redirect's Location is no URL: %w", plainCause(err))
	}
	if h.address = h.address.resolve(location); location.parts.Host != "" {
		h.host = ""
	}
	seeOther := res.StatusCode == http.StatusSeeOther && h.method != http.MethodHead
	if seeOther || res.StatusCode <= http.StatusFound && h.method == http.MethodPost {
		h.method, h.body = http.MethodGet, nil
		for _, aboutBody := range []string{"Content-Type", "Content-Encoding", "Content-Language", "Content-Location"} {
			h.header.Del(aboutBody)
		}
	}
	return nil
}
