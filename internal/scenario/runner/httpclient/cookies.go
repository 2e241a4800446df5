package httpclient

import (
	"cmp"
	"net"
	"net/http"
	"strings"
	"time"
)

// longestAge is the 400 days to which browsers cut a Max-Age, in seconds.
const longestAge = 400 * 24 * 60 * 60

// Cookie is a name and a value, as the server wrote them.
type Cookie struct {
	Name, Value string

	// scope is the zero value if a browser would refuse the cookie.
	scope  scope
	secure bool
	// expires is the zero value if it never does.
	expires time.Time
}

func (c Cookie) expired() bool { return !c.expires.IsZero() && !c.expires.After(time.Now()) }

// parseCookie reads a Set-Cookie line. net/http gets only its attributes, as it refuses
// names and values that browsers take.
func parseCookie(line string, from site) (_ Cookie, ok bool) {
	pair, rest, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	cookie := Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	attributes, err := http.ParseSetCookie("name=;" + rest)
	if err != nil || !named || cookie.Name == "" {
		return Cookie{}, false
	}
	cookie.scope, cookie.secure, cookie.expires = scopeOf(attributes, from), attributes.Secure, attributes.Expires
	if attributes.MaxAge != 0 {
		cookie.expires = time.Now().Add(time.Duration(min(attributes.MaxAge, longestAge)) * time.Second)
	}
	return cookie, true
}

// site is what decides which cookies a request gets.
type site struct {
	origin     origin
	host, path string
}

// secure counts this machine as browsers do.
func (s site) secure() bool {
	dialled, _, _ := net.SplitHostPort(s.origin.hostPort)
	return s.origin.scheme == "https" || dialled == "localhost" || net.ParseIP(dialled).IsLoopback()
}

func (s site) within(domain string) bool { return strings.HasSuffix("."+s.host, "."+domain) }

// scope is where a cookie goes: to a domain or, if it names none, to the origin that set it.
// Browsers ignore the port, but here it is all that tells one service from another.
type scope struct {
	origin       origin
	domain, path string
}

func (c scope) covers(s site) bool {
	onPath := s.path == c.path || strings.HasPrefix(s.path, strings.TrimSuffix(c.path, "/")+"/")
	return onPath && (s.origin == c.origin || c.domain != "" && s.within(c.domain))
}

func scopeOf(attributes *http.Cookie, from site) scope {
	to := scope{domain: strings.ToLower(strings.TrimPrefix(attributes.Domain, ".")), path: attributes.Path}
	isIP := net.ParseIP(from.host) != nil
	switch {
	case attributes.Secure && !from.secure():
		return scope{}
	case to.domain == "", to.domain == from.host && (isIP || !strings.Contains(from.host, ".")):
		to.origin, to.domain = from.origin, ""
	case isIP, !strings.Contains(to.domain, "."), !from.within(to.domain):
		return scope{}
	}
	if !strings.HasPrefix(to.path, "/") {
		to.path = cmp.Or(from.path[:max(strings.LastIndex(from.path, "/"), 0)], "/")
	}
	return to
}
