package httpclient

import (
	"cmp"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Cookie is a name and a value, as the server wrote them.
type Cookie struct{ Name, Value string }

// parseCookie reads a Set-Cookie line. net/http gets only its attributes, as it refuses
// names and values that browsers take.
func parseCookie(line string) (_ Cookie, attributes *http.Cookie, ok bool) {
	pair, rest, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	cookie := Cookie{strings.TrimSpace(name), strings.TrimSpace(value)}
	attributes, err := http.ParseSetCookie("name=;" + rest)
	return cookie, attributes, err == nil && named && cookie.Name != ""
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

type keptCookie struct {
	Cookie
	scope           scope
	secure, expired bool
}

// jar holds the cookies of one request's redirects. Unlike net/http/cookiejar, it remembers
// a deletion, which has to remove a cookie that the scenario gave.
type jar []keptCookie

func (j *jar) keep(from site, cookie Cookie, attributes *http.Cookie) {
	to := scope{domain: strings.ToLower(strings.TrimPrefix(attributes.Domain, ".")), path: attributes.Path}
	isIP := net.ParseIP(from.host) != nil
	switch {
	case attributes.Secure && !from.secure():
		return
	case to.domain == "", to.domain == from.host && (isIP || !strings.Contains(from.host, ".")):
		to.origin, to.domain = from.origin, ""
	case isIP, !strings.Contains(to.domain, "."), !from.within(to.domain):
		return
	}
	if !strings.HasPrefix(to.path, "/") {
		to.path = cmp.Or(from.path[:max(strings.LastIndex(from.path, "/"), 0)], "/")
	}
	past := !attributes.Expires.IsZero() && attributes.Expires.Before(time.Now())
	kept := keptCookie{cookie, to, attributes.Secure, attributes.MaxAge < 0 || attributes.MaxAge == 0 && past}
	if i := slices.IndexFunc(*j, func(c keptCookie) bool { return c.Name == cookie.Name && c.scope == to }); i >= 0 {
		(*j)[i] = kept
	} else {
		*j = append(*j, kept)
	}
}

// header returns one Cookie header: the given cookies that no redirect has replaced, then the jar's.
func (j *jar) header(to site, given []string) string {
	apply := slices.DeleteFunc(slices.Clone(*j), func(c keptCookie) bool { return !c.scope.covers(to) || c.secure && !to.secure() })
	written := strings.Join(given, "; ")
	if len(apply) == 0 {
		return written
	}
	var pairs []string
	for pair := range strings.SplitSeq(written, ";") {
		name, _, _ := strings.Cut(pair, "=")
		replaced := slices.ContainsFunc(apply, func(c keptCookie) bool { return c.Name == strings.TrimSpace(name) })
		if pair = strings.TrimSpace(pair); pair != "" && !replaced {
			pairs = append(pairs, pair)
		}
	}
	slices.SortStableFunc(apply, func(a, b keptCookie) int { return len(b.scope.path) - len(a.scope.path) })
	for _, c := range apply {
		if !c.expired {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}
