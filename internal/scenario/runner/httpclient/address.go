package httpclient

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// address is a URL whose Path is the text that is sent. net/url would decode that, refuse
// a lone %, and encode it again in its own way.
type address struct{ parts url.URL }

var authority = lazyregexp.New(`^([A-Za-z][A-Za-z0-9+.-]*:)?//[^/]*`)

// parseAddress reads a URL or a reference to one, and escapes what browsers do.
func parseAddress(text string) (address, error) {
	text, _, _ = strings.Cut(text, "#")
	text, query, hasQuery := strings.Cut(text, "?")
	start := authority.FindString(text)
	u, err := url.Parse(start + strings.ReplaceAll(EscapePath(text[len(start):]), "%", "%25"))
	if err != nil {
		return address{}, err
	}
	u.RawQuery, u.ForceQuery = EscapeQuery(query), hasQuery
	return address{*u}, nil
}

// EscapePath escapes what cannot be sent in a path. Every % stays as it is.
func EscapePath(path string) string { return escape(path, "\"<>\\^`{|}") }

// EscapeQuery is the same for a query.
func EscapeQuery(query string) string { return escape(query, `"'<>`) }

func escape(text, punctuation string) string {
	escaped := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' || strings.IndexByte(punctuation, b) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

func (a address) resolve(reference address) address {
	return address{*a.parts.ResolveReference(&reference.parts)}
}

func (a address) path() string { return cmp.Or(a.parts.Path, "/") }

// String leaves out any user and password.
func (a address) String() string {
	text := a.parts.Scheme + "://" + a.parts.Host + a.path()
	if a.parts.RawQuery != "" || a.parts.ForceQuery {
		text += "?" + a.parts.RawQuery
	}
	return text
}

// url returns what net/http sends as this address.
func (a address) url() *url.URL {
	u := a.parts
	SetPath(&u, a.path())
	return &u
}

// SetPath makes net/http send an escaped path as it is.
func SetPath(u *url.URL, path string) {
	decoded, err := url.PathUnescape(path)
	switch {
	case err == nil:
		u.Path, u.RawPath = decoded, path
	case strings.HasPrefix(path, "//"):
		u.Opaque = "//" + u.Host + path // alone, it would be taken for a host
	default:
		u.Opaque = path
	}
}
